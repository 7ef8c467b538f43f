"""The invoice questions that the fake understands: how many, and how much, in which years."""

import re
from dataclasses import dataclass

STATISTICS = frozenset(
    {"average", "mean", "median", "largest", "biggest", "highest", "smallest", "lowest"}
)
# A word outside this list could change the question ("unpaid", "March"), so the fake declines.
_KNOWN_WORDS = """
    a about across add added afternoon again all also altogether amount amounts an and answer any
    are as at available bakery be between big bill billed bills both briefly business by calculate
    call can check combined come comes company compute convert could count created dated did do
    does done during earn earned entire evening fetch figure find finish finished for from full get
    give good grand had has have hello help hey hi how i in include including invoice invoiced
    invoices is issue issued it its just kindly know kr krona kronor kroner let like list load look
    made make many me money morning much my need now number of on our out overall please report
    result retrieve revenue s sales sek send sent show so sum sums tell thank thanks that the their
    them then there these they this those through to together tool tools total totals up us use
    using value want was we were what when whole with work worth would write wrote year years you
    your
"""
_HARMLESS_PHRASES = re.compile(
    r"(?:all|every|each) (?:the )?(?:currenc\w+|year)|in total|^first,?|total (?=number|count)"
)
_CHANGES_THE_QUESTION = re.compile(r"\ban? (?:invoice|bill)\b|(?<!\d )\b(?:to|through) \d{4}")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b(?! ?kr)")
_YEAR_RANGE = re.compile(r"(\d{4}) ?(?:-|to|through) ?(\d{4})|between (\d{4}) and (\d{4})")
_ASKS = {
    "count": re.compile(r"how many(?! kr| sek)|how much invoices|\bcount|number of"),
    "total": re.compile(
        r"many (?:kr|sek)|total|\bsum|\badd (?:up|them|together|all|the)|how much(?! invoices)"
        r"|worth|value|amount|revenue|sales|comes? to"
    ),
}


@dataclass(frozen=True)
class Question:
    years: list[int]
    wants: set[str]  # "count", "total", or one of STATISTICS
    unknown_words: list[str]


def understand(user_messages: list[str]) -> Question:
    """Read the newest message. Earlier ones fill its gaps, as in "And for 2024?"."""
    newest_first = [_HARMLESS_PHRASES.sub("", m.lower()) for m in reversed(user_messages)]
    years = [int(year) for year in next(filter(None, map(_YEAR.findall, newest_first)), [])]
    for match in _YEAR_RANGE.findall(newest_first[0]):
        ends = [int(year) for year in match if year and int(year) in years]
        years += range(min(ends, default=0), max(ends, default=0))
    asking = next(filter(_wants, newest_first), "")
    words = re.findall(r"\w+", _YEAR.sub(" ", f"{newest_first[0]} {asking}"))
    known = {*_KNOWN_WORDS.split(), *_wants(asking)}
    unknown = [word for word in dict.fromkeys(words) if word not in known]
    unknown += _CHANGES_THE_QUESTION.findall(newest_first[0])
    return Question(sorted(set(years)), _wants(asking), unknown)


def _wants(message: str) -> set[str]:
    asks = {name for name, pattern in _ASKS.items() if pattern.search(message)}
    statistics = STATISTICS.intersection(re.findall(r"\w+", message))
    # "The average amount" asks for one thing. "How many, and the average" is too much.
    return set(statistics) if len(statistics) == 1 and "count" not in asks else asks
