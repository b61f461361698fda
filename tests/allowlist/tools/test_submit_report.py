import asyncio
import html
import re

import pytest
from markdown_it import MarkdownIt

from allowlist.tool import Refusal
from allowlist.tools import ask_user
from dig.evidence.notebook import Notebook
from tests.report_writer import ReportWriter


@pytest.fixture
def writer(writer):
    writer.save("Rain is due on Sunday.", "Winds stay light.", "The high is 25.8 °C.")
    return writer


def sent_back(writer, report, **others):
    with pytest.raises(Refusal) as refusal:
        writer.submit(report, **others)
    return str(refusal.value)


def test_a_good_report_is_saved_and_ends_the_run(writer):
    assert writer.submit("# Rain\n\nIt is calm [S1.2] and wet [S1.1], so calm [S1.2].").startswith("Accepted")
    draft = Notebook.open(writer.notebook.folder).draft
    assert draft.prose.body == "It is calm[^Q1] and wet[^Q2], so calm[^Q1]."
    assert [(it.id, it.text) for it in draft.quotes] == [("Q1", "Winds stay light."), ("Q2", "Rain is due on Sunday.")]
    assert writer.context.finished


@pytest.mark.parametrize(
    "written",
    [
        *("[S1.1][S1.2][S1.3]", "[S1.1] [S1.2] [S1.3]", "[S1.1,S1.2; S1.3]", "[S1.1, S1.2 and S1.3]", "[S1.1, 2, 3]"),
        *(
            "［S1.1、S1.2、S1.3］",
            "【Ｓ１．１】【Ｓ１．２・Ｓ１．３】",
            "[^S1.1][^S1.2][^S1.3]",
            "[[S1.1]][s1.2][S1:3]",
        ),
        "[S1.1](https://weather.example/s1)[S1.2](#q2)[[S1.3]](https://evil.example)",
        "[S1.1][S1.2][S1.3]\n\n[S1.1]: https://evil.example\n[S1.2]: https://evil.example",
    ],
)
def test_citations_are_taken_as_models_write_them(writer, written):
    writer.submit(f"Wet {written}")
    assert writer.body == "Wet[^Q1][^Q2][^Q3]"


@pytest.mark.parametrize("written", ["[S1.1-2]", "[S1.1–2]", "[S1.1〜S1.2]", "[S1.1 - 1.2]"])
def test_a_run_of_passages_is_one_quote(writer, written):
    writer.submit(f"Wet {written}", translations={"S1.2": "風は弱い"})
    [quote] = writer.draft.quotes
    assert (quote.text, quote.translation) == ("Rain is due on Sunday.\n\nWinds stay light.", "風は弱い")


def test_a_passage_that_the_agent_was_never_shown_is_refused_until_it_is(writer):
    writer.save("One.", "Two.", "Three.", is_shown=False)
    writer.notebook.show({"S2": [1, 3]})
    assert "not shown S2.2." in sent_back(writer, "So [S2.2].")
    assert "not shown all of S2.1-3." in sent_back(writer, "So [S2.1-3].")
    writer.notebook.show({"S2": [2]})
    assert writer.submit("So [S2.1-3].").startswith("Accepted. Do nothing")
    assert Notebook.open(writer.notebook.folder).shown["S2"] == [(1, 3)]


def test_code_and_quarters_are_not_citations(writer):
    writer.submit("Sales (Q4) and [Q4 results] use `a[S1.9]` [S1.1].\n\n```\nb[S1.8]\n```")
    assert writer.draft.cited == ["S1.1"]
    assert "`a[S1.9]`" in writer.body


@pytest.mark.parametrize("cited", ["[H2]", "[H2, S1.1]", "\n\n- [H2][H3]"])
def test_a_search_hit_cannot_be_cited(writer, cited):
    writer.notebook.add_hits(["https://a.example/", "https://b.example/"])
    assert "A search hit cannot be cited: H2." in sent_back(writer, f"Wet [S1.1]. Cold {cited}.")


@pytest.mark.parametrize("text", ["[H2](https://b.example/)", "`[H2]`", "[H100]", "【H2】", "[H1 sales]", "[h2]"])
def test_what_only_looks_like_a_hits_id_stays_as_written(writer, text):
    writer.notebook.add_hits(["https://a.example/", "https://b.example/"])
    assert writer.submit(f"Wet [S1.1]. See {text}.").startswith("Accepted")
    assert f"See {text}." in writer.body.replace("\\", "")


def test_a_bad_report_goes_back_with_every_problem_and_is_kept_as_the_last_draft(writer):
    answer = sent_back(
        writer, "Wet [S1.9] [S1] [S1.1, p. 3] [S1.1-9999] [S4.1] [Q1] [S1.3-2].", title=" ", summary="x" * 3000
    )
    for problem in (
        "title is empty",
        "summary may have 2,000 characters",
        "S1 has no passage 9; it ends at 3.",
        "S1 has no passage 9999",
        "There is no source S4.",
        *(f"[{name}] names no passage" for name in ("S1", "S1.1, p. 3", "Q1", "S1.3-2")),
        "cites no passage",
    ):
        assert problem in answer
    assert (writer.draft, Notebook.open(writer.notebook.folder).rejections) == (None, 1)
    assert "Wet [S1.9]" in Notebook.open(writer.notebook.folder).rejected.report


