"""The fake bookkeeper. At every step it works out, from the messages alone, what is missing."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from course_lib.fake.bookkeeper.question import STATISTICS, Question, understand
from course_lib.fake.conversation import (
    Answer,
    Conversation,
    OfferedTool,
    may_try_again,
    out_of_repertoire,
)
from course_lib.models.types import Reply, ToolCall

# A tool is used only if its whole name says that it does the job. send_invoices does none.
_READ = "(?:get|fetch|list|load|find|read|query|search|lookup|calculate|compute)"
_OF_WHAT = "(?:_(?:all|the|of|by|for|in|per|year|invoices?|amounts?|numbers|values|rows|data|kr))*"
_JOBS = {
    "convert": "convert(?:_currency|_amount)?(?:_to_kr)?|to_kr",
    "sum": "(?:invoices?_)?(?:sum|total|add_up|add_(?:numbers|amounts|values))",
    "count": "(?:invoices?_)?count|number|(?:all_)?invoices",
    **{word: word for word in STATISTICS},
}
_NAMES_OF_THE_TOTAL = "total sum amount kr answer result value"
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"
_KR = ("kr", "sek", "nok", "dkk")


class _NextMove(Exception):
    """Raised where the calculation needs something that the messages do not hold yet."""

    def __init__(self, move: Reply | Answer) -> None:
        self.move = move


@dataclass
class _Group:
    """A year's invoices in one currency. The amounts are known only if a tool listed them."""

    count: int
    amounts: list[float] | None = None


def is_about_invoices(conversation: Conversation) -> bool:
    mentions = "invoic" in " ".join([*conversation.questions, *conversation.tools]).lower()
    return mentions or bool(_tools_by_job(conversation))


def understands(conversation: Conversation) -> bool:
    if not _tools_by_job(conversation):
        return False
    question = understand(conversation.questions)
    return bool(question.wants) and not question.unknown_words


def next_move(conversation: Conversation) -> Reply | Answer:
    question = understand(conversation.questions)
    if question.unknown_words or not question.wants:
        what = ", ".join(map(repr, question.unknown_words[:5])) or "what you want to know"
        return out_of_repertoire(
            f"I do not understand {what}. Try 'How many invoices are there for 2024?' or "
            "'What is the total for 2025?'."
        )
    if not question.years:
        return Answer("Which year do you mean? (I am a fake model, and need it as four digits.)")
    try:
        return _Books(conversation).answer(question)
    except _NextMove as needed:
        return needed.move


def _tools_by_job(conversation: Conversation) -> dict[str, OfferedTool]:
    return {
        job: offered
        for name, offered in reversed(conversation.tools.items())  # so that the first one wins
        for job, names in _JOBS.items()
        if re.fullmatch(f"(?:{_READ}_)?(?:{names}){_OF_WHAT}", name.lower())
    }


