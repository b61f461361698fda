"""read_source: a further page of a saved source, or the passages and links in it that hold some words."""

import asyncio
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from pydantic import BaseModel, Field

from allowlist.desk import Desk
from allowlist.pages import finding
from allowlist.pages.addresses import may_follow
from allowlist.pages.urls import parsed
from allowlist.pages.view import View
from allowlist.rules import Hosts
from allowlist.tool import Refusal, Tool
from records.fence import fence

PASSAGES = 8  # in one answer
LINKS = 10
ROOM_FOR_LINKS = 4500  # characters
COMPOSED = " You composed this address with a query, so only its links to open hosts can be followed."


class Arguments(BaseModel):
    source: str = Field(max_length=20, description="Its id, such as S1.")
    find: str | None = Field(None, max_length=500, description="A few words, in the source's own language.")
    page: int | None = Field(None, ge=1, description="A page of the text or, with `find`, of the matches.")


async def read_source(desk: Desk, arguments: Arguments) -> str:
    name, words, page = arguments.source.strip().upper(), (arguments.find or "").strip(), arguments.page or 1
    if name not in desk.notebook.sources:
        saved = ", ".join(desk.notebook.sources) or "none yet"
        raise Refusal(f"There is no such source. Saved sources: {saved}. save_page adds one.")
    view = View.of(desk.notebook, name)
    answer = await asyncio.to_thread(_matches, desk.allowlist.pages, view, words, page) if words else _page(view, page)
    desk.log("read", source=name, find=arguments.find, page=arguments.page)
    return answer


def _page(view: View, page: int) -> str:
    name, pages = view.source.id, len(view.pages)
    if page > pages:
        raise Refusal(f"{name} ends at page {pages}. Ask for a page up to that, or use `find`.")
    start, end = view.pages[page - 1]
    note = " It stands before the main content." if start < view.pages[0][0] else ""
    return f"{name}, page {page} of {pages}.{note}\n{fence(view.excerpt(start, end))}"


def _matches(hosts: Hosts, view: View, words: str, page: int) -> str:
    name = view.source.id
    spans = list(finding.passages(view.text))
    found = [spans[index] for index in finding.best([view.text[start:end] for start, end in spans], words)]
    links = list(_links(hosts, view, words))
    note = COMPOSED if "?" in (view.guide.composed or "") else ""
    if not found and not links:
        return (
            f"Nothing in {name} holds those words. Try fewer or other words, in the source's own language, "
            f"or read it by `page` (1 to {len(view.pages)}).{note}"
        )
    pages = max(-(-len(found) // PASSAGES), -(-len(links) // LINKS))
    if page > pages:
        raise Refusal(f"The matches in {name} end at page {pages}. With `find`, `page` counts matches: leave it out.")
    shown = [*_passages(view, found[(page - 1) * PASSAGES : page * PASSAGES])]
    if listed := "\n".join(_fitting(links[(page - 1) * LINKS : page * LINKS])):
        shown.append(f"Links:\n{listed}")
    more = f" These are the best; `page` {page + 1} with the same `find` has more." if page < pages else ""
    return f"{name} matches: passages {len(found)}, links {len(links)}.{more}{note}\n" + fence("\n\n".join(shown))


def _passages(view: View, spans: list[tuple[int, int]]) -> Iterator[str]:
    """In the order of the text, with neighbours joined."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return (f"[page {view.page_at(start)}]\n{view.excerpt(start, end)}" for start, end in joined)


def _links(hosts: Hosts, view: View, words: str) -> Iterator[str]:
    links = view.guide.links
    for index in finding.best([f"{link.label} {unquote(link.url)}" for link in links], words):
        link = links[index]
        if any(may_follow(hosts, view.source, view.guide, url) for url in parsed([link.url])):
            yield f"{link.label}: {link.url}" if link.label else link.url


def _fitting(lines: Iterable[str]) -> Iterator[str]:
    room = ROOM_FOR_LINKS
    for line in lines:
        if len(line) <= room:
            room -= len(line)
            yield line


TOOL = Tool(
    name="read_source",
    description=(
        "Read more of a source that is already saved; this fetches nothing and uses no budget. With `find`, returns "
        "the passages that best match those words, and the matching links, which save_page can then follow. "
        "Prefer that to reading on by `page`, which returns up to 8,000 characters."
    ),
    arguments=Arguments,
    run=read_source,
    parallel=True,
)
