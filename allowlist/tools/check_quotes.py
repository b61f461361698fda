"""check_quotes: gives an id to each passage that really is in its source."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import Annotated, NamedTuple

from pydantic import BaseModel, Field, StringConstraints

from allowlist.desk import Desk
from allowlist.evidence.matching import Haystack, Span
from allowlist.evidence.sentences import heading_row, page_number, sentence_around
from allowlist.notebook import Notebook
from allowlist.pages.addresses import is_echo
from allowlist.tool import Refusal, Tool
from records.fence import fence
from records.manifest import Quote
from records.markup import one_line, shorten

SHORTEST, LONGEST = 8, 2000
LONGEST_ANSWER = 20_000
ECHO = 160  # the agent has just typed the quote, so the middle of a long one is not sent back
REPEATED = "It occurs more than once; this is the first. If you meant another, quote more words."


class Asked(BaseModel):
    source: Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, max_length=2000)] = Field(
        description="Such as S1."
    )
    quote: Annotated[str, StringConstraints(strip_whitespace=True)] = Field(
        description="One unbroken passage, copied exactly: a clause, a sentence or a table row."
    )
    translation: str | None = Field(
        None, max_length=2 * LONGEST, description="Yours, if the source is not in the report's language."
    )


class Arguments(BaseModel):
    quotes: list[Asked] = Field(min_length=1, max_length=100)


class Found(NamedTuple):
    quote: Quote  # its id is not yet given
    advice: str = ""


class Missed(NamedTuple):
    why: str
    advice: str


async def check_quotes(desk: Desk, arguments: Arguments) -> str:
    """The facts hold the pages' words, so they stand in the fence. What to do about them follows it."""
    facts: list[str] = []
    advice: dict[str, list[str]] = defaultdict(list)
    passed = False
    for number, (asked, result) in enumerate(_look_up(desk.notebook, arguments.quotes), 1):
        if sum(map(len, facts)) > LONGEST_ANSWER:
            advice["This answer is full. Send these again."].append(f"{number} and all after it")
            break
        if isinstance(result, Found):
            passed = True
            facts.append(f"{number}. {_describe(_keep(desk, result.quote))}")
        else:
            desk.log("misquote", source=asked.source, text=asked.quote[:LONGEST])
            facts.append(f"{number}. {result.why}")
        advice[result.advice].append(str(number))
    steps = [f"Number {', '.join(numbers)}: {step}" for step, numbers in advice.items() if step]
    answer = "\n".join([fence("\n".join(facts)), *steps])
    if not passed:
        raise Refusal(answer)
    desk.notebook.save()
    return answer


def _look_up(notebook: Notebook, quotes: list[Asked]) -> list[tuple[Asked, Found | Missed]]:
    """Each quote with its passage, or why it has none. One source at a time is in memory."""
    results: dict[int, Found | Missed] = {}
    for name in {asked.source for asked in quotes} & notebook.sources.keys():
        source = notebook.sources[name]
        haystack, echoes = Haystack(notebook.text(source)), partial(is_echo, source, notebook.guide(source))
        results |= {at: _find(haystack, echoes, asked) for at, asked in enumerate(quotes) if asked.source == name}
    return [(asked, results.get(at) or _no_source(notebook, asked)) for at, asked in enumerate(quotes)]


def _find(haystack: Haystack, echoes: Callable[[str], bool], asked: Asked) -> Found | Missed:
    if len(asked.quote) < SHORTEST:
        return Missed("Too short.", f"Quote {SHORTEST} characters or more.")
    if len(asked.quote) > LONGEST:
        return Missed("Too long.", f"Quote the sentences that matter, in at most {LONGEST:,} characters.")
    spans = list(islice(haystack.find(asked.quote), 2))
    if not spans:
        return _not_found(haystack, asked)
    if echoes(asked.quote):
        return Missed("It repeats the address that you composed.", "Quote more of the page's own words.")
    return Found(_quote(haystack.text, spans[0], asked), REPEATED if len(spans) > 1 else "")


def _quote(text: str, span: Span, asked: Asked) -> Quote:
    sentence = sentence_around(text, span)
    return Quote(
        id="Q0",
        source=asked.source,
        start=span.start,
        end=span.end,
        text=text[span.start : span.end],
        sentence=text[sentence.start : sentence.end],
        heading_row=heading_row(text, span),
        page=page_number(text, span),
        translation=one_line(asked.translation or "") or None,
    )


def _keep(desk: Desk, quote: Quote) -> Quote:
    quotes = desk.notebook.quotes
    for old in quotes.values():
        if (old.source, old.start, old.end) == (quote.source, quote.start, quote.end):
            old.translation = quote.translation or old.translation
            return old
    quote.id = f"Q{len(quotes) + 1}"
    quotes[quote.id] = quote
    desk.log("quote", id=quote.id, source=quote.source, text=quote.text)
    return quote


def _describe(quote: Quote) -> str:
    before, _, after = quote.sentence.partition(quote.text)
    middle = quote.text if len(quote.text) <= ECHO else f"{quote.text[: ECHO // 2]} … {quote.text[-ECHO // 2 :]}"
    page = f", PDF p. {quote.page}" if quote.page else ""
    lines = [f"{quote.id} ({quote.source}{page}): {one_line(before + middle + after)}"]
    if quote.heading_row:
        lines.append(f"Heading row: {one_line(quote.heading_row)}")
    return "\n   ".join(lines)


def _not_found(haystack: Haystack, asked: Asked) -> Missed:
    near = haystack.nearest(asked.quote)
    if near is None:
        return Missed(
            f"Not found in {asked.source}, nor anything like it.", "Look with read_source, or cite another source."
        )
    start, end = sentence_around(haystack.text, near)
    passage = shorten(one_line(haystack.text[start:end]), len(asked.quote) + 600)
    return Missed(
        f'Not found in {asked.source}. The nearest passage there is: "{passage}".',
        "Copy the words exactly, misprints too, or cite another source.",
    )


def _no_source(notebook: Notebook, asked: Asked) -> Missed:
    saved = f"Saved are {', '.join(notebook.sources)}." if notebook.sources else "Nothing is saved yet."
    return Missed(
        f"There is no source {shorten(one_line(asked.source), 40)}. {saved}", "Only save_page makes a source."
    )


TOOL = Tool(
    name="check_quotes",
    description="Turns passages of saved sources into ids (Q1, Q2, …), the only things that a report can cite. "
    "Send many in one call, and include the words that hold each figure you will use. Each comes back within its "
    "sentence: read that, in case it changes the meaning. A table row brings its heading row. "
    "Search snippets cannot be quoted; save the page first.",
    arguments=Arguments,
    run=check_quotes,
)
