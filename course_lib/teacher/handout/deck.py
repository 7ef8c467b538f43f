"""The parts of the deck that follow class.toml. They are HTML both before and after Marp."""

import re
from hashlib import sha256
from html import escape

from course_lib.config.class_file import ClassFile
from course_lib.teacher.handout.outline import Outline

MAX_ROWS = 4


def filled(deck: str, outline: Outline) -> str:
    for name, html in _parts(outline).items():
        part = f'<div class="{name}">{html}</div>'
        deck = part.join(re.split(rf'(?s)<div class="{name}">.*?</div>', deck))
    title = f"<title>{escape(outline.plan.title)}</title>"
    return re.sub(r"<title>.*?</title>", lambda _: title, deck, count=1)


def class_digest(outline: Outline) -> str:
    return sha256(ascii(_parts(outline)).encode()).hexdigest()


def _parts(outline: Outline) -> dict[str, str]:
    return {"class-title": _title(outline.plan), "class-homework": _homework(outline)}


def _title(plan: ClassFile) -> str:
    size = ' style="font-size:54px"' if len(plan.title) > 50 else ""
    teacher = f"<p>{escape(plan.teacher)}</p>" if plan.teacher else ""
    return f"<h1{size}>{escape(plan.title)}</h1>{teacher}"


def _homework(outline: Outline) -> str:
    assignments, rows = outline.assignments, []
    shown = assignments if len(assignments) <= MAX_ROWS else assignments[: MAX_ROWS - 1]
    for assignment in shown:
        name = assignment.name or "To hand in"
        name = name if len(name) <= 18 else f"{name[:17]}…"
        cells = [name, outline.size_of(assignment), assignment.deadline]
        rows.append("".join(f"<td>{escape(cell)}</td>" for cell in cells))
    if len(shown) < len(assignments):
        rows.append(f'<td colspan="3">and {len(assignments) - len(shown)} more</td>')
    table = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table>{table}</table><p>{outline.workload}</p>"
