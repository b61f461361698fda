"""save_page: fetches a page and keeps its text as a source."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from allowlist.desk import Desk
from allowlist.notebook import Guide, Heading, Link
from allowlist.pages.addresses import Address, permit
from allowlist.pages.page import Offline, Page, Unreadable
from allowlist.pages.reader import reader_of
from allowlist.pages.urls import Url, parsed
from allowlist.pages.view import View
from allowlist.tool import Refusal, Tool
from records.manifest import Source, sha256

WRITE_UP = "Write up what you have: check your quotes, then call submit_report and name what is missing in `gaps`."
FEW_PAGES = 3


class Arguments(BaseModel):
    url: str = Field(description="As the user, a search hit or a saved source gave it.")


async def save_page(desk: Desk, arguments: Arguments) -> str:
    address = permit(desk, arguments.url)
    async with reader_of(desk).turns[address.url.key]:
        if known := desk.notebook.saved_as.get(address.url.key):
            return _again(desk, known)
        _spend_fetch(desk)
        url, page = await _read(desk, address)
        return _keep(desk, address, url, page)


async def warm(desk: Desk) -> None:
    """Load and start what the first page will need, while the model is still thinking."""
    await reader_of(desk).warm()


def _spend_fetch(desk: Desk) -> None:
    if desk.seconds_left <= 0:
        raise _spent(desk, "The time for research is used up.")
    _check_room(desk)
    if desk.notebook.fetches >= desk.budget.fetches:
        raise _spent(desk, f"All {desk.budget.fetches} fetches that this job may try are used up.")
    desk.notebook.fetches += 1
    desk.notebook.save()


def _check_room(desk: Desk) -> None:
    if desk.notebook.pages >= desk.budget.pages:
        raise _spent(desk, f"The limit of {desk.budget.pages} saved pages is reached.")


def _spent(desk: Desk, what: str) -> Refusal:
    desk.notebook.budget_spent = True
    desk.notebook.save()
    return Refusal(f"Not saved. {what} {WRITE_UP}")


async def _read(desk: Desk, address: Address) -> tuple[Url, Page]:
    try:
        return await reader_of(desk).read(desk.allowlist.pages, address)
    except Unreadable as error:
        desk.offline |= isinstance(error, Offline)
        desk.log("dropped", url=str(address.url), why=error.why)
        raise Refusal(f"Not saved. {error.why} {error.advice}") from None


def _keep(desk: Desk, address: Address, url: Url, page: Page) -> str:
    """Never waits, so calls that run at once cannot take the same id or the same last page of the budget."""
    notebook = desk.notebook
    if known := notebook.saved_as.get(url.key):
        notebook.saved_as[address.url.key] = known
        notebook.save()
        return _again(desk, known)
    digest = sha256(page.text)
    name = _unchanged(desk, url, digest) or _next_id(desk)
    source = Source(
        id=name, url=str(url), title=page.title, fetched_at=datetime.now(UTC), date=page.date, sha256=digest
    )
    guide = _guide(address, page)
    notebook.add_source(source, page.text, guide)
    notebook.saved_as |= {address.url.key: name, url.key: name}
    notebook.save()
    desk.log("saved", source=source.id, url=source.url, title=source.title, characters=len(page.text))
    return _answer(desk, View(source, page.text, guide), "is saved")


def _unchanged(desk: Desk, url: Url, digest: str) -> str | None:
    """The parent job's source, if this page still says the same."""
    for source in (desk.notebook.sources[name] for name in desk.notebook.inherited):
        if source.sha256 == digest and any(old.key == url.key for old in parsed([source.url])):
            return source.id
    return None


def _next_id(desk: Desk) -> str:
    _check_room(desk)  # again, since other calls may have taken the room during the fetch
    return f"S{max((int(name[1:]) for name in desk.notebook.sources), default=0) + 1}"


def _guide(address: Address, page: Page) -> Guide:
    return Guide(
        start=page.start,
        updated=page.updated,
        headings=[Heading(at=at, text=text) for at, text in page.headings],
        links=[Link(url=url, label=label) for url, label in page.links],
        composed=str(address.url) if address.composed else None,
    )


def _again(desk: Desk, name: str) -> str:
    return _answer(desk, View.of(desk.notebook, name), "was already saved")


def _answer(desk: Desk, view: View, state: str) -> str:
    pages = len(view.pages)
    extent = f"Page 1 of {pages} follows; read_source finds words and links in all of it."
    if pages == 1:
        extent = "Its whole text follows; read_source finds its links."
    return f"{view.source.id} {state}. {extent}\n{view.opening()}{_room_left(desk)}"


def _room_left(desk: Desk) -> str:
    left = min(desk.budget.pages - desk.notebook.pages, desk.budget.fetches - desk.notebook.fetches)
    if left <= 0:
        return f"\nThat was the last page that this job may save. {WRITE_UP}"
    if left <= FEW_PAGES:
        return f"\nThe page limit is near: you may save {left} more. Choose well, then write up what you have."
    return ""


TOOL = Tool(
    name="save_page",
    description=(
        "Fetch a web page, PDF, feed or data file and save its text as a source (S1, S2, …). Only a saved source can "
        "be quoted. Returns the id, the start of the main text and an outline; read_source has the rest. "
        "Save several pages in one turn. The address must come from the user, a search hit or a saved source, or be "
        "on an open host. Each new source uses up one page of the budget. No JavaScript is run."
    ),
    arguments=Arguments,
    run=save_page,
    parallel=True,
)
