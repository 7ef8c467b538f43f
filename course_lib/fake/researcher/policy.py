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
from course_lib.fake.ending import filled_in
from course_lib.fake.researcher.matching import Question
from course_lib.fake.researcher.passages import Page
from course_lib.fake.researcher.progress import Notes
from course_lib.fake.researcher.report import Draft, write_report
from course_lib.models.types import Reply

MAX_READS = 7
MAX_SEARCHES = 4
_TOOLS = ("web_search", "read_page", "save_report", "list_reports")
_NUMBER_WORDS = ("zero", "one", "two", "three", "four", "five", "six")
_OTHER_ANGLES = ("", "correction", "news", "details", "guide", "overview")


def has_tools(conversation: Conversation) -> bool:
    return any(name in conversation.tools or conversation.calls_to(name) for name in _TOOLS)


def next_move(conversation: Conversation, strong: bool) -> Reply | Answer:
    return _Researcher(conversation, strong).next_move()


def answer_from(question: str, pages: list[Page], strong: bool) -> Answer:
    return _answer(write_report(Question(question, pages), pages, drop_corrected=strong), question)


def _answer(draft: Draft, question: str, report_id: int = 0, note: str = "") -> Answer:
    sources = [f"[{number}] {url}" for number, url in enumerate(draft.sources, start=1)]
    facts = {"summary": draft.summary, "answer": draft.summary, "sources": draft.sources}
    asked = {"query": question[:2_000], "question": question, "report_id": report_id}
    text = "\n".join([draft.summary, *sources, note]).strip()
    return Answer(text, facts | asked, hands_in_unasked=False)


