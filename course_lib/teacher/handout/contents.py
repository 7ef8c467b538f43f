"""What is in a handout: the course's files, cut to the class that class.toml describes."""

import json
import re
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from course_lib.config.class_file import (
    NAME,
    Assignment,
    ClassFile,
    advice_from,
    parse_class_file,
    refuse,
)
from course_lib.config.folder import LIBRARY
from course_lib.files import zipped
from course_lib.homework import catalogue
from course_lib.homework.assignments import ASSIGNED_FILE, assignments_of
from course_lib.teacher.handout import changes, deck, links, sources
from course_lib.teacher.handout.outline import (
    LESSON,
    Outline,
    assigned_list,
    front_page,
    lesson_before,
    outline_of,
)
from course_lib.teacher.handout.points import with_points
from course_lib.teacher.handout.starters import (
    notebook_bytes,
    read_notebook,
    source_of,
)

STAMP = "slides/build.json"
_ASSIGNED, _FIRST_LESSON = f"exercises/{ASSIGNED_FILE}", "00_start_here"
_ALSO_BUILDS_ON = {"capstone": ("04", "05", "06")}
_LIBRARY_SUFFIXES = (".py", ".md", ".txt", ".html", ".typed")
_OPENING = "To install the course and start it, see [INSTALL.md](INSTALL.md)."


@dataclass
class Course:
    """Without the notebooks' outputs, and without the library."""

    files: dict[str, bytes]
    outline: Outline
    notes: list[str] = field(default_factory=list)  # what the instructor should know
    changes: list[str] = field(default_factory=list)  # what goes out and is not the course's own


def course_in(root: Path) -> Course:
    found = sources.gather(root)
    plan = parse_class_file(found.get(NAME, b""))
    checks = {n: data for n, data in found.items() if re.fullmatch(r"exercises/checks/\w+\.py", n)}
    catalogue.use_own_checks({Path(name).stem: data.decode() for name, data in checks.items()})
    assignments = assignments_of(plan, found.get(_ASSIGNED), f"solutions/{ASSIGNED_FILE}")
    notes: list[str] = []
    files = _chosen(found, plan, assignments, notes)
    course = Course(files, outline_of(files, plan, assignments), notes)
    if (root / "solutions").exists():
        course.changes = changes.changes_in(files | library_files())

    files[_ASSIGNED] = assigned_list(course.outline).encode()
    if "README.md" not in plan.extra_files:
        files["README.md"] = front_page(course.outline, files, _OPENING).encode()
    first = PurePosixPath(course.outline.lessons[0].path).stem
    for name in [name for name in files if name.startswith("handout/")]:
        data = files.pop(name).replace(_FIRST_LESSON.encode(), first.encode())
        files[name.removeprefix("handout/")] = data
    _fit_deck(course)
    _mend_texts(course, found)
    if others := sources.left_out(root, found):
        more = f" and {len(others) - 20} more" if len(others) > 20 else ""
        notes.append(
            f"Left out: {', '.join(others[:20])}{more}. "
            f"To give out a file of your own, name it under extra_files in {NAME}."
        )
    return course


def handout_files(course: Course, kernel: dict[str, str] | None = None) -> dict[str, bytes]:
    """The content of every file of a handout, by its path there."""
    files = {sources.ORIGINALS: zipped(course.files)}
    for name, data in course.files.items():
        if kernel and name.endswith(".ipynb"):
            notebook = json.loads(data)
            notebook.setdefault("metadata", {})["kernelspec"] = kernel
            data = notebook_bytes(notebook)
        files[name] = data
    files.pop(STAMP, None)
    return files | library_files()


def library_files() -> dict[str, bytes]:
    return {
        path.relative_to(LIBRARY.parent).as_posix(): path.read_bytes()
        for path in sorted(LIBRARY.rglob("*"))
        if path.suffix in _LIBRARY_SUFFIXES
        and not path.is_relative_to(sources.PACKED_FILES)
        and ".ipynb_checkpoints" not in path.parts
    }


