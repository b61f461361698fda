"""The real Pi behind the Agent protocol: its errors, its logins and its confinement."""

import json
import signal
import time
from contextlib import suppress
from dataclasses import replace
from email.utils import formatdate

import pytest

from cli.demo.loopback import Response
from cli.demo.model import call, error, steps
from dig.jobs.event_types import SideUsage, Turn
from dig.settings import Settings
from dig.status.findings import examine
from testkit.model import ScriptedModel
from testkit.processes import PI, TOKEN, under_load
from tests.conftest import needs_pi
from worker.agents.agent import AgentTool, Crash, ModelError, OutOfTime, Setup, ToolAnswer
from worker.agents.pi import checks
from worker.agents.pi.session import PiSession

pytestmark = needs_pi
BUILT_IN = {"model": "groq/openai/gpt-oss-20b", "model_url": None}


class Pi:
    def __init__(self, runner, folder, model, **settings):
        self.run, self.folder, self.model, self.agent = runner.run, folder, model, None
        self.defaults = {"harness": "pi", "state_dir": folder, "model": "qwen3:8b", "model_key": TOKEN} | settings

    def settings(self, **changes):
        return Settings(**self.defaults | changes)

    def start(self, is_short=False, **changes):
        async def read(arguments):
            return ToolAnswer("word " * arguments["words"] + "[S1.9]")

        self.close()
        settings, tool = self.settings(**changes), AgentTool("look", "Reads.", {"type": "object"}, read)
        setup = Setup("Research.", [tool], self.folder, settings.model, "low", lambda: False, recap=lambda: "THE BRIEF")
        self.agent = PiSession(settings, replace(setup, is_short=is_short))
        self.run(self.agent.start())

    def tell(self, script, seconds=60):
        async def tell():
            await self.agent.say("Go on.")
            return [message async for message in self.agent.listen(time.monotonic() + seconds)]

        self.model.script = script
        self.model.requests.clear()
        return self.run(tell())

    def error_for(self, answer):
        with pytest.raises(ModelError) as raised:
            self.tell(lambda _: answer)
        return raised.value

    def close(self):
        with suppress(AttributeError):
            self.run(self.agent.close())


