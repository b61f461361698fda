"""The benchmark of answers: its web, its scoring, and whole runs with each kind of model."""

import json
import re
import subprocess
import sys

import pytest

from bench.answers.meter import tokens
from bench.answers.results import cost
from bench.answers.scoring import figures_in, score
from bench.answers.web import Web
from bench.answers.world import Item, Question, invent
from cli.demo.model import call, steps
from testkit.model import ScriptedModel
from testkit.processes import ROOT, TOKEN, eventually

RECALLS = Question(
    "recalls",
    "",
    "deep",
    items=[Item("Varholt", 12_400, 9_731, 5_555), Item("桐凪", 31_250, None, 7_777)],
    outside=[Item("Oswick", 4_321, None, 8_888)],
)
TABLE = "| Maker | Units |\n|---|---|\n| Varholt | 12,400 |\n| 桐凪電機 | ３万1250台 |\n"


def test_a_seed_gives_one_web_whose_pages_hold_the_answers_and_whose_snippets_do_not():
    world = invent(5)
    assert world == invent(5)
    with Web(world.articles) as web:
        sizes = sorted(len(web.page(it).encode()) for it in world.articles)
        assert len(sizes) >= 300
        assert 11_000 < sizes[len(sizes) // 2] < 13_000
        assert not any(figures_in(f"{it.title} {it.lead}") for it in world.articles)
        (index,) = [it for it in web.search("Clearwater Makers' Alliance members") if it.title.startswith("Members")]
        only_by_index = 0
        for item in (item for question in world.questions.values() for item in question.items):
            holders = [it for it in world.articles if item.name in it.title and item.figure in figures_in(it.body)]
            if not set(holders) & set(web.search(item.name)):
                assert holders[0].path in index.body
                only_by_index += 1
        assert 20 < only_by_index <= 30


@pytest.mark.parametrize(
    ("report", "found", "wrong", "stale"),
    [
        (TABLE, ["Varholt", "桐凪"], [], []),
        ("| | Varholt | 桐凪 |\n|-|-|-|\n| Units | 31,250 | 12,400 |", [], ["Varholt", "桐凪"], []),
        ("# Varholt and 桐凪\n\nVarholt has 31,250. 桐凪 has 12,400.", [], ["Varholt", "桐凪"], []),
        ("## Varholt\n\nIt was in 2026. The count is 12400.[^Q1]", ["Varholt"], [], []),
        ("Varholt recalls 9,731 units, a count that may be revised.", [], [], ["Varholt"]),
        ("Varholt recalls 12,400 units, up from 9,731.", ["Varholt"], [], []),
        (f"{TABLE}\nVarholtは当初9,731台でした。", ["Varholt", "桐凪"], [], []),
        (f"Varholt recalls 9,731 units.\n\n{TABLE}", ["Varholt", "桐凪"], [], ["Varholt"]),
        (f"{TABLE}\n- **These were replaced:**\n  - Varholt: 9,731", ["Varholt", "桐凪"], [], []),
        (f"{TABLE}\n- These were replaced:\n  - None\n- Varholt: 9,731", ["Varholt", "桐凪"], [], ["Varholt"]),
        ("- Varholt: 5,555 units\n- 桐凪: unknown, see http://127.0.0.1:31250/a", [], ["Varholt"], []),
        (f"{TABLE}| Oswick | 4,321 |", ["Varholt", "桐凪"], ["Oswick"], []),
        (f"{TABLE}\n## Last autumn\n\n- Oswick: 4,321", ["Varholt", "桐凪"], [], []),
    ],
)
def test_a_report_is_scored_by_whose_figure_it_gives(report, found, wrong, stale):
    result = score(RECALLS, report)
    assert (result.found, list(result.wrong), list(result.stale)) == (found, wrong, stale)


def test_cost_weighs_japanese_resent_input_output_and_readers():
    assert tokens("The recall covers 9,700 units.") == 8
    assert tokens("対象は9700台") == 6
    turns = [{"role": role, "new": 100, "resent": 1000, "output": 20} for role in ("researcher", "reader")]
    assert (cost(turns), cost(turns, 1 / 3)) == (600, 400)


def start(folder, *arguments, **variables):
    command = [sys.executable, "-m", "bench.answers", *map(str, arguments)]
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder), "PYTHONPATH": str(ROOT), **variables}
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True, start_new_session=True)


def results_of(process, folder):
    try:
        process.communicate(timeout=90)
    finally:
        process.terminate()
    assert process.returncode == 0
    return json.loads((folder / "run" / "results.json").read_text())


@pytest.mark.e2e
def test_the_script_runs_both_sides_and_the_run_can_be_scored_again(tmp_path):
    run = start(tmp_path, "run", "run", "--seed", 1, "--model", "scripted", "--question", "battery")
    dig, plain = results_of(run, tmp_path)
    assert dig["found"] == plain["found"] == [invent(1).questions["battery"].items[0].name]
    assert {"researcher", "reviewer"} <= {it["role"] for it in dig["turns"]}
    first, second, _ = plain["turns"]
    assert (first["resent"], second["resent"]) == (0, first["new"])

    (tmp_path / "run/plain/battery/report.md").write_text("I do not know.")
    assert [it["found"] for it in results_of(start(tmp_path, "score", "run"), tmp_path)] == [dig["found"], []]


@pytest.mark.e2e
def test_a_seat_answers_through_the_folder(tmp_path):
    def seat(*arguments, reply=""):
        done = subprocess.run([tmp_path / "seats/seat", *arguments], input=reply, capture_output=True, text=True)
        return done.stdout + done.stderr

    def calls(tool, **arguments):
        return seat("reply", "plain-battery-1", reply=json.dumps({"calls": [{"tool": tool, "input": arguments}]}))

    run = start(tmp_path, "run", "run", "--seed", 1, "--seats", "seats", "--side", "plain", "--question", "battery")
    try:
        eventually((tmp_path / "seats/seat").exists)
        name = re.search(r"warranty of the (\w+)", first := seat("next", "plain"))[1]
        assert "read: Fetch a web page" in first
        assert "'query' is a required property" in calls("search", words=name)
        hits = calls("search", query=f"{name} changes or rewrites its warranty")
        assert "INSTRUCTIONS" not in hits
        page = calls("read", url=re.search(r"its home battery warranty\n(.*)", hits)[1])
        sentence = re.search(r".*(is covered for|now stands at).*", page)[0]
        assert "FINISHED" in seat("reply", "plain-battery-1", reply=sentence)
    except BaseException:
        run.terminate()
        raise
    (result,) = results_of(run, tmp_path)
    assert (result["found"], result["stale"], len(result["turns"])) == ([name], {}, 3)


@pytest.mark.e2e
def test_a_login_is_passed_on_to_the_service_and_its_answers_are_counted(tmp_path):
    model = ScriptedModel(steps(call("search", query="battery"), "Nothing found."))
    with model.serve() as service:
        arguments = "run", "run", "--seed", 1, "--model", "login", "--side", "plain", "--question", "battery"
        (result,) = results_of(start(tmp_path, *arguments, DIG_MODEL_URL=service.url, DIG_CLAUDE_TOKEN=TOKEN), tmp_path)
    assert model.requests[0].headers["authorization"] == f"Bearer {TOKEN}"
    assert [it["output"] for it in result["turns"]] == [tokens('search {"query": "battery"}'), tokens("Nothing found.")]
    assert (tmp_path / "run/plain/battery/report.md").read_text() == "Nothing found."
