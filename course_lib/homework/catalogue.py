"""All exercises: the course's, from `checks/`, and those that an instructor has added."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

from course_lib.files import read_text
from course_lib.homework import checks
from course_lib.homework.exercise import Exercise, Sheet

OWN_CHECKS = "checks"  # a folder beside the homework, with a file for each added notebook
_added: dict[str, Exercise] = {}


def exercises() -> dict[str, Exercise]:
    return built_in() | _added


@cache
def built_in() -> dict[str, Exercise]:
    sheets: list[Sheet] = []
    for module in iter_modules(checks.__path__):
        sheets.append(import_module(f"{checks.__name__}.{module.name}").sheet)
    sheets.sort(key=lambda sheet: sheet.notebook)
    numbered = [sheet for sheet in sheets if sheet.notebook.startswith("hw")]
    others = [sheet for sheet in sheets if sheet not in numbered]
    return {exercise.id: exercise for sheet in numbered + others for exercise in sheet.exercises}


def exercises_in(notebook: str) -> list[Exercise]:
    return [exercise for exercise in exercises().values() if exercise.notebook == notebook]


def find(exercise_id: str) -> Exercise:
    if exercise_id not in exercises():
        close = get_close_matches(str(exercise_id), exercises(), n=1)
        advice = f"Did you mean {close[0]!r}?" if close else "Use the name in its check cell."
        raise ValueError(f"There is no exercise {exercise_id!r:.60}. {advice}")
    return exercises()[exercise_id]


def add(exercise: Exercise) -> None:
    """Adding it again replaces it, so that its cell can be run twice."""
    earlier = exercises().get(exercise.id)
    if earlier and earlier.notebook:  # Only one that was just defined has no notebook yet.
        raise ValueError(f"There is an exercise {exercise.id!r} already. Choose another name.")
    _added[exercise.id] = exercise


def own_checks_in(folder: Path) -> dict[str, str]:
    """The code of the instructor's own checks, by the name of their notebook."""
    code_by_notebook = {}
    for path in sorted(folder.glob(f"{OWN_CHECKS}/*.py")):
        is_a_copy = "." in path.stem  # such as hw20.old.py, or a hidden file
        if not is_a_copy:
            code_by_notebook[path.stem] = read_text(path)
    return code_by_notebook


def use_own_checks(code_by_notebook: Mapping[str, str]) -> None:
    """Make these the added exercises, in place of any earlier ones."""
    _added.clear()
    for notebook, code in code_by_notebook.items():
        try:
            exec(compile(code, f"the check of {notebook}", "exec"), {"__name__": OWN_CHECKS})
        except Exception as error:
            raise ValueError(
                f"The check of {notebook}.ipynb does not run: {type(error).__name__}: {error}\n"
                "Its cell must import or define all that it uses."
            ) from None
        for exercise in exercises_in(""):
            _added[exercise.id] = replace(exercise, notebook=notebook)
