"""All that a job has gathered. It lies in the job's working folder, and so outlives every attempt."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, PrivateAttr

from records import files
from records.job import Findings
from records.manifest import Quote, Source

NOTEBOOK = "notebook.json"


class Heading(BaseModel):
    at: int  # in characters of the saved text
    text: str


class Link(BaseModel):
    url: str
    label: str


class Guide(BaseModel):
    """What helps the agent around a source, and is not published with it."""

    start: int = 0  # where the main content begins
    updated: str | None = None  # the date of the last change, if the page states one
    headings: list[Heading] = []
    links: list[Link] = []  # the addresses that this source gives
    composed: str | None = None  # the address that was asked for, if the agent composed it


class Draft(BaseModel):
    """A report that can be published. The agent's words in it are already made safe."""

    findings: Findings
    body: str  # Markdown that cites as [^Q1]
    cited: list[str]  # checked quotes, in the order in which the body first cites them
    unchecked_quotations: list[str] = []
    unbacked_figures: list[str] = []
    final: bool = False  # False while the agent may still mend its doubts


class Notebook(BaseModel):
    sources: dict[str, Source] = {}
    inherited: list[str] = []  # the sources that a follow-up took from its parent; they cost no budget
    earlier: str | None = None  # the parent's report, once a follow-up has taken over from it
    saved_as: dict[str, str] = {}  # each address that was saved in this job, and its source
    quotes: dict[str, Quote] = {}
    given: list[str] = []  # addresses from search hits
    fetches: int = 0  # tried, whether or not they gave a source
    rejections: int = 0  # reports that were sent back
    budget_spent: bool = False  # the agent was told that its minutes, pages or fetches are used up
    draft: Draft | None = None
    session: str | None = None  # Claude Code's conversation

    _folder: Path = PrivateAttr()

    @classmethod
    def open(cls, folder: Path) -> Self:
        (folder / "sources").mkdir(parents=True, exist_ok=True)
        path = folder / NOTEBOOK
        notebook = cls.model_validate_json(path.read_bytes()) if path.exists() else cls()
        notebook._folder = folder
        return notebook

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def pages(self) -> int:
        """The sources that count against the budget."""
        return len(self.sources) - len(self.inherited)

    def save(self) -> None:
        files.write(self.folder / NOTEBOOK, self.model_dump_json())

    def add_source(self, source: Source, text: str, guide: Guide) -> None:
        files.write(self.folder / source.file, text)
        files.write(self._guide_path(source), guide.model_dump_json())
        self.sources[source.id] = source
        self.save()

    def text(self, source: Source) -> str:
        return files.read(self.folder / source.file)

    def guide(self, source: Source) -> Guide:
        return Guide.model_validate_json(self._guide_path(source).read_bytes())

    def _guide_path(self, source: Source) -> Path:
        return (self.folder / source.file).with_suffix(".json")
