"""What a conversation needs of an agent, and what an agent tells it. Each harness implements `Agent`."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from dig.jobs.event_types import Said, Searched, SearchFailed, SideUsage, SiteClosed, ToolRefused, Turn
from dig.jobs.usage import QuotaWindow
from dig.settings import AttemptSettings

Effort = Literal["low", "medium", "high", "xhigh", "max"]


@dataclass(frozen=True)
class ToolAnswer:
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class AgentTool:
    name: str
    description: str
    schema: dict[str, Any]
    call: Callable[[dict[str, Any]], Awaitable[ToolAnswer]]  # never raises
    parallel: bool = False


@dataclass(frozen=True)
class WebSearch:
    record: Callable[[Searched | SiteClosed], list[str]]  # gives each hit a label, before the agent sees them
    only_sites: Sequence[str] = ()
    never_sites: Sequence[str] = ()
    closed_sites: Callable[[], list[str]] = list  # those that the service has refused to search


@dataclass(frozen=True)
class Setup:
    """The instructions, tools, model and callbacks of one conversation."""

    instructions: str
    tools: list[AgentTool]
    folder: Path  # where the agent keeps the conversation
    model: str | None
    effort: Effort
    must_stop: Callable[[], bool]  # asked before each further request to the model
    web_search: WebSearch | None = None
    session: str | None = None  # a conversation to resume
    pending_messages: Callable[[], str] = str  # what to add to the next request, if anything
    recap: Callable[[], str] = str  # what to say again when the conversation has been shortened
    is_short: bool = False  # it seldom has a second request, so caching its input would not pay


class Crash(Exception):
    """The agent's process died or went silent."""


class OutOfTime(Exception):
    """The deadline passed while the agent was still at work."""


@dataclass
class ModelError(Exception):
    """The conversation cannot go on. `remark` is what the service said, if that helps the owner.

    "request": the service refused the request. "content": the model itself declined what it was asked.
    "filter": the service's content filter stopped an answer, after which the conversation can go on.
    "overflow": the conversation does not fit the model's window, even when shortened.
    Any other cause is one of `dig.jobs.causes.WAITS`.
    """

    cause: Literal[
        "login",
        "api_key",
        "pi_login",
        "model_key",
        "no_pi",
        "no_tools",
        "small_window",
        "account",
        "region",
        "outdated",
        "model",
        "model_quota",
        "service",
        "allowlist",
        "request",
        "content",
        "filter",
        "overflow",
    ]
    remark: str = ""
    retry_at: float | None = None  # if the service named a time


@dataclass(frozen=True)
class SessionStarted:
    session: str


@dataclass(frozen=True)
class SearchError:
    event: SearchFailed
    is_outage: bool


@dataclass(frozen=True)
class Quota:
    used_up: bool
    extra_usage: bool
    resets_at: float | None
    model: str  # the conversation's, as people call it
    is_of_model: bool  # the limit that `used_up` and `resets_at` speak of is not the whole account's
    windows: list[QuotaWindow]
    account_windows: Sequence[str]  # the names of the windows that limit every model
    model_window: str  # the name of the one that limits this model alone


Message = SessionStarted | Said | Turn | SideUsage | ToolRefused | SearchError | Quota


class Agent(Protocol):
    """Each method may raise Crash or ModelError."""

    async def start(self) -> bool:
        """Return True if the earlier conversation was resumed."""

    def earlier_hits(self) -> list[str]:
        """The addresses that searches found in the conversation to resume."""

    async def say(self, text: str) -> None: ...

    def listen(self, deadline: float) -> AsyncIterator[Message]:
        """Yield what happens until the agent ends its turn. Raise OutOfTime at the deadline, a monotonic time.

        An answer that is under way at the deadline may finish, and its tool calls are made.
        """

    async def close(self) -> None: ...


AgentFactory = Callable[[AttemptSettings, Setup], Agent]
