"""One row of the gradebook, and whether its mark can be published."""

from dataclasses import dataclass, field

from course_lib.homework.marking.marks import Doubt, Marks
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.grading.doubts import DOUBTS_FILE
from course_lib.teacher.grading.manual import MANUAL_FILE, ManualMark
from course_lib.teacher.grading.scale import full_marks, grade_of
from course_lib.teacher.grading.students import Student

NOTHING_HANDED_IN = "Nothing was handed in."
NOT_MARKED_YET = "Not marked yet: the batch was interrupted."
USUAL_MANUAL_POINTS = 100  # More is taken for a typing mistake, unless the assignment allows it.


@dataclass
class Row:
    """Without the outcomes' texts, so that a big class takes little memory."""

    student: Student
    manual: ManualMark
    score: float | None = None
    total: float | None = None  # None while anything is to be decided
    grade: float | None = None  # only with a scale
    bonus: float | None = None
    lateness: str = ""
    is_excused: bool = False
    points: dict[str, float] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)  # how each exercise went wrong
    doubts: dict[str, Doubt] = field(default_factory=dict)  # about assigned exercises
    decisions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def mark(self) -> float | None:
        """What is published."""
        return self.total if self.grade is None else self.grade

    @property
    def remarks(self) -> str:
        return " ".join(filter(None, [*self.decisions, self.lateness, *self.notes]))


def row_of(
    student: Student, marks: Marks | None, manual: ManualMark, doubts: list[str], key: MarkingScheme
) -> Row:
    row = Row(student, manual, decisions=[*student.doubts, *doubts])
    if not student.hand_ins:
        row.notes = [] if student.doubts else [NOTHING_HANDED_IN]
        if manual.points is not None:
            row.decisions.append("There is a manual mark but no hand-in. Enter it on the platform.")
        return row
    if marks is None:
        row.notes = [NOT_MARKED_YET]
        return row
    row.score, row.bonus = (marks.points(key.tests, ids) for ids in (key.assigned, key.bonus))
    sure = [exercise for exercise in marks.outcomes if exercise not in marks.doubts]
    row.points = {exercise: marks.points(key.tests, [exercise]) for exercise in sure}
    row.doubts = {name: doubt for name, doubt in marks.doubts.items() if name in key.assigned}
    zips = [str(file.path) for file in student.files if str(file.path) == file.path.name]
    zips = [name for name in zips if name.lower().endswith(".zip")]
    if len(zips) > 1 and not all(hand_in.platform for hand_in in student.hand_ins):
        row.notes.append(f"These count as one student's work: {', '.join(zips)}.")
    row.notes += marks.notes + marks.attempts
    for exercise, outcome in marks.outcomes.items():
        if outcome.status == "not yet":
            row.failures[exercise] = outcome.hint or f"It fails the case: {outcome.case}"
        elif outcome.status != "passed":
            row.failures[exercise] = outcome.status
    if row.doubts:
        row.decisions.append(
            f"The grader is not sure of {', '.join(row.doubts)}. Read why in {DOUBTS_FILE}, and "
            "write yes or no there."
        )
    most = key.assignment.manual_points
    if manual.points is None and not set(marks.outcomes) & set(key.assigned):
        row.decisions.append(
            "No assigned work could be read. Look at the files. To publish the mark, enter points "
            f"in {MANUAL_FILE}. 0 is allowed."
        )
    elif most and (manual.points is None or manual.points > most):
        row.decisions.append(f"Give your 0 to {most:g} points in {MANUAL_FILE}.")
    elif not most and (manual.points or 0) > USUAL_MANUAL_POINTS:
        row.decisions.append(
            f"{MANUAL_FILE} gives over {USUAL_MANUAL_POINTS} points. If that is right, set the "
            "assignment's manual_points in class.toml."
        )
    total, full = row.score + (manual.points or 0), full_marks(key)
    if key.scale and total > full:
        row.decisions.append(
            f"{total:g} points are more than the {full:g} of the highest grade. Set the "
            f"assignment's manual_points in class.toml, or give less in {MANUAL_FILE}."
        )
    if not row.decisions:
        row.total, row.grade = total, grade_of(total, key)
    return row
