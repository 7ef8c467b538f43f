"""manual.csv: where the instructor gives points and comments."""

import re
from dataclasses import dataclass
from pathlib import Path

from course_lib.config.class_file import MAX_MANUAL_POINTS
from course_lib.teacher.grading.instructors_file import InstructorsFile
from course_lib.teacher.grading.sheets import EXTRA_CELL, as_number
from course_lib.teacher.grading.spelling import normalised

MANUAL_FILE = "manual.csv"
_POINTS = re.compile(r"-?\d+([.,]\d\d?0*)?")  # "7", "-1" or "7,25". Not "1,234", which is unclear.
_WITH_DECIMAL_COMMA = re.compile(r"-?\d+,\d\d?")


@dataclass(frozen=True)
class ManualMark:
    points: float | None = None
    comment: str = ""

    @property
    def is_empty(self) -> bool:
        return self.points is None and not self.comment


def manual_file(path: Path) -> InstructorsFile:
    return InstructorsFile(path, ["student", "points", "comment"], needed=["student", "points"])


def read_manual(path: Path) -> dict[str, ManualMark]:
    """The marks, by the normalised name in their row."""
    file = manual_file(path)
    table = file.table()
    marks: dict[str, ManualMark] = {}
    for line, row in table.rows:
        name = normalised(row.get("student", ""))
        points = row.get("points", "")
        comment = row.get("comment") or row.get("comments", "")
        if row.get(EXTRA_CELL):
            advice = "it has more cells than headings. Put quotes around text with a comma"
            raise file.mistake(line, advice)
        if table.delimiter == "," and _WITH_DECIMAL_COMMA.fullmatch(f"{points},{comment}"):
            advice = f"{points},{comment} is read as points and a comment. Write {points}.{comment}"
            raise file.mistake(line, advice)
        if not name:
            raise file.mistake(line, "the student's name is missing. Add it")
        if name in marks:
            raise file.mistake(line, f"{row['student']} has a row already. Keep one of the two")
        marks[name] = ManualMark(_read_points(points, file, line), comment)
    return marks


def _read_points(cell: str, file: InstructorsFile, line: int) -> float | None:
    if not cell:
        return None
    if not _POINTS.fullmatch(cell):
        raise file.mistake(line, f"{cell!r} is not a number of points. Write it like 7 or 7.5")
    points = as_number(cell)
    if abs(points) > MAX_MANUAL_POINTS:
        advice = f"{cell} is over the limit of {MAX_MANUAL_POINTS} points. Give fewer"
        raise file.mistake(line, advice)
    return points
