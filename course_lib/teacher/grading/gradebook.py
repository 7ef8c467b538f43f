"""Writes all that is in --out, from the saved results and the instructor's own files."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from course_lib.agent.log import counted
from course_lib.files import zipped
from course_lib.homework.marking.marks import Marks
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.generated import GeneratedFiles, generated_files
from course_lib.teacher.grading import pages, upload
from course_lib.teacher.grading.doubts import ask_about, decided, read_decisions
from course_lib.teacher.grading.lateness import lateness_of
from course_lib.teacher.grading.manual import MANUAL_FILE, ManualMark
from course_lib.teacher.grading.manual_rows import follow_students
from course_lib.teacher.grading.overview import overview_page
from course_lib.teacher.grading.owners import OWNERS_FILE, ask_for_owners
from course_lib.teacher.grading.results import Results, file_name
from course_lib.teacher.grading.roster import Roster
from course_lib.teacher.grading.rows import NOT_MARKED_YET, NOTHING_HANDED_IN, Row, row_of
from course_lib.teacher.grading.sheets import advice_on_open_files, as_csv
from course_lib.teacher.grading.students import Student


@dataclass(frozen=True)
class Gradebook:
    out: Path
    key: MarkingScheme
    results: Results
    roster: Roster
    column: int | str  # See `upload.grade_column`.
    delimiter: str

    def write(self, students: list[Student], marked: set[Student]) -> list[str]:
        """Returns a summary."""
        with advice_on_open_files(), generated_files(self.out) as files:
            for name in (upload.GRADES, upload.FEEDBACK):  # An old one must not pass for the new.
                files.remove(self.out / "upload" / name)
            return _Writing(self, files, marked).run(students)


class _Writing:
    def __init__(self, book: Gradebook, files: GeneratedFiles, marked: set[Student]) -> None:
        self._book, self._out, self._key = book, book.out, book.key
        self._files, self._marked = files, marked
        self._decisions = read_decisions(book.out)

    def run(self, students: list[Student]) -> list[str]:
        self._ask_for_owners(students)
        manual, problems = follow_students(self._out, students, self._book.delimiter)

        has_unsettled_work = any(student.likely_owners is not None for student in students)
        rows, pages_written = [], set()
        for student in students:
            marks, own = self._marks_of(student), manual.get(student, ManualMark())
            own_problems = [problem for problem, whom in problems.items() if student in whom]
            row = self._row_of(student, marks, own, own_problems)
            if NOTHING_HANDED_IN in row.notes and has_unsettled_work:
                row.notes.append(f"But their work may be among the hand-ins in {OWNERS_FILE}.")
            rows.append(row)
            if marks or (own != ManualMark() and not student.hand_ins):
                self._write(self._page_of(student), pages.feedback_page(row, marks, self._key))
                pages_written.add(self._page_of(student))
        for path in set((self._out / "feedback").glob("*.html")) - pages_written:
            if re.fullmatch(r"\w*_[0-9a-f]{6}", path.stem):  # ours, for a row that is gone
                self._files.remove(path)
        self._ask_about_doubts(rows)

        to_decide = [f"{row.student}: {text}" for row in rows for text in row.decisions]
        to_decide += [problem for problem, whom in problems.items() if not whom]
        to_decide += self._key.notes + self._write_upload(rows) + self._write_grades(rows)
        results = self._book.results
        texts = ((s.name, results.reading(s.name).agent_mds) for s in students if s in self._marked)
        self._write(self._out / "agent_md.html", pages.agent_md_page(texts, self._key.rubric))
        self._write(self._out / "overview.html", overview_page(rows, to_decide, self._key, results))
        return self._summary(rows, to_decide)

    def _write(self, path: Path, text: str, encoding: str = "utf-8") -> None:
        self._files.write(path, text.encode(encoding, "replace"))

    def _marks_of(self, student: Student) -> Marks | None:
        if student not in self._marked:
            return None
        return decided(self._book.results.marks(student.name), self._decisions)

    def _row_of(
        self, student: Student, marks: Marks | None, manual: ManualMark, problems: list[str]
    ) -> Row:
        roster = self._book.roster
        row = row_of(student, marks, manual, problems, self._key)
        row.lateness = lateness_of(student, roster, self._key.assignment.due)
        if upload.is_excused(student, roster, self._book.column):
            row.total = row.grade = None
            row.is_excused, row.decisions, row.doubts = True, [], {}
            row.notes.insert(0, f"Excused on {roster.platform}, so no mark is uploaded.")
        return row

    def _page_of(self, student: Student) -> Path:
        return self._out / "feedback" / f"{file_name(student.name)}.html"

    def _ask_for_owners(self, students: list[Student]) -> None:
        likely = {}
        for student in students:
            if student.likely_owners is not None:
                likely[student.hand_ins[0].label] = "; ".join(map(str, student.likely_owners))
        ask_for_owners(self._out / OWNERS_FILE, likely, self._book.delimiter)

    def _ask_about_doubts(self, rows: list[Row]) -> None:
        questions = [
            {"student": str(row.student), "exercise": name, "reason": d.reason, "work": d.work}
            for row in rows
            for name, d in row.doubts.items()
        ]
        ask_about(self._out, questions, self._book.delimiter)

    def _write_grades(self, rows: list[Row]) -> list[str]:
        key = self._key
        tests = [*key.assigned, *(e for e in key.tests if e not in key.assigned)]
        fixed = ["student", "score", "max_score", "manual", "total", "bonus", "id", "notes"]
        table: list[list[object]] = [[*fixed, *tests]]
        for row in rows:
            numbers = [row.score, key.max_score, row.manual.points, row.total, row.bonus]
            notes = row.remarks[:2_000]
            cells = [row.student.name, *numbers, row.student.id, notes, *map(row.points.get, tests)]
            table.append(["" if cell is None else cell for cell in cells])
        if key.scale:
            grades = ["grade", *("" if row.grade is None else row.grade for row in rows)]
            for line, grade in zip(table, grades, strict=True):
                line.insert(fixed.index("total") + 1, grade)

        path = self._out / "grades.csv"
        self._write(path, as_csv(table, self._book.delimiter), "utf-8-sig")  # Excel needs the BOM.
        if path in self._files.kept:
            return [f"Marks that you type into grades.csv do not count. Put them in {MANUAL_FILE}."]
        return []

    def _write_upload(self, rows: list[Row]) -> list[str]:
        roster, column, folder = self._book.roster, self._book.column, self._out / "upload"
        if any(NOT_MARKED_YET in row.notes for row in rows):
            return ["The batch was interrupted. Run the same command to go on."]
        if feedback := self._feedback_for_the_platform(rows):
            self._files.write(folder / upload.FEEDBACK, zipped(feedback))
        platforms = {hand_in.platform for row in rows for hand_in in row.student.hand_ins}
        if any(platforms) and roster.people and not roster.platform:
            return [
                f"upload/{upload.GRADES} was not written, as the roster is not a platform's "
                "export. If you want that file, export the gradebook again, and give it unchanged."
            ]
        if isinstance(column, str):
            return [column] if column else []
        text, warnings = upload.grades_file(roster, column, rows, self._key)
        self._write(folder / upload.GRADES, text)
        return warnings + upload.corrections_that_moodle_skips(self._out, roster, rows)

    def _feedback_for_the_platform(self, rows: list[Row]) -> dict[str, bytes]:
        """A student's own page goes only where nobody else can open it."""
        owners = Counter(hand_in for row in rows for hand_in in row.student.hand_ins)
        feedback = {}
        for row in rows:
            student = row.student
            if row.total is None:
                continue
            private = [hand_in for hand_in in student.from_own_account if owners[hand_in] == 1]
            if name := upload.feedback_name(private):
                feedback[name] = self._page_of(student).read_bytes()
            elif len(student.hand_ins) == 1 and (name := upload.feedback_name(student.hand_ins)):
                marks = self._marks_of(student)
                assert marks is not None
                feedback[name] = pages.shared_page(marks, self._key).encode(errors="replace")
                row.notes.append(
                    "Others may open this hand-in, so its page in the upload has no name, manual "
                    "mark or comment. Send the page in feedback/ yourself."
                )
            elif upload.feedback_name(student.hand_ins):
                row.notes.append(
                    "Others may open these hand-ins, so the upload has no page for this student. "
                    "Send the page in feedback/ yourself."
                )
        return feedback

    def _summary(self, rows: list[Row], to_decide: list[str]) -> list[str]:
        absent = [row for row in rows if NOTHING_HANDED_IN in row.notes]
        lines = [f"{row.student}: {' '.join(row.notes)}" for row in absent]
        lines += [f"{row.student}: {row.lateness}" for row in rows if row.lateness]
        lines += [f"{row.student} is excused, and stays so." for row in rows if row.is_excused]

        marked = [row for row in rows if row.score is not None]
        missed: Counter[str] = Counter()
        for row in marked:
            sure = [name for name in self._key.assigned if name not in row.doubts]
            missed.update(name for name in sure if not row.points.get(name))
        lines.append("Most missed:" if missed else "Nobody missed an assigned exercise.")
        lines += [f"  {name}: {n} of {len(marked)} students" for name, n in missed.most_common(5)]
        if to_decide:
            lines += ["To decide:", *(f"  {decision}" for decision in to_decide)]

        ready = counted(sum(row.total is not None for row in rows), "mark")
        uploads = [f"upload/{name}" for name in (upload.GRADES, upload.FEEDBACK)]
        written = ["grades.csv", *(name for name in uploads if (self._out / name).exists())]
        return [
            *lines,
            *self._files.lines_on_copies(),
            f"{ready} ready, in {', '.join(written)}. All files are in {self._out.resolve()}",
            f"Open {self._out / 'overview.html'}",
        ]
