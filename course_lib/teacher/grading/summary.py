"""The lines that `course grade` prints at its end."""

from collections import Counter

from course_lib.agent.log import counted
from course_lib.homework.marking.scheme import MarkingScheme
from course_lib.teacher.grading.rows import Row

MAX_MISSED_SHOWN = 5


def special_cases(rows: list[Row]) -> list[str]:
    """Who handed in nothing, who was late, and who is excused."""
    lines = [f"{row.student}: {' '.join(row.notes)}" for row in rows if row.handed_in_nothing]
    lines += [f"{row.student}: {row.lateness}" for row in rows if row.lateness]
    lines += [f"{row.student} is excused, and stays so." for row in rows if row.is_excused]
    return lines


def most_missed(rows: list[Row], scheme: MarkingScheme) -> list[str]:
    marked = [row for row in rows if row.score is not None]
    missed: Counter[str] = Counter()
    for row in marked:
        for exercise in scheme.assigned:
            if exercise not in row.doubts and not row.points.get(exercise):
                missed[exercise] += 1
    if not missed:
        return ["Nobody missed an assigned exercise."]
    lines = ["Most missed:"]
    for exercise, count in missed.most_common(MAX_MISSED_SHOWN):
        lines.append(f"  {exercise}: {count} of {len(marked)} students")
    return lines


def to_decide(questions: list[str]) -> list[str]:
    if not questions:
        return []
    return ["To decide:"] + [f"  {question}" for question in questions]


def marks_ready(rows: list[Row]) -> str:
    ready = [row for row in rows if row.total is not None]
    return f"{counted(len(ready), 'mark')} ready"
