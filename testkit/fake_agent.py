"""An agent that plays the scripted model's scripts itself, with no harness and no process.

It knows the service's errors by their status alone. Tests of their words, and of what a harness does, use the real one.
"""

import asyncio
import json
import threading
import time
from concurrent.futures import Future
from datetime import UTC, datetime

from cli.demo.loopback import HttpRequest
from dig.jobs.event_types import Said, Searched, ToolRefused, Turn
from dig.jobs.usage import QuotaWindow
from worker.agents.agent import Crash, ModelError, OutOfTime, Quota, SessionStarted, ToolAnswer

PREFIX = "mcp__dig__"
LIMIT = "anthropic-ratelimit-unified-"
CAUSES = {400: "request", 401: "login", 404: "model"}  # any other status is an outage


class FakeAgent:
    """Implements `Agent`. With its first argument bound, it is an `AgentFactory`."""

    def __init__(self, model, _settings, setup):
        self.model, self.setup, self.messages = model, setup, []
        self.tools = {PREFIX + tool.name: tool for tool in setup.tools}
        self.transcript = setup.folder / "fake.json"

    async def start(self):
        if self.setup.session and self.transcript.exists():
            self.messages = json.loads(self.transcript.read_bytes())
        return bool(self.messages)

    def earlier_hits(self):
        return []

    async def say(self, text):
        self.messages.append({"role": "user", "content": text})

    async def listen(self, deadline):
        yield SessionStarted("fake")
        while True:
            response = await self._ask([*["WebSearch"] * bool(self.setup.web_search), *self.tools], deadline)
            if LIMIT + "status" in response.headers:
                yield _quota(response.headers, self.setup.model or "default")
                if response.status == 200 and self.setup.must_stop():
                    return  # with the calls unmade, so that a resumed agent makes them again
            blocks = _blocks(response)
            yield Turn(read=100, written=20, model=self.setup.model or "default")
            for block in blocks:
                if block["type"] == "text":
                    yield Said(block["text"])
                elif block["type"] == "tool_use" and not self._has(block["name"]):
                    yield ToolRefused(block["name"].removeprefix(PREFIX), "No such tool available", exists=False)
            if not await self._take_turn(blocks, deadline) or self.setup.must_stop():
                return
            if time.monotonic() > deadline:
                raise OutOfTime
            if news := self.setup.pending_messages():
                await self.say(news)

    async def close(self):
        pass

    def _has(self, name):
        return name in self.tools or (name == "WebSearch" and self.setup.web_search)

    async def _take_turn(self, blocks, deadline):
        """Make the answer's tool calls, and write the conversation down. Return True if there were any."""
        calls = [block for block in blocks if block["type"] == "tool_use"]
        if all(call["name"] in self.tools and self.tools[call["name"]].parallel for call in calls):
            answers = await asyncio.gather(*(self._call(call, deadline) for call in calls))
        else:
            answers = [await self._call(call, deadline) for call in calls]
        results = [
            {"type": "tool_result", "tool_use_id": call["id"], "content": answer.text, "is_error": answer.is_error}
            for call, answer in zip(calls, answers, strict=True)
        ]
        self.messages += [{"role": "assistant", "content": blocks}, {"role": "user", "content": results}]
        self.setup.folder.mkdir(exist_ok=True)
        self.transcript.write_text(json.dumps(self.messages))
        return bool(calls)

    async def _call(self, call, deadline):
        if not self._has(call["name"]):
            return ToolAnswer("No such tool available", is_error=True)
        if call["name"] in self.tools:
            return await self.tools[call["name"]].call(call["input"])
        if self.setup.must_stop():
            return ToolAnswer("The job pauses here.", is_error=True)
        query = call["input"]["query"]
        blocks = _blocks(await self._ask(["web_search"], deadline, [{"role": "user", "content": query}]))
        hits = [{"title": hit["title"], "url": hit["url"]} for block in blocks for hit in block.get("content", [])]
        labels = self.setup.web_search.record(Searched(query, hits))
        return ToolAnswer(json.dumps(dict(zip(labels, hits, strict=True))))

    async def _ask(self, tools, deadline, messages=None):
        """A script may block, so it runs in a thread that can be left behind."""
        body = {
            "model": self.setup.model or "default",
            "system": self.setup.instructions,
            "tools": [{"name": name} for name in tools],
            "messages": messages or self.messages,
        }
        request, response = HttpRequest("/v1/messages", {}, json.dumps(body).encode()), Future()

        def respond():
            try:
                response.set_result(self.model.respond(request))
            except Exception as error:
                response.set_exception(Crash(f"The script failed: {error!r}"))

        response.set_running_or_notify_cancel()
        threading.Thread(target=respond, daemon=True).start()
        try:
            return await asyncio.wait_for(asyncio.wrap_future(response), deadline - time.monotonic())
        except TimeoutError:
            raise OutOfTime from None


def _blocks(response):
    """Put the blocks of a streamed answer together again."""
    if response.status != 200:
        raise ModelError(CAUSES.get(response.status, "service"), json.loads(response.body)["error"]["message"])
    blocks, lines = [], response.body.decode().split("\n")
    for event in (json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")):
        if event["type"] == "content_block_start":
            blocks.append(event["content_block"])
        elif event["type"] == "content_block_delta":
            delta = {name: value for name, value in event["delta"].items() if name != "type"}
            blocks[-1] |= {"input": json.loads(delta["partial_json"])} if "partial_json" in delta else delta
    return blocks


def _quota(headers, model):
    """Read the limit of the account's five-hour window."""
    limit = {name.removeprefix(LIMIT): value for name, value in headers.items()}
    used_up, resets_at = limit["status"] == "rejected", float(limit["reset"])
    window = QuotaWindow(
        name="five_hour",
        used=1 if used_up else limit.get("5h-utilization", 0),
        resets_at=resets_at,
        read_at=datetime.now(UTC),
    )
    return Quota(
        used_up=used_up,
        extra_usage=used_up and limit.get("overage-status") == "allowed",
        resets_at=resets_at,
        model=model,
        is_of_model=False,
        windows=[window],
        account_windows=["five_hour"],
        model_window="",
    )
