"""Outcomes as cards, for a notebook and for the feedback page."""

import re
from dataclasses import dataclass
from html import escape

from course_lib.agent import markup
from course_lib.agent.markup import AMBER, BLUE, GREEN, GREY, RED
from course_lib.agent.trace import run_html
from course_lib.homework.case_runner import Outcome

_COLOURS = {"passed": GREEN, "not yet": AMBER, "endless": RED, "not marked": RED}
_VALUES = ("expected", "got")


@dataclass(frozen=True, repr=False)
class Feedback:
    """HTML for a notebook, and the same in plain text for a terminal."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return markup.frame(self.html)


def outcome_card(title: str, outcome: Outcome, note: str = "") -> str:
    colour = _COLOURS.get(outcome.status, GREY)
    aside = markup.quiet(f" · {note}") if note else ""
    html = markup.row(outcome.status, colour, f"<b>{escape(title)}</b>{aside}")
    for label, text in outcome.lines.items():
        html += _detail_row(label, text)
    if outcome.printed:
        html += markup.fold("What your code printed", markup.text(outcome.printed, code=True))
    if outcome.run:
        html += markup.fold("The trace of this run", run_html(outcome.run))
    return markup.card(html, colour)


def _detail_row(label: str, text: str) -> str:
    if label in _VALUES:
        return markup.row(label, GREY, markup.text(text, code=True, fold_after=900))
    return markup.row(label, BLUE if label == "hint" else GREY, _prose(text))


def message(label: str, text: str) -> Feedback:
    html = markup.card(markup.row(label, BLUE, _prose(text)), BLUE)
    return Feedback(f"{label}: {text}", html)


def _prose(text: str) -> str:
    """Escaped text, with what stands in `backticks` shown as code."""
    return re.sub(r"`([^`<>]+)`", r"<code>\1</code>", markup.text(text, fold_after=4_000))
