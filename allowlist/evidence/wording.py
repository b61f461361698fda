"""Decides whether a passage with a quote's skeleton really has its wording."""

import re

from allowlist.evidence.folding import GAP, UNSPACED, fold

RAISED = "²³¹⁰⁴-⁻₀-₉"
FRACTION = "¼-¾⅐-⅞"
MARK = "\u0300-\u036f\u3099\u309a"
LETTER = rf"(?:[^\W\d_{UNSPACED}{RAISED}{FRACTION}①-⓿❶-➓]|[\u0300-\u036f])"
NUMERAL = "〇一二三四五六七八九十百千万億兆"

GAPS = re.compile(f"[{GAP}]+")
TWO_LETTERS = re.compile(LETTER * 2)
NUMBER = re.compile(r"""((?<![\da-zA-Z%).-])-(?=[$€£¥.]?\d))?[$€£¥]?(\.?\d+(?:[.,:]\d+)*['"]?)""")
BULLET = re.compile(r"\n *- ")
CUT_SHORT = re.compile(  # \0 stands for the cut
    rf"""
      (?:{LETTER}|\d) \0 (?:{LETTER}|\d) | \0 [{MARK}]
    | {LETTER} (?: \0(?:'|-\n?) | (?:'|-\n?)\0 ) {LETTER}       # can't, non-toxic
    | \d (?: \0[.,:/] | [.,:/]\0 ) \d | (?<![^\s(])\.\0\d       # 25.8, 1,200, .5
    | (?:{LETTER}|\d) \0-\d                                     # 10-20, COVID-19
    | (?: (?<!\w-)- | [+±△▲] ) (?: \0[$€£¥.]? | [$€£¥]\0 ) \d   # a sign
    | [\d{NUMERAL}] \0 [{NUMERAL}] | [十百千万億兆] \0 \d       # 3万5000
    | (?: \d | \b[a-zA-Z]{{1,2}} ) \0 [{RAISED}{FRACTION}^] | \^\0\d
    """,
    re.VERBOSE,
)


def cuts_short(text: str, at: int) -> bool:
    """Whether this place lies inside a word or a number."""
    return bool(CUT_SHORT.search(f"{fold(text[max(at - 4, 0) : at])}\0{fold(text[at : at + 4])}"))


def reads_alike(passage: str, quote: str) -> bool:
    """Whether two texts of one skeleton have the same numbers, and dashes and word breaks in the same places."""
    passage, quote = fold(passage), fold(quote)
    if NUMBER.findall(passage) != NUMBER.findall(quote):
        return False
    letters, printed, typed = GAPS.sub("", passage), _gaps(passage), _gaps(quote)
    return all(
        _same_gap(printed.get(at, ""), typed.get(at, ""), letters[max(at - 1, 0) : at + 1])
        for at in printed.keys() | typed.keys()
    )


def _gaps(folded: str) -> dict[int, str]:
    """Each run of spaces and dashes, by its place in the skeleton."""
    gaps, removed = {}, 0
    for gap in GAPS.finditer(folded):
        gaps[gap.start() - removed] = gap[0]
        removed += len(gap[0])
    return gaps


def _same_gap(printed: str, typed: str, neighbours: str) -> bool:
    if printed == typed:
        return True
    between_letters = bool(TWO_LETTERS.fullmatch(neighbours))
    if between_letters and not typed and printed.replace(" ", "").startswith("-\n"):
        return not printed.startswith(" ")  # a word broken at the end of a line
    if "-" not in typed:
        printed = BULLET.sub(" ", printed)
    return ("-" in printed) == ("-" in typed) and (bool(printed) == bool(typed) or not between_letters)
