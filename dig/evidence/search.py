"""Ranks short texts by their words, with SQLite's FTS5 in memory."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from functools import cache
from itertools import filterfalse, repeat
from typing import NamedTuple

from dig.text import terms

MAX_TERMS = 24  # of a text whose like is sought
COMMON_SHARE = 0.1  # a term that more of the texts hold makes a search slow, and tells little
MIN_COMMON = 50
TOPIC_WEIGHT = 0.5


class Hit(NamedTuple):
    at: int  # the text's place among all, from 0
    score: float


class TextIndex:
    """An index of texts. Each may have a topic, such as its page's title, whose words count for less."""

    def __init__(self, texts: Iterable[str], topics: Iterable[str] = repeat("")) -> None:
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute("CREATE VIRTUAL TABLE texts USING fts5(words, topic, content='', tokenize='porter ascii')")
        self._holders, self._size = Counter[str](), 0
        topic_terms = cache(lambda topic: " ".join(terms.terms(topic)))  # many texts have the same topic
        for text, topic in zip(texts, topics, strict=False):
            self._size += 1
            self._holders.update(set(own := terms.terms(text)))
            self._db.execute("INSERT INTO texts VALUES (?, ?)", [" ".join(own), topic_terms(topic)])

    def find(self, query: str) -> list[Hit]:
        """The texts that hold some of the query's words, best first. Far worse matches than the best are left out."""
        hits = self._rank(map(_phrase, dict.fromkeys([*terms.words(query), *terms.parts(query)])))
        return [hit for hit in hits if hit.score >= hits[0].score / 4]

    def missing(self, query: str) -> list[str]:
        """The query's words that no text holds, neither whole nor in their parts."""
        return [it for it in terms.words(query) if not self._rank(map(_phrase, [it, *terms.parts(it)]), limit=1)]

    def like(self, text: str, topic: str = "", *, limit: int) -> list[Hit]:
        """The texts that share most of this one's rarer terms. One that shares only the topic is not like it."""
        own, around = self._telling(text), self._telling(topic)
        return self._rank([f"words: ({own}) AND ({' OR '.join(filter(None, [own, around]))})"] if own else [], limit)

    def _telling(self, text: str) -> str:
        common = max(MIN_COMMON, self._size * COMMON_SHARE)
        rare = (it for it in dict.fromkeys(terms.terms(text)) if self._holders[it] <= common)
        ordered = sorted(filterfalse(terms.SMALL_WORD.fullmatch, rare), key=lambda it: self._holders[it] or common)
        return " OR ".join(f'"{term}"' for term in ordered[:MAX_TERMS])

    def _rank(self, phrases: Iterable[str], limit: int = -1) -> list[Hit]:
        if not (query := " OR ".join(phrases)):
            return []
        select = "SELECT rowid - 1, -bm25(texts, 1, ?) AS score FROM texts(?) ORDER BY score DESC, rowid LIMIT ?"
        return [Hit(*row) for row in self._db.execute(select, (TOPIC_WEIGHT, query, limit))]


def _phrase(word: str) -> str:
    return terms.match([word])
