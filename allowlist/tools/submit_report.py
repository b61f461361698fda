"""submit_report and revise_report: take the report or small edits to it, or send it back with every problem."""

import re
from collections.abc import Iterator

from pydantic import BaseModel, ConfigDict, Field

from allowlist import drafting, hits
from allowlist.context import JobContext
from allowlist.tool import Refusal, Tool
from dig.evidence import claims, prose
from dig.evidence.draft import MAX_GAPS, MAX_LENGTHS, Submission
from dig.jobs.event_types import ReportRevised
from dig.reports import parsing
from dig.reports.manifest import Calculation
from dig.reports.writing import MAX_NESTING, MarkdownWriter

MAX_REJECTIONS = 3
MAX_NAMED_FAULTS = 30
MAX_CALCULATIONS = 200
CITATIONS = re.compile(rf"(?: ?{prose.CITATION.pattern})+")
FINAL_PUNCTUATION = ".,;:!?。、！？ "
LIMITED = ConfigDict(str_max_length=1_000_000)  # with any limit, pydantic also refuses half a character


class SubmitReportArguments(BaseModel):
    model_config = LIMITED

    title: str
    summary: str = Field(description="The answer itself, in a few plain sentences, with citations but no address.")
    report: str = Field(description="Markdown.")
    enough: bool = Field(description="False only if the user cannot act on this answer.")
    gaps: list[str] = Field([], description="What is still unknown and matters, a sentence each.")
    calculations: list[Calculation] = Field(
        [],
        max_length=MAX_CALCULATIONS,
        description='Each figure that you worked out, as you wrote it: {"figure": "42 kWh", "expression": "3.5 * 12"}.',
    )
    translations: dict[str, str] = Field(
        {}, description='{"S3.2": "…"}: of the few passages in another language that the conclusion rests on.'
    )
    charts: list[dict[str, object]] = Field(  # checked later, so that a wrong one does not send the report back
        [],
        description='If useful: {"table": 1, "kind": "bar" or "line", "x": "Model", "y": ["Price"]}, by headings.',
    )


class Edit(BaseModel):
    model_config = LIMITED

    old: str = Field(min_length=1)
    new: str


class ReviseReportArguments(BaseModel):
    edits: list[Edit] = Field(max_length=200)
    calculations: list[Calculation] = Field([], max_length=MAX_CALCULATIONS, description="To add or replace.")
    charts: list[dict[str, object]] = []


async def submit_report(context: JobContext, arguments: SubmitReportArguments) -> str:
    return _take(context, Submission(**dict(arguments)))


async def revise_report(context: JobContext, arguments: ReviseReportArguments) -> str:
    notebook = context.notebook
    if not (old := notebook.rejected or (notebook.draft and notebook.draft.submission)):
        raise Refusal("Dig has no report of yours to edit. Hand in a whole one with submit_report.")
    texts = {
        **old.model_dump(include={"title", "summary", "report"}),
        **{f"gap {number}": gap for number, gap in enumerate(old.gaps, 1)},
        **{f"translation of {name}": text for name, text in old.translations.items()},
    }
    if faults := [f"Edit {n}: {fault}" for n, it in enumerate(arguments.edits, 1) if (fault := _apply(it, texts))]:
        raise _rejection(context, None, faults, "No edit was made. Send them all again.")
    revised = Submission.model_validate(
        dict(old)
        | {part: texts[part] for part in ("title", "summary", "report")}
        | {
            "gaps": [texts[f"gap {number}"] for number, _ in enumerate(old.gaps, 1)],
            "translations": {name: texts[f"translation of {name}"] for name in old.translations},
            "calculations": list({it.figure: it for it in [*old.calculations, *arguments.calculations]}.values()),
            "charts": arguments.charts if "charts" in arguments.model_fields_set else old.charts,
        }
    )
    context.log(ReportRevised(len(arguments.edits)))
    return _take(context, revised)


def _take(context: JobContext, submission: Submission) -> str:
    """Keep the report and end the agent's run, or send it back. The last try is kept if it cites any passage."""
    notebook, parts = context.notebook, drafting.ParsedSubmission(submission, context.brief.ui_language)
    faults = {name: drafting.citation_fault(notebook, name) for name in claims.cited_in(parts.blocks)}
    cites_a_passage = None in faults.values()
    body = MarkdownWriter(context.brief.ui_language, lambda _: False).blocks(parts.body)
    written = {"title": parts.title, "summary": parts.summary, "report": body}
    problems = [
        *(f"The {part} is empty." for part, text in written.items() if not text),
        *_too_large(submission, parts.body),
        *list(dict.fromkeys(filter(None, faults.values())))[:MAX_NAMED_FAULTS],
        *_cited_hits(context, parts.blocks),
        *_missing_evidence(context, submission, cites_a_passage),
    ]
    if problems and not (cites_a_passage and notebook.rejections + 1 >= MAX_REJECTIONS):
        can_revise = "revise_report" in context.allowlist.tools
        how = "with revise_report" if can_revise else "and submit the whole report again"
        where = " Find a passage with read_source, and cite its number." if any(faults.values()) else ""
        raise _rejection(context, submission, problems, f"Nothing was handed in.{where} Mend these {how}.")
    draft = drafting.build(context, submission, final=bool(problems) or context.outcome.is_mending)
    notebook.accept_draft(draft)
    context.outcome.is_over = True
    if problems:
        return "Accepted, with any bad citations marked. Your work is done; stop here."
    return "\n".join(["Accepted. Do nothing more, unless a message from Dig follows.", *draft.chart_refusals])


