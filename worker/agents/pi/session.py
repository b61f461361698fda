"""One conversation with Pi, in its RPC mode: JSON lines over the process's input and output."""

import asyncio
import json
import logging
import re
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from subprocess import PIPE
from typing import Any

from dig import clock, files
from dig.jobs.event_types import Said, SideUsage, ToolRefused, Turn
from dig.settings import AttemptSettings
from dig.text.window import Window
from worker.agents import common
from worker.agents.agent import Crash, Message, ModelError, OutOfTime, SessionStarted, Setup
from worker.agents.common import MAX_TEXT_LENGTH
from worker.agents.pi import program

Record = dict[str, Any]

BRIDGE = Path(__file__).with_name("bridge.mjs")
CONFINED = [
    *("--offline", "--no-extensions", "--no-skills", "--no-prompt-templates", "--no-themes", "--no-context-files"),
    *("--no-approve", "--append-system-prompt", ""),
]
OWN_SERVER = "dig"  # the provider's name for the server at DIG_MODEL_URL
MAX_LINE_BYTES = 100_000_000  # the last event of a run repeats all its messages
MARGIN_TOKENS = 4096  # Pi shortens an answer so that this much of the window stays free
MAX_PAUSE_SECONDS = 20  # for a longer Retry-After the job waits, off its clock
MAX_RETRY_AFTER_SECONDS = 24 * 60 * 60

NO_BALANCE = re.compile(r"insufficient_quota|(credit|available) balance|out of budget", re.IGNORECASE)
NO_TOOLS = re.compile(r"not support (tool|function)|support tool use|--jinja|--enable-auto-tool-choice", re.IGNORECASE)
OVERFLOW = re.compile(r"context.(length|size|window|overflow)|token cap|too long|too many tokens", re.IGNORECASE)
LOGIN_ENDED = re.compile(r"No API key|Authentication failed|OAuth|/login")

log = logging.getLogger("dig")


