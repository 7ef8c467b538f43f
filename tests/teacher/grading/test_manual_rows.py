"""A manual mark stays with its student, whatever the instructor edits between two runs."""

import csv
import json
from random import Random

import pytest
from made_up_class import write

from course_lib.teacher.grading.hand_ins import HandIn
from course_lib.teacher.grading.manual_rows import match_manual_rows
from course_lib.teacher.grading.roster import Person, Roster
from course_lib.teacher.grading.sorting import sort_out

NAMES = ["Ada Berg", "Bo Ek", "Cy Dahl", "Di Holm"]
ROSTERS = {
    "ids": Roster([Person(name, str(n), line=n) for n, name in enumerate(NAMES, start=1)]),
    "names": Roster([Person(name, line=n) for n, name in enumerate(NAMES, start=1)]),
    "none": Roster(),
}


class Instructor:
    def __init__(self, out, roster):
        self.out = out
        self.roster = roster
        self.hand_ins = {}
        self.owners = {}

    def receive(self, name):
        self.hand_ins[name] = HandIn(f"{name}/", name, "folder")

    def give(self, name, *owners):
        self.owners[f"{name}/".lower()] = list(owners)

    def type(self, name, points):
        with (self.out / "manual.csv").open(encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file))
        [row] = [row for row in rows if row[0] == name]
        row[1] = "" if points is None else points
        with (self.out / "manual.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(rows)

    def run(self):
        self.students = sort_out(list(self.hand_ins.values()), self.roster, self.owners)
        marks, self.problems = match_manual_rows(self.out, self.students, ",")
        return {student.name: mark.points for student, mark in marks.items()}


@pytest.fixture(params=ROSTERS)
def instructor(request, tmp_path):
    return Instructor(tmp_path, ROSTERS[request.param])


def test_the_members_of_a_group_get_their_own_marks(instructor):
    instructor.receive("Team")
    instructor.run()
    instructor.give("Team", "Ada Berg", "Bo Ek")
    instructor.run()
    instructor.type("Ada Berg", 8)
    instructor.type("Bo Ek", 7)
    for _ in range(2):
        assert instructor.run() == {"Ada Berg": 8, "Bo Ek": 7}
        assert not instructor.problems


def test_a_mark_for_the_hand_in_goes_to_each_owner_and_never_hides_their_own(instructor):
    instructor.receive("Team")
    instructor.run()
    instructor.type("Team", 5)
    instructor.give("Team", "Ada Berg", "Bo Ek")
    assert instructor.run() == {"Ada Berg": 5, "Bo Ek": 5}
    instructor.give("Team", "Ada Berg", "Cy Dahl")
    assert instructor.run() == {"Ada Berg": 5, "Cy Dahl": 5}
    instructor.type("Cy Dahl", 6)
    instructor.run()
    [held_back] = instructor.problems.values()
    assert [student.name for student in held_back] == ["Cy Dahl"]


def test_an_owner_is_corrected_and_the_first_student_hands_in_late(instructor):
    instructor.receive("Team")
    for owner in ("Ada Berg", "Bo Ek"):
        instructor.give("Team", owner)
        instructor.run()
    instructor.receive("Ada Berg")
    instructor.type("Ada Berg", 8)
    instructor.type("Bo Ek", 7)
    assert instructor.run() == {"Ada Berg": 8, "Bo Ek": 7}
    assert not instructor.problems


def test_rows_that_a_release_noted_with_their_hand_in(tmp_path):
    noted = {"ada berg": ["id 1", "team/"], "bo ek": ["id 2", "team/"], "team": ["team/"]}
    rows = b"student,points,comment\nAda Berg,8,\nBo Ek,7,\nTeam,,\n"
    write(tmp_path, {".manual_rows.json": json.dumps(noted).encode(), "manual.csv": rows})
    instructor = Instructor(tmp_path, ROSTERS["ids"])
    instructor.receive("Team")
    instructor.give("Team", "1", "2")
    assert instructor.run() == {"Ada Berg": 8, "Bo Ek": 7}
    assert not instructor.problems


def test_a_new_student_does_not_get_the_mark_of_a_namesake_who_left(tmp_path):
    instructor = Instructor(tmp_path, ROSTERS["ids"])
    instructor.run()
    instructor.type("Di Holm", 8)
    instructor.roster = Roster([*ROSTERS["ids"].people[:3], Person("Di Holm", "9", line=4)])
    assert instructor.run() == {}
    assert len(instructor.problems) == 1
    instructor.type("Di Holm", None)
    instructor.run()
    instructor.type("Di Holm", 3)
    assert instructor.run() == {"Di Holm": 3}


@pytest.mark.parametrize("seed", range(25))
def test_random_edits_and_reruns(instructor, seed):
    """With no roster, a student is known only while they own a hand-in."""
    dice = Random(seed)
    typed = {}
    has_a_roster = bool(instructor.roster.people)
    instructor.receive("Team 1")
    instructor.run()
    for _ in range(15):
        for _ in range(dice.randint(0, 3)):
            known = [student.name for student in instructor.students if student.name in NAMES]
            edit = dice.choice(["hand in", "owners", "mark", "mark", "roster"])
            if edit == "hand in":
                instructor.receive(dice.choice([*NAMES, "Team 1", "Team 2"]))
            elif edit == "owners":
                name = dice.choice(list(instructor.hand_ins))
                owners = dice.sample(NAMES, dice.randint(1, 3))
                if has_a_roster or name not in NAMES:
                    instructor.give(name, *owners)
            elif edit == "mark" and known:
                name = dice.choice(known)
                typed[name] = dice.choice([None, *range(11)])
                instructor.type(name, typed[name])
            elif edit == "roster" and has_a_roster:
                people = dice.sample(ROSTERS[dice.choice(["ids", "names"])].people, len(NAMES))
                instructor.roster = Roster(people)
        marks = instructor.run()
        present = {student.name for student in instructor.students}
        assert marks == {name: typed[name] for name in present if typed.get(name) is not None}
        held_back = [student for whom in instructor.problems.values() for student in whom]
        assert held_back == []
