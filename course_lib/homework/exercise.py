"""An exercise: what it needs from the student, how to judge it, and on which cases."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import UnionType
from typing import Any

from course_lib.agent.run import Run

# A judge gets the student's answers and one case's values. It raises Wrong, or returns.
Judge = Callable[..., None]
Cases = Mapping[str, Mapping[str, Any]]
GAVE_NONE = "Your code gave None. Does every path end in `return`?"


class Wrong(Exception):
    """An answer failed a case.

    The hint must be true of every answer that can get it, so it says what happened and does not
    guess why. It must not reveal the case's values, because hidden cases show it too.
    """

    def __init__(self, expected: str, got: str, hint: str, run: Run | None = None) -> None:
        self.expected = expected
        self.got = got
        self.hint = hint
        self.run = run


@dataclass(frozen=True)
class Exercise:
    id: str
    notebook: str
    needs: Sequence[str]  # the names that the student must define
    points: int
    hints: Sequence[str]
    cases: Cases
    judge: Judge
    is_bonus: bool = False
    seconds: float | None = None  # for one case, if the usual time is too short


class Sheet:
    """The exercises of one homework notebook."""

    def __init__(self, notebook: str) -> None:
        self.notebook = notebook
        self.exercises: list[Exercise] = []

    def add(self, exercise: Exercise) -> None:
        self.exercises.append(exercise)

    def exercise(
        self,
        name: str = "",
        *,
        needs: str,
        points: int,
        hints: Sequence[str],
        cases: Cases,
        bonus: bool = False,
        seconds: float | None = None,
    ) -> Callable[[Judge], Judge]:
        """Register a judge, under `name` or else its own. `needs` lists names, space-separated."""

        def register(judge: Judge) -> Judge:
            exercise = Exercise(
                id=name or judge.__name__,
                notebook=self.notebook,
                needs=needs.split(),
                points=points,
                hints=hints,
                cases=cases,
                judge=judge,
                is_bonus=bonus,
                seconds=seconds,
            )
            self.add(exercise)
            return judge

        return register


def expect(what: str, got: object, wanted: object, hint: str = "", run: Run | None = None) -> None:
    """Compare what an answer returned. Where None is a possible answer, use `demand`."""
    if got != wanted:
        if got is None:
            hint = f"{GAVE_NONE} {hint}".strip()
        raise Wrong(f"{what}: {wanted!r:.400}", f"{got!r:.400}", hint, run)


def demand(
    holds: object, expected: str, got: object, hint: str = "", run: Run | None = None
) -> None:
    """Fail the case unless `holds` is true. `expected` and `got` are shown to the student."""
    if not holds:
        raise Wrong(expected, f"{got!s:.400}", hint, run)


def demand_type(got: object, kind: type | UnionType, expected: str) -> None:
    hint = f"Your code gave a value of the type `{type(got).__name__}`, and not {expected}."
    demand(isinstance(got, kind), expected, repr(got), GAVE_NONE if got is None else hint)


def expect_list(what: str, got: Any, wanted: list[Any], item: str, run: Run | None = None) -> None:
    """Compare two lists, and say how they differ. `item` names one entry, such as "an address"."""
    demand_type(got, list, "a list")
    is_lacking = any(got.count(entry) < wanted.count(entry) for entry in wanted)
    is_extra = any(entry not in wanted for entry in got)
    if is_lacking and is_extra:
        hint = f"The list lacks {item}, and it holds something that does not belong there."
    elif is_lacking:
        hint = f"The list lacks {item}."
    elif is_extra:
        hint = "The list holds something that does not belong there."
    elif len(got) > len(wanted):
        hint = f"The list holds {item} too often."
    else:
        hint = "The list has the right entries, but in another order."
    expect(what, got, wanted, hint, run)
