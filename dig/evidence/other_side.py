"""Finds the uncited passages that are closest to a cited one, since those may contradict or supersede it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import cache, lru_cache
from math import sqrt

from dig.evidence import numbers
from dig.evidence.notebook import Notebook
from dig.evidence.passages import Passages, Reference
from dig.evidence.search import Hit, TextIndex
from dig.text.language import HIRAGANA
from dig.text.terms import terms

MAX_COMPARED_LENGTH = 10_000_000  # characters of all sources together
CANDIDATES = 40
CLOSE, NEAR = 0.6, 0.3  # of the best candidate's score
LAST_DAY, YEARS = 31, range(1900, 2100)
FIGURE = re.compile(r"(?<![A-Za-z\d])\d[\d,.]*")


class OtherSide:
    def __init__(self, notebook: Notebook, cited: list[Reference]) -> None:
        self.notebook, self.texts, topics = notebook, dict[Reference, str](), list[str]()
        self.sources_with = Counter[str]()  # by term
        is_cited = {(it.source, number) for it in cited for number in it.numbers}
        for source in notebook.listed_sources:
            passages, room = notebook.passages(source.id), MAX_COMPARED_LENGTH // len(notebook.sources)
            if not source.copy_of:
                self.sources_with.update(_terms(passages.text[passages.index.start : passages.index.end][:room]))
            for number in sorted(passages.numbers, key=lambda it: it not in passages.main):
                if (room := room - len(words := passages.words(number))) < 0:
                    break
                if (source.id, number) not in is_cited and number not in passages.headings and words != passages.title:
                    self.texts[Reference(source.id, number, number)] = words
                    topics.append(_topic(passages, number))
        self.places = list(self.texts)  # in the index's order
        self.index = TextIndex(map(_content_words, self.texts.values()), map(cache(_content_words), topics))

    def closest(self, cited: Reference, claim: str) -> list[Reference]:
        """Return the best match in its own source, the best two elsewhere, and the newest that comes close to those.

        In a job about many things, the same sentence about another thing matches best. So also return the best that
        gives another figure for the same subject.
        """
        passages = self.notebook.passages(cited.source)
        words = " ".join(map(passages.words, cited.numbers))
        sought = _without_figures(f"{words} {claim}")
        topic = _content_words(_topic(passages, cited.first))
        found = list(self._differing(self.index.like(sought, topic, limit=CANDIDATES), cited, words))
        close = [place for place, score in found if score >= CLOSE * found[0][1]]
        others = [(place, score) for place, score in found if place.source != cited.source]
        elsewhere = [place for place, score in others if score >= NEAR * found[0][1] or place == others[0][0]]
        newer = [place for place in close if self._date(place) > self._date(cited)]
        own = [place for place in close if place.source == cited.source]
        on_subject = self._on_subject(self._subject(claim, f"{words} {topic}"), sought, cited, words)
        newest = sorted(newer, key=self._date, reverse=True)[:1]
        chosen = dict.fromkeys([*own[:1], *elsewhere[:2], *newest, *on_subject[:1]])
        return [it for it in chosen if self.notebook.passages(it.source).is_citable(it.first)]

    def _subject(self, claim: str, cited: str) -> str:
        """The terms that the claim shares with what it cites, and with only a few other sources."""
        few = 1 + sqrt(len(self.notebook.sources))  # 4 of 9, or 15 of 200
        return " ".join(sorted(it for it in _terms(claim) & _terms(cited) if 1 < self.sources_with[it] <= few))

    def _on_subject(self, subject: str, sought: str, cited: Reference, words: str) -> list[Reference]:
        """Return other sources' passages that name the subject and a figure that the cited words lack.

        Those that give the cited figure too come first, as a correction often does. Next are those that the agent saw.
        """
        if not (figures := _figures(words)):
            return []

        def rank(place: Reference) -> tuple[bool, bool]:
            return not figures & _figures(self.texts[place]), not self.notebook.was_shown(place)

        found = self._differing(self.index.like(subject, sought, limit=CANDIDATES), cited, words)
        others = (place for place, _ in found if place.source != cited.source)
        return sorted((it for it in others if _figures(self.texts[it]) - figures), key=rank)

    def _differing(self, hits: Iterable[Hit], cited: Reference, words: str) -> Iterator[tuple[Reference, float]]:
        """Leave out the hits that the reviewer sees anyway, and those that repeat the cited words or a better hit."""
        shown_anyway = {*self.notebook.passages(cited.source).opening, cited.first - 1, cited.last + 1}
        seen = {frozenset(terms(words))}
        for hit in hits:
            place = self.places[hit.at]
            text = self.texts[place]
            is_shown = place.source == cited.source and place.first in shown_anyway
            if not (is_shown or (its := frozenset(terms(text))) in seen or _only_repeats(text, words)):
                seen.add(its)
                yield place, hit.score

    def _date(self, reference: Reference) -> str:
        return self.notebook.sources[reference.source].date or ""


def _topic(passages: Passages, number: int) -> str:
    heading = passages.heading_of(number)
    return " ".join([passages.title, *map(passages.words, filter(None, [heading, *passages.opening[:2]]))])


def _content_words(text: str) -> str:
    """Return the words that carry meaning. In Japanese these are kanji and katakana, and hiragana is grammar."""
    return re.sub(f"[{HIRAGANA}]+", " ", text)


def _without_figures(text: str) -> str:
    """Return its content words but for the figures, which would find only passages that agree."""
    return FIGURE.sub(" ", _content_words(text))


def _terms(text: str) -> set[str]:
    return set(terms(_without_figures(" ".join(set(text.split())))))  # a page uses most of its words many times


@lru_cache(maxsize=4096)
def _values(text: str) -> frozenset[Decimal]:
    return frozenset(value for it in numbers.find(text) for value in it.values)


def _figures(text: str) -> set[Decimal]:
    """The values that cannot be a part of a date."""
    return {it for it in _values(text) if it != int(it) or (it > LAST_DAY and int(it) not in YEARS)}


def _only_repeats(text: str, cited: str) -> bool:
    """True if it has all the cited passage's figures and no others, and so most likely agrees with it."""
    return any(value > 10 for value in _values(cited)) and _values(text) == _values(cited)
