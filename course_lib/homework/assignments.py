"""What counts: the assignments of class.toml, or else the list in assigned.txt."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from itertools import combinations
from pathlib import Path

from course_lib.config.class_file import Assignment, ClassFile, advice_from, read_class_file
from course_lib.homework.catalogue import exercises, exercises_in, find

ASSIGNED_FILE = "assigned.txt"


def assignments_in(folder: Path) -> list[Assignment]:
    """For `exercises` or `solutions`, which stand beside class.toml."""
    path = folder / ASSIGNED_FILE
    plan = read_class_file(folder.resolve().parent)
    return assignments_of(plan, path.read_bytes() if path.exists() else None, str(path))


def assignments_of(plan: ClassFile, listed: bytes | None, path: str) -> list[Assignment]:
    """With each exercise by its id. One that names no exercises gets those that are `listed`."""
    assignments = []
    for assignment in plan.assignments or [Assignment()]:
        place = f"class.toml, assignments.{assignment.name}.exercises"
        names = [(place, name) for name in assignment.exercises] or _lines_of(listed, path)
        assignments.append(replace(assignment, exercises=_ids(names)))
    return assignments


def chosen(assignments: list[Assignment], name: str) -> Assignment:
    known = [assignment.name for assignment in assignments]
    fitting = [a for a in assignments if a.name == name] or [
        a for a in assignments if name.casefold() in ("", a.name.casefold())
    ]
    if len(fitting) == 1:
        return fitting[0]
    if not name:
        raise ValueError(f"Say which assignment this is, with --assignment: {', '.join(known)}.")
    advice = advice_from(name, known) if any(known) else "It has none, so leave --assignment out."
    raise ValueError(f"class.toml has no assignment {name!r:.60}. {advice}")


def doubts_about(assignments: list[Assignment]) -> list[str]:
    """What is allowed, but is more often a slip."""
    doubts = [doubt for assignment in assignments for doubt in unmarked_text(assignment)]
    for one, other in combinations(assignments, 2):
        if both := [name for name in one.exercises if name in other.exercises]:
            doubts.append(f"Counted in both {one.name} and {other.name}: {', '.join(both)}.")
    past = [a for a in assignments if a.due and a.due.date() < date.today()]
    return doubts + [f"The deadline of {a.name} has passed: {a.deadline}." for a in past]


def unmarked_text(assignment: Assignment) -> list[str]:
    if not assignment.name or assignment.manual_points or "agent_md" not in assignment.exercises:
        return []
    return [
        f"The capstone promises up to 10 points by hand for AGENT.md, but {assignment.name} has "
        "none. Add manual_points = 10 to it in class.toml, or tell the class."
    ]


def _lines_of(data: bytes | None, path: str) -> list[tuple[str, str]]:
    if data is None:
        raise ValueError(f"{path} is missing. It lists the assigned exercises, one a line.")
    try:
        lines = [line.partition("#")[0] for line in data.decode("utf-8-sig").splitlines()]
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not saved as UTF-8. Save it again as UTF-8.") from None
    names = [(f"{path}, line {n}", line) for n, line in enumerate(lines, start=1) if line.strip()]
    if not names:
        raise ValueError(f"{path} assigns nothing. List at least one exercise in it.")
    return names


def _ids(names: Iterable[tuple[str, str]]) -> tuple[str, ...]:
    """A notebook's name, or its start such as hw03, stands for all but its bonus exercises."""
    notebooks = {e.notebook.lower(): e.notebook for e in exercises().values()}
    numbered = {n[:4]: n for n in notebooks if n[2:4].isdigit()}
    notebooks |= numbered | {start.replace("hw0", "hw"): n for start, n in numbered.items()}
    ids: set[str] = set()
    for place, typed in names:
        name = typed.strip().lower().removesuffix(".ipynb")
        try:
            whole = exercises_in(notebooks[name]) if name in notebooks else []
            ids |= {e.id for e in whole if not e.is_bonus} or {find(name).id}
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None
    return tuple(exercise_id for exercise_id in exercises() if exercise_id in ids)
