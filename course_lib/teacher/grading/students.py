"""One student, one row: whose each hand-in is. What is not sure is left to the instructor."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from course_lib.homework.marking.files import File
from course_lib.teacher.grading.hand_ins import HandIn
from course_lib.teacher.grading.owners import NOBODY, OWN_ROW, OWNERS_FILE
from course_lib.teacher.grading.platforms.file_names import BLACKBOARD, BRIGHTSPACE, CANVAS, MOODLE
from course_lib.teacher.grading.roster import Person, Roster
from course_lib.teacher.grading.spelling import exact, likeness, spellings, words_of

MIN_LIKENESS, MAX_LIKELY = 0.7, 3


@dataclass(eq=False)
class Student:
    name: str  # No two students have the same.
    id: str = ""
    person: Person | None = None
    hand_ins: list[HandIn] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)  # about whose work is whose
    likely_owners: list["Student"] | None = None  # only for a hand-in that is not settled
    is_only_a_hand_in: bool = False  # The row has its name from a hand-in, and not from a list.
    was_named_as_owner: bool = False  # in owners.csv
    # Those of `hand_ins` that surely came from this student's own account on the platform
    from_own_account: list[HandIn] = field(default_factory=list)

    @property
    def files(self) -> list[File]:
        return [file for hand_in in self.hand_ins for file in hand_in.files]

    def __str__(self) -> str:
        return f"{self.name} ({self.id})" if self.id and self.id not in self.name else self.name


def sort_out(hand_ins: list[HandIn], roster: Roster, owners: dict[str, list[str]]) -> list[Student]:
    """The class in the roster's order, and then the hand-ins that are not known to be theirs."""
    return _Sorting(roster).run(hand_ins, owners)


