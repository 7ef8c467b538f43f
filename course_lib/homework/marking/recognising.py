"""Tells which homework a notebook is, by the names of the answers in it.

File names and cell metadata get lost on the way to the instructor. These names do not.
"""

import re
from dataclasses import dataclass, field

from course_lib.homework.catalogue import exercises

_FENCED_EXAMPLE = re.compile(r"```.*?```", re.DOTALL)


@dataclass
class Recognised:
    homeworks: set[str] = field(default_factory=set)  # A student may join several in one notebook.
    answers_in_text_cells: list[str] = field(default_factory=list)


def recognise(code: str, text: str) -> Recognised:
    """`code` is all the code cells of a notebook, and `text` is all its other cells."""
    text = _FENCED_EXAMPLE.sub("", text)  # A task may show a function as an example.
    recognised = Recognised()
    for exercise in exercises().values():
        not_in_code = [name for name in exercise.needs if not _defines(code, name)]
        in_text = [name for name in not_in_code if _defines(text, name)]
        recognised.answers_in_text_cells += in_text
        has_answer = not not_in_code
        if has_answer or in_text or _has_check(code, exercise.id):
            recognised.homeworks.add(exercise.notebook)
    return recognised


def _defines(code: str, name: str) -> bool:
    """Whether a line starts with `def name` or `name =`."""
    if name not in code:  # This is much quicker than the search below.
        return False
    return bool(re.search(rf"^(def {name}\b|{name} *=)", code, re.MULTILINE))


def _has_check(code: str, exercise_id: str) -> bool:
    """Whether the code has `check("the_id")`, with any kind of quotes."""
    return bool(re.search(rf"check\(.{exercise_id}.\)", code))
