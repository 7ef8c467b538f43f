"""upload/grades.csv: the platform's own export, cut down to our students and one column of marks.

It holds no other marks, because they could replace newer ones on the platform.
"""

import csv
import io
import json
import re
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.grading.platforms.base import Export
from course_lib.teacher.grading.roster import Person
from course_lib.teacher.grading.rows import Row
from course_lib.teacher.grading.saving import save
from course_lib.teacher.grading.scale import full_marks
from course_lib.teacher.grading.sheets import Table, first_number, usual_decimal_mark

_TWO_DECIMALS = re.compile(r"\d+(?P<decimal_mark>[.,])\d\d")


@dataclass(frozen=True)
class _Entry:
    """A mark that is ready, for a student who is in the export."""

    row: Row
    mark: float
    cells: list[str]  # the student's row in the export


class Upload:
    def __init__(self, export: Export, column: int, rows: list[Row], scheme: MarkingScheme) -> None:
        self._export = export
        self._column = column
        self._rows = rows
        self._scheme = scheme
        self._entries = []
        for row in rows:
            if row.student.person is not None and row.mark is not None:
                cells = export.table.cells_on(row.student.person.line)
                self._entries.append(_Entry(row, row.mark, cells))

    def as_csv(self, personal_columns: tuple[int, ...]) -> str:
        export = self._export
        decimal_mark = _decimal_mark(export.table)
        lines = [export.table.headings]
        for entry in self._entries:
            cells = list(entry.cells)
            cells[self._column] = f"{entry.mark:g}".replace(".", decimal_mark)
            lines.append(export.with_comment(cells, self._column, self._comment(entry.row)))

        columns = export.columns_to_upload(self._column, personal_columns)
        delimiter = ";" if export.table.delimiter == ";" else ","
        text = io.StringIO()
        writer = csv.writer(
            text,
            delimiter=delimiter,
            quoting=csv.QUOTE_ALL if export.quotes_every_cell else csv.QUOTE_MINIMAL,
        )
        for cells in lines:
            writer.writerow([cells[column] for column in columns])
        return text.getvalue()

    def _comment(self, row: Row) -> str:
        """Short feedback on one line, for an export that has a column for it."""
        parts = [f"{row.score:g} of {self._scheme.max_score:g} automatic points."]
        for exercise, failure in row.failures.items():
            if failure.was_started:
                parts.append(f"{exercise}: {failure.reason}")
        if row.manual.points is not None:
            parts.append(f"From your instructor: {row.manual.points:g}.")
        parts += row.manual.comment.split()
        return " ".join(parts)

    def warnings(self) -> list[str]:
        """What the instructor should know before the upload."""
        scale = self._scheme.scale
        our_maximum = scale[1] if scale else full_marks(self._scheme)
        their_maximum = self._export.maximum(self._column)
        warnings = []
        for entry in self._entries:
            student = entry.row.student
            old_cell = entry.cells[self._column].strip()
            old_mark = first_number([old_cell])
            if old_mark is not None and old_mark != entry.mark:
                warnings.append(
                    f"{student} has {old_cell} now. The upload makes it {entry.mark:g}."
                )
            is_too_high = their_maximum and entry.mark > their_maximum
            if entry.mark < 0 or is_too_high:
                warnings.append(
                    f"{student} has {entry.mark:g}, which is outside the column's 0 to "
                    f"{their_maximum or our_maximum:g}. The platform may skip or cut it. "
                    "Change the maximum there."
                )
        # With no scale, manual points may be meant to fill the rest of the column's range.
        may_fill_the_rest = not scale and any(row.manual.points is not None for row in self._rows)
        if their_maximum and their_maximum > our_maximum and not may_fill_the_rest:
            warnings.append(
                f"The column is out of {their_maximum:g}, but the marks are out of "
                f"{our_maximum:g}. Change the maximum on the platform, or set a scale "
                "in class.toml."
            )
        return warnings

    def note_marks(self, out: Path) -> list[str]:
        """For a platform that skips corrections: note our marks, and warn of any that changed."""
        if not self._export.record_of_uploads:
            return []
        path = out / self._export.record_of_uploads
        export_digest = sha256(ascii(self._export.table).encode()).hexdigest()
        record = json.loads(path.read_bytes()) if path.exists() else {}
        first_marks = record.get(export_digest, {})
        changed = []
        for entry in self._entries:
            name = entry.row.student.name
            if name not in first_marks:
                first_marks[name] = entry.mark
            elif first_marks[name] != entry.mark:
                changed.append(name)
        save(path, json.dumps({export_digest: first_marks}))
        if not changed:
            return []
        return [
            f"The mark of {'; '.join(changed)} has changed since an earlier run with this export. "
            f"If you uploaded that run's file, {self._export.platform.name} will not take the "
            "correction. Then export again, and run this command with the new file."
        ]


def is_excused(person: Person, export: Export, column: int) -> bool:
    cell = export.table.cells_on(person.line)[column]
    return cell.strip().upper() == export.excused_cell.upper()


def _decimal_mark(table: Table) -> str:
    """A platform reads numbers in the form in which it writes them."""
    for _, cells in table.lines:
        for cell in cells:
            number = _TWO_DECIMALS.fullmatch(cell.strip())
            if number:
                return number["decimal_mark"]
    return usual_decimal_mark(table.delimiter)
