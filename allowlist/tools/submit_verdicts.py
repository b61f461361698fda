"""submit_verdicts: the reviewer's only tool."""

import re
from collections.abc import Iterator
from functools import partial
from typing import get_args

from pydantic import BaseModel, ConfigDict, Field

from allowlist import drafting
from allowlist.context import JobContext
from allowlist.tool import Refusal, Tool
from dig.evidence import prose
from dig.evidence.draft import Rating, Verdict
from dig.evidence.passages import MAX_RANGE, Reference
from dig.evidence.review import ReviewRequest
from dig.jobs.event_types import ClaimFlagged
from dig.text.markup import one_line, shorten

CLAIM_ID = re.compile(r"C\d+")
MAX_WHY_LENGTH = 300
MAX_PASSAGES = 5  # of one verdict


class GivenVerdict(BaseModel):
    model_config = ConfigDict(str_max_length=100_000)  # with any limit, pydantic also refuses half a character

    claim: str = Field(description='Its id, such as C1. With no `passage`, it may be several: "C2 C3 C5".')
    verdict: Rating
    why: str = Field("", description="Unless it is supported.")
    passage: str = Field("", description="Such as S3.12: the one that contests the claim, or that it should cite too.")

    @property
    def names(self) -> list[str]:
        """The ids of its claims. There are none if anything else stands among them, or if they share a passage."""
        names = self.claim.upper().replace(",", " ").split()
        return names if all(map(CLAIM_ID.fullmatch, names)) and not (self.passage and names[1:]) else []

    @property
    def is_shared_support(self) -> bool:
        return self.verdict == "supported" and len(self.names) > 1


class SubmitVerdictsArguments(BaseModel):
    verdicts: list[GivenVerdict] = Field(max_length=1000)


async def submit_verdicts(request: ReviewRequest, context: JobContext, arguments: SubmitVerdictsArguments) -> str:
    """Keep the verdicts. An unknown id is ignored, and of two verdicts on one claim the worse counts."""
    draft, by_id = context.notebook.draft, {f"C{number}": claim for number, claim in enumerate(request.claims, 1)}
    assert draft
    verdicts, unshown = dict(draft.verdicts), []
    for name, given in _by_claim(arguments.verdicts):
        if not (claim := by_id.get(name)):
            continue
        if not (verdict := _verdict(request, context, given)):
            unshown.append(name)
        elif claim.key not in verdicts or _is_worse(verdict.rating, verdicts[claim.key].rating):
            verdicts[claim.key] = verdict
    context.notebook.accept_draft(drafting.with_verdicts(context, draft, verdicts))
    for claim in request.claims:
        if (it := verdicts.get(claim.key)) and it.rating != "supported" and it != draft.verdicts.get(claim.key):
            context.log(ClaimFlagged(claim.words, it.rating, it.why))
    if missing := [name for name, claim in by_id.items() if claim.key not in verdicts]:
        why = f" For {', '.join(unshown)}, `passage` must be one that you were shown, such as S3.12." if unshown else ""
        raise Refusal(f"Kept. These claims have no verdict yet: {', '.join(missing)}.{why} Send those, each by its id.")
    return "Kept. Your work is done; stop here."


def _by_claim(verdicts: list[GivenVerdict]) -> Iterator[tuple[str, GivenVerdict]]:
    """Pair each id with its verdicts.

    A shared `supported` gives way to any other verdict on a claim, even to one that cannot be kept. It counts for
    nothing beside a verdict whose ids cannot be read, since that may be meant for any of its claims.
    """
    others = [(name, it) for it in verdicts if not it.is_shared_support for name in it.names]
    yield from others
    if all(it.names for it in verdicts):
        judged = {name for name, _ in others}
        yield from ((name, it) for it in verdicts if it.is_shared_support for name in it.names if name not in judged)


def _verdict(request: ReviewRequest, context: JobContext, given: GivenVerdict) -> Verdict | None:
    """None if the verdict rests on a passage that the reviewer was not shown, or contests a claim with none."""
    named = prose.names(given.passage)[:MAX_PASSAGES] if given.verdict != "unsupported" else []
    references = [Reference.parse(name) for name in named]
    shown = [str(it) for it in references if it and len(it.numbers) <= MAX_RANGE and request.shows(it)]
    if (given.verdict == "contested" and not shown) or (given.verdict == "supported" and shown != named):
        return None
    why = one_line(prose.plain(shorten(given.why, MAX_WHY_LENGTH), context.brief.ui_language))
    return Verdict(rating=given.verdict, why=why, passages=shown)


def _is_worse(rating: Rating, than: Rating) -> bool:
    return get_args(Rating).index(rating) > get_args(Rating).index(than)


def tool(request: ReviewRequest) -> Tool[SubmitVerdictsArguments]:
    return Tool(
        name="submit_verdicts",
        description="Hands in your verdicts on all the claims in the message. Nothing else that you write is read.",
        arguments=SubmitVerdictsArguments,
        run=partial(submit_verdicts, request),
    )
