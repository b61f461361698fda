"""All that a job has gathered. It lies in the job's working folder, and so outlives every attempt."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, PrivateAttr

from dig import files
from dig.evidence import passages
from dig.evidence.draft import Draft, Submission
from dig.evidence.echoes import Echoes
from dig.evidence.passages import Link, Passages, Reference, SourceIndex
from dig.reports.manifest import Paper, Source
from dig.text.sentences import merged

NOTEBOOK = "notebook.json"
REJECTED = "draft.md"  # the last report that was sent back, for the owner to read if the job fails
FORMAT = 3
OPEN_SOURCES = 256  # that are kept in memory


class Reading(BaseModel):
    """What readers have made of one source, for one ask."""

    read: list[tuple[int, int]] = []  # the stretches of passages that they have been through
    chosen: list[int] = []


class ShownHit(BaseModel):
    query: str  # the first that found it
    title: str


class Notebook(BaseModel):
    """A job's sources, counters and draft. Only its methods change it: each writes once, and is thread-safe."""

    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    sources: Mapping[str, Source] = {}
    inherited: Sequence[str] = []  # the sources taken from earlier reports; they cost no budget
    reserved_ids: int = 0  # the ids up to this one belong to the sources of the report that the job follows up
    empty: Sequence[str] = []  # the sources with next to no main text; they count only once they are cited
    shown: Mapping[str, Sequence[tuple[int, int]]] = {}  # by source, the runs of passages that the agent has seen
    holds_private_text: bool = False  # the owner's files or notes; the job then follows no link and composes no address
    earlier: str | None = None  # the reports that the brief names, once its files and their sources are copied
    earlier_pages: Mapping[str, bool] = {}  # addresses that a schedule's last report cites, and if each was composed
    saved_as: Mapping[str, str] = {}  # each address that was saved in this job, and its source
    search_hit_urls: Sequence[str] = []  # it only grows, since a hit's id is its place here
    shown_hits: Mapping[str, ShownHit] = {}  # those that were described in the agent's conversation, by address
    unread: Mapping[str, str] = {}  # each address of the user's that could not be read at some time, and why
    unread_files: Mapping[str, str] = {}  # likewise each file or note of theirs
    fetches: int = 0  # tried, whether or not they gave a source
    tries: Mapping[str, int] = {}  # those, by the address's key
    failures: Mapping[str, str] = {}  # why each address last gave no page
    followed: Sequence[str] = []  # for each link that was tried, the source that gave it; never reset
    link_runs: Sequence[str] = []  # the runs of a source's links that are paid for, such as S1.3-40
    readings: Mapping[str, Mapping[str, Reading]] = {}  # by ask and source
    sent_to_readers: int = 0  # characters
    rejections: int = 0  # reports that were sent back
    rejected: Submission | None = None  # the last of those, which the agent may edit
    budget_spent: bool = False  # the agent was told that its minutes, pages or fetches are used up
    draft: Draft | None = None
    no_change: str | None = None  # why the agent ended a watch's run without a report
    session: str | None = None  # the agent's conversation

    _folder: Path = PrivateAttr()
    _lock: Any = PrivateAttr(default_factory=threading.RLock)
    _links: dict[str, list[Link]] = PrivateAttr(default_factory=dict)
    _passages: Callable[[str, str], Passages] = PrivateAttr()

    @classmethod
    def open(cls, folder: Path) -> Self:
        (folder / "sources").mkdir(parents=True, exist_ok=True)
        stored = json.loads((folder / NOTEBOOK).read_bytes()) if (folder / NOTEBOOK).exists() else {}
        if stored and "format" not in stored:
            from dig.evidence.upgrade import upgraded

            stored = upgraded(stored, folder)
        notebook = cls.model_validate(stored)
        notebook._folder, notebook._passages = folder, lru_cache(OPEN_SOURCES)(notebook._load_passages)
        return notebook

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def listed_sources(self) -> list[Source]:
        """The sources to publish and to count as read: all but the empty pages that are not cited."""
        return [source for source in self.sources.values() if self.is_listed(source.id)]

    @property
    def pages(self) -> int:
        """The sources that count against the budget."""
        return sum(source.origin == "web" and source.id not in self.inherited for source in self.listed_sources)

    @property
    def next_id(self) -> str:
        return f"S{max([self.reserved_ids, *(int(name[1:]) for name in self.sources)]) + 1}"

    @property
    def unread_addresses(self) -> list[str]:
        """The user's addresses that were tried and gave no listed source. `unread` has the reason for each."""
        read = {_as_typed(address) for address, name in self.saved_as.items() if self.is_listed(name)}
        by_spelling = {_as_typed(address): address for address in self.unread}
        return [address for spelling, address in by_spelling.items() if spelling not in read]

    def is_listed(self, name: str) -> bool:
        return name not in self.empty or bool(self.draft and any(it.source == name for it in self.draft.quotes))

    def was_shown(self, reference: Reference) -> bool:
        runs = self.shown.get(reference.source, [])
        return any(first <= reference.first and reference.last <= last for first, last in runs)

    def reading(self, ask: str, name: str) -> Reading:
        return self.readings.get(ask, {}).get(name) or Reading()

    def text(self, source: Source) -> str:
        return files.read(self.folder / source.file)

    def index(self, source: Source) -> SourceIndex:
        return SourceIndex.model_validate_json(self._path(source, ".json").read_bytes())

    def links(self, source: Source) -> list[Link]:
        if source.id not in self._links:
            self._links[source.id] = self.index(source).links
        return self._links[source.id]

    def passages(self, name: str) -> Passages:
        return self._passages(name, self.sources[name].model_dump_json())

    # Changes

    def add_source(
        self,
        source: Source,
        text: str,
        index: SourceIndex,
        *,
        addresses: Iterable[str] = (),
        is_empty: bool = False,
        is_inherited: bool = False,
    ) -> None:
        """Save a source. `addresses` are the keys of the addresses that lead to it."""
        with self._lock:
            files.write(self.folder / source.file, text)
            files.write(self._path(source, ".json"), index.model_dump_json())
            self._links[source.id] = index.links
            empty = [name for name in self.empty if name != source.id]
            self._write(
                sources={**self.sources, source.id: source},
                saved_as={**self.saved_as, **dict.fromkeys(addresses, source.id)},
                empty=[*empty, source.id] if is_empty else empty,
                inherited=[*self.inherited, source.id] if is_inherited else self.inherited,
                holds_private_text=self.holds_private_text or source.origin != "web",
            )

    def set_papers(self, papers: Mapping[str, Paper]) -> None:
        """Record what has come to be known about these sources, by their ids."""
        with self._lock:
            changed = {name: self.sources[name].model_copy(update={"paper": it}) for name, it in papers.items()}
            self._write(sources={**self.sources, **changed})

    def remove_text(self, source: Source) -> None:
        """Delete a source's text and the places of its passages, once the job is done with them."""
        for suffix in (".txt", f".{source.sha256[:16]}.json"):
            self._path(source, suffix).unlink(missing_ok=True)

    def add_addresses(self, keys: Iterable[str], name: str) -> None:
        """Record that these addresses lead to a saved source."""
        with self._lock:
            self._write(saved_as={**self.saved_as, **dict.fromkeys(keys, name)})

    def add_hits(self, urls: Iterable[str], shown: Mapping[str, ShownHit] = {}) -> None:
        """Permit these addresses. `shown` are those of them that the agent is now told of."""
        usable = list(filter(str.isprintable, urls))
        with self._lock:
            new = {url: shown[url] for url in usable if url in shown and url not in self.shown_hits}
            self._write(
                search_hit_urls=[*dict.fromkeys([*self.search_hit_urls, *usable])],
                shown_hits={**self.shown_hits, **new},
            )

    def forget_shown_hits(self) -> None:
        """The hits keep their ids, and a search describes them again."""
        self._write(shown_hits={})

    def add_unread(self, address: str, why: str) -> None:
        with self._lock:
            self._write(unread={**self.unread, address: why})

    def set_unread_file(self, path: str, why: str | None) -> None:
        """Record why a file could not be read or, with None, that it could after all."""
        with self._lock:
            self._write(unread_files={it: text for it, text in {**self.unread_files, path: why}.items() if text})

    def add_earlier_pages(self, pages: Mapping[str, bool]) -> None:
        with self._lock:
            self._write(earlier_pages={**self.earlier_pages, **pages})

    def begin_inputs(self, reserved: Iterable[str]) -> None:
        """Drop what a cut-off copy of the inputs has left, and give none of these ids to a new source."""
        highest = max((int(name[1:]) for name in reserved), default=0)
        self._write(sources={}, inherited=[], shown={}, reserved_ids=highest)

    def end_inputs(self, earlier: str) -> None:
        self._write(earlier=earlier)

    def show(self, chosen: Mapping[str, Iterable[int]]) -> str:
        """Return these passages of each source as the agent sees them, and record that it may cite them."""
        parts, citable = [], {}
        for name, numbers in chosen.items():
            source, numbers = self.passages(name), set(numbers)
            parts.append(source.show(numbers))
            citable[name] = [(it, it) for it in numbers if source.is_citable(it)]
        with self._lock:
            runs = {name: merged([*self.shown.get(name, []), *new], gap=1) for name, new in citable.items()}
            self._write(shown={**self.shown, **runs})
        return "\n\n".join(parts)

    def spend_fetch(self, key: str, link_of: str | None = None) -> None:
        """Count a fetch of an address. `link_of` is the source whose link is followed, if that is charged."""
        with self._lock:
            self._write(
                fetches=self.fetches + 1,
                tries={**self.tries, key: self.tries.get(key, 0) + 1},
                followed=[*self.followed, link_of] if link_of else self.followed,
            )

    def spend_link_run(self, run: Reference, links: int) -> None:
        with self._lock:
            self._write(link_runs=[*self.link_runs, str(run)], followed=[*self.followed, *[run.source] * links])

    def add_reading(self, ask: str, name: str, read: Sequence[int], chosen: Iterable[int]) -> None:
        with self._lock:
            old = self.reading(ask, name)
            new = Reading(read=merged([*old.read, (read[0], read[-1])], gap=1), chosen=sorted({*old.chosen, *chosen}))
            self._write(readings={**self.readings, ask: {**self.readings.get(ask, {}), name: new}})

    def spend_reading(self, characters: int) -> None:
        with self._lock:
            self._write(sent_to_readers=self.sent_to_readers + characters)

    def add_failure(self, key: str, why: str) -> None:
        with self._lock:
            self._write(failures={**self.failures, key: why})

    def mark_private(self) -> None:
        self._write(holds_private_text=True)

    def note_budget_spent(self) -> None:
        self._write(budget_spent=True)

    def reject(self, submission: Submission | None) -> None:
        with self._lock:
            if it := submission:
                files.write(self.folder / REJECTED, f"# {it.title}\n\n{it.summary}\n\n{it.report}\n")
            self._write(rejections=self.rejections + 1, rejected=submission or self.rejected)

    def accept_draft(self, draft: Draft) -> None:
        self._write(draft=draft, rejected=None, rejections=0)

    def keep_session(self, session: str | None) -> None:
        self._write(session=session)

    def set_no_change(self, why: str | None) -> None:
        self._write(no_change=why)

    def reset_counters(self) -> None:
        """Let a job that has failed try again, with the sources that it has."""
        self._write(rejections=0, fetches=0, tries={}, failures={}, budget_spent=False)

    def _write(self, **changes: object) -> None:
        with self._lock:
            if any(vars(self)[name] != value for name, value in changes.items()):
                vars(self).update(changes)
                files.write(self.folder / NOTEBOOK, self.model_dump_json())

    def _load_passages(self, name: str, _version: str) -> Passages:
        """Load a text's passages. It is cut once and the places are stored, so that each number keeps its meaning."""
        source = self.sources[name]
        text, path = self.text(source), self._path(source, f".{source.sha256[:16]}.json")
        with self._lock:
            if not path.exists():
                files.write(path, json.dumps(passages.cut(text, source.headings), separators=(",", ":")))
        spans = list(map(tuple, json.loads(path.read_bytes())))
        return Passages(source, text, self.index(source), spans, Echoes(source.composed, source.url))

    def _path(self, source: Source, suffix: str) -> Path:
        return (self.folder / source.file).with_suffix(suffix)


def _as_typed(address: str) -> str:
    """An address without its scheme and its closing punctuation, which a person's words often leave unclear."""
    return unquote(address.split("://", 1)[-1]).rstrip(".,;:!?)'*")
