"""Outcomes as cards, for a notebook and for the feedback page."""

from dataclasses import dataclass
from html import escape

from course_lib.agent import markup
from course_lib.agent.markup import AMBER, BLUE, GREEN, GREY, RED
from course_lib.agent.trace import run_html
from course_lib.homework.judging import Outcome

_COLOURS = {"passed": GREEN, "not yet": AMBER, "endless": RED, "not marked": RED}


@dataclass(frozen=True, repr=False)
class Shown:
    """HTML for a notebook, and the same in plain text for a terminal."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return markup.frame(self.html)


def outcome_card(title: str, outcome: Outcome, note: str = "") -> str:
    colour = _COLOURS.get(outcome.status, GREY)
    html = markup.row(outcome.status, colour, f"<b>{escape(title)}</b> {markup.quiet(note)}")
    for label, text in outcome.lines.items():
        body = markup.text(text, code=label in ("expected", "got"), fold_after=900)
        html += markup.row(label, BLUE if label == "hint" else GREY, body)
    if outcome.printed:
        html += markup.fold("What your code printed", markup.text(outcome.printed, code=True))
    if outcome.run:
        html += markup.fold("The trace of this run", run_html(outcome.run))
    return markup.card(html, colour)


def message(label: str, text: str) -> Shown:
    html = markup.card(markup.row(label, BLUE, markup.text(text, fold_after=4_000)), BLUE)
    return Shown(f"{label}: {text}", html)