class _Books:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._tools = _tools_by_job(conversation)
        self._progress = ""
        self._facts: dict[str, Any] = {}
        self._last_call: ToolCall | None = None

    def answer(self, question: Question) -> Answer:
        if statistic := min(question.wants & STATISTICS, default=None):
            reports = [self._statistic(year, statistic) for year in question.years]
        else:
            reports = [self._report(year, "total" in question.wants) for year in question.years]
        facts = self._facts if len(reports) == 1 else {}  # One field cannot hold two years.
        return Answer(" ".join(reports), facts, spare_call=self._last_call)

    def _note(self, value: object, names: str) -> None:
        """Keep a fact under each name that a done tool might have for it."""
        self._facts |= dict.fromkeys(names.split(), value)

    def _statistic(self, year: int, word: str) -> str:
        result = self._ask(word, {"year": year}, f"I will look up the {word}.")
        self._check_takes_a_year(word)
        self._note(result, f"{word} answer result value")
        return f"For {year}, {self._tools[word].name} gives {result}."

    def _report(self, year: int, wants_total: bool) -> str:
        self._facts |= {"year": year, "currency": "kr"}
        if "count" not in self._tools and "sum" in self._tools and wants_total:
            total = self._sum(year, "kr", _Group(0))
            self._note(total, _NAMES_OF_THE_TOTAL)
            return f"The invoices for {year} add up to {_figure(total)} kr."
        found = self._ask("count", {"year": year}, f"First I will look at {year}.")
        if not (
            isinstance(found, list) and all(isinstance(r, dict) and "year" in r for r in found)
        ):
            self._check_takes_a_year("count")
        groups = _groups(found, year)
        count = sum(group.count for group in groups.values())
        self._note(count, "count number invoice_count number_of_invoices invoices")
        if not wants_total or count == 0:
            self._note(count, "total answer result value")
        if count == 0:
            return f"There are no invoices for {year}."
        self._progress = f"There are {count:,} invoices for {year}. "
        if not wants_total:
            return self._progress.strip()
        total, notes = 0.0, ""
        for currency, group in groups.items():
            amount = in_kr = self._sum(year, currency, group)
            if currency.lower() not in _KR:
                thought = f"I cannot add {currency} to kr, so I will convert it."
                arguments = {"amount": amount, "currency": currency}
                in_kr = _number(self._ask("convert", arguments, thought))
                notes += f" Of that, {_figure(in_kr)} kr is from {_figure(amount)} {currency}."
            total += in_kr
        self._note(_tidy(total), _NAMES_OF_THE_TOTAL)
        return f"The {count:,} invoices for {year} add up to {_figure(total)} kr.{notes}"

    def _sum(self, year: int, currency: str, group: _Group) -> float:
        adder = self._tools.get("sum")
        if adder is None and group.amounts is not None:
            return sum(group.amounts)
        arguments: dict[str, Any] = {"year": year, "currency": currency}
        for name, schema in adder.parameters.items() if adder else ():
            if schema.get("type") == "array" and group.amounts is not None:
                arguments[name] = group.amounts
        if adder and currency != "kr" and not (set(arguments) - {"year"}) & set(adder.parameters):
            if group.amounts is not None:
                return sum(group.amounts)
            raise self._stuck(f"{adder.name} cannot keep {currency} and kr apart")
        if adder and not set(arguments) & set(adder.parameters) - {"currency"}:
            self._check_takes_a_year("sum")
        thought = f"Now I will add up the ones in {currency}."
        return _number(self._ask("sum", arguments, thought), re.escape(currency))

    def _check_takes_a_year(self, job: str) -> None:
        if "year" not in self._tools[job].parameters:
            raise self._stuck(f"{self._tools[job].name} takes no year, so it may cover them all")

    def _ask(self, job: str, known: dict[str, Any], thought: str) -> Any:
        """A tool's result from the history. If it is not there yet, the next move is to call."""
        offered = self._tools.get(job)
        if not self._conversation.tools:
            raise _NextMove(Answer("I cannot see your invoices, so I do not know. Sorry."))
        if offered is None:
            doing = f"find the {job}" if job in STATISTICS else f"{job} them"
            raise self._stuck(f"I have no tool to {doing}")
        if missing := offered.lacks(known):
            raise _NextMove(
                out_of_repertoire(f"I do not know what {offered.name} needs as {missing[0]!r}.")
            )
        call = offered.call(known)
        tries = self._conversation.tries_of(call)
        if results := [attempt.value for attempt in tries if not attempt.failed]:
            self._last_call = call
            return results[-1]
        if not may_try_again(tries):
            raise self._stuck(f"the tool said: {tries[-1].text.rstrip('.'):.300}")
        if self._conversation.tool_choice not in ("auto", "required", offered.name):
            raise self._stuck(f"I would need to call {offered.name}")
        raise _NextMove(
            Reply("That failed. I will try again." if tries else thought, tool_calls=[call])
        )

    def _stuck(self, reason: str) -> _NextMove:
        text = f"{self._progress}I cannot finish, because {reason}."
        # A forced tool needs the year. A done tool must not get half a result.
        facts = self._facts if self._conversation.forced_tool in self._tools.values() else {}
        return _NextMove(Answer(text, facts, spare_call=self._last_call))


def _groups(result: Any, year: int) -> dict[str, _Group]:
    """Read a list of invoices or of amounts, counts by currency, or one count."""
    if isinstance(result, dict):
        if lists := [value for value in result.values() if isinstance(value, list)]:
            rest = [
                value for key, value in result.items() if key != "year" and value is not lists[0]
            ]
            if any(value != len(lists[0]) for value in rest):  # It may be one page of many.
                raise _unreadable(result)
            return _groups(lists[0], year)
        if all(len(key) <= 3 and isinstance(count, int) for key, count in result.items()):
            return {currency: _Group(count) for currency, count in result.items()}
    if isinstance(result, list):
        amounts = defaultdict(list)
        for row in (row if isinstance(row, dict) else {"amount": row} for row in result):
            if str(row.get("year", year)) == str(year):
                currency = str(row.get("currency", "kr"))
                amounts[currency].append(_number(row, currency))
        return {currency: _Group(len(found), found) for currency, found in amounts.items()}
    return {"kr": _Group(int(_number(result, "invoices|rows")))}


def _number(result: Any, unit: str = "kr") -> float:
    """The figure in a result that is just a figure, in this unit. The fake guesses at no other."""
    if isinstance(result, dict) and str(result.get("currency", unit)).lower() in (
        unit.lower(),
        *_KR,
    ):
        for wanted in ("total", "sum", "amount", "count|rows|result"):
            if keys := [key for key in result if re.search(wanted, key)]:
                return _number(result[keys[0]], unit)
    elif isinstance(result, int | float) and not isinstance(result, bool):
        return result
    elif isinstance(result, str):
        words = r"(?:(?:the|there|are|is|total|sum|count|found)[: ]+)*"
        if found := re.fullmatch(rf"(?i){words}({_NUMBER})(?: (?:{unit}))?\.?", result.strip()):
            return _tidy(float(found[1].replace(",", "")))
    raise _unreadable(result)


def _unreadable(result: Any) -> _NextMove:
    return _NextMove(
        out_of_repertoire(
            f"I am not sure how to read the tool result {json.dumps(result):.120}. "
            "I need one plain number, or a list of all the invoices, as JSON."
        )
    )


def _tidy(number: float) -> float:
    return int(number) if float(number).is_integer() else round(number, 2)


def _figure(number: float) -> str:
    return f"{_tidy(number):,}"
