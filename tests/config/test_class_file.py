from datetime import datetime

import pytest
from support import ROOT

from course_lib.config.class_file import Assignment, ClassFile, parse_class_file, read_class_file

FULL = """title = "AI för utvecklare"
teacher = "Ada"
lessons = ["00", 1]
pages = "our_pages"
extra_files = ["notebooks/intro.ipynb"]
scale = [1, 10]

[assignments.week1]
due = 2027-02-01
exercises = ["one_call", "limits"]
"""
READ = ClassFile(
    title="AI för utvecklare",
    teacher="Ada",
    lessons=("00", "1"),
    pages="our_pages",
    extra_files=("notebooks/intro.ipynb",),
    scale=(1, 10),
    assignments=[Assignment("week1", ("one_call", "limits"), datetime(2027, 2, 1, 23, 59, 59))],
)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "\r\n"),
        ("title", "\ufeffTitle"),
        ("extra_files", "Extra-Files"),
        ("2027-02-01", '"2027-02-01"'),
        ('"notebooks/intro.ipynb"', r"'.\notebooks\intro.ipynb'"),
        ("our_pages", "our_pages/"),
    ],
)
def test_the_file_as_people_save_it(old, new):
    assert parse_class_file(FULL.replace(old, new).encode()) == READ


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("teacher", "teachr", "teachr: .*Did you mean 'teacher'"),
        ('"Ada"', "“Ada”", "line 2.*teacher = .*straight quotes"),
        ("2027-02-01", "01-02-2027", "line 9.*due = 2027-02-01"),
        ("2027-02-01", '"1 Feb"', "assignments.week1.due: .*year first"),
        ("2027-02-01", "2027-02-01 12:00:00Z", "due: .*no time zone"),
        ("due", "title", "assignments.week1.title: .*Move it up"),
        ("[assignments.week1]", "", r"due: .*under a line such as \[assignments.week1\]"),
        ("[assignments.week1]", "[assignments]", r"assignments: .*\[assignments.week1\]"),
        ('["00", 1]', '"00, 01"', r'lessons: .*lessons = \["00"'),
        ('["00", 1]', "[]", "lessons: The list is empty"),
        ("[1, 10]", "[10, 1]", "scale: Give the lowest"),
        ("[1, 10]", "[1, nan]", "scale: Give the lowest"),
        ("our_pages", "../pages", "pages: .*not inside the course folder"),
        ("our_pages", "C:/pages", "pages: .*not inside the course folder"),
        ("our_pages", r"our\notes", r"pages: .*Write / in place of \\"),
        ("[1, 10]", "[true, 10]", r"scale: .*scale = \[1, 10\]"),
        ("due = 2027-02-01", "manual_points = true", "week1.manual_points: .*manual_points = 10"),
        ("due = 2027-02-01", "manual_points = -1", "week1.manual_points: .*from 0 to 1000"),
        ("2027-02-01", "20270201", "week1.due: .*due = 2027-02-01"),
        ('["one_call", "limits"]', "[]", "week1.exercises: .*empty"),
        ("teacher", "Title", "twice"),
        ("Ada", "A" * 101, "teacher: It is over 100"),
    ],
)
def test_a_mistake_names_its_key_and_the_fix(old, new, message):
    with pytest.raises(ValueError, match=f"(?s)class.toml.*{message}"):
        parse_class_file(FULL.replace(old, new).encode())


def test_no_file_is_the_default_and_notepads_name_is_noticed(tmp_path):
    assert read_class_file(tmp_path) == ClassFile()
    (tmp_path / "class.toml.txt").touch()
    with pytest.raises(ValueError, match=r"with no \.txt"):
        read_class_file(tmp_path)


def test_every_example_in_our_own_file_can_be_switched_on():
    lines = (ROOT / "class.toml").read_text(encoding="utf-8").splitlines()
    examples = [line.removeprefix("# ") for line in lines if " = " in line or "# [" in line]
    plan = parse_class_file("\n".join(examples).encode())
    assert [a.deadline for a in plan.assignments] == ["1 February 2027", "8 February 2027, 17:00"]
