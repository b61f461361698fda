"""Lays out the desk for an attempt, under the allow-list as it is now."""

import time

from allowlist import rules
from allowlist.desk import Desk
from allowlist.notebook import Notebook
from records import events, jobs
from records.attempts import Running
from records.settings import AttemptSettings
from worker import follow_up


def prepare(settings: AttemptSettings, attempt: Running, notebook: Notebook) -> Desk:
    job = attempt.row
    brief = jobs.brief(job)
    allowlist = rules.load(settings.allowlist)
    if brief.parent and notebook.earlier is None:
        follow_up.inherit(settings.output_dir, attempt, jobs.get(attempt.db, brief.parent), notebook)
    timeline = events.since(attempt.db, attempt.job_id)
    return Desk(
        brief,
        allowlist,
        notebook,
        attempt.log,
        questions_asked=sum(event.kind == "asked" for event in timeline),
        replies=[event.data["text"] for event in timeline if event.kind == "reply"],
        searxng_url=settings.searxng_url,
        began=time.monotonic() - job["seconds"],
    )
