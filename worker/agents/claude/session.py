"""One conversation with Claude Code, through the Agent SDK: its options, its hooks and its turns."""

import asyncio
import dataclasses
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import claude_agent_sdk as sdk

from dig.jobs.event_types import Searched, SiteClosed
from dig.settings import AttemptSettings
from worker.agents import common
from worker.agents.agent import AgentTool, Crash, Message, ModelError, OutOfTime, Setup
from worker.agents.claude import searches
from worker.agents.claude.account import Login, read_login
from worker.agents.claude.messages import PREFIX, MessageReader, is_claude, read_transcript

QUIET_LOOP_TURNS = 10  # more than a message takes from the SDK's reader to the listener
HOOK_SECONDS = 3600  # a search waits in its hook for the end of the answer that asked for it
INTERRUPT_SECONDS = 5
STREAM_END_SECONDS = 0.05
GO_ON = "That was only to pass on the message above. Go on."
UNATTENDED = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_ENVIRONMENT_INFO": "1",  # or each conversation pays for a note on a shell that it lacks
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_HARBOR_KITE": "0",  # or it opens a socket in /tmp, through which other sessions can speak to it
    "CLAUDE_CODE_MAX_RETRIES": str(common.MAX_RETRIES),
    "CLAUDE_CODE_SILENT_TURN_REMINDER": "0",  # or it asks the agent for remarks to a user who is not there
    "DISABLE_AUTOUPDATER": "1",
    "ENABLE_TOOL_SEARCH": "false",
}

log = logging.getLogger("dig")


