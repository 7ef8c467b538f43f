"""The class at a glance: its lessons and assignments, for the front page and the deck."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import quote

from course_lib.agent.log import counted
from course_lib.config.class_file import Assignment, ClassFile
from course_lib.homework.catalogue import find
from course_lib.teacher.handout.starters import checked_by, read_notebook, source_of

LESSON = re.compile(r"notebooks/(\d\d)_[^/]*\.ipynb")
PATHS = {"00": "The core", "09": "Real models and safety", "13": "Your own agent"}
_AFTER_LESSON = {"in_class": "04", "capstone": "08", "project": "13"}


@dataclass(frozen=True)
class Lesson:
    path: str
    number: str
    title: str
    minutes: int


@dataclass(frozen=True)
class Outline:
    plan: ClassFile
    lessons: list[Lesson]
    assignments: list[Assignment]
    minutes: dict[str, int]  # for each exercise, as its task estimates

    def size_of(self, assignment: Assignment) -> str:
        points = sum(find(name).points for name in assignment.exercises)
        size = f"{counted(len(assignment.exercises), 'exercise')}, {counted(points, 'point')}"
        return size + (
            f" + {assignment.manual_points:g} by hand" if assignment.manual_points else ""
        )

    @property
    def workload(self) -> str:
        assigned = {name for assignment in self.assignments for name in assignment.exercises}
        last = max(lesson_before(find(name).notebook) for name in assigned)
        reading = sum(lesson.minutes for lesson in self.lessons if lesson.number <= last)
        work = sum(self.minutes.get(name, 0) for name in assigned)
        parts = {"the exercises": work, "their lessons": reading}
        times = [f"{_duration(minutes)} for {what}" for what, minutes in parts.items() if minutes]
        return f"We estimate {', and '.join(times)}." if times else ""


def outline_of(files: dict[str, bytes], plan: ClassFile, assignments: list[Assignment]) -> Outline:
    lessons, minutes = [], {}
    for path in sorted(path for path in files if path.endswith(".ipynb")):
        cells, latest = read_notebook(files[path], path)["cells"], 0
        if match := LESSON.fullmatch(path):
            opening = source_of(cells[0]) if cells else ""
            title = re.match(r"#+ +(.+)", opening)
            name = title[1] if title else path.removeprefix("notebooks/")
            lessons.append(Lesson(path, match[1], name, _minutes_in(opening)))
        for cell in cells if path.startswith("exercises/") else ():
            latest = _minutes_in(source_of(cell)) or latest
            if exercise := checked_by(cell):
                minutes[exercise], latest = latest, 0
    return Outline(plan, lessons, assignments, minutes)


def lesson_before(homework: str) -> str:
    """The number of the lesson that a homework notebook builds on, or "" if it is not known."""
    match = re.match(r"hw(\d\d)", homework)
    return match[1] if match else _AFTER_LESSON.get(homework, "")


def front_page(outline: Outline, files: dict[str, bytes], opening: str) -> str:
    """As Markdown, with links from the top of the course folder."""
    plan, heading = outline.plan, ""
    lines = [f"# {_plain(plan.title)}", "", _plain(plan.teacher), "", opening]
    for lesson in outline.lessons:
        if heading != (path := PATHS[max(start for start in PATHS if start <= lesson.number)]):
            lines += ["", f"## {(heading := path)}", ""]
        homework = [name for name in files if name.startswith(f"exercises/hw{lesson.number}")]
        parts = [_link(lesson.title, lesson.path), *(_link("homework", name) for name in homework)]
        parts.insert(1, f"about {lesson.minutes} minutes" if lesson.minutes else "")
        lines.append(f"- {' · '.join(filter(None, parts))}")

    lines += ["", "## What to hand in", ""]
    for assignment in outline.assignments:
        name = _plain(assignment.name or "Homework")
        lines += [f"**{name}**{assignment.when}: {outline.size_of(assignment)}.", ""]
        for notebook in dict.fromkeys(find(name).notebook for name in assignment.exercises):
            names = [
                f"`{name}`" for name in assignment.exercises if find(name).notebook == notebook
            ]
            lines.append(f"- {_link(notebook, f'exercises/{notebook}.ipynb')}: {', '.join(names)}")
        lines.append("")
    lines.append(f"{outline.workload} All other exercises are practice.".lstrip())
    if plan.scale:
        lines.append(f"Grades go from {plan.scale[0]:g} to {plan.scale[1]:g}.")

    more = {
        "slides/deck-students.html": "The slides",
        "slides/beyond-students.html": "The slides for the later lessons",
        "notebooks/python_primer.ipynb": "A Python primer",
        "exercises/project.ipynb": "The project",
        "docs/glossary.md": "The glossary",
    } | {name: name for name in plan.extra_files}
    for name in sorted(n for n in files if re.fullmatch(r"exercises/[^/]+\.ipynb", n)):
        if not any(quote(name) in line for line in lines):
            more.setdefault(name, f"Practice: {PurePosixPath(name).stem}")
    lines += ["", "## More", "", *(f"- {_link(t, n)}" for n, t in more.items() if n in files)]
    if plan.pages:
        lines += ["", "To let the research agent search the pages of this class:", ""]
        lines += ["    from course_lib import get_model"]
        lines += ["    from course_lib.research import configured_world, research_agent", ""]
        lines += ['    research_agent(get_model(), configured_world()).generate("Your question")']
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"


def assigned_list(outline: Outline) -> str:
    lines = ["# The exercises that count. All others are practice."]
    for assignment in outline.assignments:
        lines += [
            "",
            f"# {assignment.name or 'Homework'}{assignment.when}: {outline.size_of(assignment)}",
        ]
        lines += [f"{name:20} # in {find(name).notebook}" for name in assignment.exercises]
    return "\n".join(lines) + "\n"


def _minutes_in(text: str) -> int:
    match = re.search(r"about (\d+) minutes", text)
    return int(match[1]) if match else 0


def _duration(minutes: int) -> str:
    return f"{minutes} minutes" if minutes < 90 else f"{round(minutes / 30) / 2:g} hours"


def _link(text: str, path: str) -> str:
    return f"[{_plain(text)}]({quote(path)})"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*\[\]<>#&$|]|\b_|_\b)", r"\\\1", text)
