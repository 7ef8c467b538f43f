"""The instructor's side: the hidden tests in solutions/, and what one assignment counts."""

import re
from dataclasses import replace
from pathlib import Path

from course_lib.config.class_file import read_class_file
from course_lib.homework import catalogue
from course_lib.homework.assignments import assignments_in, chosen, unmarked_text
from course_lib.homework.marking.scheme import MarkingScheme, Test, visible_test
from course_lib.teacher.handout.starters import checked_by, hidden_tests_of, homework_in, judges_of


def read_answer_key(solutions: Path, assignment: str = "") -> MarkingScheme:
    key = read_tests(solutions)
    task = chosen(assignments_in(solutions), assignment)
    if lacking := [exercise for exercise in task.exercises if exercise not in key.tests]:
        raise ValueError(f"{lacking[0]} is assigned, but {solutions} has no check cell for it.")
    rubric = solutions / "RUBRIC.md"
    return replace(
        key,
        assignment=task,
        notes=key.notes + unmarked_text(task),
        rubric=rubric.read_text("utf-8-sig") if rubric.exists() else "",
        scale=read_class_file(solutions.resolve().parent).scale,
    )


def read_tests(solutions: Path) -> MarkingScheme:
    notebooks = homework_in(solutions)
    own_checks = {path.stem: code for path, nb in notebooks.items() if (code := judges_of(nb))}
    catalogue.use_own_checks(own_checks)
    found, notes = {}, []
    for path, notebook in notebooks.items():
        for cell in filter(checked_by, notebook["cells"]):
            try:
                exercise, hidden = catalogue.find(checked_by(cell)), hidden_tests_of(cell)
                compile(hidden, path.name, "exec")  # A slip here would fail the whole class.
                for other in set(re.findall(r"require\(\s*.(\w+)", hidden)) - {exercise.id}:
                    raise ValueError(f"The cell that checks {exercise.id} requires {other}.")
            except (ValueError, SyntaxError) as error:
                raise ValueError(f"The tests in {path} cannot be read: {error} Fix them.") from None
            if exercise.id in found and (exercise.notebook != path.stem or not hidden):
                continue  # a copy
            code = hidden if "require(" in hidden else f"{visible_test(exercise.id)}\n{hidden}"
            found[exercise.id] = Test(code, exercise.points)
            stated = cell.get("metadata", {}).get("nbgrader", {}).get("points", exercise.points)
            if stated != exercise.points:
                notes.append(
                    f"{exercise.id} counts for {exercise.points}, as its judge says, and not for "
                    f"the {stated} in its cell's metadata. "
                    "`course write-exercises` makes them agree."
                )
    if not found:
        raise ValueError(
            f"{solutions} holds no hidden tests. Run this in the instructor's copy of the "
            "course, or give `course grade` the right --solutions."
        )
    tests = {exercise: found[exercise] for exercise in catalogue.exercises() if exercise in found}
    return MarkingScheme(tests, own_checks=own_checks, notes=notes)
