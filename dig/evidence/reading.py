"""Plans what readers are sent: whole sources, several to a request, within the job's allowance."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from dig.evidence import copies
from dig.evidence.notebook import Notebook
from dig.evidence.passages import Passages
from dig.text.fence import fence
from dig.text.markup import one_line, shorten
from dig.text.window import Room

MAX_LENGTH = 60_000  # characters of one request
MAX_PARTS = 10  # in one request, since a small model overlooks more in a heap of short pages
OVERHEAD = 2200  # of a request of one part: the question, the source's line, its first paragraph and Dig's own words
LINE_OVERHEAD = 8  # for a passage's number


class Part(NamedTuple):
    """A source's passages that go to one reader: all of them, or a stretch of a long source."""

    source: str
    numbers: list[int]
    length: int


@dataclass
class ReaderRequest:
    ask: str
    parts: list[Part]
    message: str
    shown: dict[str, set[int]]  # the passages, by source
    chosen: dict[str, set[int]] | None = None  # the reader's answer, if it has given one that can be used
    is_answered: bool = False


@dataclass
class ReadingPlan:
    """What is still to be read of these sources for one ask."""

    notebook: Notebook
    ask: str
    names: Sequence[str]
    allowance: int  # characters
    max_tokens: float = float("inf")  # of one request
    wanted: dict[str, list[int]] = field(init=False)  # by source, the passages that readers should see
    parts: list[Part] = field(init=False)

    def __post_init__(self) -> None:
        self.room = Room(MAX_LENGTH, self.max_tokens)
        self.wanted = dict(self._worth_reading())
        allowed = self.shared_out({name: self.unread(name) for name in self.names}, Room(self.allowance))
        self.parts = [part for name in self.names for part in self._cut(name, allowed[name])]

    def unread(self, name: str) -> list[int]:
        """Return the passages that readers have yet to see. There are none once the main content has been read."""
        done, main = self.notebook.reading(self.ask, name).read, self.notebook.passages(name).main
        left = [it for it in self.wanted[name] if not any(first <= it <= last for first, last in done)]
        return left if not done or any(it in main for it in left) else []

    def requests(self, question: str) -> Iterator[ReaderRequest]:
        batch: list[Part] = []
        for part in self.parts:
            is_full = len(batch) == MAX_PARTS or self.room.share(self._request(question, [*batch, part]).message) > 1
            if batch and is_full:
                yield self._request(question, batch)
                batch = []
            batch.append(part)
        if batch:
            yield self._request(question, batch)

    def shared_out(self, wanted: dict[str, list[int]], room: Room) -> dict[str, list[int]]:
        """Fit passages into the room. Small sets stay whole, and large ones keep an even share."""
        filled = {name: _filled(self.notebook.passages(name), numbers, room) for name, numbers in wanted.items()}
        kept, left = {}, 1.0
        for place, name in enumerate(sorted(wanted, key=lambda it: filled[it][-1])):
            count = max(bisect(filled[name], left / (len(wanted) - place)) - 1, 0)
            kept[name], left = wanted[name][:count], left - filled[name][count]
        return kept

    def _worth_reading(self) -> Iterator[tuple[str, list[int]]]:
        """Leave out what a copy shares with its original, and what a site repeats around each of its pages."""
        around: set[str] = set()
        for name in self.names:
            passages = self.notebook.passages(name)
            outside = {it: passages.words(it) for it in passages.numbers if it not in passages.main}
            around.add(passages.title)  # which the source's line gives
            new = [it for it, words in outside.items() if words not in around and not passages.source.copy_of]
            around.update(outside.values())
            yield name, sorted([*copies.own_passages(self.notebook, name), *new])

    def _cut(self, name: str, numbers: list[int]) -> Iterator[Part]:
        passages, free, first = self.notebook.passages(name), 1 - self.room.share(self.ask, OVERHEAD), 0
        filled = _filled(passages, numbers, self.room)
        while first < len(numbers):
            end = max(bisect(filled, filled[first] + free) - 1, first + 1)
            yield Part(name, numbers[first:end], _length(passages, numbers[first:end]))
            first = end

    def _request(self, question: str, parts: list[Part]) -> ReaderRequest:
        shown: dict[str, set[int]] = {}
        for part in parts:
            passages = self.notebook.passages(part.source)
            start = [*passages.opening, *passages.with_context(part.numbers[:1])]
            shown.setdefault(part.source, set()).update(start, part.numbers)
        task = f"The question: {shorten(one_line(question), 1000)}\nLook for: {one_line(self.ask)}"
        sources = [self.notebook.passages(name).show(numbers) for name, numbers in shown.items()]
        order = f"Go through {', '.join(shown)}, and call submit_passages once."
        return ReaderRequest(self.ask, parts, fence("\n\n".join([task, *sources])) + f"\n{order}", shown)


def _length(passages: Passages, numbers: Iterable[int]) -> int:
    return sum(end - start + LINE_OVERHEAD for start, end in (passages.spans[it - 1] for it in numbers))


def _filled(passages: Passages, numbers: list[int], room: Room) -> list[float]:
    """The part of the room that is taken by none of these passages, by the first one, by the first two, and so on."""
    texts = (passages.text[slice(*passages.spans[it - 1])] for it in numbers)
    return list(accumulate((room.share(text, LINE_OVERHEAD) for text in texts), initial=0.0))
