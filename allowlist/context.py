"""What the tools are given during one attempt, and what they report back."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from allowlist.rules import Allowlist, Budget
from dig.evidence.notebook import Notebook
from dig.fetching.fetcher import Fetcher
from dig.jobs.event_types import EventData
from dig.reports.manifest import BriefRecord
from dig.text.window import Window


@dataclass
class Outcome:
    """What has happened in this attempt that decides how it goes on. All that lasts longer is in the notebook."""

    is_over: bool = False  # a report was taken, or refused for the last time
    is_mending: bool = False  # the agent has been told its report's faults
    must_finish: bool = False  # the user wants the report now
    question: str | None = None  # the agent stopped to ask the user this
    offline: bool = False  # a fetch or a search found no network at all
    online: bool = False  # a page was fetched


@dataclass(frozen=True)
class JobContext:
    brief: BriefRecord
    allowlist: Allowlist
    notebook: Notebook
    log: Callable[[EventData], None]  # adds an event to the job's timeline
    profile: str = ""  # what the owner has written about themselves, if this job is theirs
    questions_asked: int = 0  # by the agent, at checkpoints
    was_answered: bool = False  # the latest of those questions
    replies: list[str] = field(default_factory=list)  # the user's answers and corrections that the agent has heard
    is_scheduled: bool = False
    is_private: bool = False  # from its submission on; the notebook knows of private text that came later
    searxng_url: str | None = None
    window: Window = field(default_factory=Window)  # the agent's
    reader_window: Window = field(default_factory=Window)
    review_window: Window = field(default_factory=Window)
    began: float = field(default_factory=time.monotonic)  # as if all the job's running had been in one stretch
    fetcher: Fetcher = field(default_factory=Fetcher)
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def budget(self) -> Budget:
        return self.allowlist.depth[self.brief.depth]

    @property
    def seconds_left(self) -> float:
        """The time that is left for research. The minutes for writing up come after it."""
        if self.outcome.must_finish and self.notebook.listed_sources:
            return 0
        return self.budget.minutes * 60 - (time.monotonic() - self.began)

    @property
    def awaits_plan(self) -> bool:
        """Whether the user wants to see a plan that the agent has not shown yet."""
        wants_plan = "plan" in self.brief.checkpoints and "ask_user" in self.allowlist.tools
        return wants_plan and not self.questions_asked and not self.outcome.must_finish

    @property
    def messages_heard(self) -> int:
        """How many of the user's messages the agent has heard. Compare it with `ActiveAttempt.user_messages`."""
        return len(self.replies) + self.outcome.must_finish

    @property
    def users_words(self) -> str:
        return "\n".join([self.brief.question, self.brief.purpose or "", self.profile, *self.replies])

    @property
    def finished(self) -> bool:
        """Whether a tool has ended the run."""
        return self.outcome.is_over or self.outcome.question is not None
