"""owners.csv: where the instructor says whose a hand-in is. We only ever add rows to it."""

from collections import defaultdict
from pathlib import Path

from course_lib.teacher.grading.sheets import InstructorsFile
from course_lib.teacher.grading.spelling import exact

OWNERS_FILE = "owners.csv"
NOBODY, OWN_ROW = "nobody", "own row"


def _file(path: Path) -> InstructorsFile:
    return InstructorsFile(path, ["hand-in", "owner", "likely owners"], needed=["hand-in", "owner"])


def read_owners(path: Path) -> dict[str, list[str]]:
    """The owners by `exact(label)`. Work by a group has a row for each."""
    owners = defaultdict(list)
    for _, row in _file(path).table().rows:
        if row.get("owner"):
            owners[exact(row["hand-in"])].append(row["owner"])
    return dict(owners)


def ask_for_owners(path: Path, likely: dict[str, str], delimiter: str) -> None:
    asked = {exact(row.get("hand-in", "")) for _, row in _file(path).table().rows}
    new = [label for label in likely if exact(label) not in asked]
    rows = [{"hand-in": label, "likely owners": likely[label]} for label in new]
    _file(path).add_rows(rows, delimiter)
