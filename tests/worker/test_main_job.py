"""A question goes in; a checked report and a notice come out."""

import json
import re
import threading

import pytest

from cli.demo.loopback import Response
from cli.demo.model import call, error
from dig.reports.verify import verify
from testkit.processes import FORECAST, QUOTE, SUMMARY, eventually, html, submit, under_load

pytestmark = pytest.mark.fake_agent


@pytest.mark.processes
def test_a_question_becomes_a_checked_report_and_a_notice(served):
    job = served.ask("What will the weather be in Tokyo?", conversation="tab")

    assert (job["state"], job["reason"], len(job["attempts"])) == ("done", "enough", 1)
    assert job["agent"] == {"title": "Weather", "summary": SUMMARY, "enough": True, "gaps": []}
    assert job["verified"] == {
        "searches": 1,
        "sources": 1,
        "independent_sources": 1,
        "retracted": [],
        "archived": {},
        "quotes": 1,
        "refusals": 0,
        "unchecked_quotations": [],
        "unbacked_figures": [],
        "calculated": [],
        "unread": [],
    }
    folder = served.share / job["folder"]
    assert served.folders() == [f"{folder.name[:10]}-what-will-the-weather-be-in-tokyo-{job['id']}"]
    assert {str(path.relative_to(folder)) for path in folder.rglob("*.*")} == {
        *("report.md", "job.json", "trace.jsonl", "sources/S1.txt")
    }
    assert FORECAST in (folder / "sources/S1.txt").read_text()
    assert json.loads((folder / "job.json").read_text())["job"]["verified"] == job["verified"]
    assert verify(folder).problems == []
    assert served.http.get(f"/v1/jobs/{job['id']}/report").text == served.report(job)
    (notice,) = served.claim(conversation="tab")
    assert notice["text"].startswith("Research finished\nYou asked: What will the weather be in Tokyo?\n")
    assert SUMMARY in notice["text"]
    assert len(served.model.requests) == 4  # three turns and a search: the accepted report ends the run
    eventually(lambda: not served.agents())


@pytest.mark.real_agent
def test_the_agent_gets_the_brief_and_a_prompt_that_starts_the_same_for_every_job(dig):
    dig.serve().ask("東京の天気は？", depth="quick", purpose="洗濯", language="ja")
    first = dig.model.requests[0]
    dig.model.requests.clear()
    dig.ask("And in Boston?", depth="deep")
    second = dig.model.requests[0]

    brief = first.body["messages"][0]["content"]
    for expected in (
        "Question: 東京の天気は？",
        "Purpose: 洗濯",
        "Language: ja",
        "5 minutes and 8 pages",
        "JST (UTC+0900)",
    ):
        assert expected in brief
    assert first.tools == [
        "WebSearch",
        *(f"mcp__dig__{name}" for name in ("read_many", "read_source", "revise_report", "save_page", "submit_report")),
    ]
    assert first.body["tools"] == second.body["tools"]
    cached = [[part for part in it.body["system"] if "cache_control" in part] for it in (first, second)]
    assert cached[0] == cached[1]
    assert "Research procedure" in cached[0][-1]["text"]
    assert "working directory" not in first.text


def test_the_owners_procedure_replaces_digs_but_not_how_the_tools_work(dig):
    (dig.folder / "mine.md").write_text("# 私の手順\r\nAlways read the footnotes.", encoding="utf-16")
    dig.serve(procedure=dig.folder / "mine.md").ask()

    prompt = dig.model.requests[0].text
    assert "私の手順" in prompt
    assert "How Dig works" in prompt
    assert "Research procedure" not in prompt


@pytest.mark.real_agent
def test_pages_asked_for_in_one_turn_are_fetched_at_once(dig):
    together = threading.Barrier(5, timeout=20)
    paths = [f"/page{number}" for number in range(5)]
    dig.pages = {path: lambda received: html(f"<p>{FORECAST} {received.path} {together.wait()}</p>") for path in paths}
    search, _, report = dig.research()
    dig.script(search, [call("save_page", url=dig.site.url + path) for path in paths], report)

    assert dig.serve().ask()["verified"]["sources"] == 5


