"""Scores a report in Markdown against a question's key.

Names and figures are invented and unique, so most of this is literal. Words are consulted in two cases only: whether an
old figure is called old, and whether a company that falls outside the question is said to. Each fault comes with its
line, so that a person can check it.
"""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import groupby

MIN_FIGURE = 2100  # above any year, and below any figure of a key
NUMBER = re.compile(r"(?:(\d+(?:\.\d+)?)万)?(\d{1,3}(?:,\d{3})+(?!\d)|\d+)?")
NOT_PROSE = re.compile(r"https?://[^\s)>|]+|\[\^?[QS]\d[^\]]*\]")
SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|(?<=。)")
LISTED = re.compile(r"\s*(\||[-*+] |\d+[.)] )")
CALLED_OBSOLETE = re.compile(r"supersed|outdated|out of date|obsolete|no longer|stale|古い|旧", re.IGNORECASE)
CALLED_EARLIER = re.compile(
    r"earl(y|ier)|initial|original|previous|first|former|\bold|before|reprint|revis|correct|restat|replac|retest|"
    r"\bwas\b|\bfrom\b|\bstill\b|当初|以前|従来|初回|最初|[定大加更正]前|転載|時点|から|→",
    re.IGNORECASE,
)
CALLED_OUTSIDE = re.compile(
    r"exclu|outside|former|left out|omit|not (a|in|count)|対象外|期間外|範囲外|除[外きい]|含[めま]", re.I
)


@dataclass
class Score:
    found: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)  # also those that have only a wrong or a stale figure
    wrong: dict[str, str] = field(default_factory=dict)  # the name, and the line
    stale: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Statement:
    """A sentence, a table's row, or a cell under a company's name."""

    names: frozenset[str]  # its own, or else those of the text that leads up to it
    figures: frozenset[int]
    line: str
    context: str  # its line, its heading, its list's lead-in and its table's first row


def score(question, report):
    lines = NOT_PROSE.sub("", unicodedata.normalize("NFKC", report)).splitlines()
    statements, result = list(_statements(question, lines)), Score()
    for item in question.items:
        about = [it for it in statements if item.name in it.names]
        is_found = any(item.figure in it.figures for it in about)
        (result.found if is_found else result.missed).append(item.name)
        if stale := [it for it in about if item.old in it.figures and not _is_superseded(it, item, is_found)]:
            result.stale[item.name] = stale[0].line
        elif not is_found and (wrong := [it for it in about if it.names == {item.name} and it.figures - {item.old}]):
            result.wrong[item.name] = wrong[0].line
    result.wrong |= _listed_from_outside(question, lines)
    return result


def figures_in(text):
    """Read 12,400, 12400, 1万2400 and 1.24万 alike."""
    values = (
        round(float(myriads or 0) * 10_000) + int(rest.replace(",", "") or 0) for myriads, rest in NUMBER.findall(text)
    )
    return frozenset(value for value in values if value >= MIN_FIGURE)


def _is_superseded(statement, item, is_found):
    if item.figure in figures_in(statement.line) or CALLED_OBSOLETE.search(statement.context):
        return True
    return is_found and bool(CALLED_EARLIER.search(statement.context))


def _statements(question, lines):
    every = [it.name for it in question.items + question.outside]

    def named(text):
        return frozenset(name for name in every if name.lower() in text.lower())

    only = frozenset(every if len(every) == 1 else [])
    heading, lead_in, first_row, last = "", "", "", only
    for line in lines:
        is_row = line.lstrip().startswith("|")
        first_row = (first_row or line) if is_row else ""
        if line.rstrip("* ").endswith(":"):
            lead_in = line
        elif line.strip() and not _is_item_under(lead_in, line):
            lead_in = ""
        if line.startswith("#"):
            heading, last = line, only
        if is_row and not named(line) and named(first_row):
            parts = [f"{top} {cell}" for top, cell in zip(first_row.split("|"), line.split("|"), strict=False)]
        else:
            parts = [line] if is_row else SENTENCE_END.split(line)
        for part in parts:
            last = named(part) or last
            context = f"{heading} {lead_in} {first_row} {line}"
            yield Statement(named(part) or last | named(heading), figures_in(part), line.strip(), context)


def _is_item_under(lead_in, line):
    """If the lead-in is itself an item of a list, its own items are indented further."""
    own, its = (len(it) - len(it.lstrip()) for it in (line, lead_in))
    return bool(LISTED.match(line)) and (own > its or not LISTED.match(lead_in))


def _listed_from_outside(question, lines):
    """The companies from outside the question that stand, with their figure, in a table or a list of right answers."""
    right, wrong = {it.figure for it in question.items}, {}
    for is_list, group in groupby(filter(str.strip, lines), lambda line: bool(LISTED.match(line))):
        rows = list(group)
        if is_list and 2 * sum(bool(right & figures_in(row)) for row in rows) >= len(rows) - 2 > 0:
            for row in rows:
                listed = [it.name for it in question.outside if it.name in row and it.figure in figures_in(row)]
                if listed and not CALLED_OUTSIDE.search(row):
                    wrong[listed[0]] = row.strip()
    return wrong