class ClaudeSession:
    """Implements `worker.agents.agent.Agent`."""

    def __init__(self, settings: AttemptSettings, setup: Setup) -> None:
        self.settings, self.setup, self.login = settings, setup, read_login(settings)
        self.reader = MessageReader(self.login, _tool_names(setup))
        self.received: asyncio.Queue[sdk.Message | Exception] = asyncio.Queue()
        self.earlier = read_transcript(setup.folder, setup.session)
        self.deadline = float("inf")
        self.is_in_turn = False
        self.hooks = Hooks(setup, self._catch_up, self._must_stop, self._halt_if_over_quota, self._interrupt)

    async def start(self) -> bool:
        fresh = _options(self.settings, self.setup, self.login, self.hooks, self.reader.own_refusals)
        with self._errors_as_crashes():
            if self.setup.session:
                with suppress(sdk.ResultError):  # the conversation is gone
                    await self._connect(dataclasses.replace(fresh, resume=self.setup.session))
                    self.reader.tokens.counted.update(self.earlier.tokens)
                    return True
            await self._connect(fresh)
            return False

    def earlier_hits(self) -> list[str]:
        return self.earlier.hits

    async def say(self, text: str) -> None:
        self.is_in_turn = True
        with self._errors_as_crashes():
            await self.client.query(text)

    async def listen(self, deadline: float) -> AsyncIterator[Message]:
        self.deadline = deadline
        while True:
            sdk_message = await self._next()
            self.is_in_turn = not isinstance(sdk_message, sdk.ResultMessage)
            for message in self.reader.read(sdk_message):
                yield message
            if not self.is_in_turn:
                text, self.hooks.next_message = self.hooks.next_message, ""
                if time.monotonic() > deadline and not self.setup.must_stop():
                    raise OutOfTime
                if self.setup.must_stop() or not text:
                    return
                await self.say(text)

    async def close(self) -> None:
        """End any turn first. Once its input is closed, Claude Code would go on for seconds with no hook to stop it."""
        if self.is_in_turn:
            with suppress(Exception):  # it has died or is stuck, and the SDK raises bare exceptions
                await asyncio.wait_for(self._interrupt(), INTERRUPT_SECONDS)
        self.receiving.cancel()
        await self.client.disconnect()

    async def _connect(self, chosen: sdk.ClaudeAgentOptions) -> None:
        os.environ["CLAUDE_AGENT_SDK_SKIP_VERSION_CHECK"] = "1"  # or the SDK first starts its own binary to ask
        self.client = sdk.ClaudeSDKClient(chosen)
        async with asyncio.timeout(self.settings.silence_seconds):
            await self.client.connect()
        self.receiving = asyncio.create_task(self._receive())

    async def _receive(self) -> None:
        """Move the SDK's messages into a queue, on which a wait can time out without ending the SDK's stream."""
        try:
            with self._errors_as_crashes():
                async for message in self.client.receive_messages():
                    self.received.put_nowait(message)
            raise Crash("Claude Code ended without a word.")
        except Crash as crash:
            self.received.put_nowait(crash)

    async def _next(self) -> sdk.Message:
        deadline = self.deadline + (common.MAX_OVERRUN_SECONDS if self.reader.is_finishing_answer else 0)
        return await common.receive(self.received, deadline, self.settings.silence_seconds, self._check_alive)

    async def _check_alive(self) -> None:
        """Silence is a crash, unless a tool such as a search is at work and Claude Code still answers a ping."""
        with self._errors_as_crashes():
            if not self.reader.calls:
                raise TimeoutError
            await asyncio.wait_for(self.client.get_mcp_status(), self.settings.silence_seconds)

    def _must_stop(self) -> bool:
        return self.setup.must_stop() or time.monotonic() > self.deadline

    async def _interrupt(self) -> None:
        self.reader.is_interrupted = True
        await self.client.interrupt()

    async def _halt_if_over_quota(self) -> None:
        """End the attempt with the call unanswered. A resumed agent then sees it as interrupted, and makes it again."""
        if self.reader.is_over_quota:
            self.received.put_nowait(ModelError("service"))
            await asyncio.Future()

    async def _catch_up(self) -> None:
        """Return once the listener has handled the whole of the current answer, and what Claude Code said after it.

        Tools start while an answer still streams. Claude Code's output is one ordered stream, so all that it has said
        has arrived when a later ping is answered.
        """
        await self._drain()
        await self.reader.answer_ended.wait()
        await self.client.get_mcp_status()
        await self._drain()

    async def _drain(self) -> None:
        quiet = 0
        while quiet < QUIET_LOOP_TURNS:
            heard = self.reader.heard_at
            await asyncio.sleep(0)
            quiet = quiet + 1 if self.received.empty() and heard == self.reader.heard_at else 0

    @contextmanager
    def _errors_as_crashes(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise Crash(f"Claude Code said nothing for {self.settings.silence_seconds:g} seconds.") from None
        except Exception as error:  # the SDK raises bare exceptions too
            cause = self.login.redact(str(error).partition("\n")[0])
            raise Crash(f"Claude Code ended unexpectedly: {cause}") from None


@dataclass
class Hooks:
    """The moments at which Claude Code waits for Dig: around a search, before its next request, and after compaction.

    A hook that raises is ignored, so none of them guards what the agent may do. The tools do that.

    No hook carries a message to the agent, since Claude Code gives a hook's text the role `system` and cuts it at
    10,000 characters. The hook ends the turn instead, and the session starts the next one with that message.
    """

    setup: Setup
    catch_up: Callable[[], Awaitable[None]]
    must_stop: Callable[[], bool]
    halt_if_over_quota: Callable[[], Awaitable[None]]
    interrupt: Callable[[], Awaitable[None]]
    next_message: str = ""
    has_recapped: bool = False  # since the agent's latest tool calls

    def matchers(self) -> dict[Any, list[sdk.HookMatcher]]:
        return {
            "PreToolUse": [sdk.HookMatcher(searches.TOOL, [self._before_search], HOOK_SECONDS)],
            "PostToolUse": [sdk.HookMatcher(searches.TOOL, [self._after_search])],
            "PostToolUseFailure": [sdk.HookMatcher(searches.TOOL, [self._after_failed_search])],
            "PostToolBatch": [sdk.HookMatcher(None, [self._before_next_request], HOOK_SECONDS)],
            "SessionStart": [sdk.HookMatcher("compact", [self._after_compaction])],
        }

    async def _before_search(self, call: Any, *_: object) -> Any:
        """A search is a request of its own, so it must not be sent once the quota has run out.

        The quota reading comes a moment after the answer's last event, or not at all, so Dig can only wait for it.
        """
        await self.catch_up()
        await asyncio.sleep(STREAM_END_SECONDS)
        await self.catch_up()
        if self.must_stop() or not self.setup.web_search:
            await self.halt_if_over_quota()
            return _output(call, permissionDecision="deny", permissionDecisionReason=searches.POSTPONED)
        if not (limited := searches.within_sites(call["tool_input"], self.setup.web_search)):
            return _output(call, permissionDecision="deny", permissionDecisionReason=searches.NO_SITE_LEFT)
        return {} if limited == call["tool_input"] else _output(call, permissionDecision="allow", updatedInput=limited)

    async def _after_search(self, call: Any, *_: object) -> Any:
        """Dig has the hits before the agent does. If this fails, the agent may save none of them."""
        if self.setup.web_search and not searches.error_code(call["tool_response"]):
            search = Searched(searches.query(call["tool_input"]), searches.hits(call["tool_response"]))
            labels = self.setup.web_search.record(search)
            return _output(call, updatedToolOutput=searches.labelled(call["tool_response"], labels))
        return {}

    async def _after_failed_search(self, call: Any, *_: object) -> Any:
        if not (self.setup.web_search and (sites := searches.closed_sites(call["error"]))):
            return {}
        for site in sites:
            self.setup.web_search.record(SiteClosed(site))
        has_others = searches.within_sites(call["tool_input"], self.setup.web_search)
        return _output(call, additionalContext=searches.SEARCH_AGAIN if has_others else searches.NO_SITE_LEFT)

    async def _before_next_request(self, *_: object) -> Any:
        await self.catch_up()
        self.has_recapped = False
        if self.must_stop():
            return {"continue_": False}
        self.next_message = self.setup.pending_messages()
        return {"continue_": False, "stopReason": GO_ON} if self.next_message else {}

    async def _after_compaction(self, *_: object) -> Any:
        """This hook cannot end a turn by its output. A recap that itself fills the window is not sent twice."""
        if not self.has_recapped and (recap := self.setup.recap()):
            self.next_message, self.has_recapped = recap, True
            await self.interrupt()
        return {}


def _output(event: dict[str, Any], **fields: object) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": event["hook_event_name"], **fields}}


def _tool_names(setup: Setup) -> list[str]:
    return [*_built_in(setup), *(PREFIX + tool.name for tool in setup.tools)]


def _options(
    settings: AttemptSettings, setup: Setup, login: Login, hooks: Hooks, refusals: set[str]
) -> sdk.ClaudeAgentOptions:
    """Only the setup's tools, no settings, and a made-up environment. The tools add their refusals to `refusals`."""
    setup.folder.mkdir(exist_ok=True)
    folders = dict.fromkeys(["HOME", "CLAUDE_CONFIG_DIR", "TMPDIR", "XDG_RUNTIME_DIR"], str(setup.folder))
    timeout = {"API_TIMEOUT_MS": str(common.request_timeout_ms(settings.silence_seconds))}
    cache = {"DISABLE_PROMPT_CACHING": "1"} if setup.is_short else {}  # to cache input costs up to twice its price
    return sdk.ClaudeAgentOptions(
        system_prompt=setup.instructions,
        model=setup.model or "default",  # with none, a resumed conversation would keep the model that it began with
        effort=setup.effort,
        tools=_built_in(setup),
        allowed_tools=_tool_names(setup),
        permission_mode="dontAsk",
        mcp_servers={"dig": sdk.create_sdk_mcp_server("dig", tools=[_mcp_tool(it, refusals) for it in setup.tools])},
        strict_mcp_config=True,
        setting_sources=[],
        skills=[],
        verbatim_prompts=True,  # or "@/a/file" in a question sends that file to the model
        hooks=hooks.matchers(),
        include_partial_messages=True,  # a long answer then does not look like silence
        max_buffer_size=20_000_000,
        cwd="/",  # it is shown to the model, and so must name nobody
        env=UNATTENDED | folders | timeout | cache | _model_limits(settings, setup) | login.environment,
        stderr=lambda line: log.debug("Claude Code: %s", login.redact(line)),
    )


def _model_limits(settings: AttemptSettings, setup: Setup) -> dict[str, str]:
    """Claude Code treats a model that it does not know like the newest Claude, with a window of a million."""
    if is_claude(setup.model or "default"):
        return {"CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(settings.context_tokens)} if settings.context_tokens else {}
    window = settings.window(setup.model)
    return {
        "CLAUDE_CODE_MAX_CONTEXT_TOKENS": str(window.tokens),
        "CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(window.answer),
        "CLAUDE_CODE_MODEL_CAPABILITIES": "-mid_conv_system",  # many chat templates allow a system message only first
    }


def _built_in(setup: Setup) -> list[str]:
    return [searches.TOOL] if setup.web_search else []


def _mcp_tool(tool: AgentTool, refusals: set[str]) -> sdk.SdkMcpTool[Any]:
    async def call(arguments: dict[str, Any]) -> dict[str, Any]:
        answer = await tool.call(arguments)
        if answer.is_error:
            refusals.add(answer.text)
        return {"content": [{"type": "text", "text": answer.text}], "is_error": answer.is_error}

    return sdk.SdkMcpTool(
        tool.name, tool.description, tool.schema, call, sdk.ToolAnnotations(read_only_hint=tool.parallel)
    )
