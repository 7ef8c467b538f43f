"""The fake researcher: search, read, follow up, save, and say what it found.

The strong one differs in one staged way. It leaves out a page that a later page corrects,
while the cheap one quotes both.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from course_lib.fake.conversation import MAX_TRIES, Answer, Conversation, may_try_again
from course_lib.fake.ending import call_with_answer
from course_lib.fake.researcher.matching import ResearchQuestion
from course_lib.fake.researcher.passages import Page
from course_lib.fake.researcher.progress import Progress
from course_lib.fake.researcher.report import Report, write_report
from course_lib.models.types import Reply, ToolCall

MAX_READS = 7
MAX_SEARCHES = 4
_TOOLS = ("web_search", "read_page", "save_report", "list_reports")
# In the instructions: "Read at most three pages."
_PAGE_LIMIT = re.compile(r"(?:at most|only|up to|no more than) (\w+) pages?")
_NUMBER_WORDS = {"zero": 0, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
# Each search adds the next of these words to its query. The first search adds none.
_EXTRA_QUERY_WORDS = ("", "correction", "news", "details", "guide", "overview")


def has_tools(conversation: Conversation) -> bool:
    return any(name in conversation.tools or conversation.calls_to(name) for name in _TOOLS)


def next_move(conversation: Conversation, strong: bool) -> Reply | Answer:
    return _Researcher(conversation, strong).next_move()


def answer_from(question: str, pages: list[Page], strong: bool) -> Answer:
    """An answer from pages that were pasted into the prompt."""
    report = write_report(ResearchQuestion(question, pages), pages, drop_corrected=strong)
    return _as_answer(report, question)


def _as_answer(report: Report, question: str, report_id: int = 0, note: str = "") -> Answer:
    sources = [f"[{number}] {url}" for number, url in enumerate(report.sources, start=1)]
    text = "\n".join([report.summary, *sources, note]).strip()
    facts = {
        "summary": report.summary,
        "answer": report.summary,
        "sources": report.sources,
        "query": question[:2_000],
        "question": question,
        "report_id": report_id,
    }
    return Answer(text, facts, prefers_done_tool=False)


class _Researcher:
    def __init__(self, conversation: Conversation, strong: bool) -> None:
        self._conversation = conversation
        self._tools = conversation.tools
        self._strong = strong
        self._progress = Progress(conversation)
        self._instructions = conversation.instructions.lower()

    def next_move(self) -> Reply | Answer:
        if forced := self._conversation.forced_tool:
            return self._use(forced.name)
        if self._should_plan_in_text():
            return Reply(f"My plan: {' '.join(self._plan())}")
        if self._conversation.tool_choice != "none":
            for name in self._wanted_tools():
                if name in self._tools:
                    return self._use(name)
        return replace(self._answer(), spare_call=self._spare_call())

    def _should_plan_in_text(self) -> bool:
        if self._conversation.own_replies or self._conversation.tool_choice == "required":
            return False
        is_asked_to_plan = bool(re.search(r"\bplan\b", self._instructions))
        return is_asked_to_plan and "plan" not in self._tools

    def _spare_call(self) -> ToolCall | None:
        """A call to make when the work is finished, but tool_choice requires one."""
        if self._conversation.tool_choice != "required" or self._progress.save_was_denied:
            return None
        for name in _TOOLS:
            if name in self._tools:
                return self._use(name).tool_calls[0]
        return None

    def _wanted_tools(self) -> Iterator[str]:
        """The tools that it would like to use now, best first. Some may not be offered."""
        progress = self._progress
        if not progress.has_started:
            for name in ("plan", "list_reports"):
                if not self._conversation.calls_to(name):
                    yield name
        if progress.stored_report:
            return
        if not progress.saves:
            yield from self._wanted_research_tools()
            if not self._conversation.calls_to("reflect"):
                yield "reflect"
        if may_try_again(progress.saves):
            yield "save_report"

    def _wanted_research_tools(self) -> Iterator[str]:
        progress = self._progress
        may_read = progress.read_count < self._max_reads()
        good_searches = progress.search_count - progress.failed_search_count

        if good_searches == 0 and may_try_again(progress.searches):
            yield "web_search"

        is_answered = bool(progress.pages) and self._report.is_sure
        if may_read and progress.urls_to_read(is_answered):
            yield "read_page"

        # It searches a second time, for what is missing or has changed.
        if progress.has_a_successful_search and progress.query_words and good_searches < MAX_TRIES:
            yield "web_search"

        # If it can only search, or only read, it does more of that.
        if "save_report" not in self._tools:
            may_search = progress.search_count < MAX_SEARCHES
            if "read_page" not in self._tools and may_search and progress.results:
                yield "web_search"
            if "web_search" not in self._tools and may_read and progress.unread_results():
                yield "read_page"

    def _max_reads(self) -> int:
        limit = _PAGE_LIMIT.search(self._instructions)
        if limit is None:
            return MAX_READS
        number = limit[1]
        if re.fullmatch(r"[0-9]{1,2}", number):
            return int(number)
        return _NUMBER_WORDS.get(number, MAX_READS)

    def _use(self, name: str) -> Reply:
        match name:
            case "web_search":
                return self._search()
            case "read_page":
                return self._read()
            case "plan":
                steps = self._plan()
                return self._call(name, {"steps": steps, "plan": " ".join(steps)})
            case "reflect":
                return self._call(name, self._reflection())
            case "list_reports":
                thought = "First I will see if there is a report on this already."
                return self._call(name, {}, thought)
            case _:
                return self._call(name, {})

    def _call(self, name: str, arguments: dict[str, Any], thought: str = "") -> Reply:
        """A call with these arguments. The facts of the report fill the tool's other parameters."""
        answer = Answer(self._report.summary, self._answer().facts | arguments)
        return call_with_answer(self._tools[name], answer, thought) or Reply(answer.text)

    def _search(self) -> Reply:
        progress = self._progress
        if not progress.has_a_successful_search and progress.read_count == 0:
            query = " ".join(progress.query_words) or progress.question.text[:200]
            reason = "I will start with the words of the question."
        else:
            position = max(1, progress.search_count) % len(_EXTRA_QUERY_WORDS)
            extra_word = _EXTRA_QUERY_WORDS[position]
            query = " ".join([*progress.wider_query_words(), extra_word]).strip()
            reason = self._reason_to_search_again(extra_word)
        thought = f"Search {progress.search_count + 1}: {reason}"
        return self._call("web_search", {"query": query}, thought)

    def _reason_to_search_again(self, extra_word: str) -> str:
        if not self._report.is_sure:
            return "Something is missing, so I will try other words."
        if extra_word == "correction":
            return "Has any of this changed?"
        return "I will try another angle."

    def _read(self) -> Reply:
        progress = self._progress
        url = self._next_url()
        reason = "I will follow a link." if progress.is_linked(url) else "This result may help."
        return self._call("read_page", {"url": url}, f"Page {progress.read_count + 1}: {reason}")

    def _next_url(self) -> str:
        """When tool_choice forces a read, this may be a page that was read before, or ""."""
        progress = self._progress
        candidates = progress.urls_to_read(is_answered=False)
        candidates += progress.unread_results()
        candidates += [result.url for result in progress.results]
        return candidates[0] if candidates else ""

    def _plan(self) -> list[str]:
        return [
            f"Search for {' '.join(self._progress.query_words)}.",
            "Read the pages that match, and follow their links.",
            "Search once more, for gaps and corrections.",
            "Save a report with its sources.",
        ]

    def _reflection(self) -> dict[str, Any]:
        titles = "; ".join(page.title for page in self._progress.pages)
        is_answered = self._report.is_sure
        gaps = self._progress.urls_to_read(is_answered)
        if not gaps and not is_answered:
            gaps = ["An answer."]
        return {
            "learned": f"I have read: {titles}." if titles else "I have read nothing yet.",
            "missing": ", ".join(gaps) or "Nothing that I know of.",
            "enough": not gaps,
        }

    @cached_property
    def _report(self) -> Report:
        """What it would report if it stopped now."""
        progress = self._progress
        if stored := progress.stored_report:
            summary = stored.get("summary") or f"Report {stored['id']} is on this question."
            return Report(str(summary), list(stored.get("sources") or []), is_sure=True)
        if progress.searches and not progress.has_a_successful_search:
            error = progress.searches[-1].text
            return Report(f"I found nothing, as the search failed. {error}", [])
        if progress.reads:
            return write_report(progress.question, progress.pages, drop_corrected=self._strong)
        report = write_report(progress.question, progress.results)
        if report.sources:
            return replace(report, summary=f"{report.summary}\nI saw only snippets, no whole page.")
        return report

    def _answer(self) -> Answer:
        progress = self._progress
        report_id = progress.stored_report["id"] if progress.stored_report else 0
        if progress.earlier_report:
            note = f"This is from report {report_id}, which was saved earlier."
        elif report_id:
            note = f"Saved as report {report_id}."
        elif progress.saves and not progress.saved_report:
            note = "I could not save the report."
        else:
            note = ""
        return _as_answer(self._report, progress.question.text, report_id, note)
