"""Gives each search hit an id, such as H7, by which the agent can ask for it without retyping its address."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from allowlist.tool import NotSaved
from dig.evidence.notebook import Notebook, ShownHit
from dig.formats.urls import parsed
from dig.jobs.event_types import Searched
from dig.reports.parsing import Block, walk

HIT_ID = re.compile(r"\s*H([1-9]\d{0,8})\s*", re.IGNORECASE)
CITED_ID = re.compile(r"\[H([1-9]\d{0,8})[\],]")


class KnownHit(NamedTuple):
    label: str  # such as "H7", "H7 (seen before)", "H7 (saved as S3)" or "H7 (same title as H2)"
    was_described: bool  # in the answer to another query


def record(notebook: Notebook, search: Searched) -> list[KnownHit]:
    """Permit a search's hits, and return what to tell the agent of each. An id is a place among all the job's hits."""
    earlier = notebook.shown_hits
    found = {it["url"]: ShownHit(query=search.query, title=it["title"]) for it in search.hits}
    notebook.add_hits(found, shown=found)
    ids = {url: f"H{number}" for number, url in enumerate(notebook.search_hit_urls, 1)}
    first_by_title = {it.title: url for url, it in reversed([*notebook.shown_hits.items()]) if it.title}

    def label(url: str, title: str) -> str:
        if url not in ids:
            return "(cannot be saved)"
        if source := next((notebook.saved_as.get(it.key) for it in parsed([url])), None):
            return f"{ids[url]} (saved as {source})"
        if url in earlier:
            return f"{ids[url]} (seen before)"
        first = first_by_title.get(title, url)
        return ids[url] if first == url else f"{ids[url]} (same title as {ids[first]})"

    described = {url for url, it in earlier.items() if it.query != search.query}
    return [KnownHit(label(it["url"], it["title"]), it["url"] in described) for it in search.hits]


def address(notebook: Notebook, text: str) -> str:
    """Return the address of the hit with this id. Any other text is returned as it is."""
    if not (found := HIT_ID.fullmatch(text)):
        return text
    if int(found[1]) > len(notebook.search_hit_urls):
        raise NotSaved("No search has given a hit with that id.", "Use an id or an address from a search.")
    return notebook.search_hit_urls[int(found[1]) - 1]


def cited_in(notebook: Notebook, blocks: Iterable[Block]) -> list[str]:
    """The ids of the hits that are cited as if they were passages. A link's label and code cite nothing."""
    texts = (piece.text for block in walk(blocks) for piece in block.pieces if piece.kind == "text")
    numbers = {int(number) for text in texts for number in CITED_ID.findall(text)}
    return [f"H{number}" for number in sorted(numbers) if number <= len(notebook.search_hit_urls)]
