"""For exercises whose answer is a stop condition."""

from collections.abc import Callable
from typing import Any

from course_lib.agent.run import Step
from course_lib.homework.exercise import demand
from course_lib.homework.toolkit.demands import KEEPS_STATE


def first_stop(condition: Any, steps: list[Step]) -> int | None:
    """The number of the first step after which a condition is true."""
    hint = "A stop condition must be a function."
    demand(callable(condition), "a function of the steps", repr(condition), hint)
    for number in range(1, len(steps) + 1):
        verdict = condition(steps[:number])
        hint = "The condition was called with the steps, and it gave a function."
        demand(not callable(verdict), "True or False", "a function", hint)
        if verdict:
            return number
    return None


def compare_stops(
    condition: Any,
    steps: list[Step],
    wanted: int | None,
    early: str | Callable[[int], str],
    late: str,
    run: Any = None,
) -> None:
    """Try a condition on two runs. `early` and `late` say what is true of the steps by then."""
    got = first_stop(condition, steps)
    again = first_stop(condition, steps)
    expected = f"the first step after which it is true: {wanted or 'never'}"
    both = f"{got or 'never'} in one run, and {again or 'never'} in the next"
    demand(got == again, expected, both, KEEPS_STATE, run)
    if got is not None and (wanted is None or got < wanted):
        hint = f"It is true too early. {early if isinstance(early, str) else early(got)}"
    elif got is None and wanted is not None and _gives_only_none(condition, steps):
        hint = f"It stays false, though {late} It gave None there."
    else:
        hint = f"It stays false, though {late}"
    demand(got == wanted, expected, got or "never", hint, run)


def _gives_only_none(condition: Any, steps: list[Step]) -> bool:
    return all(condition(steps[:number]) is None for number in range(1, len(steps) + 1))
