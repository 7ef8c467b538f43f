"""manual.csv: the instructor's own points and comments. We only ever add rows to it."""

import re
from dataclasses import dataclass
from pathlib import Path

from course_lib.config.class_file import MAX_MANUAL_POINTS
from course_lib.teacher.grading.sheets import InstructorsFile, as_number
from course_lib.teacher.grading.spelling import exact

MANUAL_FILE = "manual.csv"


@dataclass(frozen=True)
class ManualMark:
    points: float | None = None
    comment: str = ""


def read_manual(path: Path) -> dict[str, ManualMark]:
    """The marks by `exact(name)`."""
    marks: dict[str, ManualMark] = {}
    table = manual_file(path).table()
    for line, row in table.rows:
        name, points = exact(row.get("student", "")), row.get("points", "")
        comment = row.get("comment") or row.get("comments", "")
        problem = ""
        if row.get("(extra)"):
            problem = "it has more cells than headings. Put quotes around text with a comma"
        elif table.delimiter == "," and re.fullmatch(r"-?\d+,\d\d?", f"{points},{comment}"):
            problem = (
                f"{points},{comment} is read as points and a comment. Write {points}.{comment}"
            )
        elif not name:
            problem = "the student's name is missing. Add it"
        elif name in marks:
            problem = f"{row['student']} has a row already. Keep one of the two"
        elif points and not re.fullmatch(r"-?\d+([.,]\d\d?0*)?", points):
            problem = f"{points!r} is not a number of points. Write it like 7 or 7.5"
        elif points and abs(as_number(points)) > MAX_MANUAL_POINTS:
            problem = f"{points} is over the limit of {MAX_MANUAL_POINTS} points. Give fewer"
        if problem:
            raise ValueError(f"{path}, line {line}: {problem}, and run the command again.")
        marks[name] = ManualMark(as_number(points) if points else None, comment)
    return marks


def manual_file(path: Path) -> InstructorsFile:
    return InstructorsFile(path, ["student", "points", "comment"], needed=["student", "points"])
