"""Whether work came after its deadline, as far as the platform tells. It never changes a mark."""

from contextlib import suppress
from datetime import datetime

from course_lib.teacher.grading.platforms.file_names import BLACKBOARD, BRIGHTSPACE, MOODLE
from course_lib.teacher.grading.roster import Roster
from course_lib.teacher.grading.students import Student

_MOODLE_COLUMN = "last modified (submission)"


def lateness_of(student: Student, roster: Roster, due: datetime | None) -> str:
    """A sentence, or "" if nothing is known to be late."""
    stamps = [stamp for hand_in in student.hand_ins for stamp in hand_in.stamps]
    if any(stamp.is_late for stamp in stamps):
        return "Late, by the deadline in Canvas."
    if due is None or not student.hand_ins:
        return ""
    times = {s.order[1] for s in stamps if s.platform in (BRIGHTSPACE, BLACKBOARD)}
    times |= _times_in_worksheet(student, roster)
    if datetime.min in times:
        return "The time of the hand-in could not be read, so it may be late."
    late = sorted(time for time in times if time > due)
    if not late:
        return ""
    earlier = " An earlier attempt was on time, and the best of all counts."
    return f"Late: handed in on {late[-1]:%Y-%m-%d at %H:%M}.{earlier if times - {*late} else ''}"


def _times_in_worksheet(student: Student, roster: Roster) -> set[datetime]:
    """Moodle's "Monday, 1 February 2027, 9:05 PM"."""
    if roster.platform != MOODLE or not roster.table or not student.person:
        return set()
    row = dict(
        zip(roster.table.header, dict(roster.table.lines)[student.person.line], strict=False)
    )
    text = row.get(_MOODLE_COLUMN, "").partition(", ")[2].strip()
    for form in ("%d %B %Y, %I:%M %p", "%B %d, %Y, %I:%M %p", "%d %B %Y, %H:%M"):
        with suppress(ValueError):
            return {datetime.strptime(text, form)}
    return {datetime.min}
