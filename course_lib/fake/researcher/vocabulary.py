"""The fake researcher does not understand text. It matches words, with the help of two lists."""

import re
import sqlite3
import unicodedata
from collections import defaultdict
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock

_NOT_FILLER = ("evening", "evenings")  # Its stem is "even".
_stemmer_lock = Lock()


@cache
def _stemmer() -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.executescript(
        "CREATE VIRTUAL TABLE text USING fts5(word, tokenize='porter unicode61');"
        "CREATE VIRTUAL TABLE stems USING fts5vocab(text, instance);"
    )
    return database


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """A word without case, accents or ending, just as the search sees it: Tickets is ticket."""
    with _stemmer_lock:
        database = _stemmer()
        database.execute("INSERT INTO text VALUES (?)", (word,))
        terms = database.execute("SELECT term FROM stems ORDER BY offset").fetchall()
        database.rollback()
    return "_".join(term for (term,) in terms)


def _lines_of(name: str) -> list[str]:
    text = Path(__file__).with_name(name).read_text(encoding="utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


@cache
def _filler() -> frozenset[str]:
    return frozenset(map(stem, " ".join(_lines_of("filler_words.txt")).split()))


@cache
def _related() -> dict[str, list[str]]:
    related: dict[str, list[str]] = defaultdict(list)
    for line in _lines_of("related_words.txt"):
        asked, _, written = line.partition(":")
        for word in asked.split():
            related[stem(word)] += (written or asked).split()
    return dict(related)


@cache
def _phrases() -> re.Pattern[str]:
    lines = _lines_of("related_words.txt") + _lines_of("filler_words.txt")
    asked = " ".join(line.partition(":")[0] for line in lines).split()
    phrases = sorted((word for word in asked if "_" in word), key=len, reverse=True)
    return re.compile(rf"(?i)\b(?:{'|'.join(phrases).replace('_', '[ -]')})\b")


def words_in(question: str) -> list[str]:
    """The words of a question. A phrase from the lists, such as "money back", is one word."""
    question = unicodedata.normalize("NFC", question).replace("_", " ")
    joined = _phrases().sub(lambda phrase: re.sub("[ -]", "_", phrase[0]), question)
    return re.findall(r"\w+", joined)


def stems_in(text: str) -> frozenset[str]:
    """The stems of a text's words, and of every two or three words in a row."""
    stems = [stem(word) for word in re.findall(r"[^\W_]+", unicodedata.normalize("NFC", text))]
    return frozenset("_".join(stems[i : i + n]) for i in range(len(stems)) for n in (1, 2, 3))


def is_filler(word: str) -> bool:
    return stem(word) in _filler() and word.lower() not in _NOT_FILLER


def related_to(word: str) -> list[str]:
    """The words that a page might use for this one, such as "children" for "kids"."""
    return _related().get(stem(word), [])
