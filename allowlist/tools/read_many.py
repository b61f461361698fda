"""read_many: saves many pages, has readers go through them whole, and gives the agent the passages that they chose."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from pydantic import BaseModel, Field

from allowlist import links, saving
from allowlist.addresses import Address, run_of_links
from allowlist.context import JobContext
from allowlist.reading import MAX_MATCHES, SourceView
from allowlist.tool import NotSaved, Refusal, Tool
from dig.evidence.passages import Reference
from dig.evidence.reading import ReadingPlan
from dig.formats.page import TOO_MANY_REQUESTS
from dig.text.fence import fence
from dig.text.markup import one_line, shorten
from dig.text.window import Room, count_tokens

MAX_PAGES = 50  # that one call may fetch
AT_ONCE_PER_HOST = 2
CHARACTERS_PER_PAGE = 25_000  # that readers may be sent in all, for each page of the budget
MAX_ANSWER_LENGTH = 45_000  # characters of the chosen passages
MAX_NAMED_ADDRESSES = 12  # that failed for one cause
KEYWORDS = "so you get only the passages that hold words of `ask`"

Chosen = dict[str, list[int]]  # passages, by source


class Readers(Protocol):
    async def read(self, plan: ReadingPlan) -> set[str]:
        """Put what readers choose into the notebook. Return the sources whose reader failed."""

    def must_stop(self) -> bool:
        """True once the time is up, the user has written, or the job must wait."""


class LinkRun(BaseModel):
    source: str = Field(max_length=20)
    first: int = Field(ge=1)
    last: int = Field(ge=1)

    def reference(self) -> Reference:
        return Reference(self.source.strip().upper(), *sorted([self.first, self.last]))


class ReadManyArguments(BaseModel):
    ask: str = Field(pattern=r"\S", max_length=2000, description="Every fact that you want from each page.")
    urls: list[str] = Field([], description="Ids of search hits, such as H7, or addresses.")
    sources: list[str] = Field([], description="Saved ones, such as S1.")
    links: LinkRun | None = Field(None, description="A run of a source's links, by their numbers.")


async def read_many(readers: Readers, context: JobContext, arguments: ReadManyArguments) -> str:
    saving.check_plan_was_shown(context)
    notebook, pages = context.notebook, Pages(context, readers)
    saved = [name.strip().upper() for name in arguments.sources]
    run = arguments.links.reference() if arguments.links else None
    _check(context, saved, arguments.urls, run)
    await pages.save([*pages.permitted(arguments.urls), *pages.linked(run)])
    originals = [notebook.sources[name].copy_of or name for name in [*saved, *pages.names]]
    names = list(dict.fromkeys([*filter(notebook.sources.__contains__, originals), *saved, *pages.names]))
    allowance = CHARACTERS_PER_PAGE * context.budget.pages - notebook.sent_to_readers
    ask = one_line(arguments.ask)
    plan = await asyncio.to_thread(ReadingPlan, notebook, ask, names, allowance, context.reader_window.task)
    failed = await readers.read(plan)
    answer = await asyncio.to_thread(Answer(context, plan, failed, readers.must_stop()).write, pages.failures)
    return answer + saving.room_remark(context) if arguments.urls or run else answer


def _check(context: JobContext, saved: list[str], urls: list[str], run: Reference | None) -> None:
    if not (saved or urls or run):
        raise Refusal("Name what to read, in `urls`, `sources` or `links`.")
    if (count := len(urls) + (run.last - run.first + 1 if run else 0)) > MAX_PAGES:
        raise Refusal(f"That is {count} pages, and one call takes {MAX_PAGES}. Nothing was fetched. Make two calls.")
    if unknown := {*saved, *([run.source] if run else [])} - context.notebook.sources.keys():
        raise Refusal(f"There is no source {shorten(', '.join(sorted(unknown)), 100)}. Addresses belong in `urls`.")


@dataclass
class Pages:
    """Saves the pages of one call in an order that the agent cannot choose, since an order could carry a message."""

    context: JobContext
    readers: Readers
    names: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # why, by address

    def __post_init__(self) -> None:
        self._turns = defaultdict[str, asyncio.Semaphore](partial(asyncio.Semaphore, AT_ONCE_PER_HOST))
        self._busy_hosts: set[str] = set()

    def permitted(self, urls: Iterable[str]) -> list[Address]:
        addresses = {}
        for url in urls:
            try:
                address = saving.permitted(self.context, url)
                addresses[address.url.key] = address
            except NotSaved as refusal:
                self.failures[url] = refusal.why
        return [addresses[key] for key in sorted(addresses)]

    def linked(self, run: Reference | None) -> list[Address]:
        if not run:
            return []
        found = run_of_links(self.context, run)
        self.failures |= {url: "That link may not be followed." for url, address in found.items() if not address}
        addresses = [address for address in found.values() if address]
        if any(it.is_paid for it in addresses):
            links.charge_run(self.context, run)
        return addresses

    async def save(self, addresses: list[Address]) -> None:
        """Save the pages, with no more under way at once than the budget has room for."""
        while addresses:
            count = max(saving.room(self.context), 1)
            self.names += filter(None, await asyncio.gather(*map(self._save, addresses[:count])))
            addresses = addresses[count:]

    async def _save(self, address: Address) -> str | None:
        notebook, url = self.context.notebook, address.url
        async with self._turns[url.site]:
            why = self._reason_to_skip(address) if url.key not in notebook.saved_as else None
            try:
                if not why:
                    if notebook.is_listed(name := await saving.save(self.context, address)):
                        return name
                    why = saving.why_unlisted(self.context, name)
            except NotSaved as refusal:
                why = refusal.why
                if refusal.advice == TOO_MANY_REQUESTS:
                    self._busy_hosts.add(url.site)
        self.failures[str(url)] = why
        return None

    def _reason_to_skip(self, address: Address) -> str | None:
        if address.url.site in self._busy_hosts:
            return "Not tried, since its site wants fewer requests."
        if self.readers.must_stop() and self.context.seconds_left > 0:  # then `save` says that the time is up
            return "Not tried, since the call was interrupted."
        return self.context.notebook.failures.get(address.url.key)


@dataclass
class Answer:
    context: JobContext
    plan: ReadingPlan
    failed: set[str]  # the sources whose reader failed
    was_interrupted: bool

    def write(self, failures: dict[str, str]) -> str:
        """If not all fits, what the agent has not seen yet comes alone, so that each repeated call brings more."""
        notebook = self.context.notebook
        chosen = {name: self._chosen(name) for name in self.plan.names}
        nothing = [name for name in chosen if not chosen[name]]
        shown, answer = self._fit(chosen, nothing, failures)
        if shown != chosen:
            unseen = {name: self._unseen(name, numbers) for name, numbers in chosen.items()}
            if any(unseen.values()) and unseen != chosen:
                shown, answer = self._fit(unseen, nothing, failures)
        notebook.show(self._numbers(shown))  # which lets the agent cite them
        return answer

    def _fit(self, chosen: Chosen, nothing: list[str], failures: dict[str, str]) -> tuple[Chosen, str]:
        """Write the answer with as many of the sources, and as many passages of each, as the window has room for."""
        most = self.context.window.turn
        listed, tokens = sorted(chosen, key=lambda name: not chosen[name]), most
        while count_tokens(self._passages(self._numbers({name: [] for name in listed}))) > most // 3 and listed[1:]:
            listed.pop()
        while True:
            shown = self.plan.shared_out({name: chosen[name] for name in listed}, Room(MAX_ANSWER_LENGTH, tokens))
            parts = [self._passages(self._numbers(shown)), *_failure_lines(failures)]
            remarks = self._remarks(chosen, shown, nothing, len(failures))
            answer = f"{remarks}\n" + fence("\n\n".join(filter(None, parts)))
            if count_tokens(answer) <= most or tokens < most // 4:
                return shown, answer
            tokens = tokens * 7 // 8

    def _unseen(self, name: str, numbers: list[int]) -> list[int]:
        notebook = self.context.notebook
        citable = filter(notebook.passages(name).is_citable, numbers)
        return [it for it in citable if not notebook.was_shown(Reference(name, it, it))]

    def _numbers(self, shown: Chosen) -> dict[str, set[int]]:
        """Add each source's first passage, and each passage's context."""
        sources = {name: self.context.notebook.passages(name) for name in self.plan.names if name in shown}
        return {name: {*it.main[:1], *it.with_context(shown[name])} for name, it in sources.items()}

    def _passages(self, numbers: dict[str, set[int]]) -> str:
        return "\n\n".join(self.context.notebook.passages(name).show(it) for name, it in numbers.items())

    def _remarks(self, chosen: Chosen, shown: Chosen, nothing: list[str], not_saved: int) -> str:
        notebook, names = self.context.notebook, self.plan.names
        remarks = [
            f"Sources: {len(names)}. Not saved: {not_saved}.",
            *self._unread_remarks(),
            *_naming("Nothing was chosen in {}.", nothing),
            *_naming(
                "Not all that was chosen fits, of {}. The same `ask` with those `sources` shows the rest, at no cost.",
                (name for name in names if shown.get(name, []) != chosen[name]),
            ),
            *(f"{name}: {gap}" for name in names for gap in notebook.passages(name).index.gaps if shown.get(name)),
        ]
        return " ".join(remarks)

    def _chosen(self, name: str) -> list[int]:
        """Return the passages that readers chose and, where no reader has been, those that hold words of the ask."""
        notebook, unread = self.context.notebook, set(self.plan.unread(name))
        matches = SourceView(notebook, name).matches(self.plan.ask) if unread else []
        best = [it for it in matches if it in unread][:MAX_MATCHES]
        return sorted({*notebook.reading(self.plan.ask, name).chosen, *best})

    def _unread_remarks(self) -> Iterator[str]:
        unread = {name: numbers for name in self.plan.names if (numbers := self.plan.unread(name))}
        yield from _naming(f"The reader of {{}} failed, {KEYWORDS}.", filter(self.failed.__contains__, unread))
        left = [f"{name}.{it[0]}-{it[-1]}" for name, it in unread.items() if name not in self.failed]
        if self.was_interrupted:
            again = "If you may go on, the same call reads the rest, and nothing twice."
            yield from _naming(f"Reading was interrupted before {{}}, {KEYWORDS}. {again}", left)
        else:
            yield from _naming(f"The readers' allowance is used up. {{}} was left unread, {KEYWORDS}.", left)


def _naming(sentence: str, names: Iterable[str]) -> Iterator[str]:
    if listed := ", ".join(names):
        yield sentence.format(listed)


def _failure_lines(failures: dict[str, str]) -> Iterator[str]:
    by_cause = defaultdict(list)
    for url, why in failures.items():
        by_cause[why].append(shorten(one_line(url), 200))
    for why, urls in by_cause.items():
        more = [f"and {len(urls) - MAX_NAMED_ADDRESSES} more"] if len(urls) > MAX_NAMED_ADDRESSES else []
        yield "\n- ".join([f"Not saved. {one_line(why)}", *urls[:MAX_NAMED_ADDRESSES], *more])


def tool(readers: Readers) -> Tool[ReadManyArguments]:
    return Tool(
        name="read_many",
        description=(
            "Save up to 50 pages at once. Readers go through each whole, and you get the passages that bear on `ask`, "
            "for far less than reading them yourself. It also reads a long saved source through."
        ),
        arguments=ReadManyArguments,
        run=partial(read_many, readers),
    )
