"""save_page: fetches a page and keeps its text as a source."""

import asyncio

from pydantic import BaseModel, Field

from allowlist import saving
from allowlist.context import JobContext
from allowlist.reading import SourceView
from allowlist.tool import Refusal, Tool
from allowlist.tools.read_source import list_links
from dig.text.window import count_tokens

PROBABLY_A_WALL = (
    "It has next to no main text, so it is probably a bot check, a consent or login page, an error page or an app "
    "that needs JavaScript. If so, use another source."
)
NOT_LISTED = "Unless you cite it, it costs no page and is not listed."


class SavePageArguments(BaseModel):
    url: str = Field(description="The id of a search hit, such as H7, or an address.")
    find: str = Field("", max_length=500, description="A few words to look for, in the page's language.")
    links: bool = Field(False, description="Also return its numbered links, as of a list.")


async def save_page(context: JobContext, arguments: SavePageArguments) -> str:
    saving.check_plan_was_shown(context)
    known = set(context.notebook.saved_as.values())
    name = await saving.save(context, saving.permitted(context, arguments.url))
    room = saving.room_remark(context)
    look = await asyncio.to_thread(_first_look, context, name, arguments.find.strip())
    answer = f"{name} {'was already saved' if name in known else 'is saved'}. {look}{room}"
    return await asyncio.to_thread(_with_links, context, name, answer) if arguments.links else answer


def _with_links(context: JobContext, name: str, answer: str) -> str:
    """The page is saved by now, so a refusal to list its links is only a remark."""
    try:
        both = f"{answer}\n{list_links(context, SourceView(context.notebook, name), '', 1)}"
    except Refusal as refusal:
        return f"{answer}\n{refusal}"
    return both if count_tokens(both) <= context.window.turn else f"{answer}\nAsk read_source for its `links`."


def _first_look(context: JobContext, name: str, words: str) -> str:
    """Dig's remarks on a source, and then its first page or the passages that were asked for."""
    view = SourceView(context.notebook, name, context.window)
    guess = [] if view.passages.index.why_empty else [PROBABLY_A_WALL]  # a known cause is among the gaps
    remarks = [] if context.notebook.is_listed(name) else [*guess, NOT_LISTED]
    if view.passages.source.rendered:
        remarks.append("It was rendered: a browser ran its JavaScript.")
    if original := view.passages.source.copy_of:
        remarks.append(f"It is a copy of {original}, so the two count as one source.")
    text = view.find(words, view.matches(words)) if words else view.first_page()
    return " ".join([*remarks, *view.passages.index.gaps, text])


TOOL = Tool(
    name="save_page",
    description=(
        "Save one web page, PDF, Office or data file as a source. Returns a short one whole, and of a long one the "
        "start and an outline. With `find`, returns only its first paragraph and the passages that match."
    ),
    arguments=SavePageArguments,
    run=save_page,
    parallel=True,
)
