"""Refuses a notebook in solutions/ that has an answer outside its solution markers."""

import ast
import re
from pathlib import Path
from typing import Any

from course_lib.teacher.handout.notebook_json import source_of
from course_lib.teacher.handout.starters import (
    FOR_STUDENTS,
    homework_in,
    is_judge,
    solutions_in,
    without_answers,
)

MIN_ANSWER_LENGTH = 20  # A shorter answer can be in a task by chance.
_OUR_FUNCTIONS = ("check", "hint", "score")


def refuse_leaks(solutions: Path) -> None:
    for path, notebook in homework_in(solutions).items():
        _refuse_scratch_cells(notebook, path)
        _refuse_copies_of_answers(notebook, path)


def _refuse_scratch_cells(notebook: Any, path: Path) -> None:
    for cell in notebook["cells"]:
        if _may_be_scratch(cell, path):
            raise ValueError(
                f"In {path}, the cell that starts {source_of(cell)!r:.60} may give an answer "
                f"away. Delete it. Or, if students need it, make {FOR_STUDENTS} its first line."
            )


def _refuse_copies_of_answers(notebook: Any, path: Path) -> None:
    sources = [source_of(cell) for cell in notebook["cells"]]
    students_text = _without_spaces("".join(without_answers(text, path) for text in sources))
    for solution in solutions_in("\n".join(sources)):
        lines = [_without_spaces(line) for line in solution.splitlines()]
        code = [line for line in lines if line and not line.startswith("#")]
        is_long_enough = len("".join(code)) >= MIN_ANSWER_LENGTH
        if is_long_enough and all(line in students_text for line in code):
            raise ValueError(
                f"In {path}, the answer that starts {solution.strip()!r:.60} is also outside "
                "its markers, so it would get out. Delete that copy."
            )


def _may_be_scratch(cell: Any, path: Path) -> bool:
    """Whether this is code with no known purpose, such as a first try at an answer."""
    source = source_of(cell)
    if cell["cell_type"] != "code" or is_judge(source) or solutions_in(source):
        return False
    if source.upper().startswith(FOR_STUDENTS):
        return False
    try:
        statements = ast.parse(without_answers(source, path)).body
    except SyntaxError:
        return True
    return not all(map(_is_an_import_or_a_check, statements))


def _is_an_import_or_a_check(statement: ast.stmt) -> bool:
    match statement:
        case ast.Import() | ast.ImportFrom():
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id=name))):
            return name in _OUR_FUNCTIONS
    return False


def _without_spaces(text: str) -> str:
    return re.sub(r"\s", "", text)
