"""Writing exercises: a new one from a pattern, the proof that it works, and exercises/ itself."""

import keyword
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event

from course_lib.files import write_whole
from course_lib.homework import catalogue
from course_lib.homework.case_runner import Outcome
from course_lib.homework.marking.contents import AGENT_MD, Contents, Version, cells_of
from course_lib.homework.marking.limits import Limits
from course_lib.homework.marking.marks import mark
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.homework.project.files import project_files_in, read_project_files
from course_lib.teacher.generated import GeneratedFiles
from course_lib.teacher.grading.hidden_tests import read_tests
from course_lib.teacher.handout import points, starters

# It holds an answer, so it is not in the library, which students get.
PATTERN, PATTERN_NAME = "docs/new_exercise.ipynb", "your_exercise"


def new_exercise(solutions: Path, name: str) -> Path:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", name) or keyword.iskeyword(name):
        raise ValueError(
            "Give a name of up to 40 small letters, digits and _, such as count_calls."
        )
    read_tests(solutions)
    path = solutions / f"{name}.ipynb"
    if path.exists() or name in catalogue.exercises():
        raise ValueError(
            f"There is an exercise or a notebook {name!r} already. Choose another name."
        )
    pattern = (solutions.parent / PATTERN).read_bytes()
    write_whole(path, pattern.replace(PATTERN_NAME.encode(), name.encode()))
    return path


def prove(solutions: Path, names: list[str]) -> Iterator[tuple[bool, str]]:
    """For each exercise: whether it is sound, and a line. With no names, the added ones."""
    key = read_tests(solutions)
    names = names or _added(catalogue.exercises())
    if not names:
        raise ValueError("You have added no exercise. Name one, or run: course new-exercise NAME")
    typed = [Path(name).stem for name in names]
    wanted = [e for name in typed for e in catalogue.exercises_in(name) or [catalogue.find(name)]]
    given = starters.student_files(solutions)
    for notebook in dict.fromkeys(exercise.notebook for exercise in wanted):
        ids = [exercise.id for exercise in wanted if exercise.notebook == notebook]
        for lacking in (name for name in ids if name not in key.tests):
            raise ValueError(
                f'{solutions / notebook}.ipynb has no cell check("{lacking}"). Add it.'
            )
        own = replace(key, tests={name: key.tests[name] for name in ids}, has_hidden_cases=False)
        solution = cells_of((solutions / f"{notebook}.ipynb").read_bytes())[0]
        starter = cells_of(given[f"{notebook}.ipynb"])[0]
        files = read_project_files(project_files_in(solutions))
        if AGENT_MD in given:
            files[AGENT_MD] = (solutions / AGENT_MD).read_bytes()
        solved = _outcomes(notebook, [c for c in solution if not starters.is_judge(c)], files, own)
        blank = {AGENT_MD: given.get(AGENT_MD, b"")}
        untouched = _outcomes(notebook, starter, blank, own)
        idle = _outcomes(notebook, [c.replace(starters.STUB, "pass") for c in starter], blank, own)
        for name in ids:
            yield _verdict(name, solved[name], untouched[name], idle[name])


def insist_on_proof(solutions: Path, names: Iterable[str]) -> None:
    """An added exercise that is not sound would give its answer away, or fail right answers."""
    proofs = prove(solutions, added) if (added := _added(names)) else ()
    if faults := [line for is_sound, line in proofs if not is_sound]:
        raise ValueError("\n".join([*faults, f"Mend it in {solutions}. Nothing was written."]))


def _added(names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in catalogue.built_in()]


def _outcomes(
    notebook: str, cells: list[str], files: dict[str, bytes], key: MarkingScheme
) -> dict[str, Outcome]:
    marks, _ = mark(Contents([Version(notebook, notebook, cells, files)]), key, Limits(), Event())
    problems = "\n".join(note for note in marks.notes if "CheckFailed" not in note)
    return {name: replace(outcome, printed=problems) for name, outcome in marks.outcomes.items()}


def _verdict(name: str, solved: Outcome, untouched: Outcome, idle: Outcome) -> tuple[bool, str]:
    if solved.status != "passed":
        return False, f"FIX  {name}: the solution does not pass: {solved}\n{solved.printed}".strip()
    if untouched.status == "passed":
        return False, (
            f"FIX  {name}: the starter passes. Keep the answer between ### BEGIN SOLUTION and "
            "### END SOLUTION, and let the judge call it."
        )
    if idle.status == "passed":
        return False, f"FIX  {name}: an answer that does nothing passes. Add `expect` to the judge."
    worth = catalogue.find(name).points
    return True, f"ok   {name}: the starter fails, and the solution passes. Points: {worth}."


def exercise_files(solutions: Path) -> dict[str, bytes]:
    read_tests(solutions)
    files = starters.student_files(solutions)
    for name in (name for name in files if name.endswith(".ipynb")):
        notebook = points.with_points(starters.read_notebook(files[name], name))
        files[name] = starters.notebook_bytes(notebook)
    return files


def write_exercises(solutions: Path, exercises: Path, files: GeneratedFiles) -> None:
    """This also puts the judges' points into the solutions' metadata, where nbgrader reads them."""
    for name, data in exercise_files(solutions).items():
        files.write(exercises / name, data)
    for path, notebook in starters.homework_in(solutions).items():
        before = starters.notebook_bytes(notebook)
        for cell in notebook["cells"]:
            points.for_nbgrader(cell)
        if starters.notebook_bytes(notebook) != before:
            files.write(path, starters.notebook_bytes(notebook))
