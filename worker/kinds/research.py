"""The ordinary kind of job, which always ends with a report. Other kinds extend it."""

import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from allowlist import rules
from allowlist.context import JobContext
from allowlist.tool import Tool
from dig.evidence.notebook import Notebook
from dig.fetching.fetcher import Fetcher
from dig.jobs import events, schedules
from dig.jobs.attempts import ActiveAttempt
from dig.jobs.event_types import Asked, Replied
from dig.reports.manifest import JobRecord
from dig.settings import AttemptSettings
from worker import excerpts
from worker.inputs import Inputs, SharedFolder


@dataclass
class Research:
    settings: AttemptSettings
    attempt: ActiveAttempt

    # What a kind adds for the agent. `prepare` may set these.
    tools: Sequence[Tool[Any]] = ()  # besides those of the allow-list
    briefing: str = ""  # after the brief
    reminder: str = ""  # if it stops without a report

    async def run(self, make_report: Callable[[], Awaitable[JobRecord]]) -> None:
        self.finish(await make_report())

    async def prepare(self, notebook: Notebook) -> JobContext:
        """Build the attempt's context, from the allow-list and the owner's profile as they are now."""
        settings, attempt, shared = self.settings, self.attempt, SharedFolder(self.settings, self.attempt)
        job, talk = attempt.job, events.of_type(attempt.db, attempt.job_id, Asked, Replied)
        allowlist = rules.load(settings.allowlist)
        budget = allowlist.depth[job.brief.depth]
        model = budget.model or settings.model
        context = JobContext(
            job.brief,
            allowlist if settings.has_search else allowlist.without("WebSearch"),
            notebook,
            attempt.log,
            profile=shared.profile(notebook),
            questions_asked=sum(isinstance(event, Asked) for event in talk),
            was_answered=bool(talk) and isinstance(talk[-1], Replied),
            replies=[event.text for event in talk if isinstance(event, Replied)],
            is_scheduled=job.schedule is not None,
            is_private=job.private,
            searxng_url=settings.searxng_url,
            window=settings.window(model),
            reader_window=settings.window(budget.reader_model or model),
            review_window=settings.window(budget.review_model or model),
            began=time.monotonic() - job.seconds,
            fetcher=Fetcher(settings.contact, settings.browser_socket),
        )
        parent = self._parent()
        if notebook.earlier is None and (job.brief.files or parent or job.brief.related):
            await Inputs(shared, context).copy(parent)
        return context

    def unread(self, notebook: Notebook) -> list[str]:
        """What the report should name as unread, besides what the notebook records."""
        return []

    def finish(self, job: JobRecord) -> None:
        excerpts.remove_large(Notebook.open(self.settings.working_folder(job.id)))
        self.attempt.finish(job)

    def _parent(self) -> str | None:
        """The report that a job goes on from: its schedule's last, or else the one that its brief names."""
        job = self.attempt.job
        last = schedules.last_report(self.attempt.db, job.schedule) if job.schedule else None
        return last.id if last else job.brief.parent