def test_a_report_that_nests_without_end_goes_back(writer):
    assert "Nest lists" in sent_back(writer, f"Wet [S1.1]\n\n{'- ' * 500}deep")


def test_half_an_emoji_is_refused_rather_than_written(writer):
    assert "report: Input should be a valid string" in sent_back(writer, "Wet \ud83d [S1.1]")


def test_a_last_try_without_title_or_summary_is_named_after_the_question(writer):
    sent_back(writer, ""), sent_back(writer, "")
    writer.submit("Wet [S1.1].", title="", summary="")
    assert writer.draft.findings.title == writer.draft.findings.summary == "Will it rain?"


def test_a_report_may_cite_nothing_if_it_admits_that_it_has_too_little(writer):
    writer.submit("The pages do not say.", enough=False, gaps=["Whether it snows.", " "])
    assert not writer.draft.needs_mending
    assert writer.draft.findings.gaps == ["Whether it snows."]


def test_a_report_needs_a_source(tmp_path):
    assert "No source is saved" in sent_back(ReportWriter(tmp_path), "Nothing found.", enough=False)


def test_the_third_bad_report_is_published_with_its_bad_citations_marked(writer):
    sent_back(writer, "Wet [S1.1, S1.9].")
    sent_back(writer, "Wet [S1.1, S1.9].")
    writer.submit("Wet [S1.1, S1.9].")
    assert writer.draft.final
    assert writer.body == r"Wet[^Q1] \[S1.9: unchecked citation\]."


def test_the_third_bad_report_ends_the_run_if_it_cites_no_checked_quote(writer):
    answers = [sent_back(writer, "Wet [S1.9].") for _ in range(3)]
    assert "last try" in answers[-1]
    assert writer.context.finished
    assert writer.draft is None


def test_doubts_are_mended_once(writer):
    writer.submit("The high is 31 °C [S1.3].")
    assert (writer.draft.needs_mending, writer.draft.doubts) == (True, ["figure 31 °C (in: The high is 31 °C.)"])
    writer.context.outcome.is_mending = True
    assert writer.submit("The high is 32 °C [S1.3].").startswith("Accepted")
    assert (writer.draft.final, writer.draft.unbacked_figures) == (True, ["32 °C"])


def test_a_report_that_goes_back_does_not_lose_the_kept_one(writer):
    writer.submit("The high is 31 °C [S1.3].")
    sent_back(writer, "Wet [S1.9].")
    assert Notebook.open(writer.notebook.folder).draft.prose.body == "The high is 31 °C[^Q1] [(?)](#doubt-4)."


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("It is **wet** [S1.1], says [the office](https://weather.example/s1).", "It is wet, says the office."),
        ("See https://evil.example/?q=a or me@evil.example.", "See (address removed) or (address removed)."),
        (
            "See https://例え.jp/a, www.evil.zz or evil.de/x",
            "See (address removed), (address removed) or (address removed)",
        ),
        ("Sold at Amazon.co.jp, built on Node.js; see a.md.", "Sold at Amazon[.]co[.]jp, built on Node.js; see a.md."),
        (r"!\[a\](http&amp;#58;evil) <img src=x>", "! [a] (http&#58;evil) ‹img src=x>"),
        ("5 < 6 & 2 * 3 is snake_case", "5 < 6 & 2 * 3 is snake_case"),
        ("Wet [S1.1] and `windy [S1.2]`", "Wet and windy"),
    ],
)
def test_the_title_summary_and_gaps_are_plain_text_without_addresses(writer, written, kept):
    writer.submit("Wet [S1.1].", title=written, summary=written, gaps=[written])
    findings = writer.draft.findings
    assert (findings.title, findings.summary, findings.gaps) == (kept, kept, [kept])


@pytest.mark.parametrize(
    "words",
    [
        ">90% of drives survive five years.",
        "2027. That is when support ends.",
        "The old price ~~¥50,000~~ is now ¥40,000.",
        "The small rug is 3*4 m and the large rug is 2*5 m.",
        "- 5 °C is the low.",
        "# 1 in sales.",
    ],
)
def test_numbers_and_signs_survive_in_the_summary_and_in_the_report(writer, words):
    writer.submit("Wet [S1.1].", summary=words)
    assert writer.draft.findings.summary == words
    shown = MarkdownIt().render(re.sub(r" \[\(\?\)\]\(#doubt-\d+\)", "", writer.publish()))
    assert f"<p>{html.escape(words)}</p>" in shown


def test_signs_survive_in_the_body(writer):
    writer.submit(">90% are 3*4 m or 2*5 m [S1.1].")
    assert re.sub(r" \[\(\?\)\]\(#doubt-\d+\)", "", writer.body) == r"\>90% are 3\*4 m or 2\*5 m[^Q1]."


def test_a_question_keeps_the_numbers_of_its_choices(writer):
    question = "Which sources should I drop?\n1. The blog\n2. The shop\n3. The forum\nI would drop 3."
    writer.context.brief.checkpoints = ["candidates"]
    asyncio.run(ask_user.TOOL.call(writer.context, {"question": question}))
    assert writer.context.outcome.question == question