def test_a_report_with_an_unknown_citation_goes_back_and_is_mended(dig):
    *gathering, report = dig.research()
    dig.script(*gathering, submit("Sunny [S1.2], then snow [S1.7] and hail [S8.1]."), report)
    job = dig.serve().ask()

    refusal = dig.model.requests[-1].results[-1]
    assert refusal.is_error
    assert "S1 has no passage 7" in refusal.text
    assert "no source S8" in refusal.text
    assert (job["state"], job["verified"]["refusals"]) == ("done", 1)
    assert "snow" not in dig.report(job)


def test_the_third_bad_report_is_published_if_a_good_citation_remains(dig):
    dig.script(*dig.research()[:2], *[submit("Sunny [S1.2], then snow [S1.7].")] * 3)
    job = dig.serve().ask()

    assert (job["state"], job["verified"]["quotes"]) == ("done", 1)
    assert "[^Q2]" not in dig.report(job)
    assert verify(dig.share / job["folder"]).problems == []


def test_an_agent_that_stops_without_a_report_is_reminded_once(dig):
    *gathering, report = dig.research()
    dig.script(*gathering, lambda request: report if "You stopped without a report" in request.text else "Sunny!")
    assert dig.serve().ask()["state"] == "done"

    dig.model.requests.clear()
    dig.script(*gathering)
    job = dig.ask()
    assert (job["state"], job["reason"], job["folder"]) == ("failed", "no_report", None)
    assert dig.model.requests[-1].text.count("You stopped without a report") == 1
    assert (dig.state / "jobs" / job["id"] / "sources/S1.txt").exists()


def test_a_report_whose_doubts_the_agent_leaves_is_published_with_them(dig):
    dig.script(*dig.research()[:2], submit("It will be sunny [S1.2], at 33 °C."))
    job = dig.serve().ask()

    assert job["state"] == "done"
    assert ["33" in figure for figure in job["verified"]["unbacked_figures"]] == [True]
    assert "1 figure is in no cited passage." in dig.claim()[0]["text"]


def test_an_honest_partial_answer_is_not_a_failure(dig):
    dig.script(*dig.research()[:2], submit("ページには記載がありません。", enough=False, gaps=["日曜日の風"]))
    job = dig.serve().ask("週末の風は強いですか？")

    assert (job["state"], job["reason"]) == ("done", "partial")
    text = dig.claim()[0]["text"]
    assert text.startswith("リサーチ完了（一部回答）")
    assert "- 日曜日の風" in text


def test_at_its_limit_of_pages_the_agent_is_told_to_write_up(dig):
    dig.allow("depth.standard.pages = 1")
    dig.pages["/more"] = html("<p>More about the weather this weekend, in detail.</p>")
    search, save, _ = dig.research()
    dig.script(search, save, call("save_page", url=f"{dig.site.url}/more"), submit(enough=False, gaps=["Sunday"]))
    job = dig.serve().ask()

    assert (job["state"], job["reason"], job["verified"]["sources"]) == ("done", "limit", 1)
    assert "Write up what you have" in dig.model.requests[-1].results[2].text


def test_at_its_limit_of_minutes_the_agent_is_told_to_write_up(dig):
    dig.allow(f"depth.standard.minutes = {under_load(1.5) / 60}")
    waiting = threading.Event()

    def dawdle(request):
        if "Your time for research is up" in request.text:
            return submit(enough=False, gaps=["Sunday"])
        waiting.wait(under_load(0.2))
        return call("read_source", source="S1", find="rain")

    dig.script(*dig.research()[:2], *[dawdle] * 50)
    job = dig.serve().ask()

    assert (job["state"], job["reason"]) == ("done", "limit")


