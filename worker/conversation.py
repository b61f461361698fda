"""Runs a model with one role's instructions and tools, and handles its errors, its usage and the quota."""

import json
import logging
import sqlite3
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from allowlist import hits
from allowlist.context import JobContext
from allowlist.tool import Refusal, Tool
from dig import clock
from dig.jobs import events, queues, usage
from dig.jobs.attempts import ActiveAttempt, Superseded, Wait
from dig.jobs.event_types import Filtered, Said, Searched, SideUsage, SiteClosed, ToolRefused, Turn
from dig.jobs.queues import Hold
from dig.reports.manifest import RoleName
from dig.settings import AttemptSettings
from dig.text.window import count_tokens
from worker import failures, prompts
from worker.agents.agent import (
    Agent,
    AgentFactory,
    AgentTool,
    Effort,
    Message,
    ModelError,
    Quota,
    SearchError,
    SessionStarted,
    Setup,
    ToolAnswer,
    WebSearch,
)

UNPAID_MODEL_SECONDS = 24 * 60 * 60  # no reset is to be expected, and each try makes a notice
MAX_FILTER_RETRIES = 3
MAX_LOGGED_LENGTH = 1000
MAX_REMINDED_TURNS = 3

log = logging.getLogger("dig")


@dataclass
class Harness:
    """What an attempt's conversations share: how to start an agent, and whether any more requests may be sent."""

    new_agent: AgentFactory
    settings: AttemptSettings
    attempt: ActiveAttempt
    wait: Wait | None = None  # that holds for every model
    model_waits: dict[str | None, Wait] = field(default_factory=dict)

    def model_of(self, context: JobContext) -> str | None:
        return context.budget.model or self.settings.model

    def must_wait(self, context: JobContext) -> bool:
        """True if the job's own model may get no more requests."""
        return bool(self.wait or self.model_of(context) in self.model_waits)


@dataclass(frozen=True)
class Role:
    name: RoleName
    instructions: str
    tools: Sequence[Tool[Any]]
    is_done: Callable[[], bool]  # asked before each tool call and each further request
    model: str | None = None  # by default the job's own, like the effort
    effort: Effort | None = None
    web_search: bool = False  # the harness's built-in one
    session: str | None = None  # a conversation to resume
    on_session: Callable[[str], None] = lambda _: None
    pending_messages: Callable[[], str] = str  # what to add to the next request, if anything
    recap: Callable[[], str] = str  # what to say again when the conversation has been shortened


