"""`course grade`: marks every student, on all cores, and writes the gradebook."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

from filelock import FileLock, Timeout

from course_lib.homework.marking.contents import AGENT_MD, Contents, Version, read_contents
from course_lib.homework.marking.limits import Cancelled, Limits
from course_lib.homework.marking.marks import Marks, mark
from course_lib.teacher.authoring.exercises import insist_on_proof
from course_lib.teacher.grading.doubts import decided, read_decisions
from course_lib.teacher.grading.gradebook import Gradebook
from course_lib.teacher.grading.hand_ins import find_hand_ins
from course_lib.teacher.grading.hidden_tests import read_answer_key
from course_lib.teacher.grading.likeness import NOTEBOOKS, shape_of
from course_lib.teacher.grading.manual import MANUAL_FILE, read_manual
from course_lib.teacher.grading.oral import questions_on
from course_lib.teacher.grading.owners import OWNERS_FILE, read_owners
from course_lib.teacher.grading.results import Reading, Results, fingerprint_of
from course_lib.teacher.grading.roster import Roster, read_roster
from course_lib.teacher.grading.sheets import save
from course_lib.teacher.grading.students import Student, sort_out
from course_lib.teacher.grading.upload import grade_column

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
    # A slip in any of the instructor's own files should show before the long part begins.
    key = read_answer_key(solutions, assignment)
    insist_on_proof(solutions, key.assigned)
    people = read_roster(roster, name_columns, id_column) if roster else Roster()
    place = grade_column(people, column)
    read_manual(out / MANUAL_FILE)
    read_decisions(out)
    if out.resolve() == submissions.resolve():
        raise ValueError("--out must be another folder than the one with the submissions.")
    if roster and roster.resolve() in (
        out.resolve() / "grades.csv",
        out.resolve() / "upload/grades.csv",
    ):
        raise ValueError(f"{roster} would be written over. Keep the roster outside --out.")
    hand_ins = find_hand_ins(submissions, skip=out.resolve())
    if not 0 < len(hand_ins) <= MAX_STUDENTS:
        raise ValueError(
            f"{submissions} holds {len(hand_ins):,} submissions, and a batch takes 1 to "
            f"{MAX_STUDENTS:,}. Give a folder of zips, of notebooks, or with a folder a student."
        )
    students = sort_out(hand_ins, people, read_owners(out / OWNERS_FILE))

    def tell(line: str) -> None:
        with suppress(
            OSError
        ):  # Nobody is listening, as after `| head`. That is no reason to stop.
            say(line)

    with _alone_in(out):
        _keep_for(out, key.assignment.name)
        book = Gradebook(out, key, Results(out / "results"), people, place, delimiter)
        _Batch(book, limits, tell).run(students)


@contextmanager
def _alone_in(out: Path) -> Iterator[None]:
    out.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(out / ".lock").acquire(timeout=0)
    except Timeout:
        raise ValueError(f"Another `course grade` is writing to {out}. Wait for it.") from None
    with held:
        yield


def _keep_for(out: Path, assignment: str) -> None:
    """The manual marks of one assignment must never be added to another."""
    path = out / ".assignment"
    earlier = path.read_text(encoding="utf-8") if path.exists() else ""
    if earlier not in ("", assignment):
        raise ValueError(
            f"{out} holds the marks of {earlier}. Give each assignment an --out of its own. "
            f"If you have only renamed it, delete {path}"
        )
    save(path, assignment)


class _Batch:
    def __init__(self, book: Gradebook, limits: Limits, say: Callable[[str], None]) -> None:
        self._book, self._limits, self._say = book, limits, say
        self._key, self._results, self._cancel = book.key, book.results, Event()

    def run(self, students: list[Student]) -> None:
        todo, marked = [student for student in students if student.hand_ins], set()
        decisions = read_decisions(self._book.out)
        pool = ThreadPoolExecutor(os.cpu_count())
        try:
            jobs = {pool.submit(self._mark, student): student for student in todo}
            for number, job in enumerate(as_completed(jobs), start=1):
                job.result()
                marked.add(student := jobs[job])
                marks = decided(self._results.marks(student.name), decisions)
                self._say(f"[{number}/{len(todo)}] {student.name}: {self._score_in_words(marks)}")
                for note in [*marks.notes, *marks.attempts]:
                    self._say(f"    {student.name}: {note}")
        finally:
            self._cancel.set()
            pool.shutdown(cancel_futures=True)
            for student in set(todo) - marked:  # An interrupt must not hide an earlier run's marks.
                with suppress(Exception):
                    if self._results.is_current(student.name, self._read(student)[1]):
                        marked.add(student)
            for line in self._book.write(students, marked):
                self._say(line)

    def _score_in_words(self, marks: Marks) -> str:
        key = self._key
        score = f"{marks.points(key.tests, key.assigned):g} of {key.max_score:g}"
        in_doubt = sum(key.tests[name].points for name in marks.doubts if name in key.assigned)
        return f"{score}, and {in_doubt:g} more to decide" if in_doubt else score

    def _read(self, student: Student) -> tuple[Contents, str]:
        contents = read_contents(student.files)
        key = (self._key.tests, self._key.assigned, self._key.own_checks)
        return contents, fingerprint_of(contents, key, self._limits)

    def _mark(self, student: Student) -> None:
        try:
            contents, fingerprint = self._read(student)
            if not self._results.is_current(student.name, fingerprint):
                marks, counted = mark(contents, self._key, self._limits, self._cancel)
                reading = _reading(contents, marks, counted)
                self._results.put(student.name, fingerprint, marks, reading)
        except Cancelled:
            raise
        except Exception as error:  # One submission must never cost the batch.
            note = f"Marking failed, so please mark this one by hand: {error!r:.200}"
            self._results.put(student.name, "", Marks(notes=[note]), Reading())


def _reading(contents: Contents, marks: Marks, counted: dict[str, Version]) -> Reading:
    shapes: dict[str, list[int]] = {}
    for version in contents.versions:
        if version.homework in NOTEBOOKS:
            known = shapes.get(version.homework, [])
            shapes[version.homework] = max(known, shape_of(version.cells), key=len)
    project = counted.get("project_replay")
    questions = questions_on(project.files) if project else []
    return Reading(_agent_mds(contents, marks, counted), shapes, questions)


def _agent_mds(contents: Contents, marks: Marks, counted: dict[str, Version]) -> dict[str, str]:
    """Every copy, since only the instructor can tell which one the student meant."""
    that_passed = None
    if "agent_md" in counted and marks.outcomes["agent_md"].status == "passed":
        that_passed = counted["agent_md"].files.get(AGENT_MD)

    def order(data: bytes) -> tuple[bool, bool]:
        return data != that_passed, Path(contents.agent_mds[data]).name != AGENT_MD

    texts = {}
    for number, data in enumerate(sorted(contents.agent_mds, key=order), start=1):
        heading = contents.agent_mds[data]
        if len(contents.agent_mds) > 1:
            heading = f"Copy {number} of {len(contents.agent_mds)}: {heading}"
        if data == that_passed:
            heading += ", which passed the check"
        texts[heading] = data.decode("utf-8-sig", "replace")
    return texts
