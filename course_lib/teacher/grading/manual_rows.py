"""Finds the student for each row of manual.csv, while rosters and owners change between runs.

A student's own row stays with that student. The row of an unsettled hand-in goes with the
hand-in, to each of its owners. `.manual_rows.json` notes what each row was made for: its keys.
A key is "id 123" for a student with an id, or else the label of a hand-in.
"""

import json
from pathlib import Path

from course_lib.teacher.grading.manual import MANUAL_FILE, ManualMark, manual_file, read_manual
from course_lib.teacher.grading.saving import save
from course_lib.teacher.grading.spelling import normalised, spellings
from course_lib.teacher.grading.students import Student, StudentIndex, listed

_KEYS_FILE = ".manual_rows.json"
_ID_KEY_START = "id "

Keys = dict[str, list[str]]  # by the normalised name in a row
Problems = dict[str, list[Student]]  # each message, with the students whose marks it holds back


def match_manual_rows(
    out: Path, students: list[Student], delimiter: str
) -> tuple[dict[Student, ManualMark], Problems]:
    """Each student's mark, and the problems. A student who has no row yet gets one."""
    rows = read_manual(out / MANUAL_FILE)
    matcher = _RowMatcher(students, rows, _read_keys(out))
    for name in rows:
        matcher.match(name)

    new_rows = []
    for student in students:
        name = normalised(student.name)
        if student not in matcher.students_with_a_row and name not in rows:
            matcher.keys[name] = _keys_of(student)
            new_rows.append({"student": student.name})
    manual_file(out / MANUAL_FILE).add_rows(new_rows, delimiter)
    save(out / _KEYS_FILE, json.dumps(matcher.keys))
    return matcher.marks, matcher.problems


class _RowMatcher:
    """In these methods, `name` is the normalised name in a row of manual.csv."""

    def __init__(self, students: list[Student], rows: dict[str, ManualMark], keys: Keys) -> None:
        self.keys = keys
        self.marks: dict[Student, ManualMark] = {}
        self.problems: Problems = {}
        self.students_with_a_row: set[Student] = set()
        self._rows = rows

        self._by_id_key = StudentIndex()
        self._by_name = StudentIndex()
        self._by_other_name = StudentIndex()
        self._by_spelling = StudentIndex()
        self._by_hand_in_label = StudentIndex()
        self._by_hand_in_name = StudentIndex()
        for student in sorted(students, key=str):
            self._add_to_indexes(student)

        # With another roster all ids may be new. Then a missing id does not mean a student left.
        self._roster_has_the_same_ids = any(self._by_id_key.find(*each) for each in keys.values())

    def _add_to_indexes(self, student: Student) -> None:
        if student.person and student.person.id:
            self._by_id_key.add(student, _ID_KEY_START + student.person.id)
        self._by_name.add(student, normalised(student.name))
        for text in (student.plain_name, student.id, str(student)):
            self._by_other_name.add(student, normalised(text))
        self._by_spelling.add(student, *spellings(student.plain_name))
        for hand_in in student.hand_ins:
            self._by_hand_in_label.add(student, normalised(hand_in.label))
            self._by_hand_in_name.add(student, *hand_in.names_in_manual)

    def match(self, name: str) -> None:
        keys = self.keys.get(name, [])
        id_keys = [key for key in keys if key.startswith(_ID_KEY_START)]
        with_that_id = self._by_id_key.find(*id_keys)
        with_that_name = self._by_name.find(name)
        with_that_hand_in = [] if id_keys else self._by_hand_in_label.find(*keys)

        if with_that_id:
            self._make_own_row(name, with_that_id[0])
        elif id_keys and self._roster_has_the_same_ids and self._has_a_mark(name):
            problem = (
                f"{MANUAL_FILE} has a mark for {name}, whose {id_keys[0]} has left the roster. "
                "Clear it, and run the command again."
            )
            self.problems[problem] = with_that_name
        elif with_that_name:
            self._match_by_name(name, with_that_name[0], with_that_hand_in)
        elif with_that_hand_in:
            self._match_by_hand_in(name, with_that_hand_in)
        else:
            self._match_by_similar_name(name)

    def _match_by_name(self, name: str, student: Student, owners: list[Student]) -> None:
        """The row may have been made for a hand-in that is now known to be somebody else's."""
        unmarked = [owner for owner in owners if not self._has_a_mark(normalised(owner.name))]
        if self._has_a_mark(name) and unmarked and student not in owners:
            problem = (
                f"The mark for {name} in {MANUAL_FILE} may be for work that now belongs to "
                f"{listed(unmarked, ' and ')}. Give each student their points in their own row."
            )
            self.problems[problem] = [student, *unmarked]
        else:
            self._make_own_row(name, student)

    def _match_by_hand_in(self, name: str, owners: list[Student]) -> None:
        if len(owners) == 1 and not owners[0].was_named_as_owner:
            self._make_own_row(name, owners[0])  # Only the student's name has changed.
        else:
            for owner in owners:
                self._give_mark(name, owner)

    def _match_by_similar_name(self, name: str) -> None:
        """For a row that the instructor added, or that is older than the file of keys."""
        fitting = self._by_other_name.find(name)
        if not fitting:
            fitting = sorted(self._by_spelling.find(*spellings(name)), key=str)
        if len(fitting) == 1:
            self._make_own_row(name, fitting[0])
            return

        owners = self._by_hand_in_name.find(name)
        hand_ins = [hand_in for owner in owners for hand_in in owner.hand_ins]
        labels = {hand_in.label for hand_in in hand_ins if name in hand_in.names_in_manual}
        if not fitting and len(labels) == 1:
            self.keys[name] = [normalised(label) for label in labels]
            self._match_by_hand_in(name, owners)
        elif self._has_a_mark(name):
            candidates = fitting or owners
            whom = listed(candidates, " or ") if candidates else "nobody in this batch"
            problem = (
                f"{MANUAL_FILE} has a mark for {name}, which fits {whom}. "
                "Move it to the right student's row."
            )
            self.problems[problem] = candidates

    def _make_own_row(self, name: str, student: Student) -> None:
        self.students_with_a_row.add(student)
        self.keys[name] = _keys_of(student)
        self._give_mark(name, student)

    def _give_mark(self, name: str, student: Student) -> None:
        mark = self._rows[name]
        if mark.is_empty:
            return
        if student not in self.marks:
            self.marks[student] = mark
        elif self.marks[student] != mark:
            problem = (
                f"{MANUAL_FILE} has two marks for {student}, one of them in the row {name}. "
                "Clear one."
            )
            self.problems[problem] = [student]

    def _has_a_mark(self, name: str) -> bool:
        return name in self._rows and not self._rows[name].is_empty


def _keys_of(student: Student) -> list[str]:
    """What a row is made for. A row with no key is for the student of that name."""
    if student.person and student.person.id:
        return [_ID_KEY_START + student.person.id]
    if student.is_only_a_hand_in:
        return [normalised(student.hand_ins[0].label)]
    return []


def _read_keys(out: Path) -> Keys:
    try:
        return dict(json.loads((out / _KEYS_FILE).read_bytes()))
    except (OSError, ValueError):
        return {}
