"""Fetches a permitted address within the job's budget, and keeps its text as a source."""

from collections.abc import Iterator
from contextlib import contextmanager

from allowlist import hits, links
from allowlist.addresses import Address, permit, permitted_routes
from allowlist.context import JobContext
from allowlist.tool import NotSaved, Refusal
from dig import clock
from dig.evidence import copies
from dig.evidence.passages import Heading, Link, SourceIndex
from dig.fetching.routes.router import Router
from dig.fetching.routes.services import Reading
from dig.files import sha256
from dig.formats.page import Offline, Page, Unreadable
from dig.formats.urls import Url, parsed, typed_in
from dig.jobs.event_types import PageFailed, PageSaved
from dig.reports.manifest import Source

WRITE_UP = "Write up what you have: call submit_report, and name what is missing in `gaps`."
NO_MAIN_TEXT = "It has next to no main text: probably a bot check, a login page or an error page."
FEW_PAGES = 3
MAX_TRIES = 3  # of one address, since its site could read a message from which ones are tried again


def check_plan_was_shown(context: JobContext) -> None:
    if context.awaits_plan:
        raise Refusal("The user wants to see your plan before any page is read. Show it with ask_user.")


def permitted(context: JobContext, text: str) -> Address:
    """`text` is an address or the id of a search hit."""
    text = hits.address(context.notebook, text)
    with _recording_unread(context, text):
        return permit(context, text)


async def save(context: JobContext, address: Address) -> str:
    """Return the id of the source, or raise NotSaved."""
    with _recording_unread(context, str(address.url)):
        name = await _fetch_once(context, address)
    if not context.notebook.is_listed(name):
        _record_unread(context, str(address.url), why_unlisted(context, name))
    return name


def why_unlisted(context: JobContext, name: str) -> str:
    return context.notebook.passages(name).index.why_empty or NO_MAIN_TEXT


def room(context: JobContext) -> int:
    """How many more pages may be fetched."""
    return min(context.budget.pages - context.notebook.pages, context.budget.fetches - context.notebook.fetches)


async def _fetch_once(context: JobContext, address: Address) -> str:
    """Return the id of the source. An empty page at the user's own address may be tried again."""
    async with context.fetcher.address_locks[address.url.key]:
        name = context.notebook.saved_as.get(address.url.key)
        if name and (context.notebook.is_listed(name) or not _users_address(context, str(address.url))):
            return name
        _spend_fetch(context, address)
        reading = await _read(context, address)
        context.outcome.online = True
        name = context.notebook.saved_as.get(reading.url.key)
        if not name or not context.notebook.is_listed(name):
            return _keep(context, address, reading)
        context.notebook.add_addresses([address.url.key, reading.url.key], name)
        return name


def _spend_fetch(context: JobContext, address: Address) -> None:
    if context.seconds_left <= 0:
        raise _spent(context, "The time for research is used up.")
    _check_room(context)
    if context.notebook.fetches >= context.budget.fetches:
        raise _spent(context, f"All {context.budget.fetches} fetches that this job may try are used up.")
    if context.notebook.tries.get(address.url.key, 0) >= MAX_TRIES:
        raise NotSaved(f"That address was tried {MAX_TRIES} times.", "Use another source.")
    costs_link = address.costs_link(context.allowlist.pages)
    context.notebook.spend_fetch(address.url.key, links.to_charge(context, address.linked_from) if costs_link else None)


def _check_room(context: JobContext) -> None:
    if context.notebook.pages >= context.budget.pages:
        raise _spent(context, f"The limit of {context.budget.pages} saved pages is reached.")


def _spent(context: JobContext, what: str) -> NotSaved:
    context.notebook.note_budget_spent()
    return NotSaved(what, WRITE_UP)


async def _read(context: JobContext, address: Address) -> Reading:
    try:
        return await Router(context.fetcher, address.url, permitted_routes(context, address)).read()
    except Unreadable as error:
        context.outcome.offline |= isinstance(error, Offline)
        context.log(PageFailed(str(address.url), error.why))
        context.notebook.add_failure(address.url.key, error.why)
        raise NotSaved(error.why, error.advice) from None


def _keep(context: JobContext, address: Address, reading: Reading) -> str:
    """Save the page as a source. This never awaits, so two calls cannot take the same id or the last page."""
    notebook, url, page = context.notebook, reading.url, reading.page
    digest, index = sha256(page.text), index_of(page)
    source = Source(
        id=_unchanged(context, url, digest) or _next_id(context, page),
        url=str(url),
        title=page.title,
        fetched_at=clock.utc_now(),
        date=page.date,
        updated=page.updated,
        sha256=digest,
        rendered=page.rendered,
        composed=str(address.url) if address.composed else None,
        linked=bool(address.linked_from),
        headings=[at for at, _ in page.headings],
        main=(page.start, page.end),
        via=reading.via,
        paper=reading.paper,
    )
    same = [] if page.is_empty else copies.same_as(notebook, source, page.text, index)
    source.copy_of = copies.original_of(notebook, source, same)
    copies.pass_on_retraction(notebook, source, same)
    is_empty = page.is_empty and source.id not in notebook.inherited
    notebook.add_source(source, page.text, index, addresses=[address.url.key, url.key], is_empty=is_empty)
    if notebook.is_listed(source.id):
        context.log(PageSaved(source.id, source.url, source.title, len(page.text)))
    else:
        context.log(PageFailed(str(address.url), why_unlisted(context, source.id)))
    return source.id


def _unchanged(context: JobContext, url: Url, digest: str) -> str | None:
    """The source that this page gave before, in this job or its parent, if it still says the same."""
    for source in context.notebook.sources.values():
        if source.sha256 == digest and any(old.key == url.key for old in parsed([source.url])):
            return source.id
    return None


def _next_id(context: JobContext, page: Page) -> str:
    if not page.is_empty:
        _check_room(context)  # again, since other calls may have taken the room during the fetch
    return context.notebook.next_id


def index_of(page: Page) -> SourceIndex:
    return SourceIndex(
        start=page.start,
        end=page.end,
        updated=page.updated,
        headings=[Heading(at=at, text=text) for at, text in page.headings],
        links=[Link(url=url, label=label) for url, label in page.links],
        gaps=page.gaps,
        why_empty=page.why_empty,
    )


def room_remark(context: JobContext) -> str:
    if (left := room(context)) <= 0:
        return f"\nThat was the last page that this job may save. {WRITE_UP}"
    if left <= FEW_PAGES:
        return f"\nThe page limit is near: you may save {left} more. Choose well, then write up what you have."
    return ""


@contextmanager
def _recording_unread(context: JobContext, text: str) -> Iterator[None]:
    try:
        yield
    except NotSaved as refusal:
        _record_unread(context, text, refusal.why)
        raise


def _record_unread(context: JobContext, text: str, why: str) -> None:
    """The user is told of each address of theirs that gave no source."""
    if address := _users_address(context, text):
        context.notebook.add_unread(address, why)


def _users_address(context: JobContext, text: str) -> str | None:
    """The address as the user's own words give it, if they do."""
    typed = list(typed_in(context.users_words))
    for url in parsed([text]):
        return next((str(it) for it in parsed(typed) if it.key == url.key), None)
    return text if text in typed else None
