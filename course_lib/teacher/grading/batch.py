"""`course grade`: marks every student, on all cores, and writes the gradebook."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from course_lib.homework.marking.contents import Contents, read_contents
from course_lib.homework.marking.limits import Cancelled, Limits
from course_lib.homework.marking.marks import Marks, mark
from course_lib.teacher.authoring.proof import insist_on_proof
from course_lib.teacher.grading.details import Details, details_of
from course_lib.teacher.grading.doubts import read_decisions, with_decisions
from course_lib.teacher.grading.grade_column import choose_column
from course_lib.teacher.grading.gradebook import GRADES, GRADES_TO_UPLOAD, Gradebook
from course_lib.teacher.grading.hand_ins import find_hand_ins
from course_lib.teacher.grading.hidden_tests import read_marking_scheme
from course_lib.teacher.grading.manual import MANUAL_FILE, read_manual
from course_lib.teacher.grading.owners import OWNERS_FILE, read_owners
from course_lib.teacher.grading.results import NEVER_CURRENT, Results, fingerprint_of
from course_lib.teacher.grading.roster import Roster, read_roster
from course_lib.teacher.grading.saving import save
from course_lib.teacher.grading.sorting import sort_out
from course_lib.teacher.grading.students import Student

MAX_STUDENTS = 2_000
DEFAULT_LIMITS = Limits()


def grade(
    submissions: Path,
    out: Path,
    solutions: Path,
    *,
    assignment: str = "",
    roster: Path | None = None,
    column: str = "",
    name_columns: Sequence[str] = (),
    id_column: str = "",
    delimiter: str = ",",
    limits: Limits = DEFAULT_LIMITS,
    say: Callable[[str], None] = print,
) -> None:
    # All of the instructor's files are read first, so that a mistake shows before the long part.
    scheme = read_marking_scheme(solutions, assignment)
    insist_on_proof(solutions, scheme.assigned)
    class_roster = read_roster(roster, name_columns, id_column) if roster else Roster()
    grade_column = choose_column(class_roster.export, column)
    read_manual(out / MANUAL_FILE)
    read_decisions(out)
    _check_that_no_input_is_replaced(out, submissions, roster)

    hand_ins = find_hand_ins(submissions, skip=out.resolve())
    if not 1 <= len(hand_ins) <= MAX_STUDENTS:
        raise ValueError(
            f"{submissions} holds {len(hand_ins):,} submissions, and a batch takes 1 to "
            f"{MAX_STUDENTS:,}. Give a folder with a zip, a notebook or a folder for each student."
        )
    students = sort_out(hand_ins, class_roster, read_owners(out / OWNERS_FILE))

    with _locked(out):
        _reserve_for_assignment(out, scheme.assignment.name)
        results = Results(out / "results")
        book = Gradebook(out, scheme, results, class_roster, grade_column, delimiter)
        _Batch(book, limits, say).run(students)


def _check_that_no_input_is_replaced(out: Path, submissions: Path, roster: Path | None) -> None:
    out = out.resolve()
    if out == submissions.resolve():
        raise ValueError("--out must be another folder than the one with the submissions.")
    if roster and roster.resolve() in (out / GRADES, out / GRADES_TO_UPLOAD):
        raise ValueError(f"{roster} would be written over. Keep the roster outside --out.")


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise ValueError(f"Another `course grade` is writing to {out}. Wait for it.") from None
    with lock:
        yield


def _reserve_for_assignment(out: Path, assignment: str) -> None:
    """The manual marks of one assignment must never be added to another."""
    path = out / ".assignment"
    earlier = path.read_text(encoding="utf-8") if path.exists() else ""
    if earlier and earlier != assignment:
        raise ValueError(
            f"{out} holds the marks of {earlier}. Give each assignment an --out of its own. "
            f"If you have only renamed it, delete {path}"
        )
    save(path, assignment)


class _Batch:
    def __init__(self, book: Gradebook, limits: Limits, say: Callable[[str], None]) -> None:
        self._book = book
        self._scheme = book.scheme
        self._results = book.results
        self._limits = limits
        self._say = say
        self._decisions = read_decisions(book.out)
        self._cancel = Event()
        self._marked: set[Student] = set()

    def run(self, students: list[Student]) -> None:
        """The gradebook is written even after an interrupt, with the marks that are known."""
        with_work = [student for student in students if student.hand_ins]
        try:
            self._mark_all(with_work)
        finally:
            for student in with_work:
                if student not in self._marked and self._has_current_marks(student):
                    self._marked.add(student)
            for line in self._book.write(students, self._marked):
                self._tell(line)

    def _mark_all(self, students: list[Student]) -> None:
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            jobs = {pool.submit(self._mark, student): student for student in students}
            for number, job in enumerate(as_completed(jobs), start=1):
                job.result()  # This raises any error of the job.
                student = jobs[job]
                self._marked.add(student)
                self._report(student, progress=f"[{number}/{len(students)}]")
        finally:
            self._cancel.set()
            pool.shutdown(cancel_futures=True)

    def _mark(self, student: Student) -> None:
        try:
            contents = read_contents(student.files)
            fingerprint = self._fingerprint(contents)
            if self._results.is_current(student.name, fingerprint):
                return
            marks, counted = mark(contents, self._scheme, self._limits, self._cancel)
            details = details_of(contents, marks, counted)
            self._results.put(student.name, fingerprint, marks, details)
        except Cancelled:
            raise
        except Exception as error:  # One submission must never stop the batch.
            note = f"Marking failed, so please mark this one by hand: {error!r:.200}"
            self._results.put(student.name, NEVER_CURRENT, Marks(notes=[note]), Details())

    def _has_current_marks(self, student: Student) -> bool:
        try:
            fingerprint = self._fingerprint(read_contents(student.files))
            return self._results.is_current(student.name, fingerprint)
        except Exception:  # One submission must never stop the gradebook from being written.
            return False

    def _fingerprint(self, contents: Contents) -> str:
        scheme = self._scheme
        what_is_tested = (scheme.tests, scheme.assigned, scheme.own_checks)
        return fingerprint_of(contents, what_is_tested, self._limits)

    def _report(self, student: Student, progress: str) -> None:
        marks = with_decisions(self._results.marks(student.name), self._decisions)
        self._tell(f"{progress} {student.name}: {self._score_in_words(marks)}")
        for note in marks.notes + marks.attempts:
            self._tell(f"    {student.name}: {note}")

    def _score_in_words(self, marks: Marks) -> str:
        scheme = self._scheme
        words = f"{marks.points(scheme.tests, scheme.assigned):g} of {scheme.max_score:g}"
        in_doubt = [exercise for exercise in marks.doubts if exercise in scheme.assigned]
        points_in_doubt = sum(scheme.tests[exercise].points for exercise in in_doubt)
        if points_in_doubt:
            words += f", and {points_in_doubt:g} more to decide"
        return words

    def _tell(self, line: str) -> None:
        # The output may be closed, as after `| head`. The batch should still finish.
        with suppress(OSError):
            self._say(line)
