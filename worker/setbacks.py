"""Names the true cause of an attempt that ends without a report."""

import re
import time

from allowlist.desk import Desk
from records import events
from records.attempts import Failure, Running, Wait
from records.settings import AttemptSettings
from worker.signals import ModelError

ANSWER_SECONDS = 24 * 60 * 60
UNKNOWN_RESET_SECONDS = 60 * 60
MOST_TRIES_OFFLINE = 8  # each costs quota, and one host's broken name servers look the same
# These come as a plain 400, and would fail each job in the queue in turn.
ACCOUNT = re.compile(
    r"(?i)usage limits|credit balance|(organization|account) has been (disabled|suspended)|accept them"
)
OUTAGE = re.compile(r"API Error: (5\d\d|429|Connection|Unable to connect|Server is temporarily|API returned an empty)")


def from_model(settings: AttemptSettings, error: ModelError) -> Wait | Failure:
    if error.kind == "billing_error" or error.status == 402 or ACCOUNT.search(error.text):
        return Wait("account", plain(error.text))
    if error.kind == "authentication_failed" or error.status == 401:
        return refused_login(settings, error.text)
    if error.kind == "model_not_found" or error.status == 404:
        return Wait("model", plain(error.text))
    if error.kind in ("server_error", "rate_limit") or error.status == 408 or OUTAGE.match(error.text):
        return Wait("service")
    return Failure("model_error", plain(error.text))


def refused_login(settings: AttemptSettings, text: str) -> Wait:
    """Claude Code's own advice is left out, since it names variables that Dig ignores."""
    said = re.search(r"API Error: .*", text)
    return Wait("api_key" if settings.anthropic_api_key else "login", plain(said[0]) if said else "")


def quota(cause: str, resets_at: float | None) -> Wait:
    return Wait(cause, retry_at=resets_at or time.time() + UNKNOWN_RESET_SECONDS)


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


def plain(text: str) -> str:
    """An error's sentence, without the JSON or the markup that a server wrapped it in."""
    message = re.search(r'"message"\s*:\s*"((?:[^"\\]|\\.)*)"', text)
    words = message[1] if message else re.sub(r"(?s)\{.*|<[^<>]*>", " ", text)
    return " ".join(words.split())[:300]


def _cause(attempt: Running, desk: Desk, seen: Failure) -> Wait | Failure:
    if seen.reason == "model_error":
        return seen
    job, timeline = attempt.row, events.since(attempt.db, attempt.job_id)
    search_error = next((event.data["why"] for event in reversed(timeline) if event.kind == "search_failed"), "")
    tries = job["repeats"] if job["cause"] == "offline" else 0
    if desk.offline and desk.seconds_left > 0 and tries < MOST_TRIES_OFFLINE:
        return Wait("offline", search_error)
    if not desk.notebook.sources and _looked_in_vain(timeline, desk):
        return Failure("nothing_readable", search_error)
    return Failure("report_rejected") if desk.notebook.rejections and seen.reason == "no_report" else seen


def _looked_in_vain(timeline: list[events.Event], desk: Desk) -> bool:
    tried = any(event.data.get("tool") == "save_page" for event in timeline)
    searched = any(event.kind in ("search", "search_failed") for event in timeline)
    return tried or (searched and not desk.notebook.given)
