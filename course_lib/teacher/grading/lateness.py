"""Says whether work came after its deadline, if the platform tells. It never changes a mark."""

from datetime import datetime

from course_lib.teacher.grading.platforms.base import UNREADABLE_TIME
from course_lib.teacher.grading.roster import Roster
from course_lib.teacher.grading.students import Student


def lateness_of(student: Student, roster: Roster, due: datetime | None) -> str:
    """A note for the instructor, or "" if nothing is known to be late."""
    for stamp in student.stamps:
        if stamp.is_late:
            return f"Late, by the deadline in {stamp.platform.name}."
    if due is None or not student.hand_ins:
        return ""
    times = _times_handed_in(student, roster)
    if UNREADABLE_TIME in times:
        return "The time of the hand-in could not be read, so it may be late."
    if not times or max(times) <= due:
        return ""
    note = f"Late: handed in on {max(times):%Y-%m-%d at %H:%M}."
    if min(times) <= due:
        note += " An earlier attempt was on time, and the best of all attempts counts."
    return note


def _times_handed_in(student: Student, roster: Roster) -> list[datetime]:
    times = [stamp.time for stamp in student.stamps]
    if roster.export and student.person:
        times.append(roster.export.time_handed_in(student.person.line))
    return [time for time in times if time is not None]
