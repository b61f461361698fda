"""What Claude Code tells an attempt, in Dig's own terms."""

from dataclasses import dataclass
from typing import Any


class Crash(Exception):
    """Claude Code died or went silent."""


@dataclass(frozen=True)
class Started:
    session: str
    tools: list[str]


@dataclass(frozen=True)
class Said:
    text: str


@dataclass(frozen=True)
class Turn:
    """One answer from the model, in tokens."""

    read: int
    cached: int  # of those read
    written: int


@dataclass(frozen=True)
class Used:
    """A tool call and its result."""

    tool: str
    arguments: dict[str, Any]
    text: str
    is_error: bool


@dataclass(frozen=True)
class Quota:
    used_up: bool
    extra_usage: bool
    resets_at: float | None
    windows: list[tuple[float, float]]  # the share that is used of each, and when it resets


@dataclass(frozen=True)
class ModelError:
    kind: str | None
    status: int | None
    text: str


Signal = Started | Said | Turn | Used | Quota | ModelError
