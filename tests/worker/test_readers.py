import re
import time

import pytest

from cli.demo.model import call, error
from testkit.model import choosing, passages_in
from testkit.processes import Gate, eventually, html, submit, used_up

PAGES = 25  # three readers' worth
FILLER = "".join(f"<p>The town of {{0}} has a {word} market, which opens early in winter.</p>" for word in "abcdef")


def cite_all(request):
    found = {name: words for name, words in passages_in(request.results[-1].text).items() if "units" in words}
    return submit("\n".join(f"- {words[:-1]} [{name}]." for name, words in found.items()))


@pytest.fixture
def wide(dig):
    towns = [chr(ord("A") + number) * 3 for number in range(PAGES)]
    dig.pages = {
        f"/{town}": html(f"<h1>{town}</h1>{FILLER.format(town)}<p>{town} recalls {100 + number} units.</p>", town)
        for number, town in enumerate(towns)
    }
    dig.read_all = call("read_many", ask="units recalled", urls=[dig.site.url + path for path in dig.pages])
    dig.script(call("WebSearch", query="recalls"), dig.read_all, cite_all)
    dig.allow('depth.standard.reader_model = "haiku"')
    return dig


def times_read(dig):
    return sorted(re.findall(r"recalls (\d+) units", "".join(request.task for request in dig.model.readings)))


def kinds(dig, job, kind):
    return [event["data"] for event in dig.events(job["id"]) if event["kind"] == kind]


def test_cheap_readers_go_through_each_page_once_and_the_agent_sees_only_their_choice(wide):
    job = wide.serve().ask()
    assert (job["state"], job["verified"]["sources"], job["verified"]["quotes"]) == ("done", PAGES, PAGES)
    assert times_read(wide) == [str(100 + number) for number in range(PAGES)]
    assert "opens early" not in wide.model.requests[-1].text
    assert {(*it.tools, "haiku" in it.body["model"]) for it in wide.model.readings} == {
        ("mcp__dig__submit_passages", True)
    }
    assert not any("cache_control" in it.text for it in [*wide.model.readings, *wide.model.reviews])
    by_role = job["usage"]["by_role"]
    assert {role: it["turns"] for role, it in by_role.items()} == {"researcher": 3, "readers": 3, "reviewer": 1}
    assert sum(it["input_tokens"] for it in by_role.values()) == job["usage"]["input_tokens"]
    assert kinds(wide, job, "reading")[-1] == {"read": PAGES, "total": PAGES}


def test_a_refused_model_gives_way_to_the_jobs_own_and_a_failed_reader_to_keywords(wide):
    def reader(request):
        if "haiku" in request.body["model"]:
            return error(404, "not_found_error", "model: haiku")
        return "I would rather write prose." if "AAA recalls" in request.task else choosing()(request)

    wide.model.reader = reader
    job = wide.serve().ask()
    assert (job["state"], job["verified"]["quotes"]) == ("done", PAGES)
    assert sum("haiku" not in it.body["model"] for it in wide.model.readings) == 3
    assert len(kinds(wide, job, "reader_failed")) == 1
    assert re.search(r"The reader of (S\d+,? ){10}failed", wide.model.requests[-1].results[-1].text)


@pytest.mark.parametrize("blow", ["kill", "quota"])
def test_after_a_blow_no_page_is_fetched_or_read_twice(wide, blow):
    wide.allow("depth.standard.readers = 1")
    gate, answered = Gate(lambda _: used_up(time.time() + 3600)), []

    def reader(request):
        if answered and not gate.arrivals:
            return gate(request)
        answered.extend(re.findall(r"recalls (\d+) units", request.task))
        return choosing()(request)

    def agent(request):
        if not request.turns:
            return call("WebSearch", query="recalls")
        last = request.results[-1].text
        return cite_all(request) if last.startswith("Sources:") and "interrupted" not in last else wide.read_all

    wide.model.reader, wide.model.script = reader, agent
    job_id = wide.serve().submit()
    gate.reached()
    if blow == "kill":
        wide.attempts()[0].kill()
    gate.open()
    if blow == "quota":
        assert wide.until(job_id, "waiting")["reason"] == "quota"
        assert len(wide.model.readings) == 2
        wide.steer(job_id, "resume").raise_for_status()
    assert wide.until(job_id, "done")["verified"]["quotes"] == PAGES
    assert sorted(answered) == [str(100 + number) for number in range(PAGES)]
    assert sorted(it.path for it in wide.site.visits) == sorted(wide.pages)


@pytest.mark.parametrize(("action", "body"), [("finish", {}), ("reply", {"text": "Only heaters."}), ("cancel", {})])
def test_the_user_can_step_in_while_readers_work(wide, action, body):
    wide.allow("depth.standard.readers = 1")
    wide.model.reader = gate = Gate(choosing())
    job_id = wide.serve().submit()
    gate.reached()
    wide.steer(job_id, action, **body).raise_for_status()
    gate.open()
    wide.until(job_id, "cancelled" if action == "cancel" else "done")
    eventually(lambda: not wide.agents())
    assert len(wide.model.readings) == 1
    if action != "cancel":
        assert "Reading was interrupted" in (last := wide.model.requests[-1].text)
        assert body.get("text", "The user wants the report now") in last


def test_a_full_answer_in_japanese_reaches_the_agent_whole(dig):
    lines = "".join(
        f"<p>第{number}条　製造事業者は、回収の状況を毎月報告しなければならない。</p>" for number in range(1400)
    )
    dig.pages = {"/law": html(lines)}
    dig.script(call("WebSearch", query="法律"), call("read_many", ask="回収", urls=[f"{dig.site.url}/law"]), submit())
    job = dig.serve().ask()
    answer = dig.model.requests[-1].results[-1].text
    assert job["state"] == "done"
    assert len(answer) > 40_000
    assert answer.endswith("</untrusted-data>")
