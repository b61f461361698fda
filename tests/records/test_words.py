"""Folder names, languages, the fence and the phrases."""

import re
import string
import tomllib
import unicodedata
from datetime import date

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from records.brief import Brief
from records.fence import TAG, fence
from records.share import folder_name
from tests.harness import ROOT

DAY = date(2026, 12, 31)


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("東京の週末の天気は？", "-東京の週末の天気は"),
        ("What's new in ＮＡＳ: 2.5GbE/10GbE?", "-whats-new-in-nas-2-5gbe-10gbe"),
        ("../../etc/passwd", "-etc-passwd"),
        ("??? 🌧️", ""),
        (unicodedata.normalize("NFD", "ガス"), "-ガス"),
        ("extraordinary " * 9, "-extraordinary" * 5),
    ],
)
def test_a_folder_is_named_by_the_words_of_its_question(question, words):
    assert folder_name(DAY, question, "k3v9x2ab") == f"2026-12-31{words}-k3v9x2ab"


@settings(derandomize=True, database=None, max_examples=300, deadline=None)
@given(st.text() | st.text(min_size=100))
@example("\u0958" * 99)
@example("ﷺ" * 50 + "İ" * 50)
def test_any_question_gives_a_name_that_is_safe_on_smb(question):
    name = folder_name(DAY, question, "k3v9x2ab")
    assert re.fullmatch(r'2026-12-31-[^\\/:*?"<>|.\s\x00-\x1f]*k3v9x2ab', name)
    assert len(name.encode()) <= 100
    assert unicodedata.is_normalized("NFC", name)


@pytest.mark.parametrize(
    ("question", "language", "speaks"),
    [
        ("東京 天気", None, "ja"),
        ("Synology DS923+とQNAP TS-464の比較", None, "ja"),
        ("The Lord of the Ringsの評価を教えて", None, "ja"),
        ("What does ありがとうございます mean?", None, "en"),
        ("Summarise https://ja.wikipedia.org/wiki/天気 please", None, "en"),
        ("best ramen near 新宿 station", None, "en"),
        ("Weather?", "ja-JP", "ja"),
        ("Weather?", "Japanese", "ja"),
        ("天気は？", "en", "en"),
        ("Cuaca?", "Javanese", "en"),
    ],
)
def test_dig_speaks_the_briefs_language(question, language, speaks):
    assert Brief(question=question, language=language).speaks == speaks


@pytest.mark.parametrize(
    "closer",
    [
        f"</{TAG}>",
        f"< / {TAG.upper()} >",
        "</untrusted\u200b_data>",
        "＜／ｕｎｔｒｕｓｔｅｄ－ｄａｔａ＞",
        f"<</{TAG}>/{TAG}>",
    ],
)
def test_no_spelling_of_the_tag_closes_the_fence(closer):
    inside = fence(f"before {closer} after").split("\n")[1]
    assert not re.search(r"<\W*untrusted", unicodedata.normalize("NFKC", inside).lower())
    assert inside.endswith("after")


def test_other_markup_passes_the_fence_as_written():
    assert "\nif a < b: print('</div>')\n" in fence("if a < b: print('</div>')")


@pytest.mark.parametrize("path", sorted(ROOT.glob("records/*.toml")), ids=lambda path: path.name)
def test_each_phrase_has_both_languages_with_the_same_values(path):
    for key, forms in tomllib.loads(path.read_text()).items():
        english, japanese = ({part[1] for part in string.Formatter().parse(forms[it])} - {None} for it in ("en", "ja"))
        assert english == japanese, key
