"""Writes the files in --out, from the saved results and the instructor's own files."""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from course_lib.files import zipped
from course_lib.homework.marking.marks import Marks
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.generated import GeneratedFiles, generated_files
from course_lib.teacher.grading import pages, summary
from course_lib.teacher.grading.doubts import ask_about_doubts, read_decisions, with_decisions
from course_lib.teacher.grading.grade_column import how_to_name_the_column
from course_lib.teacher.grading.hand_ins import HandIn
from course_lib.teacher.grading.lateness import lateness_of
from course_lib.teacher.grading.manual import MANUAL_FILE, ManualMark
from course_lib.teacher.grading.manual_rows import Problems, match_manual_rows
from course_lib.teacher.grading.overview import overview_page
from course_lib.teacher.grading.owners import OWNERS_FILE, ask_for_owners
from course_lib.teacher.grading.results import Results, file_stem
from course_lib.teacher.grading.roster import Roster
from course_lib.teacher.grading.rows import Row, row_of
from course_lib.teacher.grading.saving import FOR_EXCEL, advice_on_open_files
from course_lib.teacher.grading.sheets import as_csv
from course_lib.teacher.grading.students import Student
from course_lib.teacher.grading.upload import Upload, is_excused

GRADES = "grades.csv"
GRADES_TO_UPLOAD = "upload/grades.csv"
FEEDBACK_TO_UPLOAD = "upload/feedback.zip"
OVERVIEW = "overview.html"
MAX_NOTES_LENGTH = 2_000
_OUR_PAGE_STEM = re.compile(r"\w*_[0-9a-f]{6}")  # as `file_stem` makes it: "Ada_3f9a1c"


@dataclass(frozen=True)
class Gradebook:
    out: Path
    scheme: MarkingScheme
    results: Results
    roster: Roster
    column: int | None  # the column of the roster that gets our marks, if it is known
    delimiter: str

    def write(self, students: list[Student], marked: set[Student]) -> list[str]:
        """Returns the lines of a summary."""
        with advice_on_open_files(), generated_files(self.out) as files:
            # If this run writes no upload, an old one must not look like its result.
            files.remove(self.out / GRADES_TO_UPLOAD)
            files.remove(self.out / FEEDBACK_TO_UPLOAD)
            return _Writing(self, files, marked).run(students)


