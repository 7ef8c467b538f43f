"""The HTML that grading writes: a feedback page a student, and one with every AGENT.md."""

from collections.abc import Iterable
from html import escape

from markdown_it import MarkdownIt

from course_lib.agent import markup
from course_lib.homework import catalogue
from course_lib.homework.case_runner import Outcome
from course_lib.homework.feedback import message, outcome_card
from course_lib.homework.marking.marks import Marks
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.grading.manual import ManualMark
from course_lib.teacher.grading.rows import Row

_RUBRIC = MarkdownIt("js-default")  # It has tables, and lets no HTML through.
_STYLE = (
    "body{font-family:sans-serif;max-width:900px;margin:1em auto;padding:0 1em;"
    "overflow-wrap:break-word}table{border-collapse:collapse;width:100%}"
    "th,td{text-align:left;vertical-align:top;padding:4px 8px;border-bottom:1px solid #ccc}"
)
_NOT_HANDED_IN = Outcome("not marked", hint="Its notebook was not in what you handed in.")


def feedback_page(row: Row, marks: Marks | None, key: MarkingScheme) -> str:
    name, manual = ": ".join(filter(None, [row.student.name, key.assignment.name])), row.manual
    if marks is None:
        return page(f"Feedback for {name}", f"<p>Nothing was handed in.</p>{_own_words(manual)}")
    html = _score(marks, key) + _own_words(manual)
    if manual.points is not None and row.total is not None:
        html += f"<p><b>In all: {row.total:g} points.</b></p>"
    if key.scale and row.grade is not None:
        lowest, highest = key.scale
        html += f"<p><b>Grade: {row.grade:g}</b>, on a scale from {lowest:g} to {highest:g}.</p>"
    return page(f"Feedback for {name}", html + _details(marks, key))


def shared_page(marks: Marks, key: MarkingScheme) -> str:
    """For a folder that others can open too. It has no name, and nothing from the instructor."""
    title = ": ".join(filter(None, ["Feedback on this hand-in", key.assignment.name]))
    note = "<p>These are the automatic points only. Your own mark is in the gradebook.</p>"
    return page(title, note + _score(marks, key) + _details(marks, key))


def _score(marks: Marks, key: MarkingScheme) -> str:
    score = marks.points(key.tests, key.assigned)
    html = (
        f"<p><b>{score:g} of {key.max_score:g} points</b> for the assigned exercises. "
        f"Bonus: {marks.points(key.tests, key.bonus):g}.</p>"
        f'<progress value="{score:g}" max="{key.max_score:g}" style="width:100%"></progress>'
    )
    if set(marks.doubts) & set(key.assigned):
        html += "<p><b>This is not final.</b> Some exercises are not marked yet.</p>"
    return html


def _details(marks: Marks, key: MarkingScheme) -> str:
    html = ""
    if marks.notes:
        html += "<h2>About your files</h2>" + "".join(message("note", n).html for n in marks.notes)
    tried = [e for e, outcome in marks.outcomes.items() if outcome.status != "not started"]
    others = [e for e in key.tests if e in tried and e not in key.assigned]
    for heading, ids in (("Assigned", key.assigned), ("Bonus and practice", others)):
        html += f"<h2>{heading}</h2>" if ids else ""
        for exercise in ids:
            earned, possible = marks.points(key.tests, [exercise]), key.tests[exercise].points
            shown = "?" if exercise in marks.doubts else f"{earned:g}"
            note = f"{shown} of {possible:g} points, in {catalogue.find(exercise).notebook}"
            html += outcome_card(exercise, marks.outcomes.get(exercise, _NOT_HANDED_IN), note)
    return html


def agent_md_page(copies_by_student: Iterable[tuple[str, dict[str, str]]], rubric: str) -> str:
    html = f"<p>Enter your points and comments in manual.csv.</p>{_RUBRIC.render(rubric)}"
    for name, copies in copies_by_student:
        html += f"<h2>{escape(name)}</h2>"
        if not copies:
            html += "<p>No AGENT.md.</p>"
        for heading, text in copies.items():
            html += f"<h3>{escape(heading)}</h3>{_as_written(text)}"
    return page("Every AGENT.md", html)


def _as_written(text: str) -> str:
    return markup.card(f'<pre style="white-space:pre-wrap">{escape(text)}</pre>', markup.GREY)


def _own_words(manual: ManualMark) -> str:
    if manual == ManualMark():
        return ""
    points = "" if manual.points is None else f"{manual.points:g} points. "
    comment = markup.text(manual.comment, fold_after=9_000)
    return f"<h2>From your instructor</h2><p>{points}{comment}</p>"


def page(title: str, html: str) -> str:
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title>'
        f'<meta name="viewport" content="width=device-width"><style>{_STYLE}</style>'
        f"<body><h1>{escape(title)}</h1>{markup.frame(html)}</body></html>\n"
    )
