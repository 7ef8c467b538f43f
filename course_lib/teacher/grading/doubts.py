"""doubts.csv: where the instructor decides an exercise that may have failed unfairly."""

from dataclasses import replace
from pathlib import Path

from course_lib.homework.case_runner import Outcome
from course_lib.homework.marking.marks import Doubt, Marks
from course_lib.teacher.grading.instructors_file import InstructorsFile
from course_lib.teacher.grading.students import Student

DOUBTS_FILE = "doubts.csv"
Subject = tuple[str, str]  # the id of the work, and the exercise
Decisions = dict[Subject, bool]  # True means that it passes.
_ANSWERS = {"yes": True, "y": True, "no": False, "n": False}
_UNDECIDED = Outcome(
    "not marked",
    hint="The grader could not be sure of this result, so your instructor decides.",
)


def _file(out: Path) -> InstructorsFile:
    headings = ["student", "exercise", "passed", "reason", "work"]
    return InstructorsFile(out / DOUBTS_FILE, headings, needed=["exercise", "passed", "work"])


def read_decisions(out: Path) -> Decisions:
    file = _file(out)
    decisions: Decisions = {}
    for line, row in file.table().rows:
        answer = row.get("passed", "")
        if not answer:
            continue
        if answer.lower() not in _ANSWERS:
            raise file.mistake(line, f"{answer!r} is not an answer. Write yes or no")
        passes = _ANSWERS[answer.lower()]
        subject = _subject_of(row)
        if subject in decisions and decisions[subject] != passes:
            advice = "another row gives the opposite answer for this work. Keep one of the two"
            raise file.mistake(line, advice)
        decisions[subject] = passes
    return decisions


def with_decisions(marks: Marks, decisions: Decisions) -> Marks:
    """The marks with the instructor's answers. An exercise still in doubt is not a failure."""
    outcomes = dict(marks.outcomes)
    still_in_doubt = {}
    for exercise, doubt in marks.doubts.items():
        passes = decisions.get((doubt.work, exercise))
        if passes is None:
            outcomes[exercise] = _UNDECIDED
            still_in_doubt[exercise] = doubt
        elif passes:
            outcomes[exercise] = Outcome("passed")
    return replace(marks, outcomes=outcomes, doubts=still_in_doubt)


def ask_about_doubts(out: Path, doubts: dict[Student, dict[str, Doubt]], delimiter: str) -> None:
    """Add a row for each student's doubt about an exercise, unless the file has one already."""
    file = _file(out)
    asked = {_subject_of(row) for _, row in file.table().rows}
    new_rows: dict[Subject, dict[str, str]] = {}
    for student, by_exercise in doubts.items():
        for exercise, doubt in by_exercise.items():
            row = {
                "student": str(student),
                "exercise": exercise,
                "reason": doubt.reason,
                "work": doubt.work,
            }
            subject = _subject_of(row)
            if subject in new_rows:  # The members of a group share their work.
                new_rows[subject]["student"] += f"; {student}"
            elif subject not in asked:
                new_rows[subject] = row
    file.add_rows(list(new_rows.values()), delimiter)


def _subject_of(row: dict[str, str]) -> Subject:
    return row.get("work", "").lower(), row.get("exercise", "").lower()
