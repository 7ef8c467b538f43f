"""The supervisor reads the same events that the worker and the guard write."""

from course_lib.homework.case_runner import Outcome
from course_lib.homework.marking import events
from course_lib.homework.marking.guard import EVENTS_FILE

PLACE = events.Place(version=0, cell=2, line=3, statement=1)


def test_every_kind_of_event_is_read_as_it_was_written(tmp_path):
    written = [
        events.Began(PLACE, extra_seconds=60),
        events.Problem(PLACE, "raised KeyError: 'a\n#1/å'", is_in_doubt=True),
        events.Tested(0, "cap", Outcome("endless", got="It kept running.", timed_out=True)),
        events.Attempt("was not allowed to use the network"),
        events.Finished(0),
    ]
    lines = [events.line_of(event) for event in written]
    (tmp_path / EVENTS_FILE).write_text("".join(lines), encoding="utf-8")
    assert events.events_in(tmp_path) == written


def test_a_line_that_a_killed_worker_left_incomplete_is_ignored(tmp_path):
    line = events.line_of(events.Finished(0))
    (tmp_path / EVENTS_FILE).write_text(line + line[:10], encoding="utf-8")
    assert events.events_in(tmp_path) == [events.Finished(0)]
