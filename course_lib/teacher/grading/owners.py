"""owners.csv: where the instructor says whose a hand-in is."""

from pathlib import Path

from course_lib.teacher.grading.instructors_file import InstructorsFile
from course_lib.teacher.grading.spelling import normalised
from course_lib.teacher.grading.students import Student, listed

OWNERS_FILE = "owners.csv"
# The instructor can write these in the place of an owner.
NOBODY = "nobody"
OWN_ROW = "own row"

Owners = dict[str, list[str]]  # by the hand-in's normalised label. Group work has several owners.


def _file(path: Path) -> InstructorsFile:
    return InstructorsFile(path, ["hand-in", "owner", "likely owners"], needed=["hand-in", "owner"])


def read_owners(path: Path) -> Owners:
    owners: Owners = {}
    for _, row in _file(path).table().rows:
        if row.get("owner"):
            label = normalised(row.get("hand-in", ""))
            owners.setdefault(label, []).append(row["owner"])
    return owners


def ask_for_owners(path: Path, students: list[Student], delimiter: str) -> None:
    """Add a row for each unsettled hand-in, unless the file has one already."""
    file = _file(path)
    asked = {normalised(row.get("hand-in", "")) for _, row in file.table().rows}
    new_rows = []
    for student in students:
        if not student.is_unsettled:
            continue
        label = student.hand_ins[0].label
        if normalised(label) not in asked:
            new_rows.append({"hand-in": label, "likely owners": listed(student.likely_owners)})
    file.add_rows(new_rows, delimiter)