class Conversation:
    """Several may run at once. Its methods raise Wait, Failure or Crash."""

    def __init__(self, harness: Harness, context: JobContext, role: Role) -> None:
        self.harness, self.context, self.role = harness, context, role
        self.model = role.model or harness.model_of(context)
        self.turns, self.max_turns = 0, float("inf")
        self._agent: Agent | None = None
        self._turn_tokens = 0  # of the answers to this turn's tool calls
        self._postponed: dict[str, str] = {}  # the answers for which their turn had no room, by call
        self._filtered = 0  # answers that the content filter blocked
        self._error: OSError | sqlite3.OperationalError | None = None  # that a tool met

    async def start(self) -> bool:
        """Start the agent. Return True if the role's earlier conversation was resumed."""
        self._check_quota()
        with failures.from_agent_errors():
            agent = self.harness.new_agent(self.harness.settings, self._setup())
            self.context.notebook.add_hits(agent.earlier_hits())
            resumed = await agent.start()
        self._agent = agent
        return resumed

    async def tell(self, text: str, deadline: float) -> None:
        """Send a message, and return when the agent ends its turn or the role is done."""
        assert self._agent
        self._check_quota()
        self._turn_tokens = 0
        with failures.from_agent_errors():
            await self._agent.say(text)
            try:
                async for message in self._agent.listen(deadline):
                    self._record(message)
            except ModelError as error:
                self._raise_unless_filtered(error)
                if not self._must_stop():
                    await self.tell(prompts.FILTERED, deadline)
        if self._error:
            raise self._error
        if not self.role.is_done():
            self._check_quota()

    async def close(self) -> None:
        if agent := self._agent:
            self._agent = None
            await agent.close()

    async def run_task(self, message: str, seconds: float, reminder: str = "") -> None:
        """The whole of a short conversation. With no reminder, it is a single request."""
        deadline, self.max_turns = time.monotonic() + seconds, MAX_REMINDED_TURNS if reminder else 1
        await self.start()
        try:
            await self.tell(message, deadline)
            if reminder and not self._must_stop():
                await self.tell(reminder, deadline)
        finally:
            await self.close()

    def _setup(self) -> Setup:
        role, brief, attempt = self.role, self.context.brief, self.harness.attempt
        closed = partial(events.closed_sites, attempt.db, attempt.job_id)
        search = WebSearch(self._record_search, brief.only_sites, brief.never_sites, closed)
        return Setup(
            role.instructions,
            [AgentTool(it.name, it.description, it.schema, partial(self._call, it), it.parallel) for it in role.tools],
            self.context.notebook.folder / role.name,
            self.model,
            role.effort or self.context.budget.effort,
            self._must_stop,
            web_search=search if role.web_search else None,
            session=role.session,
            pending_messages=self._end_turn,
            recap=role.recap,
            is_short=self.max_turns <= MAX_REMINDED_TURNS,
        )

    def _must_stop(self) -> bool:
        return bool(self._error or self._wait) or self.role.is_done() or self.turns >= self.max_turns

    def _raise_unless_filtered(self, error: ModelError) -> None:
        """Raise the error, unless the content filter blocked an answer. After that it may go on a few times."""
        if error.cause == "model_quota":
            retry_at = clock.now() + UNPAID_MODEL_SECONDS
            self.harness.model_waits[self.model] = Wait(error.cause, error.remark, retry_at, depths=self._depths)
        self._check_quota()  # a used-up quota comes with an error, and is its true cause
        if error.cause != "filter":
            raise error
        self.context.log(Filtered())
        self._filtered += 1
        if self._filtered > MAX_FILTER_RETRIES:
            raise error

    # Tool calls

    async def _call(self, tool: Tool[Any], arguments: dict[str, Any]) -> ToolAnswer:
        """Call a tool. An exception's text may hold paths, so the model gets a sentence of Dig's in its place."""
        refusal = Refusal(f"{tool.name} failed inside Dig, through no fault of yours. Go on without this call.")
        try:
            if self.role.is_done():
                raise Refusal("This run is over. Call no more tools.")
            return ToolAnswer(await self._answer_within_turn(tool, arguments))
        except Refusal as refused:
            refusal = refused
        except (OSError, sqlite3.OperationalError) as error:
            self._error = error
        except Superseded:
            pass
        except Exception:
            log.exception("The tool %s failed", tool.name)
        if not refusal.is_logged and not self._error:
            with suppress(Superseded):
                self._record(ToolRefused(tool.name, str(refusal)[:MAX_LOGGED_LENGTH]))
        return ToolAnswer(str(refusal), is_error=True)

    async def _answer_within_turn(self, tool: Tool[Any], arguments: dict[str, Any]) -> str:
        """Keep an answer back if it does not fit the window beside the turn's others. The same call then gets it."""
        call = json.dumps([tool.name, arguments], sort_keys=True)
        answer = self._postponed.pop(call, None) or await tool.call(self.context, arguments)
        total = self._turn_tokens + count_tokens(answer)
        if self._turn_tokens and total > self.context.window.turn and len(answer) > len(prompts.POSTPONED):
            self._postponed[call] = answer
            return prompts.POSTPONED
        self._turn_tokens = total
        return answer

    def _end_turn(self) -> str:
        self._turn_tokens = 0
        return self.role.pending_messages()

    # What the agent does

    def _record(self, message: Message) -> None:
        match message:
            case SessionStarted(session):
                self.role.on_session(session)
            case Turn():
                self.turns += 1
                self.context.log(replace(message, role=self.role.name))
                self._note_recovery()
            case SideUsage():
                self.context.log(replace(message, role=self.role.name))
            case SearchError(event, is_outage):
                self.context.outcome.offline |= is_outage
                self.context.log(event)
            case Quota():
                self._record_quota(message)
            case Said() | ToolRefused() if self.role.name == "researcher":  # another role's would read as the agent's
                self.context.log(message)

    def _record_search(self, search: Searched | SiteClosed) -> list[str]:
        """Return the labels of its hits."""
        self.context.log(search)
        return [it.label for it in hits.record(self.context.notebook, search)] if isinstance(search, Searched) else []

    def _note_recovery(self) -> None:
        """End the earlier waits that an answer from the model shows to be over."""
        attempt = self.harness.attempt
        attempt.recovered_from("quota", "model_quota")
        if self.context.outcome.online:
            attempt.recovered_from("offline")
        if attempt.job.phase == "researching":  # in a review, a later request that always fails would repeat for ever
            attempt.recovered_from("service", "refused_twice")

    # The quota

    @property
    def _wait(self) -> Wait | None:
        return self.harness.model_waits.get(self.model) or self.harness.wait

    def _check_quota(self) -> None:
        if wait := self._wait:
            raise wait

    def _record_quota(self, quota: Quota) -> None:
        harness, settings = self.harness, self.harness.settings
        usage.record_quota(harness.attempt.db, quota.windows)
        if settings.quota_reserve:
            self._keep_reserve(quota, 1 - settings.quota_reserve)
        if quota.extra_usage and settings.extra_usage:
            return
        if quota.used_up and quota.is_of_model:
            harness.model_waits[self.model] = Wait("model_quota", quota.model, quota.resets_at, depths=self._depths)
        elif quota.used_up:
            cause = "extra_usage" if quota.extra_usage else "quota"
            harness.wait = harness.wait or Wait(cause, retry_at=quota.resets_at)
        elif quota.extra_usage:
            harness.model_waits.setdefault(self.model, Wait("paid_model", quota.model, depths=self._depths))

    def _keep_reserve(self, quota: Quota, most: float) -> None:
        reached = [window for window in quota.windows if window.used >= most]
        of_account = [window.resets_at for window in reached if window.name in quota.account_windows]
        of_model = [window.resets_at for window in reached if window.name == quota.model_window and not quota.used_up]
        if resets := of_account or (self._depths and of_model):
            hold = Hold("reserve", retry_at=max(resets).timestamp(), depths="" if of_account else self._depths)
            queues.put_hold(self.harness.attempt.db, hold)

    @property
    def _depths(self) -> str:
        """The depths whose jobs cannot finish without this conversation's model."""
        budgets, default = self.context.allowlist.depth.items(), self.harness.settings.model
        own = {depth: budget.model or default for depth, budget in budgets}
        return " ".join(depth for depth, it in budgets if self.model in (own[depth], it.review_model or own[depth]))
