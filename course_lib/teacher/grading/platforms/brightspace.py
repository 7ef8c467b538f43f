"""Brightspace. The ids in its download are not in its export, so students are found by name."""

import re
from collections.abc import Iterable
from datetime import datetime

from course_lib.teacher.grading.platforms.base import Export, Platform, Stamp, read_time
from course_lib.teacher.grading.sheets import NUMBER, first_number

_UP_TO_NEXT_DASH = r"(?:(?! - ).)*"
_TEXT_WITH_A_YEAR = _UP_TO_NEXT_DASH + r"\d{4}" + _UP_TO_NEXT_DASH
# "10001-500001 - Ada Lovelace - Feb 2, 2027 905 PM". The time can be in any language.
_FILE = re.compile(rf"(?P<id>\d+)-\d+ - (?P<name>.+?) - (?P<time>{_TEXT_WITH_A_YEAR})")


class BrightspaceGrades(Export):
    # "capstone points grade <numeric maxpoints:30>"
    grade_heading = r".* points grade( <.*>)?|.*<numeric maxpoints.*>"
    has_ids_of_download = False

    @staticmethod
    def recognises(header: list[str], last_row: list[str]) -> bool:
        """Each row ends with a cell that holds only "#"."""
        if len(last_row) != len(header) or "#" in header:
            return False
        return last_row[-1].strip() == "#"

    def id_columns(self) -> list[int]:
        """An id starts with "#"."""
        without_end_of_line = self.table.last_row[:-1]
        return [n for n, cell in enumerate(without_end_of_line) if cell.startswith("#")]

    def maximum(self, column: int) -> float | None:
        return first_number(re.findall(rf"maxpoints: ?({NUMBER})", self.header[column]))

    def columns_to_upload(self, column: int, personal_columns: Iterable[int]) -> list[int]:
        end_of_line = len(self.header) - 1
        return sorted({*personal_columns, column, end_of_line})


class Brightspace(Platform):
    name = "Brightspace"
    exports = (BrightspaceGrades,)
    files_to_ignore = ("index.html",)

    def read_stamp(self, file_name: str, is_folder: bool) -> Stamp | None:
        match = _FILE.match(file_name)
        if match is None:
            return None
        prefix = match[0]
        # Older releases make no folders. They put the same text before each file's name.
        separator = "/" if is_folder else " - "
        return Stamp(
            self,
            match["name"],
            match["id"],
            feedback_path=f"{prefix}{separator}feedback.html",
            time=_time_in(match["time"]),
        )


def _time_in(text: str) -> datetime:
    padded = re.sub(r" (\d{3}) ", r" 0\1 ", text)  # "105 PM" is 01:05, and not 10:5.
    return read_time(padded, "%b %d, %Y %I%M %p")


PLATFORM = Brightspace()
