"""Records what the agent really did, and raises whatever must end its attempt."""

import asyncio
from dataclasses import asdict, dataclass

from allowlist import toolbox
from allowlist.desk import Desk
from records import holds
from records.attempts import Running, Wait
from records.settings import AttemptSettings
from worker import searches, setbacks
from worker.signals import ModelError, Quota, Said, Signal, Started, Turn, Used

LONGEST_NOTE = 1000


@dataclass
class Witness:
    settings: AttemptSettings
    attempt: Running
    desk: Desk
    allowed: list[str]
    warming: asyncio.Task[None] | None = None
    is_late: bool = False

    def see(self, signal: Signal) -> None:
        match signal:
            case Started():
                self._started(signal)
            case Said(text):
                self.desk.log("said", text=text[:LONGEST_NOTE])
            case Turn():
                self._turned(signal)
            case Used(tool="WebSearch", is_error=True):
                self._web_search_failed(signal)
            case Used(tool="search", is_error=True) if signal.text.startswith("The search failed"):
                self._search_failed(signal, f"DIG_SEARXNG_URL: {signal.text.partition('. ')[0]}.", is_outage=True)
            case Used(is_error=True):
                why = signal.text.removeprefix("<tool_use_error>Error: ").removesuffix("</tool_use_error>")
                self.desk.log("refused", tool=signal.tool[:100], why=why[:LONGEST_NOTE])
            case Quota():
                self._quota(signal)
            case ModelError():
                raise setbacks.from_model(self.settings, signal)

    def _started(self, started: Started) -> None:
        if strangers := sorted(set(started.tools) - set(self.allowed)):
            raise Wait("allowlist", f"Claude Code started with tools that are not on the list: {', '.join(strangers)}.")
        self.desk.notebook.session = started.session
        self.desk.notebook.save()
        self.warming = self.warming or asyncio.create_task(toolbox.warm(self.desk))

    def _turned(self, turn: Turn) -> None:
        self.desk.log("turn", **asdict(turn))
        if self.desk.seconds_left <= 0 and not self.is_late:
            self.is_late = self.desk.notebook.budget_spent = True
            self.desk.notebook.save()
            self.desk.log("time_up")

    def _web_search_failed(self, search: Used) -> None:
        if search.text.startswith("Failed to authenticate"):
            raise setbacks.refused_login(self.settings, search.text)
        if search.text.startswith("<tool_use_error>"):
            self.desk.log("refused", tool=search.tool, why=setbacks.plain(search.text))
        else:
            self._search_failed(search, setbacks.plain(search.text), is_outage=bool(setbacks.OUTAGE.match(search.text)))

    def _search_failed(self, search: Used, why: str, *, is_outage: bool) -> None:
        self.desk.offline |= is_outage
        self.desk.log("search_failed", query=searches.query(search.arguments), why=why)

    def _quota(self, quota: Quota) -> None:
        if quota.extra_usage and not self.settings.extra_usage:
            raise setbacks.quota("extra_usage", quota.resets_at)
        if quota.used_up and not quota.extra_usage:
            raise setbacks.quota("quota", quota.resets_at)
        reserve = self.settings.quota_reserve
        if reached := [resets_at for used, resets_at in quota.windows if reserve and used >= 1 - reserve]:
            holds.place(self.attempt.db, "reserve", "", max(reached))
