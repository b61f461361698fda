"""read_source: a further page of a saved source, the passages in it that hold some words, or its links."""

import asyncio
from collections.abc import Iterable, Iterator
from math import ceil
from urllib.parse import unquote

from pydantic import BaseModel, Field

from allowlist import links
from allowlist.addresses import PRIVATE_TEXT, may_follow
from allowlist.context import JobContext
from allowlist.reading import MAX_MATCHES, SourceView
from allowlist.tool import Refusal, Tool
from dig.evidence.passages import Link
from dig.evidence.search import TextIndex
from dig.jobs.event_types import SourceRead
from dig.text.fence import fence
from dig.text.markup import one_line, shorten

MAX_LINKS = 60  # in one answer
MAX_LINKS_LENGTH = 5000  # characters
COMPOSED = " You composed this address with a query, so only its links to open hosts can be followed."


class ReadSourceArguments(BaseModel):
    source: str = Field(max_length=20, description="Such as S1.")
    find: str = Field("", max_length=500, description="A few words, in the source's own language.")
    page: int = Field(1, ge=1, description="Of the saved text (not the PDF's number), or of the matches.")
    links: bool = Field(False, description="Return links, not text.")


async def read_source(context: JobContext, arguments: ReadSourceArguments) -> str:
    name, words, page = arguments.source.strip().upper(), arguments.find.strip(), arguments.page
    if name not in context.notebook.sources:
        saved = ", ".join(context.notebook.sources) or "none yet"
        raise Refusal(f"There is no such source. Saved sources: {saved}. save_page adds one.")
    read = list_links if arguments.links else _matches if words else _page
    answer = await asyncio.to_thread(read, context, SourceView(context.notebook, name, context.window), words, page)
    context.log(SourceRead(name, words or None, page if "page" in arguments.model_fields_set else None))
    return answer


def _page(_: JobContext, view: SourceView, __: str, page: int) -> str:
    if page > (pages := len(view.pages)):
        raise Refusal(f"{view.name} ends at page {pages}. Ask for a page up to that, or use `find`.")
    gaps = view.passages.index.gaps if page == 1 else []
    return " ".join([f"Page {page} of {pages} of {view.name}.", *gaps]) + f"\n{view.page(page)}"


def _matches(context: JobContext, view: SourceView, words: str, page: int) -> str:
    if matches := view.matches(words):
        _check_page(len(matches), page, MAX_MATCHES)
        return view.find(words, matches, page)
    linked = ["Some of its links match: ask with `links`."] if _usable_links(context, view, words) else []
    return " ".join([*view.passages.index.gaps, *linked, view.find(words, matches)])


def list_links(context: JobContext, view: SourceView, words: str, page: int) -> str:
    if context.notebook.holds_private_text:
        raise Refusal(f"{PRIVATE_TEXT} {links.SEARCH_INSTEAD}")
    found = _usable_links(context, view, words)
    note = COMPOSED if "?" in (view.passages.source.composed or "") else ""
    if not found:
        return f"{view.name} has no such link that can be followed.{note}"
    pages = list(_paged(f"{number}: {shorten(one_line(link.label), 100)} {link.url}" for number, link in found))
    _check_page(len(pages), page, 1)
    more = f" read_source with `links` and `page` {page + 1} has more." if page < len(pages) else ""
    listed = "\n".join(pages[page - 1])
    room = f"You may follow {links.left(context, view.name)} more of them, besides those to open hosts."
    room += f" An unbroken run, in read_many, counts as {links.RUN_COST}."
    return f"Links in {view.name}: {len(found)}. {room}{more}{note}\n{fence(listed)}"


def _usable_links(context: JobContext, view: SourceView, words: str) -> list[tuple[int, Link]]:
    """Return the links that may be followed, with their numbers. With `words`, only those that match, best first."""
    source = view.passages.source
    if context.notebook.holds_private_text or source.origin != "web":
        return []
    found = list(enumerate(context.notebook.links(source), 1))
    if words:
        found = [found[hit.at] for hit in TextIndex(f"{it.label} {unquote(it.url)}" for _, it in found).find(words)]
    return [(number, link) for number, link in found if may_follow(context, source, link.url)]


def _check_page(count: int, page: int, size: int) -> None:
    if page > (pages := ceil(count / size)):
        raise Refusal(f"The matches end at page {pages}. With `find` or `links`, `page` counts matches: leave it out.")


def _paged(lines: Iterable[str]) -> Iterator[list[str]]:
    page: list[str] = []
    for line in lines:
        if page and (len(page) == MAX_LINKS or sum(map(len, [*page, line])) > MAX_LINKS_LENGTH):
            yield page
            page = []
        page.append(shorten(line, MAX_LINKS_LENGTH))
    yield page


TOOL = Tool(
    name="read_source",
    description=(
        "Read more of a saved source; this fetches nothing. With `find`, returns the passages that best match those "
        "words. Prefer that to reading on by `page`. With `links`, returns its numbered links."
    ),
    arguments=ReadSourceArguments,
    run=read_source,
    parallel=True,
)
