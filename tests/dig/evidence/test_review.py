import re

import pytest

from allowlist.tool import Refusal
from allowlist.tools import submit_verdicts
from dig.evidence.passages import SourceIndex
from dig.reports.verify import verify

FILLER = [f"The weather in town {letter} was mild and nothing else happened." for letter in "ABCDEFGH"]


def message(writer):
    [request] = writer.requests()
    return request.message


def notes(writer, claim):
    """The line under a claim."""
    return re.search(rf"(?m)^C\d+: {re.escape(claim)}\n(?:  (.*))?", message(writer))[1] or ""


@pytest.fixture
def recall(writer):
    old = "The recall of Heron heaters covers 9,700 units in all."
    writer.save("Heron recall", *FILLER, old, *FILLER[:2], title="Heron recall", date="2026-03-02")
    new = "Heron has widened the recall to 14,000 units."
    writer.save("A maker is in trouble.", *FILLER, new, title="More heaters", date="2026-04-09", is_shown=False)
    writer.submit("The recall covers 9,700 units [S1.10].")
    return writer


def test_a_passage_is_shown_once_with_its_neighbours_its_heading_and_its_sources_opening(writer):
    page = ["Review", "We tried two kettles.", *FILLER[:3], "Mini", *FILLER[3:6], "It costs $299.", "But not abroad."]
    writer.save(*page, "Bye.", title="Kettles", headings=["Review", "Mini"], date="2026-03-02")
    writer.submit("It costs $299 [S1.10]. That is $299 in all [S1.10].")
    shown = re.search(r"(?s)S1 · .*?\n\n", message(writer))[0]
    assert shown.startswith("S1 · Kettles · weather.example · Date: 2026-03-02\n")
    assert re.findall(r"(?m)^\d+", shown) == ["1", "2", "6", "9", "10", "11"]
    assert message(writer).count("It costs $299.") == 2  # the passage, and the claim


def test_the_reviewer_is_told_what_lies_outside_the_main_content(writer):
    writer.save("The Classic is good.", "On sale. Only $99.", index=SourceIndex(end=21))
    writer.submit("The Classic costs $99 [S1.3].")
    assert "[outside the main content]\n2: On sale.\n3: Only $99." in message(writer)


@pytest.mark.parametrize(
    ("above", "under"),
    [
        ("## Heron Classic", " / Heron Classic"),
        ("## Heron Mini\n\n### Size\n\n## Heron Classic\n\n### Price", " / Heron Classic / Price"),
        ("## Prices\n\nI looked. For the Classic:", " / Prices / For the Classic:"),
        ("For the Mini:\n\n1. It is small.\n\nSo much for that.", ""),
        ("## Heron Mini\n\n## The Classic costs more", " / The Classic costs more"),
    ],
)
def test_the_reviewer_sees_the_heading_or_lead_in_that_names_a_claims_subject(writer, above, under):
    writer.save("The Mini costs $299.")
    writer.submit(f"{above}\n\n- Price: $299 [S1.1]")
    assert re.findall(r"(?m)^In the .*", message(writer))[-1] == f"In the report{under}"


def test_the_same_words_under_two_headings_are_two_claims(writer):
    writer.save("The Mini costs $299.")
    writer.submit("## Heron Mini\n\nPrice: $299 [S1.1]\n\n## Heron Classic\n\nPrice: $299 [S1.1]")
    assert message(writer).count(": Price: $299\n") == 2


def test_a_claim_that_is_reviewed_alone_comes_with_the_one_before_it(writer):
    writer.save("The Mini costs $299.")
    writer.submit("The Classic is larger. It costs $299 [S1.1].")
    assert "before it" not in message(writer)
    writer.judge()
    writer.submit("The Classic is larger. It is sold for $299 [S1.1].")
    assert "before it: The Classic is larger." in message(writer)


def test_a_calculation_is_shown_with_the_claims_that_state_its_number(writer):
    writer.save("The Mini costs $299.")
    calculations = [{"figure": "$598", "expression": "2 * 299"}]
    writer.submit("Two cost $598 [S1.1]. More cost $1598 [S1.1].", calculations=calculations)
    assert "$598 = 2 * 299" in notes(writer, "Two cost $598.")
    assert notes(writer, "More cost $1598.") == "Cites: S1.1. Dig did not find in those: $1598."


