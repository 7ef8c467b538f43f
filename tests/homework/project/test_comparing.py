import json

import pytest

from course_lib.homework.project.comparing import Comparable

FAILED = "Error: average failed."


@pytest.mark.parametrize(
    ("there", "here"),
    [
        ('{"total":60.9}', '{"total":60.900000000000006}'),
        ("Left: 0.0 kr.", "Left: -5.551115123125783e-17 kr."),
        ("[1.0, 0.3]", "[0.30000000000000004, 0.9999999999999999]"),
        (
            f"{FAILED} ZeroDivisionError: division by zero",
            f"{FAILED} ZeroDivisionError: float division by zero",
        ),
        ("project_files\\notes\\a.txt", "project_files/notes/a.txt"),
        (json.dumps(["project_files\\a.txt"]), json.dumps(["project_files/a.txt"])),
        ("WindowsPath('a')", "PosixPath('a')"),
        (json.dumps("a\r\nb"), json.dumps("a\nb")),
        ("{'tea', 'jam'}", "{'jam', 'tea'}"),
    ],
)
def test_what_differs_between_computers_is_the_same(there, here):
    assert Comparable(there) == Comparable(here)


@pytest.mark.parametrize(
    ("saved", "real"),
    [
        ("60.9", "60.91"),
        ("60.9", "-60.9"),
        ("9.60", "60.9"),
        ("Order 12345678901234", "Order 12345678901235"),
        ("[1, 2]", "[1, 2, 2]"),
        ("Booked.", f"{FAILED} ValueError: Booked."),
        (f"{FAILED} KeyError: 'a'", f"{FAILED} ValueError: 'a'"),
        ("All is well.", "All is not well."),
    ],
)
def test_another_result_is_not(saved, real):
    assert Comparable(saved) != Comparable(real)