class _Sorting:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._class = [Student(person.name, person.id, person) for person in roster.people]
        self._others: list[Student] = []
        self._index: dict[tuple[str, str], list[Student]] = defaultdict(list)
        for student, person in zip(self._class, roster.people, strict=True):
            entries = {("id", exact(person.id)), ("name", exact(person.name))}
            entries |= {("any id", exact(id)) for id in (person.id, *person.other_ids)}
            entries |= {("spelling", spelling) for spelling in spellings(person.name)}
            for entry in entries:
                self._index[entry].append(student)
        _make_names_unique(self._class)

    def run(self, hand_ins: list[HandIn], owners: dict[str, list[str]]) -> list[Student]:
        hand_ins = [h for h in hand_ins if not self._is_test_student(h)]
        undecided = [hand_in for hand_in in hand_ins if exact(hand_in.label) not in owners]
        found = [(hand_in, *self._matches(hand_in)) for hand_in in undecided]
        # Two accounts on a platform are two people, whatever their names.
        accounts = Counter((m[0], h.platform) for h, m, _ in found if len(m) == 1 and h.platform)
        unsettled = []
        for hand_in, matches, by_id in found:
            is_sure = len(matches) == 1 and (by_id or accounts[matches[0], hand_in.platform] <= 1)
            if is_sure and not _is_under_another_name(hand_in, matches[0]):
                matches[0].hand_ins.append(hand_in)
                matches[0].from_own_account.append(hand_in)
            else:
                unsettled.append((self._own_row(hand_in), matches))
        self._follow(owners, [hand_in for hand_in in hand_ins if exact(hand_in.label) in owners])
        namesakes = Counter(exact(row.name) for row, _ in unsettled if not row.id)
        for row, _ in unsettled:
            if not self._class and namesakes[exact(row.name)] > 1 and not row.id:
                row.likely_owners = []
                row.doubts.append(
                    f"Another hand-in has this name. Say in {OWNERS_FILE} whose it is."
                )
        _make_names_unique(self._others, taken=self._class)
        for row, matches in unsettled if self._class else ():
            self._leave_open(row, matches)
        return self._class + self._others

    def _is_test_student(self, hand_in: HandIn) -> bool:
        return hand_in.platform == CANVAS and hand_in.mark in self._roster.test_ids

    def _find(self, kind: str, texts: list[str] | set[str]) -> list[Student]:
        found = (student for text in texts if text for student in self._index[kind, exact(text)])
        return list(dict.fromkeys(found))

    def _by_name(self, name: str) -> list[Student]:
        return self._find("name", [name]) or self._find("spelling", spellings(name))

    def _matches(self, hand_in: HandIn) -> tuple[list[Student], bool]:
        """Who it may be, and whether an id says so."""
        if hand_in.is_anonymous:
            return [], False
        if hand_in.platform == self._roster.platform != BRIGHTSPACE and hand_in.platform:
            matches = self._find("id", hand_in.ids)
            if hand_in.platform == MOODLE:  # A group's number looks like a participant's.
                words = set(words_of(hand_in.name))
                matches = [match for match in matches if words & set(words_of(match.name))]
            return matches, True
        has_our_ids = hand_in.platform in ("", BLACKBOARD)  # Others have their own numbers.
        if has_our_ids and (matches := self._find("any id", hand_in.ids or [hand_in.name])):
            return matches, True
        matches = self._by_name(hand_in.name)
        same_id = [match for match in matches if match.id in hand_in.ids]
        return (same_id, True) if same_id and hand_in.platform == CANVAS else (matches, False)

    def _own_row(self, hand_in: HandIn) -> Student:
        own_id = hand_in.mark if hand_in.platform and not self._class else ""
        row = Student(hand_in.name, own_id, hand_ins=[hand_in], is_only_a_hand_in=True)
        row.from_own_account.append(hand_in)
        self._others.append(row)
        return row

    def _follow(self, owners: dict[str, list[str]], decided: list[HandIn]) -> None:
        for hand_in in decided:
            if OWN_ROW in map(exact, owners[exact(hand_in.label)]):
                self._own_row(hand_in)
        for hand_in in decided:
            for owner in owners[exact(hand_in.label)]:
                if exact(owner) not in (NOBODY, OWN_ROW):
                    self._give(hand_in, self._named(owner, hand_in))

    def _give(self, hand_in: HandIn, student: Student) -> None:
        student.was_named_as_owner = True
        if hand_in in student.hand_ins:
            return
        student.hand_ins.append(hand_in)
        matches, _ = self._matches(hand_in)
        if student in matches and not _is_under_another_name(hand_in, student):
            student.from_own_account.append(hand_in)

    def _named(self, owner: str, hand_in: HandIn) -> Student:
        everyone = self._class + self._others
        names = [s for s in everyone if exact(owner) in (exact(s.name), exact(str(s)))]
        matches = self._find("any id", [owner]) or names or self._by_name(owner)
        if not matches and not self._class:
            self._others.append(Student(owner))
            return self._others[-1]
        if len(matches) != 1:
            raise ValueError(
                f"{OWNERS_FILE} gives {hand_in.label} to {owner!r}, which fits {len(matches)} "
                f"students. Write an id from the roster, or {NOBODY!r}, and run the command again."
            )
        return matches[0]

    def _leave_open(self, row: Student, matches: list[Student]) -> None:
        [hand_in] = row.hand_ins
        likely = matches
        if not matches and not hand_in.is_anonymous:
            free = [student for student in self._class if not student.hand_ins]
            scores = {s: likeness(hand_in.name, s.person.name) for s in free if s.person}
            close = [student for student in free if scores[student] >= MIN_LIKENESS]
            likely = sorted(close, key=lambda student: -scores[student])[:MAX_LIKELY]
        row.likely_owners = likely
        why = "Its name does not say whose it is" if matches else "It matches nobody on the roster"
        if len(matches) == 1 and _is_under_another_name(hand_in, matches[0]):
            why = "It may be a group's, which needs a row for each member"
        guess = f" Likely owners: {'; '.join(map(str, likely))}." if likely else ""
        row.doubts.append(f"Not settled. {why}.{guess} Name its owner in {OWNERS_FILE}.")
        for student in likely:
            student.doubts.append(f"The hand-in {hand_in.label} may be theirs. See {OWNERS_FILE}.")


def _is_under_another_name(hand_in: HandIn, student: Student) -> bool:
    """Canvas names a group's files after the group, with the id of one member."""
    if hand_in.platform != CANVAS or student.person is None:
        return False
    written = "".join(words_of(hand_in.name))
    return bool(written) and written not in spellings(student.person.name)


def _make_names_unique(students: list[Student], taken: list[Student] | None = None) -> None:
    names = [student.name for student in students]
    names += [student.person.name for student in taken or () if student.person]
    times = Counter(map(exact, names))
    for student in students:
        if times[exact(student.name)] > 1:
            line = f"line {student.person.line}" if student.person else ""
            student.name += f" ({student.id or line or student.hand_ins[0].mark})"
    seen = {exact(student.name) for student in taken or ()}
    for student in students:
        while exact(student.name) in seen:
            student.name += " (another)"
        seen.add(exact(student.name))
