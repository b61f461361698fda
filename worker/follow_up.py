"""Starts a follow-up from its parent's report folder, which is all that is left of a job after some days."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from allowlist.notebook import Guide, Notebook
from records import files, folders, news, report, share
from records.attempts import Running, Wait
from records.job import Job
from records.manifest import REPORT, Manifest, Source, sha256

LONGEST_REPORT = 30_000


def inherit(root: Path, attempt: Running, parent: Job, notebook: Notebook) -> None:
    """If the user has deleted the folder, the summary is all that there is to start from."""
    if not share.is_mounted(root):
        raise Wait("unmounted")
    earlier = news.agents_words(parent)
    if found := folders.find(root, parent.id, parent.folder):
        folder, manifest = found
        renamed = {}
        for number, (source, text) in enumerate(_intact(root, folder, manifest), 1):
            renamed[source.id] = f"S{number}"
            notebook.inherited = list(renamed.values())
            notebook.add_source(source.model_copy(update={"id": renamed[source.id]}), text, Guide())
        with suppress(OSError, UnicodeDecodeError):
            earlier = _retold(files.decode(share.read(root, Path(folder, REPORT))), manifest, renamed)
    notebook.earlier = f"The question was: {parent.question}\n\n{earlier}"
    notebook.save()
    attempt.log("inherited", parent=parent.id, sources=len(notebook.inherited))


def _intact(root: Path, folder: str, manifest: Manifest) -> Iterator[tuple[Source, str]]:
    """A source that was edited is no longer what its page said."""
    for source in manifest.sources:
        with suppress(OSError, UnicodeDecodeError):
            text = share.read(root, Path(folder, source.file)).decode()
            if sha256(text) == source.sha256:
                yield source, text


def _retold(markdown: str, manifest: Manifest, renamed: dict[str, str]) -> str:
    """Name the source in place of each citation, since the old ids will come to mean other quotes."""
    sources = {quote.id: f" ({renamed[quote.source]})" for quote in manifest.quotes if quote.source in renamed}
    body = report.split(markdown)[0]
    return re.sub(r"\[\^(Q\d+)\]", lambda citation: sources.get(citation[1], ""), body)[:LONGEST_REPORT]
