"""The fake researcher's one rule.

A passage answers a question only if it is on the subject, has the kind of thing that was asked for
(such as a price or a time), and every word of the question that matters is in it or in its
headings. A related word helps to find a passage, but it never makes that passage an answer.
"""

import re
from dataclasses import dataclass

from course_lib.fake.researcher.passages import Page
from course_lib.fake.researcher.question_needs import (
    PRICE,
    ROUTE,
    Need,
    lacking,
    needs_of,
    unrelated,
    word_need,
)
from course_lib.fake.researcher.vocabulary import stem

MAX_QUESTION_CHARACTERS = 400
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
# "What does Polderfest cost?" has a name but no subject. This is what it must be about.
_USUAL_SUBJECTS = {PRICE: "ticket", ROUTE: "travel"}


@dataclass(frozen=True)
class Quote:
    page: Page
    passage: str
    lacks: list[Need]
    unrelated: list[Need]  # what it lacks even when related words count
    fit: int


class Question:
    def __init__(self, text: str, pages: list[Page]) -> None:
        self.text = text
        text = text[:MAX_QUESTION_CHARACTERS]
        needs = needs_of(text)
        self.words = [need.label for need in needs if need.is_word]
        # The name of a site, or a year, is on very many pages and picks out none of them.
        sites = {stem(page.site) for page in pages}
        self._names = [n for n in needs if sites & {n.stem, *n.related} or _YEAR.match(n.label)]
        # A question that names no year is about the newest one.
        years = [year for page in pages for year in _YEAR.findall(page.title)]
        self._years = set(_YEAR.findall(text) or sorted(years)[-1:])
        if self._names and not self._subject_in(needs):
            usual = [_USUAL_SUBJECTS[n.label] for n in needs if n.label in _USUAL_SUBJECTS]
            needs.append(word_need(usual[0] if usual else "overview"))
        self.needs, self.subject = needs, self._subject_in(needs)

    @property
    def parts(self) -> list[list[Need]]:
        """The needs of each question in one such as "Can kids come, and are dogs allowed?"."""
        parts: list[list[Need]] = []
        for text in re.split(r"\band\b|\?", self.text[:MAX_QUESTION_CHARACTERS]):
            part = [need for need in needs_of(text) if need in self.needs]
            if parts and not (self._subject_in(part) and self._subject_in(parts[-1])):
                parts[-1] += part  # "...and what does it cost?" is not a question by itself.
            else:
                parts.append(part)
        return parts if len(parts) > 1 else []

    def is_about(self, page: Page) -> bool:
        """Does the page have the question's names, and no other year in its title?"""
        asked, written = (set(_YEAR.findall(text)) for text in (self.text, page.title))
        is_of_another_year = asked and written and not asked & written
        lacks_a_name = unrelated(self._names, page.title, page.site, page.text)
        return not is_of_another_year and not lacks_a_name

    def fit(self, title: str, text: str = "") -> int:
        """Points for each word of the subject: more in a title, and fewer for a related word."""
        points = 0
        for place in (title, f"{title} {text}"):
            points += len(self.subject) - len(lacking(self.subject, place))
            points += len(self.subject) - len(unrelated(self.subject, place))
        return points

    def quotes(self, pages: list[Page], needs: list[Need]) -> list[Quote]:
        """The passages that are on the subject, best first. Those that answer lack nothing."""
        words = [need for need in needs if need in self.subject]
        names = [need for need in needs if need in self._names]
        kinds = [need for need in needs if not need.is_word]
        quotes = []
        for page in filter(self.is_about, pages):
            # A name or a year may stand anywhere on the page.
            page_lacks = lacking(names, page.title, page.site, page.text) + self._year_lacked(page)
            for heading, passage in zip(page.headings, page.passages, strict=True):
                lacks_kinds = lacking(kinds, passage)
                lacks = lacking(words, heading, passage) + lacks_kinds + page_lacks
                far = unrelated(words, heading, passage) + lacks_kinds
                quotes.append(Quote(page, passage, lacks, far, self.fit(heading, passage)))
        quotes = [quote for quote in quotes if quote.fit]
        return sorted(quotes, key=lambda q: (len(q.unrelated), -q.fit, -self.fit("", q.passage)))

    def _year_lacked(self, page: Page) -> list[Need]:
        written = set(_YEAR.findall(page.title))
        if not written or written & self._years:
            return []
        return [word_need(year) for year in sorted(self._years)]

    def _subject_in(self, needs: list[Need]) -> list[Need]:
        return [need for need in needs if need.is_word and need not in self._names]