@pytest.mark.real_agent
def test_an_agent_that_overruns_even_the_time_to_write_up_fails_and_can_be_resumed(dig):
    dig.allow("depth.standard = { minutes = 0.1, write_up_minutes = 0.01 }")
    gate = dig.held_before_report()
    job = dig.serve().ask()
    assert (job["state"], job["reason"]) == ("failed", "time_limit")
    assert f"digr resume {job['id']}" in dig.claim()[0]["text"]

    gate.open()
    assert dig.steer(job["id"], "resume").json()["state"] in ("queued", "running")
    assert dig.job(job["id"], wait=60)["state"] == "done"
    assert len(dig.site.visits) == 1


@pytest.mark.parametrize("ending", [["I give up."], [submit()] * 3])
def test_when_no_page_could_be_read_that_is_the_cause(dig, ending):
    dig.pages["/forecast"] = Response(status=403)
    dig.script(*dig.research()[:2], *ending)
    job = dig.serve().ask()

    assert (job["state"], job["reason"]) == ("failed", "nothing_readable")
    assert dig.folders() == []


def test_a_report_that_never_cites_a_passage_fails_and_its_draft_is_kept(dig):
    dig.script(*dig.research()[:2], *[submit("Trust me, it will be sunny.")] * 5)
    job = dig.serve().ask()

    assert (job["state"], job["reason"]) == ("failed", "report_rejected")
    assert "Trust me" in (dig.state / "jobs" / job["id"] / "draft.md").read_text()
    assert len(dig.model.requests) == 6


@pytest.mark.real_agent
def test_a_refused_request_fails_the_job_in_plain_words(dig):
    dig.script(error(400, "invalid_request_error", "The request holds something that is not allowed"))
    job = dig.serve().ask()

    assert (job["state"], job["reason"]) == ("failed", "model_error")
    assert "something that is not allowed" in job["detail"]
    assert "{" not in dig.claim()[0]["text"]


@pytest.mark.real_agent
def test_a_job_of_two_hundred_tool_calls_ends_normally(dig):
    *gathering, report = dig.research()
    dig.script(*gathering, *(call("read_source", source="S1", find=f"rain {n}") for n in range(200)), report)
    job = dig.serve().ask()

    assert (job["state"], len(job["attempts"]), len(dig.model.requests[-1].results)) == ("done", 1, 202)


@pytest.mark.real_agent
def test_with_searxng_a_search_tool_replaces_web_search(dig):
    found = {"results": [{"url": f"{dig.site.url}/forecast", "title": "Forecast", "content": QUOTE}]}
    dig.site.respond = lambda received: (
        Response(json.dumps(found).encode(), headers={"Content-Type": "application/json"})
        if received.path.startswith("/search")
        else dig.pages[received.path]
    )
    dig.script(call("search", query="weather"), *dig.research()[1:])
    job = dig.serve(searxng_url=dig.site.url, claude_token=None, anthropic_api_key="local", model="local-model").ask()

    assert (job["state"], job["verified"]["searches"]) == ("done", 1)
    request = dig.model.requests[0]
    assert "WebSearch" not in request.tools
    assert (request.body["model"], request.headers["x-api-key"]) == ("local-model", "local")


@pytest.mark.real_agent
def test_claude_codes_own_search_gives_each_hit_its_id_and_says_which_are_known(dig):
    search, _, report = dig.research()

    def search_again(_):
        dig.pages = {"/new": html("New."), **dig.pages}
        return search

    dig.pages["/unread"] = html("Unread.")
    dig.script(search, call("save_page", url="H1"), search_again, report)
    assert dig.serve().ask()["state"] == "done"
    titles = re.findall(r'"title":"(.*?)"', dig.model.requests[-1].results[-1].text)
    assert titles == ["H3 · /new", "H1 (saved as S1) · /forecast", "H2 (seen before) · /unread"]