def _chosen(
    found: dict[str, bytes], plan: ClassFile, assignments: list[Assignment], notes: list[str]
) -> dict[str, bytes]:
    """The lessons of the class, their homework, and whatever is assigned."""
    lessons = {name: match[1] for name in found if (match := LESSON.fullmatch(name))}
    wanted = {name for name in lessons if plan.lessons is None or name in plan.extra_files}
    for typed in plan.lessons or ():
        stem = PurePosixPath(typed).stem.zfill(2)
        fitting = {name for name in lessons if stem in (lessons[name], PurePosixPath(name).stem)}
        if not fitting and "primer" not in stem:
            numbers = sorted(set(lessons.values()))
            refuse("lessons", f"There is no lesson {typed!r:.60}. {advice_from('', numbers)}")
        wanted |= fitting
    if not wanted:
        refuse("lessons", "A class needs at least one numbered lesson in notebooks/. Add one.")
    numbers_given = {lessons[name] for name in wanted}
    dropped = lessons.keys() - wanted

    assigned = {catalogue.find(e).notebook for a in assignments for e in a.exercises}
    known = {exercise.notebook for exercise in catalogue.exercises().values()}
    for name in (name for name in found if re.fullmatch(r"exercises/[^/]+\.ipynb", name)):
        notebook = PurePosixPath(name).stem
        lesson = lesson_before(notebook)
        has_its_lesson = not lesson or lesson in numbers_given
        if notebook in assigned:
            notes += [
                f"{name} is assigned, but it builds on lesson {number}, which is left out."
                for number in (*_ALSO_BUILDS_ON.get(notebook, ()), lesson)
                if number and number not in numbers_given
            ]
        elif notebook not in known and name not in plan.extra_files:
            notes.append(f"Left out: solutions/{notebook}.ipynb, which has no judge of its own.")
            dropped.add(name)
        elif not has_its_lesson and name not in plan.extra_files:
            dropped |= {name, f"exercises/checks/{notebook}.py"}
    for notebook in sorted(n for n in assigned if f"exercises/{n}.ipynb" not in found):
        raise ValueError(
            f"solutions/{notebook}.ipynb is missing, but an exercise of it is assigned. "
            f"Take that out of {NAME} or {ASSIGNED_FILE}."
        )
    if "exercises/in_class.ipynb" in dropped:
        notes.append("Left out with lesson 04: exercises/in_class.ipynb, which a slide names.")
    if max(numbers_given) < "10":
        dropped |= {"slides/beyond-students.html", "slides/beyond.pdf"}
    if "exercises/capstone.ipynb" in dropped:
        dropped |= {"exercises/AGENT.md", "exercises/RUBRIC.md"}
    return {name: data for name, data in found.items() if name not in dropped}


def _fit_deck(course: Course) -> None:
    files, html, pdf = course.files, "slides/deck-students.html", "slides/deck.pdf"
    if html in files:
        files[html] = deck.filled(files[html].decode(), course.outline).encode()
    built_for = json.loads(files.get(STAMP, b"{}")).get(NAME)
    if pdf in files and built_for != deck.class_digest(course.outline):
        del files[pdf]
        course.notes.append(
            f"Left out: {pdf}, whose title or homework is not this class's. The HTML slides are "
            "right. `course slides` builds a new PDF, and needs Node.js for that."
        )


def _mend_texts(course: Course, found: dict[str, bytes]) -> None:
    files, plan = course.files, course.outline.plan
    given = {
        str(p) for name in (*files, *library_files()) for p in (name, *PurePosixPath(name).parents)
    }
    lacking: dict[str, str] = {}

    def mend(text: str, name: str) -> str:
        text, targets = links.mended(text, name, given, course.outline.lessons)
        for target in (target for target in targets if target not in found):
            lacking.setdefault(target, name)
        return text

    for name, data in files.items():
        if plan.pages and name.startswith(f"{plan.pages}/"):
            continue  # They are data, in which a dead link may be meant.
        if name.endswith(".ipynb"):
            notebook = with_points(read_notebook(data, name))
            for cell in (cell for cell in notebook["cells"] if cell["cell_type"] == "markdown"):
                cell["source"] = mend(source_of(cell), name).splitlines(keepends=True)
            files[name] = notebook_bytes(notebook)
        elif name.endswith(".md") and not name.startswith("notebooks/data/"):
            text = data.decode(errors="surrogateescape")
            files[name] = mend(text, name).encode(errors="surrogateescape")
    course.notes += [
        f"{name} links to {target}, which is not in the handout. That link is plain text there."
        for target, name in lacking.items()
    ]
