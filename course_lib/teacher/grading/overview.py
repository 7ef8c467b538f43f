"""The instructor's one page: what to decide, how the class did, and what to look at."""

from collections import Counter
from collections.abc import Iterable
from html import escape
from statistics import median

from course_lib.agent import markup
from course_lib.agent.log import counted
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.grading.likeness import NOTEBOOKS, alike
from course_lib.teacher.grading.pages import page
from course_lib.teacher.grading.results import Results, file_name
from course_lib.teacher.grading.rows import Row


def overview_page(rows: list[Row], decisions: list[str], key: MarkingScheme, results: Results) -> str:
    marked = [row for row in rows if row.score is not None]
    totals = [row.mark for row in rows if row.mark is not None]
    excused = sum(row.is_excused for row in rows)
    absent = sum(not row.student.hand_ins and not row.is_excused for row in rows)
    html = f"<p><b>{counted(len(totals), 'mark')} ready</b>"
    if totals:
        html += f", from {min(totals):g} to {max(totals):g}, with a median of {median(totals):g}"
    held = len(rows) - len(totals) - absent - excused
    html += f". {held} held back, and {absent} with no hand-in. "
    html += f"{excused} excused. " if excused else ""
    html += f"The automatic points are out of {key.max_score:g}.</p>"
    cards = [markup.card(escape(decision), markup.AMBER) for decision in decisions]
    html += f"<h2>To decide</h2>{''.join(cards) or '<p>Nothing.</p>'}"
    html += f"<h2>The exercises</h2>{_chart(marked, key)}"
    html += f"<h2>The students</h2>{_students(rows, key)}"
    title = ": ".join(filter(None, ["The class", key.assignment.name]))
    return page(title, html + _look_alikes(marked, results) + _questions(marked, results))


def _chart(marked: list[Row], key: MarkingScheme) -> str:
    lines = []
    for exercise in key.tests:
        failures = Counter(
            row.failures.get(exercise, "not handed in")
            for row in marked
            if not row.points.get(exercise)
        )
        passed = len(marked) - failures.total()
        was_tried = passed or failures.keys() - {"not started", "not handed in"}
        if exercise in key.assigned or was_tried:
            bar = (
                '<div style="min-width:6em;background:#fbe9c8"><div style="height:1.1em;'
                f'background:#1a7f4b;width:{passed / max(1, len(marked)):.0%}"></div></div>'
            )
            worst = "".join(f"{n} of them: {why}" for why, n in failures.most_common(1))
            name = escape(exercise) if exercise in key.assigned else markup.quiet(f"({exercise})")
            cells = [name, f"{bar}{passed} of {len(marked)}", escape(worst.replace("`", ""))]
            lines.append((exercise not in key.assigned, cells))
    table = _table(
        ["Exercise", "Passed", "Commonest failure"],
        (c for _, c in sorted(lines, key=lambda line: line[0])),
    )
    return f"{table}<p>{markup.quiet('An exercise in brackets is not assigned.')}</p>"


def _students(rows: list[Row], key: MarkingScheme) -> str:
    def cells(row: Row) -> list[str]:
        name = escape(str(row.student))
        if row.score is not None or row.manual.comment:
            name = f'<a href="feedback/{escape(file_name(row.student.name))}.html">{name}</a>'
        numbers = [row.score, row.manual.points, row.total, row.grade][: len(headings)]
        return [name, *("" if n is None else f"{n:g}" for n in numbers), markup.text(row.remarks)]

    headings = ["Score", "Manual", "Total", *(["Grade"] if key.scale else [])]
    return _table(["Student", *headings, "Notes"], map(cells, rows))


def _look_alikes(marked: list[Row], results: Results) -> str:
    html = ""
    for notebook in NOTEBOOKS:
        names = (row.student.name for row in marked)
        groups = alike({name: results.reading(name).shapes.get(notebook, []) for name in names})
        html += "".join(f"<li>{notebook}: {escape('; '.join(group))}</li>" for group in groups)
    return "<h2>Code that is alike</h2>" + (
        "<p>These have nearly the same code, apart from names and comments. That is something to "
        "look at, and it has changed no mark. Short tasks, shared hints and allowed teamwork all "
        f"make code alike.</p><ul>{html}</ul>"
        if html
        else "<p>No two capstones or projects have nearly the same code.</p>"
    )


def _questions(marked: list[Row], results: Results) -> str:
    html = ""
    for row in marked:
        items = [f"<li>{escape(q)}</li>" for q in results.reading(row.student.name).questions]
        html += markup.fold(escape(str(row.student)), f"<ol>{''.join(items)}</ol>") if items else ""
    return html and f"<h2>Questions for a short talk about the project</h2>{html}"


def _table(headings: list[str], rows: Iterable[list[str]]) -> str:
    head = "".join(f"<th>{heading}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    return f"<table><tr>{head}</tr>{body}</table>"
