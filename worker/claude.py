"""Claude Code, under the Agent SDK. No other module imports the SDK."""

import asyncio
import dataclasses
import logging
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import claude_agent_sdk as sdk

from allowlist.desk import Desk
from allowlist.tool import Refusal, Tool
from allowlist.toolbox import Granted
from records.attempts import Failure, Superseded, Wait
from records.settings import AttemptSettings
from worker import searches
from worker.login import Login
from worker.signals import Crash, ModelError, Quota, Said, Signal, Started, Turn, Used

PREFIX = "mcp__dig__"
STALLED_SECONDS = 30
UNATTENDED = {
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_HARBOR_KITE": "0",  # or it opens a socket in /tmp, through which other sessions can speak to it
    "CLAUDE_CODE_MAX_RETRIES": "2",  # Dig does the longer waiting itself, off the job's clock
    "DISABLE_AUTOUPDATER": "1",
    "ENABLE_TOOL_SEARCH": "false",
}

log = logging.getLogger("dig")


class Claude:
    def __init__(self, settings: AttemptSettings, login: Login, desk: Desk, tools: Granted) -> None:
        self.settings, self.login, self.desk, self.tools = settings, login, desk, tools
        self.tool_names = [*tools.built_in, *(PREFIX + tool.name for tool in tools.own)]
        self.home, self.reader = desk.notebook.folder / "claude", Reader(login)
        self.disk_error: OSError | None = None

    async def start(self, instructions: str) -> bool:
        """Return whether the job's earlier conversation was resumed."""
        options = self._options(instructions)
        searches.recover(self.desk.notebook, self.home)
        with self._alive():
            if session := self.desk.notebook.session:
                with suppress(sdk.ResultError):  # the conversation is gone
                    await self._connect(dataclasses.replace(options, resume=session))
                    return True
            await self._connect(options)
            return False

    async def say(self, text: str) -> None:
        with self._alive():
            await self.client.query(text)

    async def listen(self) -> AsyncIterator[Signal]:
        """Until the agent ends its turn, or a tool ends the run."""
        messages = self.client.receive_response()
        while True:
            try:
                async with asyncio.timeout(self.desk.seconds_left + self.desk.budget.write_up_minutes * 60):
                    with self._alive():
                        message = await asyncio.wait_for(anext(messages, None), self.settings.silence_seconds)
            except TimeoutError:  # if it was the service that kept it waiting, that is not the agent's failure
                raise (Wait("service") if self.reader.is_stalled else Failure("time_limit")) from None
            if self.disk_error:
                raise self.disk_error
            if message is None:
                raise Crash("Claude Code ended without a word.")
            for signal in self.reader.read(message):
                yield signal
            if isinstance(message, sdk.ResultMessage):
                return

    async def close(self) -> None:
        await self.client.disconnect()

    async def _connect(self, options: sdk.ClaudeAgentOptions) -> None:
        self.client = sdk.ClaudeSDKClient(options)
        async with asyncio.timeout(self.settings.silence_seconds):
            await self.client.connect()

    @contextmanager
    def _alive(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise Crash(f"Claude Code said nothing for {self.settings.silence_seconds:g} seconds.") from None
        except Exception as error:  # the SDK raises bare exceptions too
            cause = self.login.redact(str(error).partition("\n")[0])
            raise Crash(f"Claude Code ended unexpectedly: {cause}") from None

    def _options(self, instructions: str) -> sdk.ClaudeAgentOptions:
        self.home.mkdir(exist_ok=True)
        places = dict.fromkeys(["HOME", "CLAUDE_CONFIG_DIR", "TMPDIR", "XDG_RUNTIME_DIR"], str(self.home))
        patience = {"API_TIMEOUT_MS": str(int(max(self.settings.silence_seconds * 600, 60_000)))}
        return sdk.ClaudeAgentOptions(
            system_prompt=instructions,
            model=self.settings.model,
            tools=self.tools.built_in,
            allowed_tools=self.tool_names,
            permission_mode="dontAsk",
            mcp_servers={"dig": sdk.create_sdk_mcp_server("dig", tools=[self._serve(tool) for tool in self.tools.own])},
            strict_mcp_config=True,
            setting_sources=[],
            skills=[],
            verbatim_prompts=True,  # or "@/a/file" in a question sends that file to the model
            hooks={
                "PostToolUse": [sdk.HookMatcher("WebSearch", [self._record_search])],
                "PostToolBatch": [sdk.HookMatcher(hooks=[self._stop_if_finished])],  # type: ignore[dict-item]
            },
            include_partial_messages=True,  # a long answer then does not look like silence
            max_buffer_size=20_000_000,
            cwd="/",  # it is shown to the model, and so must name nobody
            env=UNATTENDED | places | patience | self.login.environment,
            stderr=lambda line: log.debug("Claude Code: %s", self.login.redact(line)),
        )

    def _serve(self, tool: Tool[Any]) -> sdk.SdkMcpTool[Any]:
        async def answer(arguments: dict[str, Any]) -> dict[str, Any]:
            text, is_error = await self._call(tool, arguments)
            return {"content": [{"type": "text", "text": text}], "is_error": is_error}

        hints = sdk.ToolAnnotations(read_only_hint=tool.parallel)
        return sdk.SdkMcpTool(tool.name, tool.description, tool.schema, answer, hints)

    async def _call(self, tool: Tool[Any], arguments: dict[str, Any]) -> tuple[str, bool]:
        """The SDK would show the model the text of any exception, with the paths in it."""
        try:
            return await tool.call(self.desk, arguments), False
        except Refusal as refusal:
            return str(refusal), True
        except OSError as error:
            self.disk_error = error
        except Superseded:
            pass
        except Exception:
            log.exception("The tool %s failed", tool.name)
        return f"{tool.name} failed inside Dig, through no fault of yours. Go on without this call.", True

    async def _record_search(self, used: Any, *_: object) -> Any:
        """In a hook, so that Dig has the hits before the agent does. If it fails, nothing is given."""
        searches.record(self.desk, used["tool_input"], used["tool_response"])
        return {}

    async def _stop_if_finished(self, *_: object) -> Any:
        return {"continue_": not (self.desk.finished or self.disk_error)}


class Reader:
    """Turns the SDK's messages into signals."""

    def __init__(self, login: Login) -> None:
        self.login = login
        self.calls: dict[str, sdk.ToolUseBlock] = {}
        self.usage: dict[str, Any] = {}
        self.error: str | None = None
        self.heard_at = time.monotonic()

    @property
    def is_stalled(self) -> bool:
        return time.monotonic() - self.heard_at > STALLED_SECONDS

    def read(self, message: sdk.Message) -> Iterator[Signal]:
        was_stalled, self.heard_at = self.is_stalled, time.monotonic()
        match message:
            case sdk.SystemMessage(subtype="init", data=data):
                yield Started(data["session_id"], data["tools"])
            case sdk.SystemMessage(subtype="api_retry") if was_stalled:
                yield ModelError("server_error", None, "The model service did not answer.")
            case sdk.StreamEvent(event=event):
                yield from self._count(event)
            case sdk.AssistantMessage():
                yield from self._speech(message)
            case sdk.UserMessage(content=list(blocks)):
                yield from (self._used(block) for block in blocks if isinstance(block, sdk.ToolResultBlock))
            case sdk.RateLimitEvent(rate_limit_info=info):
                yield _quota(info)
            case sdk.ResultMessage(is_error=True):
                text = message.result or " ".join(message.errors or [message.subtype])
                yield ModelError(self.error, message.api_error_status, self.login.redact(text))

    def _speech(self, message: sdk.AssistantMessage) -> Iterator[Said]:
        self.error = message.error
        for block in message.content:
            if isinstance(block, sdk.ToolUseBlock):
                self.calls[block.id] = block
            elif isinstance(block, sdk.TextBlock) and block.text.strip() and not message.error:
                yield Said(block.text)

    def _used(self, result: sdk.ToolResultBlock) -> Used:
        call = self.calls.pop(result.tool_use_id, sdk.ToolUseBlock("", "", {}))
        content = result.content or ""
        text = content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)
        return Used(call.name.removeprefix(PREFIX), call.input, self.login.redact(text), bool(result.is_error))

    def _count(self, event: dict[str, Any]) -> Iterator[Turn]:
        if event["type"] == "message_start":
            self.usage = event["message"].get("usage") or {}
        elif event["type"] == "message_delta":
            usage = {
                name: count for part in (self.usage, event.get("usage") or {}) for name, count in part.items() if count
            }
            cached = usage.get("cache_read_input_tokens", 0)
            read = usage.get("input_tokens", 0) + usage.get("cache_creation_input_tokens", 0) + cached
            yield Turn(read, cached, usage.get("output_tokens", 0))


def _quota(info: sdk.RateLimitInfo) -> Quota:
    windows = [info.raw, *info.raw.get("unifiedWindows", {}).values()]
    return Quota(
        used_up=info.status == "rejected" and info.resets_at is not None,  # a plain 429 is "rejected" too
        extra_usage=bool(info.raw.get("isUsingOverage")),
        resets_at=info.resets_at,
        windows=[(w["utilization"], w["resetsAt"]) for w in windows if w.get("utilization") and w.get("resetsAt")],
    )
