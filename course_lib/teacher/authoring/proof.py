"""`course prove`: shows that an exercise's solution passes, and that its starter does not."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from threading import Event

from course_lib.findings import Finding
from course_lib.homework import catalogue
from course_lib.homework.marking.contents import AGENT_MD, Contents, Version, cells_of
from course_lib.homework.marking.limits import Limits
from course_lib.homework.marking.marks import Marks, mark
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.homework.project.files import project_files_in, read_project_files
from course_lib.teacher.grading.hidden_tests import read_tests
from course_lib.teacher.handout import starters


def prove(solutions: Path, names: list[str]) -> Iterator[Finding]:
    """A finding for each named exercise or notebook. With no names, for the instructor's own."""
    scheme = read_tests(solutions)
    if not names:
        names = _instructors_own(catalogue.exercises())
    if not names:
        raise ValueError("You have added no exercise. Name one, or run: course new-exercise NAME")
    by_notebook = _exercises_by_notebook(names)
    students_files = starters.student_files(solutions)
    for notebook, ids in by_notebook.items():
        for name in ids:
            if name not in scheme.tests:
                raise ValueError(
                    f'{solutions / notebook}.ipynb has no cell check("{name}"). Add it.'
                )
        tests = {name: scheme.tests[name] for name in ids}
        only_these = replace(scheme, tests=tests, has_hidden_cases=False)

        solved = _mark_solution(solutions, notebook, only_these)
        starter, _ = cells_of(students_files[f"{notebook}.ipynb"])
        blank_files = {AGENT_MD: students_files.get(AGENT_MD, b"")}
        untouched = _mark_cells(notebook, starter, blank_files, only_these)
        does_nothing = [cell.replace(starters.STUB, "pass") for cell in starter]
        idle = _mark_cells(notebook, does_nothing, blank_files, only_these)
        for name in ids:
            yield _verdict(name, solved, untouched, idle)


def insist_on_proof(solutions: Path, names: Iterable[str]) -> None:
    """Raise a ValueError if one of these exercises is the instructor's own and has a fault.

    Such an exercise would give its answer away, or fail right answers.
    """
    own = _instructors_own(names)
    if not own:
        return
    faults = [str(finding) for finding in prove(solutions, own) if not finding.is_ok]
    if faults:
        raise ValueError("\n".join([*faults, f"Fix it in {solutions}. Nothing was written."]))


def _instructors_own(names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in catalogue.built_in()]


def _exercises_by_notebook(names: list[str]) -> dict[str, list[str]]:
    """The ids of the exercises. A name is an exercise's id, or a notebook's name or path."""
    by_notebook: dict[str, list[str]] = {}
    for typed in names:
        name = Path(typed).stem
        exercises = catalogue.exercises_in(name)
        if not exercises:
            exercises = [catalogue.find(name)]
        for exercise in exercises:
            by_notebook.setdefault(exercise.notebook, []).append(exercise.id)
    return by_notebook


def _mark_solution(solutions: Path, notebook: str, scheme: MarkingScheme) -> Marks:
    code, _ = cells_of((solutions / f"{notebook}.ipynb").read_bytes())
    answers = [cell for cell in code if not starters.is_judge(cell)]
    files = read_project_files(project_files_in(solutions))
    if (solutions / AGENT_MD).exists():
        files[AGENT_MD] = (solutions / AGENT_MD).read_bytes()
    return _mark_cells(notebook, answers, files, scheme)


def _mark_cells(
    notebook: str, cells: list[str], files: dict[str, bytes], scheme: MarkingScheme
) -> Marks:
    contents = Contents([Version(notebook, notebook, cells, files)])
    marks, _ = mark(contents, scheme, Limits(), Event())
    return marks


def _verdict(name: str, solved: Marks, untouched: Marks, idle: Marks) -> Finding:
    if solved.outcomes[name].status != "passed":
        lines = [f"the solution does not pass: {solved.outcomes[name]}", *solved.notes]
        return Finding(name, "\n".join(lines), is_ok=False)
    if untouched.outcomes[name].status == "passed":
        text = (
            "the starter passes. Keep the answer between ### BEGIN SOLUTION and "
            "### END SOLUTION, and let the judge call it."
        )
        return Finding(name, text, is_ok=False)
    if idle.outcomes[name].status == "passed":
        text = "an answer that does nothing passes. Add `expect` to the judge."
        return Finding(name, text, is_ok=False)
    text = f"the starter fails, and the solution passes. Points: {catalogue.find(name).points}."
    return Finding(name, text, is_ok=True)
