"""Finds the students on the roster whom a hand-in's name or id fits."""

from dataclasses import dataclass

from course_lib.teacher.grading.hand_ins import HandIn
from course_lib.teacher.grading.roster import Roster
from course_lib.teacher.grading.spelling import normalised, similarity, spellings
from course_lib.teacher.grading.students import Student, StudentIndex, make_names_unique

MIN_SIMILARITY = 0.7
MAX_SUGGESTIONS = 3


@dataclass(frozen=True)
class Match:
    hand_in: HandIn
    students: list[Student]  # everyone whom it fits
    is_by_id: bool = False


class ClassList:
    """A `Student` for each person on the roster, and the ways to look one up."""

    def __init__(self, roster: Roster) -> None:
        self.students: list[Student] = []
        self._export = roster.export
        self._main_ids = StudentIndex()
        self._all_ids = StudentIndex()
        self._names = StudentIndex()
        self._spellings = StudentIndex()
        for person in roster.people:
            student = Student(person.name, person.id, person)
            self.students.append(student)
            self._main_ids.add(student, *_as_keys([person.id]))
            self._all_ids.add(student, *_as_keys([person.id, *person.other_ids]))
            self._names.add(student, normalised(person.name))
            self._spellings.add(student, *spellings(person.name))
        make_names_unique(self.students)

    def with_any_id(self, ids: list[str]) -> list[Student]:
        return self._all_ids.find(*_as_keys(ids))

    def with_name(self, name: str) -> list[Student]:
        """Those with exactly this name. If there are none, those with another spelling of it."""
        exactly = self._names.find(normalised(name))
        if exactly:
            return exactly
        return self._spellings.find(*spellings(name))

    def match(self, hand_in: HandIn) -> Match:
        platform = hand_in.platform
        if hand_in.is_anonymous:
            return Match(hand_in, [])

        export = self._export
        if export and export.platform is platform and export.has_ids_of_download:
            same_id = self._main_ids.find(*_as_keys(hand_in.ids))
            fitting = [s for s in same_id if export.platform.id_can_belong_to(hand_in.name, s.name)]
            return Match(hand_in, fitting, is_by_id=True)

        if platform is None or platform.uses_school_ids:
            # With no platform, a folder or a file may have the student's id as its name.
            same_id = self.with_any_id(hand_in.ids or [hand_in.name])
            if same_id:
                return Match(hand_in, same_id, is_by_id=True)

        same_name = self.with_name(hand_in.name)
        if platform and platform.has_permanent_ids:
            same_name_and_id = [student for student in same_name if student.id in hand_in.ids]
            if same_name_and_id:
                return Match(hand_in, same_name_and_id, is_by_id=True)
        return Match(hand_in, same_name)

    def suggestions_for(self, hand_in: HandIn) -> list[Student]:
        """The students with no hand-in whose names are most like this one's, the closest first."""
        if hand_in.is_anonymous:
            return []
        free = [student for student in self.students if not student.hand_ins]
        scores = {student: similarity(hand_in.name, student.plain_name) for student in free}
        close = [student for student in free if scores[student] >= MIN_SIMILARITY]
        close.sort(key=lambda student: scores[student], reverse=True)
        return close[:MAX_SUGGESTIONS]


def _as_keys(ids: list[str]) -> list[str]:
    return [normalised(id) for id in ids if id]
