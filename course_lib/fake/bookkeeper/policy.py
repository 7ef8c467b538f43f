"""The fake bookkeeper. At every step it works out, from the messages alone, what is missing."""

import json
import re
from typing import Any

from course_lib.fake.bookkeeper.jobs import tools_by_job
from course_lib.fake.bookkeeper.question import STATISTICS, InvoiceQuestion, read_question
from course_lib.fake.bookkeeper.tool_results import (
    NAMES_OF_KR,
    InvoiceGroup,
    UnreadableResult,
    groups_by_currency,
    number_in,
    rounded,
    rows_have_years,
)
from course_lib.fake.conversation import Answer, Conversation, cannot_do, may_try_again
from course_lib.models.types import Reply, ToolCall

# The names that the parameters of a done tool may have.
_NAMES_OF_THE_ANSWER = ["answer", "result", "value"]
_NAMES_OF_THE_TOTAL = ["total", "sum", "amount", "kr", *_NAMES_OF_THE_ANSWER]
_NAMES_OF_THE_COUNT = ["count", "number", "invoice_count", "number_of_invoices", "invoices"]


class _NextMove(Exception):
    """Raised where the calculation needs something that the messages do not hold yet."""

    def __init__(self, move: Reply | Answer) -> None:
        self.move = move


def is_about_invoices(conversation: Conversation) -> bool:
    text = " ".join([*conversation.questions, *conversation.tools]).lower()
    return "invoic" in text or bool(tools_by_job(conversation))


def understands(conversation: Conversation) -> bool:
    if not tools_by_job(conversation):
        return False
    return read_question(conversation.questions).is_understood


def next_move(conversation: Conversation) -> Reply | Answer:
    question = read_question(conversation.questions)
    if not question.is_understood:
        unknown = ", ".join(repr(word) for word in question.unknown_words[:5])
        return cannot_do(
            f"I do not understand {unknown or 'what you want to know'}. "
            "Try 'How many invoices are there for 2024?' or 'What is the total for 2025?'."
        )
    if not question.years:
        return Answer("Which year do you mean? (I am a fake model, and need it as four digits.)")
    try:
        return _Calculation(conversation).answer(question)
    except _NextMove as needed:
        return needed.move
    except UnreadableResult as error:
        return cannot_do(
            f"I am not sure how to read the tool result {json.dumps(error.result):.120}. "
            "I need one plain number, or a list of all the invoices, as JSON."
        )


