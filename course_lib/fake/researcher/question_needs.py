"""What a question needs from an answer, and which of those needs a text meets."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from course_lib.fake.researcher.answer_kinds import ANSWER_KINDS, NUMBER
from course_lib.fake.researcher.vocabulary import is_filler, related_to, stem, stems_in, words_in

# Finds up to three words after a number, such as " beds" in "22 beds".
_WORDS_AFTER_A_NUMBER = re.compile(rf"(?i)\b{NUMBER}(?=((?: \w+){{1,3}}))")


@dataclass(frozen=True)
class Need:
    """A word or a kind of thing that an answer must have."""

    label: str  # how the fake names the need in its replies
    term: str  # A text meets the need if this is one of its terms. See `_terms_in`.
    related: frozenset[str] = frozenset()  # These stems help the search, and never meet the need.
    is_word: bool = False


def word_need(word: str) -> Need:
    related = frozenset(stem(other) for other in related_to(word))
    return Need(word.replace("_", "-"), stem(word), related, is_word=True)


def needs_of(question: str) -> list[Need]:
    """For "What does camping cost?", the needs are the word "camping" and a price."""
    kinds = []
    rest = question
    for kind in ANSWER_KINDS:
        rest, matches = re.subn(rf"(?i)\b(?:{kind.in_question})\b", " ", rest)
        if matches:
            kinds.append(Need(kind.label, kind.label))

    _, _, after_how_many = rest.lower().partition("how many ")
    if counted := words_in(after_how_many):
        kinds.append(Need(f"a number of {counted[0]}", _counted_term(stem(counted[0]))))

    words = [word_need(word) for word in words_in(rest) if not is_filler(word)]
    return [*dict.fromkeys(words), *kinds]


def unmet_needs(needs: Iterable[Need], *texts: str) -> list[Need]:
    """The needs that none of these texts meets."""
    return [need for need in needs if not _is_met(need, texts)]


def unrelated_needs(needs: Iterable[Need], *texts: str) -> list[Need]:
    """The unmet needs for which these texts do not even have a related word."""
    return [need for need in unmet_needs(needs, *texts) if not _has_related_word(need, texts)]


def _is_met(need: Need, texts: Iterable[str]) -> bool:
    return any(need.term in _terms_in(text) for text in texts)


def _has_related_word(need: Need, texts: Iterable[str]) -> bool:
    return any(need.related & _terms_in(text) for text in texts)


@lru_cache(maxsize=4096)
def _terms_in(text: str) -> frozenset[str]:
    """The stems of a text's words, the kinds of answer in it, and the things that it counts."""
    kinds = [kind.label for kind in ANSWER_KINDS if re.search(kind.in_answer, text, re.IGNORECASE)]
    after_numbers = " ".join(_WORDS_AFTER_A_NUMBER.findall(text))
    counted = [_counted_term(word) for word in stems_in(after_numbers)]
    return stems_in(text).union(kinds, counted)


def _counted_term(word_stem: str) -> str:
    """The term for a word that follows a number. "22 beds" has the term "#bed"."""
    return f"#{word_stem}"
