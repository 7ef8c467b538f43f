"""What the judge of an instructor's own exercise can use. docs/own-exercise.md explains each."""

import re
from collections.abc import Callable, Sequence

from course_lib.homework import catalogue
from course_lib.homework.exercise import Cases, Exercise, Judge, Sheet, demand, expect
from course_lib.homework.toolkit.actor import Actor, played
from course_lib.homework.toolkit.messages import history
from course_lib.homework.toolkit.overrides import overrides_along
from course_lib.homework.toolkit.stop_conditions import first_stop

__all__ = [
    "Actor",
    "demand",
    "exercise",
    "expect",
    "first_stop",
    "history",
    "overrides_along",
    "played",
]


class _OwnSheet(Sheet):
    """The catalogue finds only the sheets in `checks/`, so this one hands its exercises over."""

    def add(self, exercise: Exercise) -> None:
        catalogue.add(exercise)


def exercise(
    name: str, *, needs: str, points: int, hints: Sequence[str], cases: Cases, bonus: bool = False
) -> Callable[[Judge], Judge]:
    """Make a function the judge of an exercise. It gets the answers in `needs`, and a case."""
    problem = _problem_with(name, needs, points, hints, cases)
    if problem:
        raise ValueError(f"The exercise {name!r}: {problem}")
    sheet = _OwnSheet(notebook="")  # The catalogue fills it in when it loads the notebook's checks.
    return sheet.exercise(name, needs=needs, points=points, hints=hints, cases=cases, bonus=bonus)


def _problem_with(name: str, needs: object, points: object, hints: object, cases: object) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        return "Its name must be in small letters, digits and _."
    if not _are_names(needs):
        return "`needs` is the name that the student defines, in quotes."
    if not isinstance(points, int) or points <= 0:
        return "`points` must be a whole number above 0."
    if not isinstance(hints, list | tuple):
        return "`hints` is a list of texts, in [ ]."
    if not _are_cases(cases):
        return '`cases` needs at least one case, such as {"a label": {"n": 3}}.'
    return ""


def _are_names(needs: object) -> bool:
    if not isinstance(needs, str) or not needs.strip():
        return False
    return all(name.isidentifier() for name in needs.split())


def _are_cases(cases: object) -> bool:
    if not isinstance(cases, dict) or not cases:
        return False
    return all(isinstance(case, dict) for case in cases.values())