class _Calculation:
    """It starts from the beginning at every step, and stops at the first result that is missing."""

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._tools = tools_by_job(conversation)
        self._known_so_far = ""  # what it can say if it cannot finish
        self._facts: dict[str, Any] = {}
        self._last_call: ToolCall | None = None

    def answer(self, question: InvoiceQuestion) -> Answer:
        texts = [self._answer_for(year, question.wants) for year in question.years]
        facts = self._facts if len(texts) == 1 else {}  # One field cannot hold two years.
        return Answer(" ".join(texts), facts, spare_call=self._last_call)

    def _answer_for(self, year: int, wants: set[str]) -> str:
        if statistics := wants & STATISTICS:
            [statistic] = statistics
            return self._statistic(year, statistic)

        self._facts["year"] = year
        self._facts["currency"] = "kr"
        can_only_sum = "sum" in self._tools and "count" not in self._tools
        if "total" in wants and can_only_sum:
            total = self._sum(year, "kr", amounts=None)
            self._keep_fact(total, _NAMES_OF_THE_TOTAL)
            return f"The invoices for {year} add up to {_shown(total)} kr."

        groups = self._invoices_of(year)
        count = sum(group.count for group in groups.values())
        self._keep_fact(count, _NAMES_OF_THE_COUNT)
        if "total" not in wants or count == 0:
            self._keep_fact(count, ["total", *_NAMES_OF_THE_ANSWER])
        if count == 0:
            return f"There are no invoices for {year}."
        self._known_so_far = f"There are {count:,} invoices for {year}."
        if "total" in wants:
            return self._total(year, count, groups)
        return self._known_so_far

    def _keep_fact(self, value: object, names: list[str]) -> None:
        for name in names:
            self._facts[name] = value

    def _statistic(self, year: int, statistic: str) -> str:
        result = self._result_of(statistic, {"year": year}, f"I will look up the {statistic}.")
        self._check_takes_a_year(statistic)
        self._keep_fact(result, [statistic, *_NAMES_OF_THE_ANSWER])
        return f"For {year}, {self._tools[statistic].name} gives {result}."

    def _invoices_of(self, year: int) -> dict[str, InvoiceGroup]:
        result = self._result_of("count", {"year": year}, f"First I will look at {year}.")
        if not rows_have_years(result):
            self._check_takes_a_year("count")
        return groups_by_currency(result, year)

    def _total(self, year: int, count: int, groups: dict[str, InvoiceGroup]) -> str:
        total = 0.0
        conversions = ""
        for currency, group in groups.items():
            amount = self._sum(year, currency, group.amounts)
            if currency.lower() in NAMES_OF_KR:
                total += amount
            else:
                in_kr = self._converted(amount, currency)
                total += in_kr
                conversions += f" Of that, {_shown(in_kr)} kr is from {_shown(amount)} {currency}."
        self._keep_fact(rounded(total), _NAMES_OF_THE_TOTAL)
        return f"The {count:,} invoices for {year} add up to {_shown(total)} kr.{conversions}"

    def _converted(self, amount: float, currency: str) -> float:
        thought = f"I cannot add {currency} to kr, so I will convert it."
        arguments = {"amount": amount, "currency": currency}
        return number_in(self._result_of("convert", arguments, thought))

    def _sum(self, year: int, currency: str, amounts: list[float] | None) -> float:
        """The sum in one currency. If no tool can give it, the fake adds up the amounts itself."""
        tool = self._tools.get("sum")
        if tool is None:
            if amounts is None:
                raise self._no_tool_for("sum")
            return sum(amounts)

        arguments: dict[str, Any] = {"year": year, "currency": currency}
        if amounts is not None:
            for name, schema in tool.parameters.items():
                if schema.get("type") == "array":
                    arguments[name] = amounts
        accepted = set(arguments) & set(tool.parameters)

        would_mix_currencies = accepted <= {"year"}
        if currency != "kr" and would_mix_currencies:
            if amounts is None:
                raise self._cannot_finish(f"{tool.name} cannot keep {currency} and kr apart")
            return sum(amounts)
        if accepted <= {"currency"}:
            self._check_takes_a_year("sum")
        result = self._result_of("sum", arguments, f"Now I will add up the ones in {currency}.")
        return number_in(result, unit=re.escape(currency))

    def _check_takes_a_year(self, job: str) -> None:
        tool = self._tools[job]
        if "year" not in tool.parameters:
            raise self._cannot_finish(f"{tool.name} takes no year, so it may cover them all")

    def _result_of(self, job: str, arguments: dict[str, Any], thought: str) -> Any:
        """A tool's result from the history. If it is not there yet, the next move is to call."""
        tool = self._tools.get(job)
        if tool is None:
            raise self._no_tool_for(job)
        if missing := tool.missing_parameters(arguments):
            raise _NextMove(cannot_do(f"I do not know what {tool.name} needs as {missing[0]!r}."))

        call = tool.call(arguments)
        tries = self._conversation.tries_of(call)
        if results := [attempt.value for attempt in tries if not attempt.failed]:
            self._last_call = call
            return results[-1]

        if not may_try_again(tries):
            raise self._cannot_finish(f"the tool said: {tries[-1].text.rstrip('.'):.300}")
        if not self._conversation.may_call(tool.name):
            raise self._cannot_finish(f"I would need to call {tool.name}")
        if tries:
            thought = "That failed. I will try again."
        raise _NextMove(Reply(thought, tool_calls=[call]))

    def _no_tool_for(self, job: str) -> _NextMove:
        if not self._conversation.tools:
            return _NextMove(Answer("I cannot see your invoices, so I do not know. Sorry."))
        action = f"find the {job}" if job in STATISTICS else f"{job} them"
        return self._cannot_finish(f"I have no tool to {action}")

    def _cannot_finish(self, reason: str) -> _NextMove:
        text = f"{self._known_so_far} I cannot finish, because {reason}.".lstrip()
        # An invoice tool that is forced needs the year. A done tool must not get half a result.
        is_invoice_tool_forced = self._conversation.forced_tool in self._tools.values()
        facts = self._facts if is_invoice_tool_forced else {}
        return _NextMove(Answer(text, facts, spare_call=self._last_call))


def _shown(number: float) -> str:
    return f"{rounded(number):,}"