class _Researcher:
    def __init__(self, conversation: Conversation, strong: bool) -> None:
        self._conversation = conversation
        self._tools = conversation.tools
        self._strong = strong
        self._notes = Notes(conversation)
        self._instructions = conversation.instructions.lower()

    def next_move(self) -> Reply | Answer:
        choice = self._conversation.tool_choice
        if self._conversation.forced_tool:
            return self._use(choice)
        asked_to_plan = re.search(r"\bplan\b", self._instructions) and "plan" not in self._tools
        if asked_to_plan and not self._conversation.own_words and choice != "required":
            return Reply(f"My plan: {' '.join(self._plan())}")
        for name in self._wishes() if choice != "none" else ():
            if name in self._tools:
                return self._use(name)
        spare = [name for name in _TOOLS if name in self._tools and choice == "required"]
        if spare and not self._notes.save_was_denied:
            return replace(self._answer(), spare_call=self._use(spare[0]).tool_calls[0])
        return self._answer()

    def _wishes(self) -> Iterator[str]:
        """The tools that it would like to use now, best first."""
        notes, calls_to = self._notes, self._conversation.calls_to
        if not (notes.search_count or notes.read_count or notes.saved):
            yield from (name for name in ("plan", "list_reports") if not calls_to(name))
        if notes.saved or notes.earlier_report:
            return
        if not calls_to("save_report"):
            yield from self._research_wishes()
            if not calls_to("reflect"):
                yield "reflect"
        if may_try_again(calls_to("save_report")):
            yield "save_report"

    def _research_wishes(self) -> Iterator[str]:
        notes, offered = self._notes, set(self._tools)
        may_read = notes.read_count < self._max_reads()
        failed = sum(search.failed for search in notes.searches)
        if notes.search_count == failed and may_try_again(notes.searches):
            yield "web_search"
        if may_read and notes.leads(is_answered=self._draft.is_sure and bool(notes.pages)):
            yield "read_page"
        if failed < len(notes.searches) and notes.words and notes.search_count - failed < MAX_TRIES:
            yield "web_search"  # One follow-up, for what is missing or has changed.
        # With only one kind of tool at hand, it makes the most of that one.
        may_search = notes.search_count < MAX_SEARCHES
        if may_search and notes.results and not {"read_page", "save_report"} & offered:
            yield "web_search"
        if may_read and notes.unread_results() and not {"web_search", "save_report"} & offered:
            yield "read_page"

    def _max_reads(self) -> int:
        limit = re.search(r"(?:at most|only|up to|no more than) (\w+) pages?", self._instructions)
        word = limit[1] if limit else ""
        if word in _NUMBER_WORDS:
            return _NUMBER_WORDS.index(word)
        return int(word) if re.fullmatch(r"[0-9]{1,2}", word) else MAX_READS

    def _use(self, name: str) -> Reply:
        notes, thought, answer = self._notes, "", self._answer()
        known: dict[str, Any] = {}
        if name == "web_search":
            known["query"], why = self._next_query()
            thought = f"Search {notes.search_count + 1}: {why}"
        elif name == "read_page":
            urls = notes.leads(is_answered=False) or notes.unread_results()
            known["url"] = [*urls, *(result.url for result in notes.results), ""][0]
            linked = any(url == known["url"] for page in notes.pages for url, _ in page.links)
            why = "I will follow a link." if linked else "This result may help."
            thought = f"Page {notes.read_count + 1}: {why}"
        elif name == "plan":
            known = {"steps": self._plan(), "plan": " ".join(self._plan())}
        elif name == "reflect":
            known = self._reflection()
        elif name == "list_reports":
            thought = "First I will see if there is a report on this already."
        answer = Answer(self._draft.summary, answer.facts | known)
        return filled_in(self._tools[name], answer, thought) or Reply(answer.text)

    def _next_query(self) -> tuple[str, str]:
        notes = self._notes
        if all(search.failed for search in notes.searches) and not notes.read_count:
            query = " ".join(notes.words) or notes.question.text[:200]
            return query, "I will start with the words of the question."
        angle = _OTHER_ANGLES[max(1, notes.search_count) % len(_OTHER_ANGLES)]
        why = "Has any of this changed?" if angle == "correction" else "I will try another angle."
        why = why if self._draft.is_sure else "Something is missing, so I will try other words."
        return " ".join([*notes.other_words(), angle]).strip(), why

    def _plan(self) -> list[str]:
        return [
            f"Search for {' '.join(self._notes.words)}.",
            "Read the pages that match, and follow their links.",
            "Search once more, for gaps and corrections.",
            "Save a report with its sources.",
        ]

    def _reflection(self) -> dict[str, Any]:
        titles = "; ".join(page.title for page in self._notes.pages)
        is_answered = self._draft.is_sure
        gaps = self._notes.leads(is_answered) or ([] if is_answered else ["An answer."])
        return {
            "learned": f"I have read: {titles}." if titles else "I have read nothing yet.",
            "missing": ", ".join(gaps) or "Nothing that I know of.",
            "enough": not gaps,
        }

    @cached_property
    def _draft(self) -> Draft:
        notes = self._notes
        if report := notes.earlier_report or notes.saved:  # It stands by what was saved.
            summary = report.get("summary") or f"Report {report['id']} is on this question."
            return Draft(str(summary), list(report.get("sources") or []), is_sure=True)
        if notes.searches and all(search.failed for search in notes.searches):
            return Draft(f"I found nothing, as the search failed. {notes.searches[-1].text}", [])
        if not notes.reads:
            draft = write_report(notes.question, notes.results)
            caveat = "\nI saw only snippets, no whole page." if draft.sources else ""
            return replace(draft, summary=draft.summary + caveat)
        return write_report(notes.question, notes.pages, drop_corrected=self._strong)

    def _answer(self) -> Answer:
        notes, note = self._notes, ""
        report_id = (notes.earlier_report or notes.saved or {"id": 0})["id"]
        if notes.earlier_report:
            note = f"This is from report {report_id}, which was saved earlier."
        elif report_id:
            note = f"Saved as report {report_id}."
        elif self._conversation.calls_to("save_report") and not notes.saved:
            note = "I could not save the report."
        return _answer(self._draft, notes.question.text, report_id, note)
