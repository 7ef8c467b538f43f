"""doubts.csv: where the instructor decides an exercise that may have failed unfairly."""

from dataclasses import replace
from pathlib import Path

from course_lib.homework.case_runner import Outcome
from course_lib.homework.marking.marks import Marks
from course_lib.teacher.grading.sheets import InstructorsFile

DOUBTS_FILE = "doubts.csv"
Decisions = dict[tuple[str, str], bool]  # by the id of the work and the exercise: does it pass?
_ANSWERS = {"yes": True, "y": True, "no": False, "n": False}
_UNDECIDED = Outcome(
    "not marked",
    hint="The grader could not be sure of this result, so your instructor decides.",
)


def _file(out: Path) -> InstructorsFile:
    headings = ["student", "exercise", "passed", "reason", "work"]
    return InstructorsFile(out / DOUBTS_FILE, headings, needed=["exercise", "passed", "work"])


def read_decisions(out: Path) -> Decisions:
    decisions: Decisions = {}
    for line, row in _file(out).table().rows:
        answer = row.get("passed", "")
        if not answer:
            continue
        passes = _ANSWERS.get(answer.lower())
        if passes is None:
            problem = f"{answer!r} is not an answer. Write yes or no"
        elif decisions.setdefault(_subject_of(row), passes) != passes:
            problem = "another row gives the opposite answer for this work. Keep one of the two"
        else:
            continue
        raise ValueError(f"{out / DOUBTS_FILE}, line {line}: {problem}, and run the command again.")
    return decisions


def decided(marks: Marks, decisions: Decisions) -> Marks:
    """With the instructor's answers. An exercise that is still in doubt is not a failure."""
    outcomes, doubts = dict(marks.outcomes), {}
    for exercise, doubt in marks.doubts.items():
        passes = decisions.get((doubt.work, exercise))
        if passes is None:
            outcomes[exercise] = _UNDECIDED
            doubts[exercise] = doubt
        elif passes:
            outcomes[exercise] = Outcome("passed")
    return replace(marks, outcomes=outcomes, doubts=doubts)


def ask_about(out: Path, questions: list[dict[str, str]], delimiter: str) -> None:
    """Add each of these rows, unless the file has it already."""
    asked = {_subject_of(row) for _, row in _file(out).table().rows}
    new: dict[tuple[str, str], dict[str, str]] = {}
    for question in questions:
        subject = _subject_of(question)
        if subject in new:  # The members of a group share their work.
            new[subject]["student"] += f"; {question['student']}"
        elif subject not in asked:
            new[subject] = dict(question)
    _file(out).add_rows(list(new.values()), delimiter)


def _subject_of(row: dict[str, str]) -> tuple[str, str]:
    return row.get("work", "").lower(), row.get("exercise", "").lower()
