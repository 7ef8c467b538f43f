"""The way back: the platform's own export, cut to our students and one column."""

import csv
import io
import json
import re
from hashlib import sha256
from html import escape
from pathlib import Path
from typing import Any

from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.grading.hand_ins import HandIn
from course_lib.teacher.grading.platforms.file_names import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE
from course_lib.teacher.grading.roster import MOODLE_GRADEBOOK, Roster
from course_lib.teacher.grading.rows import Row
from course_lib.teacher.grading.scale import full_marks
from course_lib.teacher.grading.sheets import Table, as_number, plain_heading, save
from course_lib.teacher.grading.students import Student

GRADES, FEEDBACK = "grades.csv", "feedback.zip"
_GRADE_COLUMNS = {
    CANVAS: r".* \(\d+\)",
    MOODLE: r"grade",
    MOODLE_GRADEBOOK: r"(?!course total).* \(real\)",
    BRIGHTSPACE: r".* points grade( <.*>)?|.*<numeric maxpoints.*>",
    BLACKBOARD: r"(?!(weighted )?total \[|overall grade \[).*\|\d+",
}
_ANY_GRADE_COLUMN = {
    CANVAS: r".* \(\d+\)",
    MOODLE_GRADEBOOK: r".* \((real|percentage|letter|feedback)\)",
    BLACKBOARD: r".*\|\d+",
}
_NUMBER = r"\d+(?:[.,]\d+)?"


def grade_column(roster: Roster, wanted: str) -> int | str:
    """The place of the column to fill, or else a sentence that asks for its name."""
    if not roster.platform or roster.table is None:
        if wanted:
            raise ValueError("--column needs a platform's own export as --roster. Give that file.")
        return ""
    header, wanted = roster.table.header, plain_heading(wanted)
    usual = [n for n, h in enumerate(header) if re.fullmatch(_GRADE_COLUMNS[roster.platform], h)]
    named = [n for n, heading in enumerate(header) if wanted and heading == wanted]
    fitting = named or [n for n in usual or range(len(header)) if wanted in header[n]]
    if len(fitting) == 1 and (wanted or usual):
        if roster.platform in (CANVAS, BLACKBOARD) and fitting[0] not in usual:
            raise ValueError(f"--column {wanted!r} is not a column for marks. Name an assignment.")
        return fitting[0]
    headings = [roster.table.headings[n] for n in fitting or usual or range(len(header))]
    advice = f'Name it with --column "HEADING", one of: {"; ".join(headings)}'
    if wanted:
        raise ValueError(f"--column {wanted!r} fits {len(fitting)} columns. {advice}")
    return f"upload/{GRADES} was not written, as it is not clear which column to fill. {advice}"


def is_excused(student: Student, roster: Roster, column: int | str) -> bool:
    if student.person is None or roster.table is None or isinstance(column, str):
        return False
    return roster.table.cells_on(student.person.line)[column].strip().upper() == "EX"


def feedback_name(hand_ins: list[HandIn]) -> str:
    """The name under which the platform takes a page for the newest of these, if it does."""
    stamps = [stamp for hand_in in hand_ins for stamp in hand_in.stamps if stamp.feedback]
    if not stamps:
        return ""
    return max(stamps, key=lambda stamp: (stamp.order, stamp.feedback)).feedback


def grades_file(
    roster: Roster, column: int, rows: list[Row], key: MarkingScheme
) -> tuple[str, list[str]]:
    """The file's text, and what the instructor should know before the upload.

    It holds only our marks. Any other cell of the export could undo a mark that is newer.
    """
    table, warnings = roster.table, []
    full = key.scale[1] if key.scale else full_marks(key)
    assert table is not None
    most, decimal_mark = _most_points(roster.platform, table, column), _decimal_mark(table)
    lines = [table.headings]
    for row in rows:
        if row.student.person is None or row.mark is None:
            continue
        cells = table.cells_on(row.student.person.line)
        old = cells[column].strip()
        cells[column] = f"{row.mark:g}".replace(".", decimal_mark)
        if re.fullmatch(_NUMBER, old) and as_number(old) != row.mark:
            warnings.append(f"{row.student} has {old} now. The upload makes it {row.mark:g}.")
        if not 0 <= row.mark <= (most or row.mark):
            warnings.append(
                f"{row.student} has {row.mark:g}, which is outside the column's 0 to "
                f"{most or full:g}. The platform may skip or cut it. Change the maximum there."
            )
        if roster.platform == BLACKBOARD:
            _add_comment(cells, table, column, row, key.max_score)
        lines.append(cells)
    if most and most > full and (key.scale or all(row.manual.points is None for row in rows)):
        warnings.append(f"The column is out of {most:g}, and the marks out of {full:g}, unscaled.")

    places = _columns_to_upload(roster, table, column)
    text, is_blackboard = io.StringIO(), roster.platform == BLACKBOARD
    quoting: Any = csv.QUOTE_ALL if is_blackboard else csv.QUOTE_MINIMAL
    delimiter = "," if table.delimiter in "\t|" else table.delimiter
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting)
    writer.writerows([cells[place] for place in places] for cells in lines)
    return text.getvalue(), warnings


