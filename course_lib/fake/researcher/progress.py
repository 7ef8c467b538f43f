"""What the fake researcher can tell from its history, and what it should read next."""

import re
from typing import Any

from course_lib.fake.conversation import Conversation, Exchange
from course_lib.fake.researcher.matching import Question
from course_lib.fake.researcher.passages import Page
from course_lib.fake.researcher.question_needs import unrelated
from course_lib.fake.researcher.vocabulary import related_to
from course_lib.models.history import DENIED

MAX_QUERY_WORDS = 30


class Notes:
    def __init__(self, conversation: Conversation) -> None:
        self.searches = conversation.calls_to("web_search")
        self.reads = conversation.calls_to("read_page")
        self.search_count = _count("Search", self.searches, conversation)
        self.read_count = _count("Page", self.reads, conversation)
        results = [_result(row) for search in self.searches for row in _rows_in(search)]
        self.results = list({result.url: result for result in results}.values())
        texts = {str(r.arguments.get("url")): r.text for r in self.reads if not r.failed}
        self.pages = [Page.read_from(url, text) for url, text in texts.items()]
        self.question = Question(conversation.questions[-1], self.results + self.pages)
        self.words = self.question.words[:MAX_QUERY_WORDS]
        self.earlier_report = _earlier_report(conversation)
        saves = conversation.calls_to("save_report")
        self.saved = next((_saved_report(save) for save in saves if not save.failed), None)
        self.save_was_denied = any(save.text == DENIED for save in saves)

    def other_words(self) -> list[str]:
        """A second query: the subject, and the words that a page might use for it."""
        subject = [need.label for need in self.question.subject]
        related = [other.replace("_", "-") for word in subject for other in related_to(word)]
        return list(dict.fromkeys(self.words + subject + related))[:MAX_QUERY_WORDS]

    def unread_results(self) -> list[str]:
        return self._unread([result.url for result in self.results])

    def leads(self, is_answered: bool) -> list[str]:
        """Unread addresses that look useful, best first. Without an answer it is less picky."""
        question = self.question
        links = [
            url
            for page in self.pages
            for url, words in page.links
            if question.fit(page.title) and not unrelated(question.subject, words)
        ]
        results = list(filter(question.is_about, self.results))
        fits = {result.url: question.fit(result.title, result.text) for result in results}
        ranked = sorted(filter(fits.get, fits), key=lambda url: -fits[url])
        if not is_answered:  # A snippet shows little, so the top result is worth a look anyway.
            return self._unread(links + ranked + list(fits)[:1])
        corrections = [result.url for result in results if "correction" in result.title.lower()]
        best = [url for url in ranked if fits[url] >= 0.75 * fits[ranked[0]] or url in corrections]
        return self._unread(links + best)

    def _unread(self, urls: list[str]) -> list[str]:
        tried = [read.arguments.get("url") for read in self.reads]
        return [url for url in dict.fromkeys(urls) if url not in tried]


def _count(label: str, visible: list[Exchange], conversation: Conversation) -> int:
    """How many it has done. It numbers its own steps, so the count survives a trim."""
    numbers = re.findall(rf"{label} (\d+)", " ".join(conversation.own_words))
    return max([len(visible), *map(int, numbers)])


def _rows_in(exchange: Exchange) -> list[dict[str, Any]]:
    """The dicts in a result that is a list, or that holds one."""
    value = exchange.value
    if isinstance(value, dict):
        value = next((entry for entry in value.values() if isinstance(entry, list)), [])
    return [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []


def _result(row: dict[str, Any]) -> Page:
    url = str(row.get("url", ""))
    return Page(url, str(row.get("title") or url), str(row.get("snippet", "")))


def _earlier_report(conversation: Conversation) -> dict[str, Any] | None:
    listed = [row for call in conversation.calls_to("list_reports") for row in _rows_in(call)]
    asked = _plain(conversation.questions[-1])
    same = (row for row in listed if _plain(str(row.get("query"))) == asked)
    return next((row for row in same if isinstance(row.get("id"), int)), None)


def _plain(question: str) -> list[str]:
    return re.findall(r"\w+", question.casefold())


def _saved_report(save: Exchange) -> dict[str, Any]:
    number = re.search(r"\d+", save.text)
    return {**save.arguments, "id": int(number[0]) if number else 0}