class PiSession:
    """Implements `worker.agents.agent.Agent`. Pi has no web search, so `Setup.web_search` is not used."""

    def __init__(self, settings: AttemptSettings, setup: Setup) -> None:
        self.settings, self.setup = settings, setup
        self.provider, self.model = _provider_and_model(settings, setup.model or "")
        self.window = settings.window(setup.model)
        self.tools = {tool.name: tool for tool in setup.tools}
        is_kept = (setup.folder / f"{setup.session}.jsonl").exists()  # not if another harness began it
        self.session = str(setup.session if is_kept else uuid.uuid4())
        self.received: asyncio.Queue[Record | Exception] = asyncio.Queue()
        self.responses: asyncio.Queue[Record | Exception] = asyncio.Queue()  # to commands, which go one at a time
        self.calls: dict[str, asyncio.Task[None]] = {}  # those that have reached Dig's tools, by Pi's id
        self.deadline = float("inf")
        self.recap = ""
        self.is_answering = False  # from the start of the model's answer to the end of its tool calls
        self.asked_at = time.monotonic()
        self.status: int | None = None  # of the latest response
        self.retry_at: float | None = None  # as that response asked
        self.error = ""  # of the latest answer
        self.was_retried = False  # Pi took that error for a passing one

    async def start(self) -> bool:
        if not (found := program.find(self.settings)):
            raise ModelError("no_pi")
        self.setup.folder.mkdir(exist_ok=True)
        instructions = self.setup.folder / f"{self.session}.md"
        instructions.write_text(self.setup.instructions, "utf-8")
        environment = program.environment(self.settings) | self._variables()
        self.process = await asyncio.create_subprocess_exec(
            *[found, "--mode", "rpc", *CONFINED, "--extension", str(BRIDGE), "--tools", ",".join(self.tools)],
            *["--provider", self.provider, "--model", self.model, "--thinking", self.setup.effort],
            *["--agent-dir", str(_agent_folder(self.settings, self.window))],
            *["--system-prompt", str(instructions), "--session", str(instructions.with_suffix(".jsonl"))],
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=environment,
            cwd="/",  # it is shown to the model, and so must name nobody
            limit=MAX_LINE_BYTES,
        )
        self.receiving = asyncio.create_task(self._receive())
        try:
            state = (await self._command("get_state"))["data"]
            self._check_model(state.get("model") or {})
        except (Crash, ModelError):
            await self.close()  # the attempt goes on if this was a reader's model
            raise
        return bool(state["messageCount"])

    def earlier_hits(self) -> list[str]:
        return []  # Dig's own search tool has put them into the notebook

    async def say(self, text: str) -> None:
        self.error, self.status, self.was_retried = "", None, False
        self._send(type="prompt", message=text)

    async def listen(self, deadline: float) -> AsyncIterator[Message]:
        self.deadline = deadline
        yield SessionStarted(self.session)
        while (record := await self._next())["type"] != "agent_settled":
            if record["type"] == "extension_ui_request" and record["method"] == "input":
                await self._serve(record["id"], record["title"], json.loads(record["placeholder"]))
            for message in self._read(record):
                yield message
        if not self._must_stop() and self.error:
            raise self._classify(self.error)
        if time.monotonic() > deadline and not self.setup.must_stop():
            raise OutOfTime

    async def close(self) -> None:
        for task in (self.receiving, *self.calls.values()):
            task.cancel()
        with suppress(ProcessLookupError):
            self.process.kill()  # it writes each message to its file at once
        await self.process.wait()

    # Starting

    def _variables(self) -> dict[str, str]:
        """The key has a variable of its own, since Pi would run one that starts with "!" as a command."""
        settings = self.settings
        provider: Record = {"name": self.provider, "apiKey": "$DIG_MODEL_KEY"}
        if settings.model_url:
            limits = {"contextWindow": self.window.tokens, "maxTokens": self.window.answer}
            prices = dict.fromkeys(["input", "output", "cacheRead", "cacheWrite"], 0)
            compat = {"maxTokensField": "max_tokens", "supportsStore": False}  # what every such server understands
            model = {"id": self.model, "name": self.model, "input": ["text"], "cost": prices, "compat": compat}
            provider |= {"baseUrl": settings.model_url, "api": "openai-completions", "models": [model | limits]}
        tools = [
            {"name": it.name, "description": it.description, "parameters": it.schema}
            | {"executionMode": "parallel" if it.parallel else "sequential"}
            for it in self.setup.tools
        ]
        given = {"provider": provider} if settings.model_url or settings.model_key else {}
        setup = given | {"tools": tools, "contextWindow": settings.context_tokens, "isShort": self.setup.is_short}
        folder = {"PI_CODING_AGENT_SESSION_DIR": str(self.setup.folder)}
        return folder | {"DIG_SETUP": json.dumps(setup), "DIG_MODEL_KEY": settings.model_key or "none"}

    def _check_model(self, model: Record) -> None:
        """Refuse any model but the one that was asked for. Pi takes the nearest name, and that may cost more."""
        if (model.get("provider"), model.get("id")) != (self.provider, self.model):
            raise ModelError("model", f"Pi does not know {self.setup.model}. The nearest is {model.get('id')}.")
        if model["contextWindow"] < self.window.tokens:
            raise ModelError("small_window", f"{self.setup.model}: {model['contextWindow']}.")

    # The pipes

    def _send(self, **record: object) -> None:
        assert self.process.stdin
        self.process.stdin.write(f"{json.dumps(record)}\n".encode())

    async def _command(self, name: str) -> Record:
        self._send(type=name, id=name)
        seconds = self.settings.silence_seconds
        try:
            response = await asyncio.wait_for(self.responses.get(), seconds)
        except TimeoutError:
            raise Crash(f"Pi said nothing for {seconds:g} seconds.") from None
        if isinstance(response, Exception):
            raise response
        return response

    async def _receive(self) -> None:
        assert self.process.stdout
        assert self.process.stderr
        complaints = asyncio.create_task(self.process.stderr.read())
        async for line in self.process.stdout:
            with suppress(ValueError):  # a kill may have cut the last line short
                record = json.loads(line)
                (self.responses if record.get("id") == "get_state" else self.received).put_nowait(record)
        said = common.redact((await complaints).decode(errors="replace"), self.settings.model_key)
        log.debug("Pi: %s", said)
        cause = next(iter(re.findall(r"(?m)^\w*Error: .*", said)), f"status {await self.process.wait()}")[:300]
        is_unknown = re.match(r"Error: (Unknown provider|Model .* not found)", cause)
        for queue in (self.received, self.responses):
            queue.put_nowait(ModelError("model", cause) if is_unknown else Crash(f"Pi ended unexpectedly: {cause}"))

    async def _next(self) -> Record:
        """Pi is silent while it waits for a tool, the service or a summary, so only an unanswered ping is a crash."""
        deadline = self.deadline + (common.MAX_OVERRUN_SECONDS if self.is_answering else 0)
        return await common.receive(
            self.received, deadline, self.settings.silence_seconds, lambda: self._command("get_state")
        )

    # What the bridge asks

    async def _serve(self, dialog: str, subject: str, details: Record) -> None:
        answer: object = None
        match subject:
            case "call":
                self.calls[details["id"]] = asyncio.create_task(self._call(dialog, details["name"], details["args"]))
                return
            case "request":
                if unlisted := ", ".join(sorted(set(details["tools"]) - set(self.tools))):
                    raise ModelError("allowlist", f"Pi started with tools that are not on the list: {unlisted}.")
                await asyncio.sleep(self._pause())
                self.asked_at, self.status, self.retry_at = time.monotonic(), None, None
                answer = self.recap
            case "response":
                self.status = details["status"]
                self.retry_at = _retry_time(details.get("retryAfter", "")) if details["status"] >= 400 else None
            case "turn_end":
                answer = {"stop": True} if self._must_stop() else {"message": self.setup.pending_messages()}
            case "summary":
                self.asked_at, self.status, self.retry_at = time.monotonic(), None, None
                answer = self._must_stop()
        self._answer(dialog, answer)

    async def _call(self, dialog: str, name: str, arguments: Record) -> None:
        answer = await self.tools[name].call(arguments)
        self._answer(dialog, {"content": [{"type": "text", "text": answer.text}], "isError": answer.is_error})

    def _answer(self, dialog: str, answer: object) -> None:
        self._send(type="extension_ui_response", id=dialog, value=json.dumps(answer))

    def _must_stop(self) -> bool:
        return self.setup.must_stop() or time.monotonic() > self.deadline

    def _pause(self) -> float:
        """The seconds that are left of the service's Retry-After, which Pi itself ignores."""
        return max((self.retry_at or 0) - clock.now(), 0)

    # What Pi reports

    def _read(self, record: Record) -> Iterator[Message]:
        match record:
            case {"type": "response", "success": False, "error": error}:
                raise self._classify(error)
            case {"type": "extension_error", "error": error}:
                raise Crash(f"Dig's extension failed in Pi: {common.sentence(error)}")
            case {"type": "message_update" | "turn_end" as kind}:
                self.is_answering = kind == "message_update"
            case {"type": "message_end", "message": {"role": "assistant"} as answer}:
                yield from self._read_answer(answer)
            case {"type": "tool_execution_end", "toolCallId": call, "toolName": name, "result": result}:
                if not self.calls.pop(call, None):  # Pi refused it, so no tool of Dig's has logged it
                    why = _text(result).partition("\n\nReceived arguments")[0]
                    yield ToolRefused(name[:100], why[:MAX_TEXT_LENGTH], name in self.tools)
            case {"type": "auto_retry_start" | "summarization_retry_scheduled", "errorMessage": error}:
                self.was_retried = True
                if self._pause() > MAX_PAUSE_SECONDS or (common.is_stalled(self.asked_at) and not self.status):
                    raise self._classify(error)
            case {"type": "compaction_end", "aborted": False}:
                yield from self._read_compaction(record)

    def _read_answer(self, answer: Record) -> Iterator[Said | Turn]:
        has_failed = answer["stopReason"] in ("error", "aborted")
        self.error = answer.get("errorMessage", "") if has_failed else ""
        self.was_retried &= has_failed
        if not has_failed:
            if (text := _text(answer)).strip():
                yield Said(text[:MAX_TEXT_LENGTH])
            yield Turn(*_tokens(answer["usage"]), self.model[:100])

    def _read_compaction(self, record: Record) -> Iterator[SideUsage]:
        if not (result := record.get("result")):
            raise self._classify(record.get("errorMessage") or self.error)
        self.was_retried, self.recap = False, self.setup.recap()
        yield SideUsage(*_tokens(result.get("usage") or {}), self.model[:100])

    def _classify(self, error: str) -> ModelError:
        text = common.redact(error, self.settings.model_key)
        named = re.search(r"(?:^|failed: )([45]\d\d)\b", text)  # no hook sees the response to a request for a summary
        remark, status = common.sentence(text), self.status or int(named[1] if named else 0)
        if NO_TOOLS.search(text):
            return ModelError("no_tools", remark)
        if status == 402 or NO_BALANCE.search(text):
            return ModelError("account", remark)
        if status == 401 or (not status and LOGIN_ENDED.search(text)):
            return ModelError("model_key" if self.settings.model_key or self.settings.model_url else "pi_login", remark)
        if status == 404:
            return ModelError("model", remark)
        if "content_filter" in text:
            return ModelError("filter", remark)
        if status in (408, 429) or status >= 500 or (self.was_retried and status < 400):
            return ModelError("service", remark, self.retry_at)
        return ModelError("overflow" if OVERFLOW.search(text) else "request", remark)


