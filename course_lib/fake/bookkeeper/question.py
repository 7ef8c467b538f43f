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
# These phrases are removed first, because their words would be unknown or misunderstood.
_HARMLESS_PHRASES = re.compile(
    r"(?:all|every|each) (?:the )?(?:currenc\w+|year)"  # "in all the currencies"
    r"|in total"  # "How many in total?" does not ask for a sum.
    r"|total (?=number|count)"  # Nor does "the total number".
    r"|^first,?"
)
# These phrases have only known words, but the fake cannot do what they ask.
_UNSUPPORTED_PHRASES = re.compile(
    r"\ban? (?:invoice|bill)\b"  # "Send an invoice"
    r"|(?<!\d )\b(?:to|through) \d{4}"  # "up to 2025", but not "2024 to 2025"
)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b(?! ?kr)")  # "2025", but not "2025 kr"
_YEAR_RANGE = re.compile(r"(\d{4}) ?(?:-|to|through) ?(\d{4})|between (\d{4}) and (\d{4})")
_ASKS_FOR_COUNT = re.compile(r"how many(?! kr| sek)|how much invoices|\bcount|number of")
_ASKS_FOR_TOTAL = re.compile(
    r"many (?:kr|sek)|total|\bsum|\badd (?:up|them|together|all|the)|how much(?! invoices)"
    r"|worth|value|amount|revenue|sales|comes? to"
)


@dataclass(frozen=True)
class InvoiceQuestion:
    years: list[int]
    wants: set[str]  # "count", "total", or one of STATISTICS
    unknown_words: list[str]

    @property
    def is_understood(self) -> bool:
        return bool(self.wants) and not self.unknown_words


def read_question(user_messages: list[str]) -> InvoiceQuestion:
    """Read the newest message. Earlier ones fill its gaps, as in "And for 2024?"."""
    messages = [_HARMLESS_PHRASES.sub("", message.lower()) for message in user_messages]
    newest = messages[-1]
    request = _newest_request(messages)
    wants = _wants(request)

    words = re.findall(r"\w+", _YEAR.sub(" ", f"{newest} {request}"))
    known = set(_KNOWN_WORDS.split()) | wants
    unknown = [word for word in dict.fromkeys(words) if word not in known]
    unknown += _UNSUPPORTED_PHRASES.findall(newest)
    return InvoiceQuestion(_years(messages), wants, unknown)


def _newest_request(messages: list[str]) -> str:
    """The newest message that says what to calculate, or "" if none does."""
    for message in reversed(messages):
        if _wants(message):
            return message
    return ""


def _years(messages: list[str]) -> list[int]:
    """The years in the newest message that has any. "2023 to 2025" includes 2024."""
    years: set[int] = set()
    for message in reversed(messages):
        years = {int(year) for year in _YEAR.findall(message)}
        if years:
            break
    for groups in _YEAR_RANGE.findall(messages[-1]):
        numbers = {int(group) for group in groups if group}
        if ends := numbers & years:
            years.update(range(min(ends), max(ends)))
    return sorted(years)


def _wants(message: str) -> set[str]:
    wants = set()
    if _ASKS_FOR_COUNT.search(message):
        wants.add("count")
    if _ASKS_FOR_TOTAL.search(message):
        wants.add("total")
    statistics = set(re.findall(r"\w+", message)) & STATISTICS
    # "The average amount" asks for one thing. In "How many, and the average?" the word
    # "average" stays unknown, so the fake declines.
    if len(statistics) == 1 and "count" not in wants:
        return statistics
    return wants
