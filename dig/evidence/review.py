"""Writes the reviewer's requests: claims, with their passages and with those that may speak against them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from math import ceil
from typing import NamedTuple

from dig.evidence.claims import Claim
from dig.evidence.draft import Draft
from dig.evidence.notebook import Notebook
from dig.evidence.other_side import OtherSide
from dig.evidence.passages import Reference
from dig.evidence.search import TextIndex
from dig.text.fence import fence
from dig.text.markup import one_line, shorten
from dig.text.window import Room

MAX_CLAIMS = 80  # in one request
MAX_LENGTH = 100_000  # characters of one request
MAX_GENERAL_CITATIONS = 40  # a report with more shows an uncited claim only those of the claims most like it


class ReviewRequest(NamedTuple):
    claims: list[Claim]
    message: str
    shown: dict[str, set[int]]  # the passages, by source

    def shows(self, reference: Reference) -> bool:
        return self.shown.get(reference.source, set()).issuperset(reference.numbers)


@dataclass
class ReviewRequests:
    notebook: Notebook
    draft: Draft
    question: str
    max_length: int = MAX_LENGTH
    max_tokens: float = float("inf")

    def __post_init__(self) -> None:
        self._cited = _references(self.draft.cited)
        self._other_side = cache(OtherSide(self.notebook, self._cited).closest)

    def __iter__(self) -> Iterator[ReviewRequest]:
        """Yield requests for the claims that have no verdict yet. A claim too large for any request gets none."""
        pending, room = self.draft.unreviewed, Room(self.max_length, self.max_tokens)
        while pending:
            count = ceil(len(pending) / ceil(len(pending) / MAX_CLAIMS))  # so that the requests are of one size
            request = self._request(pending[:count])
            while (share := room.share(request.message)) > 1 and count > 1:
                count = max(1, min(count - 1, int(count / share)))
                request = self._request(pending[:count])
            if room.share(request.message) > 1:
                request = self._request(pending[:1], is_bare=True)
            if room.share(request.message) <= 1:
                yield request
            pending = pending[count:]

    def _request(self, claims: list[Claim], is_bare: bool = False) -> ReviewRequest:
        """Write a request. Every text is on one line that starts with Dig's own words, so no page can forge a claim."""
        shown: dict[str, set[int]] = defaultdict(set)
        for claim in claims:
            for reference in self._evidence(claim):
                passages = self.notebook.passages(reference.source)
                widen = passages.with_neighbours if claim.cites and not is_bare else passages.with_context
                shown[reference.source] |= widen(reference.numbers)
            for other in [] if is_bare else self._compared(claim):
                shown[other.source] |= self.notebook.passages(other.source).with_context(other.numbers)
        sources = [self.notebook.passages(name) for name in self.notebook.sources if name in shown]
        for passages in sources:
            shown[passages.source.id].update([] if is_bare else passages.opening)
        parts = [
            f"The report answers this question: {shorten(one_line(self.question), 1000)}",
            *(passages.show(shown[passages.source.id]) for passages in sources),
            "\n".join(self._claim_lines(claims, is_bare)),
        ]
        listed = fence("\n\n".join(parts))
        today = f"Today is {datetime.now().astimezone():%A %Y-%m-%d}."
        order = f"{today} Judge each claim below ({len(claims)} in all), and call submit_verdicts once."
        citable = {it.source.id: set(filter(it.is_citable, shown[it.source.id])) for it in sources}
        return ReviewRequest(claims, f"{order}\n{listed}", citable)

    def _claim_lines(self, claims: list[Claim], is_bare: bool) -> Iterator[str]:
        place = ""
        for number, claim in enumerate(claims, 1):
            if (own_place := " / ".join([claim.part, *claim.under])) != place:
                place = own_place
                yield f"In the {place}"
            yield f"C{number}: {claim.text}"
            if claim.follows and (number == 1 or not claims[number - 2].words.startswith(claim.follows.rstrip("…"))):
                yield f"  The sentence before it: {claim.follows}"
            notes = {
                "Translates" if claim.part == "translation" else "Cites": claim.cites,
                "Its paragraph cites": claim.nearby,
                "Compare": [] if is_bare else list(map(str, self._compared(claim))),
                "Dig did not find in those": self.draft.figures_lacking.get(claim.key, []),
                "Dig has checked this arithmetic": self.draft.arithmetic.get(claim.key, []),
            }
            if listed := [f"{label}: {', '.join(items)}." for label, items in notes.items() if items]:
                yield f"  {one_line(' '.join(listed))}"

    def _evidence(self, claim: Claim) -> list[Reference]:
        """What the claim or its paragraph cites. Failing that, any passage of the report may back it."""
        if cited := claim.cites or claim.nearby:
            return _references(cited)
        if len(self._cited) <= MAX_GENERAL_CITATIONS:
            return self._cited
        alike = (self._citing[hit.at] for hit in self._citing_index.like(claim.text, limit=5))
        return _references(name for other in alike for name in other.cites)

    def _compared(self, claim: Claim) -> list[Reference]:
        cited = _references(claim.cites) if claim.part != "translation" else []
        return list(dict.fromkeys(other for reference in cited for other in self._other_side(reference, claim.words)))

    @cached_property
    def _citing(self) -> list[Claim]:
        return [claim for claim in self.draft.claims if claim.cites]

    @cached_property
    def _citing_index(self) -> TextIndex:
        return TextIndex(claim.text for claim in self._citing)


def _references(names: Iterable[str]) -> list[Reference]:
    return [reference for name in names if (reference := Reference.parse(name))]