def test_a_passage_that_a_claim_lacks_is_added_with_no_turn_of_the_agents(writer):
    writer.save("The review covered 83 studies.", "Benefits were small.")
    writer.submit("In 83 studies, benefits were small [S1.2]. Go on.")
    assert writer.draft.needs_mending
    writer.judge(only="83", passage="S1.1")
    assert writer.body == "In 83 studies, benefits were small[^Q1][^Q2]. Go on."
    assert ([it.passage for it in writer.draft.quotes], writer.draft.needs_mending) == (["S1.2", "S1.1"], False)


@pytest.mark.parametrize(("verdict", "passage"), [("supported", "S2.5"), ("contested", "S9.1"), ("contested", None)])
def test_a_verdict_that_rests_on_a_passage_which_was_not_shown_is_asked_for_again(recall, verdict, passage):
    with pytest.raises(Refusal, match="For C3, `passage` must be one that you were shown"):
        recall.judge(verdict, only="9,700", passage=passage)
    assert [claim.text for claim in recall.draft.unreviewed] == ["The recall covers 9,700 units."]


def test_the_closest_uncited_passage_is_shown_though_the_agent_never_saw_it(recall):
    assert notes(recall, "The recall covers 9,700 units.").startswith("Cites: S1.10. Compare: S2.10")
    assert "Date: 2026-04-09\n1: A maker is in trouble.\n…\n10: Heron has widened" in message(recall)


def test_reprints_that_agree_do_not_crowd_out_the_passage_that_differs(writer):
    for paper in ("Times", "Post", "Mail", "Star"):
        writer.save(f"The recall of Heron heaters covers 9,700 units, the {paper} has learnt.", *FILLER)
    writer.save(*FILLER, "Heron widened its recall to 14,000 units.")
    writer.submit("It covers 9,700 units [S1.1].")
    assert notes(writer, "It covers 9,700 units.") == "Cites: S1.1. Compare: S5.9."


@pytest.mark.parametrize(
    ("sentence", "correction"),
    [
        ("Letters are going to {} former policyholders of {}.", "{1} now counts 99,001 people."),
        ("全国の量販店や通販で売られた{1}の製品、計{0}台を回収する。", "{1}の対象は9万9001台となった。"),
    ],
)
def test_the_same_sentence_about_other_things_does_not_crowd_out_a_correction(writer, sentence, correction):
    names = ["Heron", "Osprey", "Plover", "Egret", "Curlew", "Dunlin", "Avocet", "Bittern"]
    for number, name in enumerate(names):
        writer.save(f"{name} news", *FILLER, sentence.format(f"{number + 1},500", name), title=name)
    beside = ["Heron was founded in 1987.", "Heron moved on 19 May.", "Heron wrote to 1,500 former policyholders."]
    writer.save("More news", *FILLER, correction.format("", "Heron"), *beside, title="More news", is_shown=False)
    writer.submit(claim := sentence.format("1,500", "Heron") + "[S1.10]")
    assert "S9.10" in notes(writer, claim.removesuffix("[S1.10]"))


@pytest.mark.parametrize("correction", ["Heron now says 14,000, not 9,700.", "Heron now says 14,000."])
def test_of_a_subjects_figures_one_beside_the_cited_figure_or_one_that_the_agent_saw_is_compared(writer, correction):
    for number, name in enumerate(["Heron", "Osprey", "Plover", "Egret"]):
        writer.save(*FILLER, f"Letters are going to {9700 + number:,} former buyers of {name}.")
    writer.save(*FILLER, "Heron has 500 former staff.", correction, is_shown=False)
    writer.notebook.show({"S5": [9] if "9,700" in correction else [10]})
    writer.submit("Letters are going to 9,700 former buyers of Heron. [S1.9]")
    assert notes(writer, "Letters are going to 9,700 former buyers of Heron.").endswith("S5.10.")