def _provider_and_model(settings: AttemptSettings, name: str) -> tuple[str, str]:
    provider, _, model = (OWN_SERVER, "", name) if settings.model_url else name.partition("/")
    if not model:
        raise ModelError("model", "Pi needs DIG_MODEL: provider/model, or the name of a model at DIG_MODEL_URL.")
    if not (settings.model_url or settings.model_key or program.has_stored_login(settings, provider)):
        raise ModelError("pi_login")
    return provider, model


def _agent_folder(settings: AttemptSettings, window: Window) -> Path:
    """Prepare the folder of Pi's settings. A stored login would win over a key, so a key has a folder without one."""
    folder = settings.pi_folder if settings.login_file else settings.pi_folder / "with-key"
    folder.mkdir(exist_ok=True)
    chosen = {
        "cacheWarming": "off",
        "compaction": {  # Pi takes four characters for a token, and so sees only a quarter of a turn in Japanese
            "reserveTokens": window.answer + max(MARGIN_TOKENS, window.turn * 3 // 4),
            "keepRecentTokens": window.turn // 8,
        },
        "httpIdleTimeoutMs": common.request_timeout_ms(settings.silence_seconds),
        "retry": {"maxRetries": common.MAX_RETRIES, "baseDelayMs": 500},
        "steeringMode": "all",
    }
    file, text = folder / "settings.json", json.dumps(chosen)
    with suppress(FileNotFoundError):  # another attempt has just written the same
        if not file.exists() or files.read(file) != text:
            files.write(file, text)
    return folder


def _retry_time(header: str) -> float | None:
    """Retry-After holds either seconds or a date."""
    with suppress(ValueError):
        is_number = re.fullmatch(r"\d+(\.\d+)?", header)
        named = clock.now() + float(header) if is_number else parsedate_to_datetime(header).timestamp()
        return min(named, clock.now() + MAX_RETRY_AFTER_SECONDS)
    return None


def _text(message: Record) -> str:
    return "\n".join(block["text"] for block in message["content"] if block["type"] == "text")


def _tokens(usage: Record) -> tuple[int, int, int]:
    """The tokens that were read, those of them that came from the cache, and those that were written."""
    cached = usage.get("cacheRead", 0)
    return usage.get("input", 0) + usage.get("cacheWrite", 0) + cached, cached, usage.get("output", 0)