@pytest.fixture
def pi(runner, tmp_path, pi_folder, monkeypatch):
    """Two of Pi's own providers are pointed at the scripted model, which is also the proxy for all else."""
    with (model := ScriptedModel()).serve() as service:
        monkeypatch.setenv("PATH", f"{PI}:/usr/bin:/bin")
        for name, value in {"https_proxy": service.url, "no_proxy": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
            monkeypatch.setenv(name.upper(), value)
        url = f"{service.url}/v1"
        providers = {"groq": {"baseUrl": url}, "anthropic": {"baseUrl": service.url}}
        for folder in (pi_folder, pi_folder / "with-key"):
            folder.mkdir(exist_ok=True)
            (folder / "models.json").write_text(json.dumps({"providers": providers}))
        yield (pi := Pi(runner, tmp_path, model, pi_dir=pi_folder, model_url=url))
        pi.close()


def test_each_refusal_gets_its_true_cause_and_the_key_is_never_repeated(pi):
    filtered = {"choices": [{"index": 0, "delta": {}, "finish_reason": "content_filter"}]}
    cases = [
        (error(401, "invalid_request_error", f"Incorrect API key provided: {TOKEN}"), "model_key"),
        (error(402, "payment_required", "Insufficient credits"), "account"),
        (error(429, "insufficient_quota", "You exceeded your current quota"), "account"),
        (error(404, "not_found", "model 'qwen3:8b' not found"), "model"),
        (error(400, "bad_request", "gemma3:4b does not support tools"), "no_tools"),
        (error(404, "not_found", "No endpoints found that support tool use."), "no_tools"),
        (error(400, "exceed_context_size_error", "request exceeds the available context size"), "overflow"),
        (error(400, "invalid_request_error", "Unknown parameter"), "request"),
        (Response(f"data: {json.dumps(filtered)}\n\n".encode(), headers={}), "filter"),
        (Response(b'data: {"choices": []}\n\n', headers={}), "service"),
        (error(503, "unavailable_error", "Loading model", {"Retry-After": formatdate(time.time() + 900)}), "service"),
    ]
    pi.start()
    errors = [pi.error_for(answer) for answer, _ in cases]
    assert [it.cause for it in errors] == [cause for _, cause in cases]
    assert errors[0].remark == "401: Incorrect API key provided: [the login]"
    assert errors[-1].retry_at == pytest.approx(time.time() + 900, abs=60)


def test_a_short_retry_after_is_waited_out_and_a_server_that_is_down_is_an_outage(pi):
    times = []

    def limited_once(_):
        times.append(time.monotonic())
        return "Done." if times[1:] else error(429, "rate_limit_error", "Slow down", {"Retry-After": "2"})

    pi.start()
    assert isinstance(pi.tell(limited_once)[-1], Turn)
    assert times[1] - times[0] >= 2
    with ScriptedModel().serve() as gone:
        pass
    pi.start(model_url=gone.url)
    assert pi.error_for("").cause == "service"


def test_a_full_window_is_summarised_whole_and_followed_by_the_recap(pi):
    def script(request):
        if not request.tools:
            return "THE SUMMARY"
        return "Done." if "THE SUMMARY" in request.text else call("look", words=3000)

    pi.start(context_tokens=32768)
    messages = pi.tell(script)
    *_, summarising, last = pi.model.requests
    assert "word [S1.9]" in summarising.text
    assert last.text.index("THE SUMMARY") < last.text.index("THE BRIEF")
    assert [it.read for it in messages if isinstance(it, SideUsage)] == [summarising.tokens]
    assert all(4096 <= it.body["max_tokens"] <= 32768 - it.tokens for it in pi.model.requests)


@pytest.mark.parametrize(("status", "cause"), [(503, "service"), (402, "account"), (401, "model_key")])
def test_a_refused_request_for_a_summary_gets_its_true_cause_too(pi, status, cause):
    pi.start(context_tokens=24000)
    with pytest.raises(ModelError) as raised:
        pi.tell(lambda request: call("look", words=3000) if request.tools else error(status, "error", "Not now"))
    assert (raised.value.cause, pi.model.requests[-1].tools) == (cause, [])


def test_the_deadline_ends_the_turns_and_a_frozen_pi_is_a_crash(pi):
    pi.start(silence_seconds=under_load(5))
    pi.tell(steps())
    with pytest.raises(OutOfTime):
        pi.tell(lambda _: call("look", words=1), seconds=0.5)
    pi.start()
    pi.agent.settings.silence_seconds = 0.2
    pi.agent.process.send_signal(signal.SIGSTOP)
    with pytest.raises(Crash, match="said nothing"):
        pi.tell(steps())


def test_no_request_leaves_a_pi_that_has_another_tool(pi, tmp_path, monkeypatch):
    (wrapper := tmp_path / "pi").write_text(f'#!/bin/sh\nexec {PI}/pi "$@" --tools look,bash\n')
    wrapper.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{PI}")
    pi.start()
    refused = pi.error_for("")
    assert (refused.cause, "bash" in refused.remark, pi.model.requests) == ("allowlist", True, [])


def test_a_provider_is_paid_by_the_key_that_is_set_or_else_by_the_stored_login(pi, pi_folder):
    def paid_with(**settings):
        pi.start(**BUILT_IN | settings)
        pi.tell(steps())
        return pi.model.requests[0].headers["authorization"].removeprefix("Bearer ")

    assert "`digr pi login groq`" in examine(checks.LOGIN, pi.settings(**BUILT_IN, model_key=None)).english
    with pytest.raises(ModelError, match="pi_login"):
        paid_with(model_key=None)
    (pi_folder / "auth.json").write_text(json.dumps({"groq": {"type": "api_key", "key": "made-up-stored"}}))
    assert paid_with(model_key=None) == "made-up-stored"
    assert pi.error_for(error(401, "invalid_request_error", "Expired")).cause == "pi_login"
    assert paid_with(model_key="!id$HOME", context_tokens=32768) == "!id$HOME"
    assert pi.model.requests[0].body["max_completion_tokens"] < 32768
    (pi_folder / "auth.json").unlink()


@pytest.mark.parametrize("is_short", [False, True])
def test_only_a_long_conversation_pays_to_cache_its_input(pi, is_short):
    pi.start(is_short, model="anthropic/claude-haiku-4-5", model_url=None)
    pi.tell(steps(call("look", words=3)))
    assert ["cache_control" not in json.dumps(it.body) for it in pi.model.requests] == [is_short, is_short]


@pytest.mark.parametrize("model", ["groq/oss-120b", "nobody/llama", "llama"])
def test_a_model_that_pi_would_have_to_guess_is_refused(pi, model):
    with pytest.raises(ModelError) as raised:
        pi.start(model=model, model_url=None)
    assert raised.value.cause == "model"


def test_the_checks_name_a_missing_pi_and_a_missing_model(pi, monkeypatch):
    assert examine(*checks.MACHINE, pi.settings()).english == checks.program.pinned_version()
    assert "DIG_MODEL" in examine(checks.LOGIN, pi.settings(model=None)).remedy["en"]
    monkeypatch.setenv("PATH", "/nowhere")
    assert "`digr pi install`" in examine(*checks.MACHINE, pi.settings()).english
    with pytest.raises(ModelError, match="no_pi"):
        pi.start()
