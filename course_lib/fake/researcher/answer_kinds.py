"""The kinds of thing that a question can ask for, such as a price or a time."""

from dataclasses import dataclass

NUMBER = r"(?:\d[\d,]*|one|two|three|four|five|six|seven|eight|nine|ten|twelve|forty|hundred)"
# "09:15", "7 pm" or "noon"
_TIME = r"\d:\d\d|\d ?[ap]m\b|\bnoon\b|midnight"
# "May" (but not "may"), "Friday", "in 1968", "summer" or "2027-07-09"
_DATE = (
    r"(?-i:January|February|March|April|May|June|July|August|September|October|November|December)"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day|\bin \d{4}|spring|summer|autumn|winter|\d-\d\d-\d"
)
_CURRENCY = r"(?:eur|usd|gbp|sek|nok|dkk|chf|pln|czk|jpy|cny|inr|cad|aud|brl)"
# "30 euros", "SEK 40" or "€5"
_MONEY = rf"\d ?(?:euro|kr|dollar|pound|percent|{_CURRENCY}\b)|\b{_CURRENCY} ?\d|[€$£¥₹]"

PRICE = "a price"
ROUTE = "a way to travel"


@dataclass(frozen=True)
class AnswerKind:
    """The two patterns ignore case, except for a part that is written as (?-i:...)."""

    label: str
    in_question: str
    in_answer: str


# The order matters: words that one kind has matched are removed before the next kind is tried.
ANSWER_KINDS = [
    AnswerKind(  # "How long is the walk?" "It takes 20 minutes."
        "a duration",
        in_question=r"how (?:long|much time|many days)(?: does \w+ last)?",
        in_answer=rf"(?<!\bin ){NUMBER}[ -](?:minute|hour|day|week|year|km)",
    ),
    AnswerKind(  # "What do I pay?" "30 euros."
        PRICE,
        in_question=(
            r"how much|costs?|prices?|fares?|expensive"
            r"|(?<!where do )(?:to|i|we) pay(?! with| by| in)"
        ),
        in_answer=rf"(?<!deposit of )(?:{_MONEY})|(?<!-)\bfree\b|prices include",
    ),
    AnswerKind(
        "a time",
        in_question=r"what time|times|timetable|opening hours",
        in_answer=_TIME,
    ),
    AnswerKind(
        "a date",
        in_question=r"dates?|(?:which|what) (?:days?|months?|year)",
        in_answer=_DATE,
    ),
    AnswerKind(  # "When does it open?", but not "What happens when it rains?"
        "a time or date",
        in_question=r"when(?! (?:i|we|it|you|the)\b)",
        in_answer=f"{_TIME}|{_DATE}",
    ),
    AnswerKind(
        "a frequency",
        in_question=r"how (?:often|frequent\w*)",
        in_answer=r"\bevery\b|daily|twice|\ban hour",
    ),
    AnswerKind(
        "a distance",
        in_question=r"how far|distance",
        in_answer=r"\d (?:km|kilomet|mile|metres)|minutes on foot",
    ),
    AnswerKind(
        "an age",
        in_question=r"how old|age limit|ages?",
        in_answer=r"years old|under \d|(?:built|founded) in",
    ),
    AnswerKind(
        "a size",
        in_question=r"how (?:big|large|tall|high)|size|height",
        in_answer=r"\d (?:litre|metre|km|cm|visitor)",
    ),
    AnswerKind(  # "Who plays?" "The star is Mira Voss." or "Mira Voss headlines."
        "a name",
        in_question=r"who(?! can| may| must| is allowed)|whose",
        in_answer=r"(?-i:[a-z,] [A-Z]\w+ [A-Z]|[A-Z]\w+ \w+ headl)",
    ),
    AnswerKind(  # "Where is she from?" "She is from Ghent."
        "a place of origin",
        in_question=r"where(?= (?:is|are) [^?]* from\b)",
        in_answer=r"(?-i:from [A-Z])|\bborn\b",
    ),
    AnswerKind(  # "How do I get there?" "Take the bus."
        ROUTE,
        in_question=(
            r"(?:how (?:do|can|does|should) \w+|how to|way to) (?:get|go|come|travel|reach)"
            r"(?= to| there| from| over| (?-i:[A-Z]))"
        ),
        in_answer=r"\btrain\b|\bbus\b|ferry",
    ),
]
