"""Why a job waits or failed: what Dig does about each cause, and how it says so in plain words."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Literal

from records.brief import Language
from records.fence import disarm
from records.job import WaitReason
from records.phrases import Phrases

say = Phrases(__file__)


@dataclass(frozen=True)
class Rule:
    reason: WaitReason  # what apps are told
    holds_queue: bool
    # "mended": by the owner. "timed": at a known time. "retried": nobody knows when, so Dig tries, ever more slowly.
    ends: Literal["mended", "timed", "retried"]
    disproved_by: str | None = None  # the event which shows that it is over


WAITS = {
    "quota": Rule("quota", True, "timed", "turn"),
    "extra_usage": Rule("quota", True, "timed"),
    "reserve": Rule("quota", True, "timed"),
    "login": Rule("login", True, "mended"),
    "api_key": Rule("login", True, "mended"),
    "account": Rule("login", True, "mended"),
    "model": Rule("model", True, "mended"),
    "allowlist": Rule("allowlist", True, "mended"),
    "service": Rule("service", True, "retried", "turn"),
    "offline": Rule("service", False, "retried", "saved"),
    "disk": Rule("disk", False, "retried"),
    "unmounted": Rule("disk", False, "retried"),
    "answer": Rule("answer", False, "timed"),
}
MENDED = [cause for cause, rule in WAITS.items() if rule.ends == "mended"]


def detail(language: Language, cause: str, remark: str = "", retry_at: float | None = None) -> str:
    """`remark` is what the system or the service itself said."""
    when = f"{datetime.fromtimestamp(retry_at, UTC).astimezone():%Y-%m-%d %H:%M %Z}" if retry_at else ""
    return f"{say(language, cause, when=when)} {disarm(remark)}".strip()
