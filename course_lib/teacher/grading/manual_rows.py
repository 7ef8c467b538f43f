"""Whose each row of manual.csv is, while rosters, groups and owners change between runs.

A student's own row stays with that student. The row of a hand-in that was not settled goes with
the hand-in, to each of its owners. `.manual_rows.json` notes what each row was made for.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from course_lib.teacher.grading.manual import MANUAL_FILE, ManualMark, manual_file, read_manual
from course_lib.teacher.grading.sheets import save
from course_lib.teacher.grading.spelling import exact, spellings
from course_lib.teacher.grading.students import Student

_ROWS_FILE = ".manual_rows.json"
_ID = "id "  # starts the key of a student who has an id on the roster
Problems = dict[str, list[Student]]  # each sentence, with the students whom it may concern


def follow_students(
    out: Path, students: list[Student], delimiter: str
) -> tuple[dict[Student, ManualMark], Problems]:
    """Each student's mark, and the problems. A student who has no row yet gets one."""
    rows = read_manual(out / MANUAL_FILE)
    following = _Following(students, rows, _made_for(out))
    for name in rows:
        following.follow(name)

    new = [s for s in students if s not in following.have_a_row and exact(s.name) not in rows]
    for student in new:
        following.made_for[exact(student.name)] = _keys_of(student)
    manual_file(out / MANUAL_FILE).add_rows([{"student": s.name} for s in new], delimiter)
    save(out / _ROWS_FILE, json.dumps(following.made_for))
    return following.marks, following.problems


class _Following:
    def __init__(
        self, students: list[Student], rows: dict[str, ManualMark], made_for: dict[str, list[str]]
    ) -> None:
        self._rows = rows
        self.made_for = made_for
        self.marks: dict[Student, ManualMark] = {}
        self.problems: Problems = {}
        self.have_a_row: set[Student] = set()
        self._index: dict[tuple[str, str], list[Student]] = defaultdict(list)
        for student in students:
            for entry in _entries_of(student):
                self._index[entry].append(student)
        # With another roster, all ids may be new. Then a different id says nothing.
        all_keys = [key for keys in made_for.values() for key in keys]
        self._has_the_same_ids = bool(self._find("id", all_keys))

    def follow(self, name: str) -> None:
        keys = self.made_for.get(name, [])
        ids = [key for key in keys if key.startswith(_ID)]
        with_that_id = self._find("id", ids)
        with_that_name = self._find("name", [name])
        with_that_hand_in = [] if ids else self._find("hand-in", keys)

        if with_that_id:
            self._is_the_row_of(with_that_id[0], name)
        elif ids and self._has_the_same_ids and self._has_a_mark(name):
            problem = f"{MANUAL_FILE} has a mark for {name}, whose {ids[0]} has left the roster."
            self.problems[f"{problem} Clear it, and run the command again."] = with_that_name
        elif with_that_name:
            self._follow_the_name(name, with_that_name[0], with_that_hand_in)
        elif with_that_hand_in:
            self._follow_the_hand_in(name, with_that_hand_in)
        else:
            self._follow_a_similar_name(name)

    def _follow_the_name(self, name: str, student: Student, owners: list[Student]) -> None:
        """The row may have been made for a hand-in that turned out to be somebody else's."""
        unmarked = [owner for owner in owners if not self._has_a_mark(exact(owner.name))]
        if self._has_a_mark(name) and unmarked and student not in owners:
            problem = (
                f"The mark for {name} in {MANUAL_FILE} may be for work that is now that of "
                f"{_listed(unmarked)}. Give each student their points in their own row."
            )
            self.problems[problem] = [student, *unmarked]
        else:
            self._is_the_row_of(student, name)

    def _follow_the_hand_in(self, name: str, owners: list[Student]) -> None:
        if len(owners) == 1 and not owners[0].was_named_as_owner:
            self._is_the_row_of(owners[0], name)  # Only the student's name has changed.
        else:
            for owner in owners:
                self._give(name, owner)

    def _follow_a_similar_name(self, name: str) -> None:
        """For a row that the instructor added, or that is older than our notes."""
        fitting = self._find("other name", [name]) or self._find("spelling", spellings(name))
        if len(fitting) == 1:
            self._is_the_row_of(fitting[0], name)
            return
        owners = self._find("name of a hand-in", [name])
        labels = {h.label for s in owners for h in s.hand_ins if name in h.names_in_manual}
        if not fitting and len(labels) == 1:
            self.made_for[name] = [exact(label) for label in labels]
            self._follow_the_hand_in(name, owners)
        elif self._has_a_mark(name):
            whom = " or ".join(map(str, fitting or owners)) or "nobody in this batch"
            problem = f"{MANUAL_FILE} has a mark for {name}, which fits {whom}."
            self.problems[f"{problem} Move it to the right student's row."] = fitting or owners

    def _is_the_row_of(self, student: Student, name: str) -> None:
        self.have_a_row.add(student)
        self.made_for[name] = _keys_of(student)
        self._give(name, student)

    def _give(self, name: str, student: Student) -> None:
        mark = self._rows[name]
        if self._has_a_mark(name) and self.marks.setdefault(student, mark) != mark:
            problem = f"{MANUAL_FILE} has two marks for {student}, one of them in the row {name}."
            self.problems[f"{problem} Clear one."] = [student]

    def _has_a_mark(self, name: str) -> bool:
        return self._rows.get(name, ManualMark()) != ManualMark()

    def _find(self, kind: str, texts: Iterable[str]) -> list[Student]:
        found = [student for text in texts for student in self._index[kind, text]]
        return sorted(set(found), key=str)


def _keys_of(student: Student) -> list[str]:
    """What a row is made for. With no key, it is for the student of that name."""
    if student.person and student.person.id:
        return [f"{_ID}{student.person.id}"]
    if student.is_only_a_hand_in:
        return [exact(student.hand_ins[0].label)]
    return []


def _entries_of(student: Student) -> set[tuple[str, str]]:
    plain_name = student.person.name if student.person else student.name
    entries = {("name", exact(student.name))}
    entries |= {("other name", exact(text)) for text in (plain_name, student.id, str(student))}
    entries |= {("spelling", spelling) for spelling in spellings(plain_name)}
    if student.person and student.person.id:
        entries.add(("id", f"{_ID}{student.person.id}"))
    for hand_in in student.hand_ins:
        entries.add(("hand-in", exact(hand_in.label)))
        entries |= {("name of a hand-in", name) for name in hand_in.names_in_manual}
    return entries


def _listed(students: list[Student]) -> str:
    return " and ".join(map(str, students))


def _made_for(out: Path) -> dict[str, list[str]]:
    try:
        return dict(json.loads((out / _ROWS_FILE).read_bytes()))
    except (OSError, ValueError):
        return {}
