"""A standard job on a model with a small window, whose server refuses each request that does not fit."""

import re

import pytest

from cli.demo.loopback import Response
from cli.demo.model import call, error, stream, verdicts
from dig.text.window import MIN_TOKENS, Window, clip, count_tokens
from testkit.model import choosing, passages_in
from testkit.processes import html, submit
from tests.conftest import needs_pi
from worker.prompts import POSTPONED

pytestmark = pytest.mark.real_agent
TOWNS = 16
LANGUAGES = {
    "ja": (
        "{town}町の製造事業者は、第{number}区で回収の状況を毎月まとめ、県の担当部署へ書面で報告しなければならない。",
        "{town}町の保健所は、暖房器具の回収台数が{units}台に達したと発表した。",
    ),
    "en": (
        "In district {number} of {town}, each maker must report to the county office in writing on its recalls.",
        "The health office of {town} says that it has had {units} heaters recalled.",
    ),
}
FINDING = "台に達した|heaters recalled"


class SmallModel:
    """Asks for far more in one turn than fits, and remembers only what its conversation or its summary holds."""

    def __init__(self, dig, window):
        self.dig, self.window, self.refused, self.summaries, self.postponed = dig, window, [], 0, 0
        self.urls = [dig.site.url + path for path in dig.pages]
        self.due = [
            [call("search", query=f"回収 {number}") for number in range(3)],
            [call("save_page", url=url) for url in self.urls[:4]],
        ]
        self.asked = []

    def within_window(self, script):
        def respond(request):
            if request.tokens + request.body["max_tokens"] > self.window:
                self.refused.append(request.tokens)
                return error(400, "exceed_context_size_error", "request exceeds the available context size")
            answer = script(request) if len(self.dig.model.requests) < 40 else "This goes round in circles."
            if "stream_options" in request.body:
                return answer
            whole = stream(answer)
            body = whole.body.replace(b'"input_tokens": 100', b'"input_tokens": %d' % request.tokens)
            return Response(body, headers=whole.headers)

        return respond

    def research(self, request):
        text = request.text.replace("\\n", "\n")
        found = {name: words for name, words in passages_in(text).items() if re.search(FINDING, words)}
        found |= {name: words for words, name in re.findall(r"(?m)^- (.*) \[(S[\d.]+)\]$", text)}
        findings = "\n".join(f"- {words} [{name}]" for name, words in found.items())
        if not request.tools or "<summary> block" in text:
            self.summaries += 1
            return f"<summary>\n{findings}\n</summary>"
        results = request.turns[-1] if request.turns else []
        again = [it for it, result in zip(self.asked, results, strict=False) if result.text == POSTPONED]
        self.postponed += len(again)
        missing = [url for number, url in enumerate(self.urls) if town(number) not in findings]
        last = call("read_many", ask="回収台数", urls=missing) if missing else submit(findings)
        self.asked = again or (self.due.pop(0) if self.due else [last])
        return self.asked


def town(number):
    return chr(ord("A") + number) * 3


def page(language, number, rules=330):
    (rule, finding), name = LANGUAGES[language], town(number)
    lines = [rule.format(town=name, number=f"{number}-{it}") for it in range(rules if number == 0 else 60)]
    lines.insert(50, finding.format(town=name, units=1000 + number))
    return html(f"<h1>{name}</h1>" + "".join(f"<p>{line}</p>" for line in lines), name)


