"""What the tools work with during one attempt."""

import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import Protocol

from allowlist.notebook import Notebook
from allowlist.rules import Allowlist, Budget
from records.brief import Brief

MOST_REJECTIONS = 3


class Log(Protocol):
    def __call__(self, kind: str, /, **data: object) -> None: ...


@dataclass(eq=False)
class Desk:
    brief: Brief
    allowlist: Allowlist
    notebook: Notebook
    log: Log  # adds an event to the job's timeline
    questions_asked: int = 0  # by the agent, at checkpoints
    replies: list[str] = field(default_factory=list)  # the user's answers at checkpoints
    searxng_url: str | None = None
    began: float = field(default_factory=time.monotonic)  # as if all the job's running had been in one stretch
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)  # for a desk whose process outlives it
    question: str | None = None  # set when the agent stops to ask the user
    offline: bool = False  # set when a fetch or a search found no network at all

    @property
    def budget(self) -> Budget:
        return self.allowlist.depth[self.brief.depth]

    @property
    def seconds_left(self) -> float:
        """For research; the minutes for writing up come after these."""
        return self.budget.minutes * 60 - (time.monotonic() - self.began)

    @property
    def users_words(self) -> str:
        return "\n".join([self.brief.question, self.brief.purpose or "", *self.replies])

    @property
    def finished(self) -> bool:
        """Whether a tool has ended the run."""
        draft = self.notebook.draft
        return bool(draft and draft.final) or self.question is not None or self.notebook.rejections >= MOST_REJECTIONS
