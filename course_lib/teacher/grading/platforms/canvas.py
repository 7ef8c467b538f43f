"""Canvas. Its download has no folders, and its export has the same ids as the download."""

import re
from collections.abc import Iterable

from course_lib.teacher.grading.platforms.base import Export, Platform, Stamp
from course_lib.teacher.grading.sheets import first_number
from course_lib.teacher.grading.spelling import spellings, words_of

# After the student's id comes the attachment's id, or "text.html", or "link.html".
_ATTACHMENT = r"(?:(?P<attachment>[1-9]\d{0,17})_|(?:text|link)\.html$)"
# "lovelaceada_LATE_1234_90001_hw1.ipynb"
_NAMED_FILE = re.compile(r"(?P<name>\w*?)_(?:LATE_|late_)?(?P<id>[1-9]\d*)_" + _ATTACHMENT)
# "LATE_anon_a1B2c_90001_hw1.ipynb"
_ANONYMOUS_FILE = re.compile(r"(?:LATE_)?(?P<name>anon)_(?P<id>[A-Za-z0-9]+)_" + _ATTACHMENT)
_LATE = re.compile(r"^LATE_|_(LATE|late)_\d")
_ASSIGNMENT_HEADING = r".* \(\d+\)"  # "capstone (4711)"


class CanvasGradebook(Export):
    grade_heading = _ASSIGNMENT_HEADING
    allows_any_column = False  # Canvas would make a new assignment from any other heading.

    @staticmethod
    def recognises(header: list[str], last_row: list[str]) -> bool:
        id_follows_name = "id" in header[1:3]  # The name takes one column or two.
        has_assignment = any(re.fullmatch(_ASSIGNMENT_HEADING, heading) for heading in header)
        return id_follows_name and ("section" in header or has_assignment)

    def name_columns(self) -> list[int]:
        """The columns before the id. They are reversed because the last name comes first."""
        before_id = range(self.header.index("id"))
        return list(reversed(before_id))

    def is_student(self, name: str, id: str) -> bool:
        return id != "" and name != "Test Student"

    def maximum(self, column: int) -> float | None:
        """It stands in the row "Points Possible", which has no id."""
        id_column = self.header.index("id")
        rows = self.table.full_rows()
        return first_number(row[column] for row in rows if not row[id_column].strip())

    def columns_to_upload(self, column: int, personal_columns: Iterable[int]) -> list[int]:
        if "section" in self.header:
            up_to_section = range(self.header.index("section") + 1)
            return [*up_to_section, column]
        return [*self.columns_before_marks(column, _ASSIGNMENT_HEADING), column]


class Canvas(Platform):
    name = "Canvas"
    exports = (CanvasGradebook,)
    has_permanent_ids = True
    names_to_ignore = ("points possible", "student, test")

    def read_stamp(self, file_name: str, is_folder: bool) -> Stamp | None:
        match = _ANONYMOUS_FILE.match(file_name) or _NAMED_FILE.match(file_name)
        if match is None or is_folder:
            return None
        prefix = match[0]
        attachment = match["attachment"]  # Typed text has none, and so it can get no page.
        return Stamp(
            self,
            match["name"],
            match["id"],
            feedback_path=f"{prefix}feedback.html" if attachment else "",
            number=int(attachment) if attachment else 0,
            is_late=bool(_LATE.search(prefix)),
            is_anonymous=match["name"] == "anon",
        )

    def may_be_group_work(self, name_in_file: str, name_on_roster: str) -> bool:
        """A group's files have the name of the group, and the id of one member."""
        written = "".join(words_of(name_in_file))
        return written != "" and written not in spellings(name_on_roster)


PLATFORM = Canvas()