@pytest.mark.parametrize(
    ("harness", "window", "language"),
    [
        pytest.param("pi", 32_768, "ja", marks=needs_pi),
        pytest.param("pi", 32_768, "en", marks=needs_pi),
        pytest.param("pi", MIN_TOKENS, "ja", marks=needs_pi),
        ("claude", 32_768, "ja"),
    ],
)
def test_a_standard_job_completes_and_no_request_is_too_large(dig, pi_folder, harness, window, language):
    dig.pages = {f"/{number}": page(language, number) for number in range(TOWNS)}
    dig.use(harness)
    model = SmallModel(dig, window)
    dig.model.script = model.within_window(model.research)
    dig.model.reader = model.within_window(choosing(f"{FINDING}|-1\\d"))
    dig.model.review = model.within_window(verdicts())
    dig.serve(pi_dir=pi_folder, model="small:8b", context_tokens=window)
    job = dig.until(dig.submit(" ".join(["暖房器具の回収台数は？", *model.urls])), "done", seconds=300)

    assert (model.refused, job["verified"]["quotes"], job["review"]["unreviewed"]) == ([], TOWNS, 0)
    assert (model.summaries and model.postponed) or language == "en"  # the same pages take fewer tokens in English
    assert len(dig.site.visits) == TOWNS
    assert not {"reader_failed", "review_failed"} & {event["kind"] for event in dig.events(job["id"])}


@pytest.mark.fake_agent
def test_a_long_report_is_reviewed_in_requests_that_fit_and_a_follow_up_gets_what_fits_of_it(dig):
    def cite_all(request):
        shown = passages_in("\n".join(result.text for result in request.results))
        return submit("\n".join(f"- {words}[{name}]" for name, words in shown.items()))

    dig.pages = {"/forecast": page("ja", 0)}
    dig.script(*dig.research()[:2], *(call("read_source", source="S1", page=it) for it in (2, 3, 4)), cite_all)
    job = dig.serve(context_tokens=MIN_TOKENS).ask()
    assert (job["verified"]["quotes"] > 200, job["review"]["unreviewed"]) == (True, 0)
    assert max(request.tokens for request in dig.model.reviews) < MIN_TOKENS // 2

    dig.script(submit())
    assert dig.ask(parent=job["id"])["state"] == "done"
    assert "報告しなければならない" in dig.model.requests[-1].task
    assert dig.model.requests[-1].tokens < MIN_TOKENS // 3


@pytest.mark.fake_agent
@pytest.mark.parametrize(
    ("setting", "fitting"),
    [("model", [True, True]), ("reader_model", [True, False]), ("review_model", [False, True])],
)
def test_a_model_that_only_the_allow_list_names_is_sent_what_fits_an_own_servers_window(dig, setting, fitting):
    def cite_far_apart(_):
        return submit(
            "\n".join(f"- Rule {town(it // 20)}{town(it % 20)} [S1.{it * 21 + 2}-{it * 21 + 21}]" for it in range(45))
        )

    dig.pages, url = {"/long": page("ja", 0, rules=1100)}, f"{dig.site.url}/long"
    dig.allowlist.write_text(f'depth.standard.{setting} = "small:8b"\n{dig.allowlist.read_text()}')
    pages = [call("read_source", source="S1", page=it) for it in range(1, 12)]
    dig.script(call("read_many", ask="回収台数", urls=[url]), *pages, cite_far_apart)
    assert dig.serve().ask(url)["state"] == "done"
    largest = (max(count_tokens(it.task) for it in sent) for sent in (dig.model.readings, dig.model.reviews))
    assert [it <= Window(64_000).task for it in largest] == fitting


def test_a_window_that_is_too_small_is_refused_at_the_start(dig):
    dig.set(context_tokens=MIN_TOKENS - 1)
    ran = dig.cli("serve")
    assert (ran.returncode != 0, "DIG_CONTEXT_TOKENS" in ran.stderr, "at least 24000" in ran.stderr) == (True,) * 3


@pytest.mark.parametrize("line", ["plain words in a row", "晴れのち曇り", "| 12,345 | 6.7 |"])
def test_a_clipped_text_fits_and_keeps_whole_lines(line):
    text = "\n".join([line] * 500)
    assert clip(text, count_tokens(text)) == text
    *kept, end = clip(text, 300).split("\n")
    assert (set(kept), end) == ({line}, "…")
    assert 250 < count_tokens("\n".join(kept)) <= 300