class _Writing:
    """One writing of the gradebook. Only one student's full marks are in memory at a time."""

    def __init__(self, book: Gradebook, files: GeneratedFiles, marked: set[Student]) -> None:
        self._book = book
        self._out = book.out
        self._scheme = book.scheme
        self._files = files
        self._marked = marked
        self._decisions = read_decisions(book.out)

    def run(self, students: list[Student]) -> list[str]:
        delimiter = self._book.delimiter
        ask_for_owners(self._out / OWNERS_FILE, students, delimiter)
        manual_marks, problems = match_manual_rows(self._out, students, delimiter)
        rows = self._make_rows_and_pages(students, manual_marks, problems)
        ask_about_doubts(self._out, {row.student: row.doubts for row in rows}, delimiter)

        to_decide = [f"{row.student}: {text}" for row in rows for text in row.to_decide]
        to_decide += [problem for problem, concerned in problems.items() if not concerned]
        to_decide += self._scheme.notes
        if any(row.is_not_marked_yet for row in rows):
            to_decide.append("The batch was interrupted. Run the same command to go on.")
        else:
            self._write_feedback_to_upload(rows)
            to_decide += self._write_grades_to_upload(rows)
        to_decide += self._write_grades(rows)

        self._write_agent_md_page(students)
        overview = overview_page(rows, to_decide, self._scheme, self._book.results)
        self._write(self._out / OVERVIEW, overview)
        return self._summary(rows, to_decide)

    def _write(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self._files.write(path, text.encode(encoding, "replace"))

    def _marks_of(self, student: Student) -> Marks:
        return with_decisions(self._book.results.marks(student.name), self._decisions)

    def _page_of(self, student: Student) -> Path:
        return self._out / "feedback" / f"{file_stem(student.name)}.html"

    def _make_rows_and_pages(
        self, students: list[Student], manual_marks: dict[Student, ManualMark], problems: Problems
    ) -> list[Row]:
        has_unsettled_work = any(student.is_unsettled for student in students)
        rows = []
        current_pages = set()
        for student in students:
            marks = self._marks_of(student) if student in self._marked else None
            manual = manual_marks.get(student, ManualMark())
            own_problems = [text for text, concerned in problems.items() if student in concerned]
            row = row_of(student, marks, manual, own_problems, self._scheme)
            self._add_what_the_platform_says(row)
            if row.handed_in_nothing and has_unsettled_work:
                row.notes.append(f"But their work may be among the hand-ins in {OWNERS_FILE}.")
            rows.append(row)
            if row.has_feedback_page:
                self._write(self._page_of(student), pages.feedback_page(row, marks, self._scheme))
                current_pages.add(self._page_of(student))
        self._remove_old_pages(current_pages)
        return rows

    def _add_what_the_platform_says(self, row: Row) -> None:
        row.lateness = lateness_of(row.student, self._book.roster, self._scheme.assignment.due)
        person = row.student.person
        export = self._book.roster.export
        if person is None or export is None or self._book.column is None:
            return
        if is_excused(person, export, self._book.column):
            row.excuse(export.platform.name)

    def _remove_old_pages(self, current_pages: set[Path]) -> None:
        for path in sorted((self._out / "feedback").glob("*.html")):
            if path not in current_pages and _OUR_PAGE_STEM.fullmatch(path.stem):
                self._files.remove(path)

    def _write_agent_md_page(self, students: list[Student]) -> None:
        names = [student.name for student in students if student in self._marked]
        texts = ((name, self._book.results.details(name).agent_mds) for name in names)
        self._write(self._out / "agent_md.html", pages.agent_md_page(texts, self._scheme.rubric))

    def _write_grades(self, rows: list[Row]) -> list[str]:
        """Returns any warning."""
        path = self._out / GRADES
        self._write(
            path, as_csv(_grades_table(rows, self._scheme), self._book.delimiter), FOR_EXCEL
        )
        if path in self._files.kept:
            return [f"Marks that you type into {GRADES} do not count. Put them in {MANUAL_FILE}."]
        return []

    def _write_grades_to_upload(self, rows: list[Row]) -> list[str]:
        """Returns the warnings, or the reason why the file was not written."""
        roster = self._book.roster
        if roster.export is None:
            is_from_a_platform = any(row.student.stamps for row in rows)
            if is_from_a_platform and roster.people:
                return [
                    f"{GRADES_TO_UPLOAD} was not written, as the roster is not a platform's "
                    "export. If you want that file, export the gradebook again, and give it "
                    "unchanged."
                ]
            return []
        if self._book.column is None:
            return [
                f"{GRADES_TO_UPLOAD} was not written, as it is not clear which column to fill. "
                "Until that is known, excused students are not recognised. "
                + how_to_name_the_column(roster.export)
            ]
        upload = Upload(roster.export, self._book.column, rows, self._scheme)
        self._write(self._out / GRADES_TO_UPLOAD, upload.as_csv(roster.personal_columns))
        return upload.warnings() + upload.note_marks(self._out)

    def _write_feedback_to_upload(self, rows: list[Row]) -> None:
        """A student's own page goes only to a place where nobody else can open it."""
        owner_counts = Counter(hand_in for row in rows for hand_in in row.student.hand_ins)
        feedback = {}
        for row in rows:
            if row.total is None:
                continue
            student = row.student
            private = [each for each in student.from_own_account if owner_counts[each] == 1]
            private_path = _feedback_path(private)
            shared_path = _feedback_path(student.hand_ins)
            if private_path:
                feedback[private_path] = self._page_of(student).read_bytes()
            elif shared_path and len(student.hand_ins) == 1:
                page = pages.shared_page(self._marks_of(student), self._scheme)
                feedback[shared_path] = page.encode(errors="replace")
                row.notes.append(
                    "Others may open this hand-in, so its page in the upload has no name, manual "
                    "mark or comment. Send the page in feedback/ yourself."
                )
            elif shared_path:
                row.notes.append(
                    "Others may open these hand-ins, so the upload has no page for this student. "
                    "Send the page in feedback/ yourself."
                )
        if feedback:
            self._files.write(self._out / FEEDBACK_TO_UPLOAD, zipped(feedback))

    def _summary(self, rows: list[Row], to_decide: list[str]) -> list[str]:
        names = (GRADES, GRADES_TO_UPLOAD, FEEDBACK_TO_UPLOAD)
        written = ", ".join(name for name in names if (self._out / name).exists())
        return [
            *summary.special_cases(rows),
            *summary.most_missed(rows, self._scheme),
            *summary.to_decide(to_decide),
            *self._files.lines_on_copies(),
            f"{summary.marks_ready(rows)}, in {written}. All files are in {self._out.resolve()}",
            f"Open {self._out / OVERVIEW}",
        ]


def _feedback_path(hand_ins: list[HandIn]) -> str:
    """Where the platform takes a page for the newest of these, or "" if it takes none."""
    stamps = [stamp for hand_in in hand_ins for stamp in hand_in.stamps]
    stamps = [stamp for stamp in stamps if stamp.feedback_path]
    if not stamps:
        return ""
    newest = max(stamps, key=lambda s: (s.number, s.time or datetime.min, s.feedback_path))
    return newest.feedback_path


def _grades_table(rows: list[Row], scheme: MarkingScheme) -> list[list[object]]:
    """The cells of grades.csv, with the headings as the first row."""
    headings = ["student", "score", "max_score", "manual", "total", "grade", "bonus", "id", "notes"]
    if not scheme.scale:
        headings.remove("grade")
    not_assigned = [exercise for exercise in scheme.tests if exercise not in scheme.assigned]
    exercises = [*scheme.assigned, *not_assigned]

    table: list[list[object]] = [[*headings, *exercises]]
    for row in rows:
        values = {
            "student": row.student.name,
            "score": row.score,
            "max_score": scheme.max_score,
            "manual": row.manual.points,
            "total": row.total,
            "grade": row.grade,
            "bonus": row.bonus,
            "id": row.student.id,
            "notes": row.remarks[:MAX_NOTES_LENGTH],
        }
        cells = [values[heading] for heading in headings]
        points = [row.points.get(exercise) for exercise in exercises]
        table.append([*cells, *points])
    return table
