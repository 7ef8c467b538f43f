"""A table that the instructor types in: manual.csv, owners.csv or doubts.csv."""

from dataclasses import dataclass
from pathlib import Path

from course_lib.teacher.grading.saving import FOR_EXCEL, save
from course_lib.teacher.grading.sheets import Table, as_csv, read_sheet_text, read_table


@dataclass(frozen=True)
class InstructorsFile:
    """We only add rows to such a file. We never change or remove one."""

    path: Path
    headings: list[str]  # for a new file
    needed: list[str]  # the headings that the instructor must not remove

    def table(self) -> Table:
        if not self.path.exists():
            return Table(self.headings, [], ",")
        table = read_table(self.path, lambda table: set(self.needed) <= set(table.header))
        if table is None:
            headings = ", ".join(self.headings)
            raise ValueError(f"{self.path} has lost its headings. Put back: {headings}.")
        return table

    def add_rows(self, rows: list[dict[str, str]], delimiter: str) -> None:
        """The delimiter is for a new file. An existing file keeps its own."""
        if not rows:
            return
        if not self.path.exists():
            save(self.path, as_csv([self.headings], delimiter), FOR_EXCEL)
        table = self.table()
        header = table.header
        new_rows = []
        for row in rows:
            new_rows.append([row.get(heading, "") for heading in header])
        old_text = read_sheet_text(self.path).rstrip("\n").replace("\n", "\r\n")
        save(self.path, f"{old_text}\r\n{as_csv(new_rows, table.delimiter)}", FOR_EXCEL)

    def mistake(self, line: int, advice: str) -> ValueError:
        """The error to raise for a line that the instructor must fix."""
        return ValueError(f"{self.path}, line {line}: {advice}, and run the command again.")