@pytest.mark.parametrize("huge", [f"{2**128:,}", "9999999999999999999兆"], ids=len)
def test_a_huge_number_is_checked_and_compared_like_any_other(writer, huge):
    writer.save("Heron keys are 128 bits long.")
    writer.save(f"Heron keys allow {huge} combinations.")
    writer.submit(
        "Heron keys are 128 bits long. [S1.1]\n\nThe sum is 555 [S1.1].",
        calculations=[{"figure": "555", "expression": f"{10**29:,} / {10**29:,} * 427 + 128"}],
    )
    assert writer.draft.unbacked_figures == ["555"]
    assert notes(writer, "Heron keys are 128 bits long.") == "Cites: S1.1. Compare: S2.1."


def test_the_other_side_is_found_in_japanese(japanese_writer):
    japanese_writer.save("市は今日、会見を開いた。", "今回の断水の対象は約3,200世帯です。")
    japanese_writer.save(*["天気は晴れでした。", "祭りは来月です。"] * 3, "断水の対象は5,100世帯に広がりました。")
    japanese_writer.submit("断水は3,200世帯です[S1.2]。")
    assert "Compare: S2.7." in message(japanese_writer)


def test_a_contested_claim_is_marked_in_place_with_the_passage_that_speaks_against_it(recall):
    recall.judge("contested", only="9,700", passage="S2.10")
    report, [contested] = recall.publish(), recall.draft.review.contested
    assert recall.draft.needs_mending
    assert 'units[^Q1]. [⚠ Contested, says the reviewer: Why.](#review "contested")[^Q2]' in report
    assert "[^Q2]: Heron has widened the recall to 14,000 units." in report
    assert (contested.at, contested.passage) == ("S2.10", "Heron has widened the recall to 14,000 units.")
    assert "2 supported, 1 contested" in report
    assert verify(recall.notebook.folder).problems == []


def test_a_contested_claim_is_judged_again_once_the_report_gives_the_other_side(recall):
    recall.judge("contested", only="9,700", passage="S2.10")
    recall.notebook.show({"S2": [10]})
    recall.submit("The recall covers 9,700 units [S1.10]. A later count has 14,000 [S2.10].")
    assert len(recall.draft.unreviewed) == 2


def test_a_second_verdict_on_a_claim_can_only_be_worse(recall):
    [request] = recall.requests()
    for rating in ("partly", "unsupported", "supported"):
        recall.call(submit_verdicts.tool(request), verdicts=[{"claim": f"C{n}", "verdict": rating} for n in (1, 2, 3)])
    assert len(recall.draft.review.unsupported) == 3


@pytest.mark.parametrize(
    ("verdicts", "left"),
    [
        ([{"claim": "C1 C3"}], "C2"),
        ([{"claim": "c1, c2, C9"}], "C3"),
        ([{"claim": "all but C3"}], "C1, C2, C3"),
        ([{"claim": "C1-3"}], "C1, C2, C3"),
        ([{"claim": "C1 C2 C3", "passage": "S2.10"}], "C1, C2, C3"),
        ([{"claim": "C1 C2 C3"}, {"claim": "C2 C3", "verdict": "contested"}], "C2, C3"),
        ([{"claim": "C1"}, {"claim": "C2 C3"}, {"claim": "3", "verdict": "unsupported"}], "C2, C3"),
    ],
)
def test_a_shared_verdict_holds_only_where_it_is_clear_which_claims_are_meant(recall, verdicts, left):
    [request] = recall.requests()
    with pytest.raises(Refusal, match=f"no verdict yet: {left}\\."):
        recall.call(submit_verdicts.tool(request), verdicts=[{"verdict": "supported"} | it for it in verdicts])


def test_a_shared_supported_hides_no_other_verdict_on_a_claim(recall):
    [request] = recall.requests()
    verdicts = [
        {"claim": "C1 C2 C3", "verdict": "supported"},
        {"claim": "C2", "verdict": "supported", "passage": "S2.10"},
        {"claim": "C3", "verdict": "contested", "passage": "S9.9"},
    ]
    with pytest.raises(Refusal, match=r"no verdict yet: C3\."):
        recall.call(submit_verdicts.tool(request), verdicts=verdicts)
    assert sorted(it.passages for it in recall.draft.verdicts.values()) == [[], ["S2.10"]]


