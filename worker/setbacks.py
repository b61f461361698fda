"""Names the true cause of an attempt that ends without a report."""

import re
import time

from allowlist.desk import Desk
from records import events
from records.attempts import Failure, Running, Wait
from worker.signals import ModelError

ANSWER_SECONDS = 24 * 60 * 60


def from_model(error: ModelError) -> Wait | Failure:
    if error.kind == "authentication_failed" or error.status == 401:
        return Wait("login")
    if error.kind == "billing_error":
        return Wait("login", plain(error.text))
    if error.kind == "model_not_found" or error.status == 404:
        return Wait("model", plain(error.text))
    if error.kind in ("server_error", "rate_limit") or (error.status or 0) in (408, 429, *range(500, 600)):
        return Wait("service")
    return Failure("model_error", plain(error.text))


def question(text: str) -> Wait:
    return Wait("answer", retry_at=time.time() + ANSWER_SECONDS, asks=text)


def without_report(attempt: Running, desk: Desk, seen: Failure) -> Wait | Failure:
    """Find what lies behind the failure that was seen, and leave the notebook ready for another try."""
    cause = _cause(attempt, desk, seen)
    notebook = desk.notebook
    notebook.rejections, notebook.fetches, notebook.budget_spent = 0, 0, False
    if seen.reason == "model_error":
        notebook.session = None  # the same conversation would be refused again
    notebook.save()
    return cause


def is_outage(search_error: str) -> bool:
    return bool(re.match(r"API Error: (5\d\d|429|Connection|Unable to connect|Server is temporarily)", search_error))


def plain(text: str) -> str:
    """An error's sentence, without the JSON or the markup that a server wrapped it in."""
    message = re.search(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"', text)
    words = message[1] if message else re.sub(r"(?s)\{.*|<[^<>]*>", " ", text)
    return " ".join(words.split())[:300]


def _cause(attempt: Running, desk: Desk, seen: Failure) -> Wait | Failure:
    if seen.reason == "model_error":
        return seen
    if not desk.notebook.sources:
        if desk.offline and desk.seconds_left > 0:
            return Wait("service")
        if _looked_in_vain(attempt, desk):
            return Failure("nothing_readable")
    return Failure("report_rejected") if desk.notebook.rejections and seen.reason == "no_report" else seen


def _looked_in_vain(attempt: Running, desk: Desk) -> bool:
    timeline = events.since(attempt.db, attempt.job_id)
    tried = any(event.data.get("tool") == "save_page" for event in timeline)
    searched = any(event.kind.startswith("search") or event.data.get("tool") == "search" for event in timeline)
    return tried or (searched and not desk.notebook.given)