def corrections_that_moodle_skips(out: Path, roster: Roster, rows: list[Row]) -> list[str]:
    """Moodle skips a mark that it has changed since the export, so we note what we wrote."""
    if roster.platform not in (MOODLE, MOODLE_GRADEBOOK):
        return []
    path, export = out / ".moodle_upload.json", sha256(ascii(roster.table).encode()).hexdigest()
    earlier = json.loads(path.read_bytes()).get(export, {}) if path.exists() else {}
    marks = {r.student.name: r.mark for r in rows if r.student.person and r.mark is not None}
    save(path, json.dumps({export: marks | earlier}))
    changed = [name for name, mark in marks.items() if earlier.get(name, mark) != mark]
    if not changed:
        return []
    return [
        f"The mark of {'; '.join(changed)} has changed since an earlier run with this export. If "
        "you uploaded that run's file, Moodle will not take the correction. Then export again, "
        "and run this command with the new file."
    ]


def _columns_to_upload(roster: Roster, table: Table, column: int) -> list[int]:
    """Those that say who a student is, the one with our marks, and those that belong to it."""
    header, last = table.header, len(table.header) - 1
    if roster.platform == MOODLE:  # A worksheet is about this one assignment.
        return list(range(len(header)))
    if roster.platform == BRIGHTSPACE:
        return sorted({*roster.personal_columns, column, last})
    if roster.platform == CANVAS and "section" in header:
        return [*range(header.index("section") + 1), column]

    pattern = _ANY_GRADE_COLUMN[roster.platform]
    graded = [n for n, heading in enumerate(header) if re.fullmatch(pattern, heading)]
    places = [*range(min([*graded, column])), column]
    if roster.platform == MOODLE_GRADEBOOK:
        places.append(last)  # the time of the export, by which Moodle protects newer marks
    if roster.platform == BLACKBOARD and "feedback to learner" in header[column + 1 : column + 5]:
        next_item = min((n for n in graded if n > column), default=len(header))
        places += range(column + 1, next_item)
    return places


def _add_comment(cells: list[str], table: Table, column: int, row: Row, full: float) -> None:
    """Blackboard takes no files in bulk. Its export can have columns for a comment."""
    after = table.header[column + 1 : column + 5]
    if "feedback to learner" not in after:
        return
    lines = [f"{row.score:g} of {full:g} automatic points."]
    lines += [
        f"{exercise}: {why}" for exercise, why in row.failures.items() if why != "not started"
    ]
    lines += [] if row.manual.points is None else [f"From your instructor: {row.manual.points:g}."]
    place = column + 1 + after.index("feedback to learner")
    cells[place] = escape(" ".join([*lines, *row.manual.comment.split()]), quote=False)
    if table.header[place + 1 : place + 2] == ["feedback format"]:
        cells[place + 1] = cells[place + 1] or "SMART_TEXT"


def _most_points(platform: str, table: Table, column: int) -> float | None:
    rows = [row + [""] * (len(table.headings) + 1) for _, row in table.lines]
    if platform == CANVAS:
        texts = [row[column] for row in rows if not row[table.header.index("id")].strip()]
    elif platform == MOODLE:
        texts = [row[column + 1] for row in rows]
    else:
        texts = re.findall(rf"(?:maxpoints|\[[^\]]*): ?({_NUMBER})", table.header[column])
    return next((as_number(text) for text in texts if re.fullmatch(_NUMBER, text.strip())), None)


def _decimal_mark(table: Table) -> str:
    """A platform reads numbers as it writes them."""
    cells = [cell.strip() for _, row in table.lines for cell in row]
    marks = [cell[-3] for cell in cells if re.fullmatch(r"\d+[.,]\d\d", cell)]
    return marks[0] if marks else "," if table.delimiter == ";" else "."
