"""Tables as spreadsheets save and open them."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from course_lib.files import write_whole

MAX_SHEET_BYTES = 5_000_000
MAX_ROWS, MAX_TITLE_ROWS = 20_000, 30
Lines = list[tuple[int, list[str]]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Table:
    headings: list[str]  # as they are written
    lines: list[tuple[int, list[str]]]  # the rows under them, each with its line number
    delimiter: str

    @property
    def header(self) -> list[str]:
        return list(map(plain_heading, self.headings))

    @property
    def rows(self) -> list[tuple[int, dict[str, str]]]:
        columns = [*self.header, "(extra)"]
        return [(n, dict(zip(columns, map(as_typed, row), strict=False))) for n, row in self.lines]

    def cells_on(self, line: int) -> list[str]:
        """A copy of that row, with a cell for each heading."""
        cells = next(row for number, row in self.lines if number == line)
        return cells + [""] * (len(self.headings) - len(cells))


def plain_heading(heading: str) -> str:
    return " ".join(heading.casefold().replace("_", " ").split())


def read_text(path: Path) -> str:
    if path.stat().st_size > MAX_SHEET_BYTES:
        raise ValueError(f"{path} is over {MAX_SHEET_BYTES // 1_000_000} MB. Is it the right file?")
    data = path.read_bytes()
    try:  # UTF-8 with or without Excel's BOM, or the UTF-16 of Blackboard's ".xls"
        return io.StringIO(data.decode(json.detect_encoding(data)), newline=None).read()
    except UnicodeDecodeError:
        raise ValueError(f'{path} is not UTF-8 text. Save it again as "CSV UTF-8".') from None


def read_table(path: Path, is_header: Callable[[list[str], list[str]], bool]) -> Table | None:
    """The table under the first line that `is_header` takes, given its cells and the last row's."""
    tables = []
    for delimiter, lines in _readings(path):
        lines = [(number, row) for number, row in lines if "".join(row).strip()]
        for index, (_, cells) in enumerate(lines[:MAX_TITLE_ROWS]):
            headings = _without_empty_end(cells)
            last_row = _without_empty_end(lines[-1][1], keep=len(headings))
            if is_header(list(map(plain_heading, headings)), last_row):
                rows = [
                    (number, _without_empty_end(row, keep=len(headings)))
                    for number, row in lines[index + 1 :]
                    if row != cells
                ]
                tables.append(Table(headings, rows, delimiter))
                break
    table = max(tables, key=lambda table: len(table.headings), default=None)
    if table and path.suffix.lower() != ".xlsx":
        _split(path, table.delimiter, strict=True)  # An open quote would swallow the next rows.
    return table


def _without_empty_end(cells: list[str], keep: int = 0) -> list[str]:
    """Some programs end each row with a separator. That makes no column."""
    end = len(cells)
    while end > keep and not cells[end - 1].strip():
        end -= 1
    return cells[:end]


def _readings(path: Path) -> list[tuple[str, Lines]]:
    if path.suffix.lower() != ".xlsx":
        return [(delimiter, _split(path, delimiter)) for delimiter in ",;\t|"]
    from openpyxl import load_workbook

    try:
        with closing(load_workbook(path, read_only=True, data_only=True)) as book:
            sheets = [list(islice(sheet.values, MAX_ROWS + 1)) for sheet in book.worksheets[:20]]
    except Exception:  # A damaged file can fail anywhere in the library.
        raise ValueError(f"{path} is damaged or locked. Open it, and save a new copy.") from None
    if any(any(rows[-1]) for rows in sheets if len(rows) > MAX_ROWS):
        raise ValueError(f"{path} has over {MAX_ROWS:,} rows. Is it the right file?")
    cells = [[["" if c is None else str(c) for c in row] for row in rows] for rows in sheets]
    return [(",", list(enumerate(rows, start=1))) for rows in cells]


def _split(path: Path, delimiter: str, strict: bool = False) -> Lines:
    text = io.StringIO(read_text(path))
    reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
    lines: Lines = []
    try:
        lines.extend((reader.line_num, row) for row in reader)
    except csv.Error as error:
        line = lines[-1][0] + 1 if lines else 1
        raise ValueError(f"{path}, line {line}: {error}. Check its quotes.") from None
    return lines


@dataclass(frozen=True)
class InstructorsFile:
    """A table that the instructor types in. We only ever add rows to it."""

    path: Path
    headings: list[str]
    needed: list[str]

    def table(self) -> Table:
        if not self.path.exists():
            return Table(self.headings, [], ",")
        table = read_table(self.path, lambda header, last_row: set(self.needed) <= set(header))
        if table is None:
            headings = ", ".join(self.headings)
            raise ValueError(f"{self.path} has lost its headings. Put back: {headings}.")
        return table

    def add_rows(self, rows: list[dict[str, str]], delimiter: str) -> None:
        if not rows:
            return
        if not self.path.exists():
            save(self.path, as_csv([self.headings], delimiter), "utf-8-sig")
        table = self.table()
        cells = [[row.get(column, "") for column in table.header] for row in rows]
        old = read_text(self.path).rstrip("\n").replace("\n", "\r\n")
        save(self.path, f"{old}\r\n{as_csv(cells, table.delimiter)}", "utf-8-sig")


def as_csv(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    text = io.StringIO()
    cells = ([_cell(value, delimiter) for value in row] for row in rows)
    csv.writer(text, delimiter=delimiter).writerows(cells)
    return text.getvalue()


def save(path: Path, text: str, encoding: str = "utf-8") -> None:
    with advice_on_open_files():
        write_whole(path, text.encode(encoding, "replace"))


@contextmanager
def advice_on_open_files() -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise ValueError(
            f"{error.filename} cannot be written. Close it in Excel, check that it is not "
            "read-only, and run the command again. The marks so far are kept."
        ) from None


def _cell(value: object, delimiter: str) -> str:
    if isinstance(value, int | float):
        return f"{value:g}".replace(".", "," if delimiter == ";" else ".")
    text = str(value)
    return f"'{text}" if text.lstrip(" ").startswith(_FORMULA_STARTS) else text


def as_typed(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_STARTS) else cell


def as_number(cell: str) -> float:
    return float(cell.replace(",", "."))
