"""Who is in the class: from a list of the instructor's own, or from a platform's export."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from course_lib.teacher.grading.platforms.file_names import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE
from course_lib.teacher.grading.sheets import Table, as_typed, plain_heading, read_table, read_text
from course_lib.teacher.grading.spelling import exact

MOODLE_GRADEBOOK = "Moodle's gradebook"  # Unlike the worksheet, it has no participant numbers.
_NAME_COLUMNS = (
    ("first name", "last name"),
    ("first name", "surname"),
    ("firstname", "lastname"),
    ("student",),
    ("student name",),
    ("full name",),
    ("name",),
)
_ID_COLUMNS = (
    *("id", "student id", "student number", "id number", "orgdefinedid", "username"),
    *("sis user id", "sis login id", "email", "email address", "e-mail"),
)
_NOT_STUDENTS = ("points possible", "student, test")  # Canvas adds these rows.
_PARTICIPANT = re.compile(r"(\D+?) ?(\d+)")
_CANVAS_COLUMN, _BLACKBOARD_COLUMN = re.compile(r".* \(\d+\)"), re.compile(r".*\|\d+")


@dataclass(frozen=True)
class Person:
    name: str
    id: str = ""
    other_ids: tuple[str, ...] = ()  # such as a username and an email address
    line: int = 0

    @property
    def key(self) -> str:
        return f"id {self.id}" if self.id else f"line {self.line}"


@dataclass(frozen=True)
class Roster:
    people: list[Person] = field(default_factory=list)
    platform: str = ""
    table: Table | None = None
    test_ids: tuple[str, ...] = ()  # of Canvas's test student
    personal_columns: tuple[int, ...] = ()  # the places of the names and the ids


def read_roster(path: Path, name_columns: Sequence[str] = (), id_column: str = "") -> Roster:
    named = [plain_heading(heading) for heading in name_columns]
    wanted = [*named, *filter(None, [plain_heading(id_column)])]

    def is_header(header: list[str], last_row: list[str]) -> bool:
        has_names = named or any(set(columns) <= set(header) for columns in _NAME_COLUMNS)
        return set(wanted) <= set(header) and bool(has_names or _platform(header, last_row))

    table = read_table(path, is_header)
    if table is None:
        return _plain_list(path, wanted)
    header = table.header
    platform = _platform(header, table.lines[-1][1] if table.lines else [])
    names = [header.index(heading) for heading in named] or _name_places(table, platform)
    ids = [header.index(heading) for heading in wanted[len(named) :]] + _id_places(table, platform)
    people, test_ids = [], []
    for line, row in table.lines:
        cells = [as_typed(cell).removeprefix("#") for cell in row] + [""] * len(header)
        name = " ".join(" ".join(cells[place] for place in names).split())
        own, *others = [cells[place] for place in ids] or [""]
        if platform == MOODLE and (match := _PARTICIPANT.fullmatch(own)):
            name, own = name or own, match[2]
        if name.lower() in _NOT_STUDENTS or (platform == CANVAS and name == "Test Student"):
            test_ids.append(own)
        elif (name or (platform and own)) and (own or platform != CANVAS):
            people.append(Person(name or own, own, tuple(filter(None, others)), line))
    if not people:
        raise ValueError(f"{path} has no names under its headings. Is it the right file?")
    if twice := [id for id, n in Counter(exact(p.id) for p in people).items() if id and n > 1]:
        raise ValueError(
            f"{path} has the id {twice[0]} twice. Keep one row, or name the right --id-column."
        )
    return Roster(people, platform, table, tuple(test_ids), (*names, *ids))


def _platform(header: list[str], last_row: list[str]) -> str:
    """By the shape of the table, as headings can be in any language."""
    if len(header) < 2 or not all(header[:2]):
        return ""
    if "id" in header[1:3] and ("section" in header or any(map(_CANVAS_COLUMN.fullmatch, header))):
        return CANVAS
    if any(map(_BLACKBOARD_COLUMN.fullmatch, header)):
        return BLACKBOARD
    if len(last_row) == len(header) and last_row[-1].strip() == "#" and "#" not in header:
        return BRIGHTSPACE
    if "last downloaded from this course" in header:
        return MOODLE_GRADEBOOK
    first = _PARTICIPANT.fullmatch(last_row[0].strip()) if last_row else None
    is_participant = first and len(first[1]) > 4 and not _PARTICIPANT.fullmatch(header[0])
    is_worksheet = header[0] == "identifier" or (len(header) >= 7 and " " in last_row[0].strip())
    return MOODLE if is_participant and is_worksheet else ""


def _name_places(table: Table, platform: str) -> list[int]:
    header = table.header
    for columns in _NAME_COLUMNS:
        if set(columns) <= set(header):
            return [header.index(column) for column in columns]
    if platform == CANVAS:
        return list(reversed(range(header.index("id"))))
    if platform == MOODLE:  # With anonymous marking, the second column is a status.
        seconds = [row[1] for _, row in table.lines if len(row) > 1]
        return [1] if header[1] != "status" and len(set(seconds)) > len(seconds) / 2 else []
    return [1, 0] if platform == BLACKBOARD else []


def _id_places(table: Table, platform: str) -> list[int]:
    """The one that the platform goes by comes first."""
    header = table.header
    places = [header.index(column) for column in _ID_COLUMNS if column in header]
    if platform == BLACKBOARD:
        return [header.index("username") if "username" in header else 2, *places]
    if platform == BRIGHTSPACE:
        return [n for n, cell in enumerate(table.lines[-1][1][:-1]) if cell[:1] == "#"] + places
    return [0, *places] if platform == MOODLE else places


def _plain_list(path: Path, wanted: list[str]) -> Roster:
    is_text = path.suffix.lower() != ".xlsx"
    lines = [line.strip() for line in read_text(path).splitlines()] if is_text else []
    if wanted:
        raise ValueError(f"{path} has no row with the headings {wanted}. Check their spelling.")
    if not any(lines) or any(re.search(r"[,;\t|@]", line) for line in lines):
        raise ValueError(
            f'{path} has no column headed "student" or "name", nor "first name" and "last name". '
            "Say which columns make up a name, as in: --name-column Voornaam --name-column "
            "Achternaam --id-column Studentnummer. A plain list with one name a line will also do."
        )
    return Roster([Person(name, line=number) for number, name in enumerate(lines, 1) if name])
