"""Records what the agent really did, and raises whatever must end its attempt."""

import asyncio
from dataclasses import asdict, dataclass
from typing import Any

from allowlist import toolbox
from allowlist.desk import Desk
from records import holds
from records.attempts import Running, Wait
from records.settings import AttemptSettings
from worker import setbacks
from worker.signals import ModelError, Quota, Said, Signal, Started, Turn, Used

LONGEST_NOTE = 1000


@dataclass
class Witness:
    settings: AttemptSettings
    attempt: Running
    desk: Desk
    allowed: list[str]
    warming: asyncio.Task[None] | None = None

    def see(self, signal: Signal) -> None:
        match signal:
            case Started():
                self._started(signal)
            case Said(text):
                self.desk.log("said", text=text[:LONGEST_NOTE])
            case Turn():
                self.desk.log("turn", **asdict(signal))
            case Used(tool="WebSearch"):
                self._searched(signal)
            case Used(is_error=True):
                why = signal.text.removeprefix("<tool_use_error>Error: ").removesuffix("</tool_use_error>")
                self.desk.log("refused", tool=signal.tool[:100], why=why[:LONGEST_NOTE])
            case Quota():
                self._quota(signal)
            case ModelError():
                raise setbacks.from_model(signal)

    def _started(self, started: Started) -> None:
        if strangers := sorted(set(started.tools) - set(self.allowed)):
            raise Wait("allowlist", f"Claude Code started with tools that are not on the list: {', '.join(strangers)}.")
        self.desk.notebook.session = started.session
        self.desk.notebook.save()
        self.warming = self.warming or asyncio.create_task(toolbox.warm(self.desk))

    def _searched(self, search: Used) -> None:
        query = str(search.arguments.get("query", ""))[:LONGEST_NOTE]
        if not search.is_error:
            hits = _hits(search.data)
            self.desk.notebook.given += [hit["url"] for hit in hits]
            self.desk.notebook.save()
            self.desk.log("search", query=query, hits=hits)
        elif search.text.startswith("Failed to authenticate"):
            raise Wait("login")
        elif search.text.startswith("<tool_use_error>"):
            self.desk.log("refused", tool=search.tool, why=setbacks.plain(search.text))
        else:
            self.desk.offline |= setbacks.is_outage(search.text)
            self.desk.log("search_failed", query=query, why=setbacks.plain(search.text))

    def _quota(self, quota: Quota) -> None:
        if quota.extra_usage and not self.settings.extra_usage:
            raise Wait("quota", "extra_usage", quota.resets_at)
        if quota.used_up and not quota.extra_usage:
            raise Wait("quota", retry_at=quota.resets_at)
        reserve = self.settings.quota_reserve
        reached = [resets_at for used, resets_at in quota.windows if reserve and used >= 1 - reserve]
        if reached and "quota" not in holds.standing(self.attempt.db):
            holds.place(self.attempt.db, "quota", "reserve", max(reached), told=False)


def _hits(data: Any) -> list[dict[str, str]]:
    """Only a search's structured hits give addresses. Its prose was written by a model that read the agent's query."""
    groups = [group for group in data.get("results", []) if isinstance(group, dict)] if isinstance(data, dict) else []
    return [{"title": hit.get("title", ""), "url": hit["url"]} for group in groups for hit in group.get("content", [])]