@pytest.mark.parametrize("limit", [100_000, 12_000])
def test_no_request_passes_its_size_and_every_claim_is_put_once(writer, limit):
    facts = [f"Ship {number} of line {number % 37} sailed {'far and ' * 30}wide." for number in range(600)]
    for start in range(0, 600, 100):
        writer.save(*facts[start : start + 100])
    writer.submit(
        "\n\n".join(f"Ship {n} sailed [S{n // 100 + 1}.{n % 100 + 1}]." for n in range(600)), summary="Ship 77."
    )
    requests = writer.requests(max_length=limit)
    assert max(len(it.message) for it in requests) <= limit
    assert [claim for it in requests for claim in it.claims] == writer.draft.claims
    assert facts[77] in requests[0].message


def test_a_claim_that_fits_no_request_stays_unreviewed(writer):
    writer.save(*[f"Part {number} is {'very ' * 150}long." for number in range(30)])
    writer.submit("All are long [S1.1-30].\n\nOne is long [S1.1].", title="One [S1.1]", summary="One is [S1.1].")
    asked = [claim.text for request in writer.requests(max_length=5000) for claim in request.claims]
    assert asked[-2:] == ["One is.", "One is long."]


def test_digs_notes_go_to_the_sentence_whose_figure_they_concern(writer):
    writer.save("The Mini costs $299 and is 140 cm wide.")
    report = "Two cost $598 [S1.1]. It has 598 parts [S1.1]. It is 140 cm wide [S1.1]. We counted 40 [S1.1]."
    writer.submit(report, calculations=[{"figure": "$598", "expression": "2 * 299"}])
    assert notes(writer, "Two cost $598.") == "Cites: S1.1. Dig has checked this arithmetic: $598 = 2 * 299."
    assert notes(writer, "It has 598 parts.") == "Cites: S1.1. Dig did not find in those: 598."
    assert notes(writer, "It is 140 cm wide.") == "Cites: S1.1."


@pytest.mark.parametrize(
    ("before", "claim"), [("I would pick the Classic", "It costs $299"), ("おすすめはClassicです", "価格は$299です")]
)
@pytest.mark.parametrize("between", [" ", "\n\n"])
def test_the_reviewer_sees_the_agents_own_sentence_that_names_a_claims_subject(writer, before, claim, between):
    writer.save("The Mini costs $299.")
    writer.submit(f"{before}[own]。{between}{claim}[S1.1]。")
    assert notes(writer, f"{claim}。") == f"The sentence before it: {before}。"


def test_a_verdict_holds_only_after_the_sentence_with_which_it_was_given(writer):
    writer.save("The Mini costs $299.")
    writer.submit("Take the Mini [own]. It is $299 [S1.1].")
    writer.judge()
    writer.submit("Take the Mini [own]. It is $299 [S1.1].\n\nOr the Classic [own]. It is $299 [S1.1].")
    assert [(it.follows, it.text) for it in writer.draft.unreviewed] == [("Or the Classic.", "It is $299.")]


@pytest.mark.parametrize(
    ("report", "shown", "flagged"),
    [
        ("It is $299 [S1.1], so buy it [own].", "It is $299 [S1.1], so buy it [own].", "It is $299, so buy it."),
        ("It is $299 a month [S1.1][own].", "It is $299 a month [S1.1] [own].", "It is $299 a month."),
        ("|A|B|\n|-|-|\n|$299 [S1.1]|Good [own]|", "A: $299 [S1.1]; B: Good [own]", "A: $299; B: Good"),
    ],
)
def test_the_reviewer_sees_which_words_are_the_agents_own(writer, report, shown, flagged):
    writer.save("The Mini costs $299.")
    writer.submit(report)
    assert notes(writer, shown) == "Cites: S1.1."
    writer.judge("unsupported", only="$299")
    assert [it.claim for it in writer.draft.review.unsupported] == [flagged]
