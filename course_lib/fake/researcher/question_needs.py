"""What a question needs from an answer, and what a text offers."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from course_lib.fake.researcher.vocabulary import is_filler, related_to, stem, stems_in, words_in

_NUMBER = r"(?:\d[\d,]*|one|two|three|four|five|six|seven|eight|nine|ten|twelve|forty|hundred)"
_TIME = r"\d:\d\d|\d ?[ap]m\b|\bnoon\b|midnight"
_DATE = (
    r"(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\bin \d{4}|spring|summer|autumn|winter|\d-\d\d-\d"
)
_CURRENCY = r"(?:eur|usd|gbp|sek|nok|dkk|chf|pln|czk|jpy|cny|inr|cad|aud|brl)"
_MONEY = rf"\d ?(?:euro|kr|dollar|pound|percent|{_CURRENCY}\b)|\b{_CURRENCY} ?\d|[€$£¥₹]"
PRICE, ROUTE = "a price", "a way to travel"
# The kinds of thing that can be asked for: how a question asks, and how a passage gives it.
_KINDS = {
    "a duration": (
        r"how (?:long|much time|many days)(?: does \w+ last)?",
        rf"(?<!\bin ){_NUMBER}[ -](?:minute|hour|day|week|year|km)",
    ),
    PRICE: (
        r"how much|costs?|prices?|fares?|expensive|(?<!where do )(?:to|i|we) pay(?! with| by| in)",
        rf"(?<!deposit of )(?:{_MONEY})|(?<!-)\bfree\b|prices include",
    ),
    "a time": (r"what time|times|timetable|opening hours", _TIME),
    "a date": (r"dates?|(?:which|what) (?:days?|months?|year)", _DATE),
    "a time or date": (r"when(?! (?:i|we|it|you|the)\b)", f"{_TIME}|{_DATE}"),
    "a frequency": (r"how (?:often|frequent\w*)", r"\bevery\b|daily|twice|\ban hour"),
    "a distance": (r"how far|distance", r"\d (?:km|kilomet|mile|metres)|minutes on foot"),
    "an age": (r"how old|age limit|ages?", r"years old|under \d|(?:built|founded) in"),
    "a size": (r"how (?:big|large|tall|high)|size|height", r"\d (?:litre|metre|km|cm|visitor)"),
    "a name": (
        r"who(?! can| may| must| is allowed)|whose",
        r"(?-i:[a-z,] [A-Z]\w+ [A-Z]|[A-Z]\w+ \w+ headl)",
    ),
    "a place of origin": (r"where(?= (?:is|are) [^?]* from\b)", r"(?-i:from [A-Z])|\bborn\b"),
    ROUTE: (
        r"(?:how (?:do|can|does|should) \w+|how to|way to) (?:get|go|come|travel|reach)"
        r"(?= to| there| from| over| (?-i:[A-Z]))",
        r"\btrain\b|\bbus\b|ferry",
    ),
}
_COUNTED = "#"  # marks a word that follows a number, as "beds" does in "22 beds"


@dataclass(frozen=True)
class Need:
    """A word or a kind of thing that an answer must have."""

    label: str
    stem: str
    related: frozenset[str] = frozenset()  # These stems help the search, and never meet the need.
    is_word: bool = False


def word_need(word: str) -> Need:
    related = frozenset(map(stem, related_to(word)))
    return Need(word.replace("_", "-"), stem(word), related, is_word=True)


def needs_of(question: str) -> list[Need]:
    kinds = []
    for kind, (asked, _) in _KINDS.items():
        question, times = re.subn(rf"(?i)\b(?:{asked})\b", " ", question)
        if times:
            kinds.append(Need(kind, kind))
    for word in words_in(question.lower().partition("how many ")[2])[:1]:
        kinds.append(Need(f"a number of {word}", _COUNTED + stem(word)))
    words = [word_need(word) for word in words_in(question) if not is_filler(word)]
    return [*dict.fromkeys(words), *kinds]


@lru_cache(maxsize=4096)
def offers(text: str) -> frozenset[str]:
    kinds = [kind for kind, (_, given) in _KINDS.items() if re.search(given, text, re.IGNORECASE)]
    counted = " ".join(re.findall(rf"(?i)\b{_NUMBER}(?=((?: \w+){{1,3}}))", text))
    return stems_in(text).union(kinds, (_COUNTED + word for word in stems_in(counted)))


def lacking(needs: Iterable[Need], *texts: str) -> list[Need]:
    """The needs that none of these texts meets."""
    return [need for need in needs if not any(need.stem in offers(text) for text in texts)]


def unrelated(needs: Iterable[Need], *texts: str) -> list[Need]:
    """The needs for which these texts do not even have a related word."""
    missing = lacking(needs, *texts)
    return [need for need in missing if not any(need.related & offers(text) for text in texts)]