def _rejection(context: JobContext, submission: Submission | None, problems: list[str], advice: str) -> Refusal:
    context.notebook.reject(submission)
    context.outcome.is_over = context.notebook.rejections >= MAX_REJECTIONS
    then = "That was the last try; stop here." if context.outcome.is_over else advice
    return Refusal("\n".join(["Not accepted.", *(f"- {problem}" for problem in problems), then]))


def _too_large(submission: Submission, body: list[parsing.Block]) -> Iterator[str]:
    parts = dict(submission) | {"gap": max(submission.gaps, key=len, default="")}
    for part, most in MAX_LENGTHS.items():
        if len(parts[part]) > most:
            yield f"A {part} may have {most:,} characters; yours has {len(parts[part]):,}. Shorten it."
    if len(submission.gaps) > MAX_GAPS:
        yield f"Name at most {MAX_GAPS} gaps."
    if any(block.token.level > MAX_NESTING + 2 for block in parsing.walk(body)):
        yield f"Nest lists at most {MAX_NESTING // 2} deep."


def _cited_hits(context: JobContext, blocks: list[parsing.Block]) -> Iterator[str]:
    if cited := hits.cited_in(context.notebook, blocks)[:MAX_NAMED_FAULTS]:
        advice = "Read the page and cite a passage. If you mean something else, leave out the brackets."
        yield f"A search hit cannot be cited: {', '.join(cited)}. {advice}"


def _missing_evidence(context: JobContext, submission: Submission, cites_a_passage: bool) -> Iterator[str]:
    if cites_a_passage:
        return
    if not context.notebook.listed_sources:
        yield "No source is saved. Save at least one page with save_page; search results alone are not a source."
    elif submission.enough:
        yield "The report cites no passage. Cite as [S1.2], outside code, or set enough to false if no page says."


def _apply(edit: Edit, texts: dict[str, str]) -> str | None:
    """Make the edit in each part that holds its words. Return what is wrong with it, if anything."""
    places = {part: found for part, text in texts.items() if (found := _places(text, edit.old))}
    if not places:
        return "`old` is not in what you submitted. Copy a few words of it exactly, with any Markdown among them."
    for part, found in places.items():
        if len(found) > 1:
            return f"`old` stands {len(found)} times in the {part}. Add words from around the one that you mean."
    for part, [(start, end)] in places.items():
        text = texts[part]
        texts[part] = text[:start] + _replacement(text[start:end], edit) + text[end:]
    return None


def _places(text: str, old: str) -> list[tuple[int, int]]:
    """Where the words stand. The agent is shown a flagged claim without its citations, so those may be left out."""
    if old in text:
        return [found.span() for found in re.finditer(re.escape(old), text)]
    cited = {at for found in CITATIONS.finditer(text) for at in range(*found.span())}
    kept = [at for at in range(len(text)) if at not in cited]
    bare = "".join(text[at] for at in kept)
    return [(kept[found.start()], kept[found.end() - 1] + 1) for found in re.finditer(re.escape(old), bare)]


def _replacement(replaced: str, edit: Edit) -> str:
    """Citations that `old` left out stay, unless `new` is empty or has its own."""
    if replaced == edit.old or not edit.new.strip() or prose.CITATION.search(edit.new):
        return edit.new
    words = edit.new.rstrip(FINAL_PUNCTUATION)
    return words + "".join(found[0] for found in CITATIONS.finditer(replaced)) + edit.new[len(words) :]


SUBMIT = Tool(
    name="submit_report",
    description="Hands in the report. Dig checks it, has it reviewed, and tells you what to mend, if anything.",
    arguments=SubmitReportArguments,
    run=submit_report,
)
REVISE = Tool(
    name="revise_report",
    description="Mends your last report when Dig has told you its faults. Each edit replaces `old`, a few words copied "
    "exactly, in the title, summary, report, gaps and translations. Send all edits in one call.",
    arguments=ReviseReportArguments,
    run=revise_report,
)
