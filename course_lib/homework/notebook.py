"""What a homework notebook calls. Only `require`, the hidden check, ever raises."""

import sys
from collections import Counter
from contextlib import AbstractContextManager, chdir
from pathlib import Path

from course_lib.agent.log import counted
from course_lib.browser import IN_BROWSER
from course_lib.homework import catalogue
from course_lib.homework.case_runner import Namespace, Outcome, judge
from course_lib.homework.exercise import Cases
from course_lib.homework.feedback import Shown, message, outcome_card

_hints_shown: Counter[str] = Counter()


class CheckFailed(AssertionError):
    def __init__(self, outcome: Outcome) -> None:
        super().__init__(str(outcome))
        self.outcome = outcome


def check(exercise_id: str) -> None:
    """Try your answer on the visible cases, and show how it went."""
    try:
        _load_own_checks(names := _notebook_names())
        exercise = catalogue.find(exercise_id)
    except ValueError as error:
        return _show(message("oops", str(error)))
    with _in_the_notebooks_folder(names):
        outcome = judge(exercise, names)
    if outcome.status == "passed":
        note = f"{counted(len(exercise.cases), 'case')}, {counted(exercise.points, 'point')}"
    else:
        note = f'For more help, run hint("{exercise.id}").'
    _show(Shown(f"{exercise.id}: {outcome}", outcome_card(exercise.id, outcome, note)))


def hint(exercise_id: str) -> None:
    """Show one more hint each time that you run it."""
    try:
        _load_own_checks(_notebook_names())
        hints = catalogue.find(exercise_id).hints
    except ValueError as error:
        return _show(message("oops", str(error)))
    _hints_shown[exercise_id] += 1
    shown = hints[: _hints_shown[exercise_id]]
    lines = [f"{number}. {text}" for number, text in enumerate(shown, start=1)]
    more = "Run this again for another hint." if len(shown) < len(hints) else "That was the last."
    _show(message("hint", "\n".join([*lines, more])))


def score(notebook: str) -> None:
    """Check every exercise of this notebook, and add up the points."""
    try:
        _load_own_checks(names := _notebook_names())
    except ValueError as error:
        return _show(message("oops", str(error)))
    exercises = catalogue.exercises_in(notebook)
    if not exercises:
        return _show(message("oops", f"There is no homework notebook {notebook!r:.60}."))
    with _in_the_notebooks_folder(names):
        status = {exercise.id: judge(exercise, names).status for exercise in exercises}
    counting = [exercise for exercise in exercises if not exercise.is_bonus]
    earned = sum(exercise.points for exercise in counting if status[exercise.id] == "passed")
    total = f"{earned} of {sum(e.points for e in counting)} points on the visible cases"
    lines = [f"{e.id}{' (bonus)' if e.is_bonus else ''}: {status[e.id]}" for e in exercises]
    _show(message("score", "\n".join([total, *lines])))


def submit(name: str = "") -> None:
    """Check your saved notebooks from the top, and write the zip to hand in."""
    from course_lib.homework.submitting import make_submission

    if IN_BROWSER:
        print("Checking your saved notebooks. A cell with an endless loop adds a minute.")
    try:
        with _in_the_notebooks_folder(_notebook_names()):
            _show(message("submit", make_submission(Path(), name)))
    except (ValueError, OSError) as error:
        _show(message("oops", str(error)))


def require(exercise_id: str, hidden: Cases | None = None) -> None:
    """For hidden tests: raise unless the answer passes the visible cases and these as well."""
    outcome = judge(catalogue.find(exercise_id), _notebook_names(), hidden)
    if outcome.status != "passed":
        raise CheckFailed(outcome)


def _notebook_names() -> Namespace:
    # Looking answers up by name means that a missing one is a hint and not a NameError.
    return sys._getframe(2).f_globals


def _in_the_notebooks_folder(names: Namespace) -> AbstractContextManager[None]:
    """The grader works there too. IPython's `_dh` lists the folders that it has been in."""
    return chdir(names.get("_dh", [Path()])[0])


def _load_own_checks(names: Namespace) -> None:
    with _in_the_notebooks_folder(names):
        if own_checks := catalogue.own_checks_in(Path()):
            catalogue.use_own_checks(own_checks)


def _show(shown: Shown) -> None:
    from IPython.display import display

    display(shown)  # type: ignore[no-untyped-call]
