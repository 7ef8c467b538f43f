"""SQLite's full-text search. It finds whole words, and knows the endings of English words."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from threading import Lock
from typing import Any

_CREATE = """
    CREATE VIRTUAL TABLE passages
    USING fts5(title, body, tokenize='porter unicode61 remove_diacritics 2')
"""
_INSERT = "INSERT INTO passages(rowid, title, body) VALUES (?, ?, ?)"
# A word in the title counts five times. bm25 gives better matches a lower number, so it is negated.
_SCORES = "SELECT rowid, -bm25(passages, 5, 1) FROM passages WHERE passages MATCH ?"
_MATCHES = "SELECT rowid FROM passages WHERE passages MATCH ?"
_FIRST_MATCH = f"{_MATCHES} LIMIT 1"
# Up to 22 words of the body, with "..." where it is cut.
_SNIPPET = """
    SELECT snippet(passages, 1, '', '', '...', 22) FROM passages
    WHERE passages MATCH ? AND rowid = ?
"""


@dataclass(frozen=True)
class Passage:
    url: str  # of the part of the page that it is in
    title: str
    text: str


class FullTextIndex:
    """A passage is named by its row, which is its position in the list of passages."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self._lock = Lock()
        self._database = sqlite3.connect(":memory:", check_same_thread=False)
        self._database.execute(_CREATE)
        rows = [(row, passage.title, passage.text) for row, passage in enumerate(passages)]
        self._database.executemany(_INSERT, rows)

    def scores(self, words: list[str]) -> dict[int, float]:
        """The score of each row that has any of these words. Higher is better."""
        if not words:
            return {}
        return dict(self._select(_SCORES, _any_of(words)))

    def rows_with(self, word: str) -> set[int]:
        return {row for (row,) in self._select(_MATCHES, _any_of([word]))}

    def has_word(self, word: str) -> bool:
        return bool(self._select(_FIRST_MATCH, _any_of([word])))

    def snippet(self, row: int, words: list[str]) -> str:
        [(text,)] = self._select(_SNIPPET, _any_of(words), row)
        return str(text)

    def _select(self, sql: str, *parameters: str | int) -> list[Any]:
        with self._lock:
            return self._database.execute(sql, parameters).fetchall()


def _any_of(words: list[str]) -> str:
    # In quotes, a word such as AND or NEAR is a word and not an operator.
    return " OR ".join(f'"{word}"' for word in words)
