"""Runs several approaches on the same questions, several times each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mean
from typing import Any

from course_lib.agent.record import StepRecord, with_sub_steps
from course_lib.agent.run import Run, runs_in
from course_lib.config.keys import hide_keys
from course_lib.models.spending import collect_in
from course_lib.models.types import Model
from course_lib.research.questions import Question

Approach = Callable[[Model, str], Run]
MAX_ERRORS_IN_A_ROW = 10


@dataclass(frozen=True)
class Round:
    """One approach, on all questions, with one seed. Tokens and requests are per question."""

    approach: str
    seed: int
    pass_rate: float
    tokens: float
    requests: float
    failures: dict[str, Run] = field(repr=False)


@dataclass(repr=False)
class Evaluation:
    rounds: list[Round] = field(default_factory=list)
    used_a_fake: bool = False
    errors: list[Exception] = field(default_factory=list)  # Each is one failed try.
    ended_by: BaseException | None = None  # the error or the interrupt, if it ended early

    def by_approach(self) -> dict[str, list[Round]]:
        rounds: dict[str, list[Round]] = {}
        for entry in self.rounds:
            rounds.setdefault(entry.approach, []).append(entry)
        return rounds

    def __repr__(self) -> str:
        width = _column_width(self.by_approach())
        lines = [f"{'':{width}}{'passed':>7}{'worst':>7}{'best':>7}{'tokens':>8}{'requests':>10}"]
        for name, rounds in self.by_approach().items():
            rates = [entry.pass_rate for entry in rounds]
            lines.append(
                f"{name:{width}}{mean(rates):7.0%}{min(rates):7.0%}{max(rates):7.0%}"
                f"{mean(r.tokens for r in rounds):8,.0f}{mean(r.requests for r in rounds):10.1f}"
            )
        if self.errors:
            lines.append(
                f"Tries that raised an error (E) count as failed. There were {len(self.errors):,}. "
                f"The first: {_described(self.errors[0]):.300}"
            )
        if self.used_a_fake:
            lines.append("From a fake model. These figures say nothing about real models.")
        return "\n".join(lines)


def evaluate(
    approaches: Mapping[str, Approach],
    questions: Sequence[Question],
    model_for: Callable[[int], Model],
    seeds: Iterable[int] = range(5),
) -> Evaluation:
    """Try each approach on each question, once for each seed, and print a mark for each try.

    A try that raises an error is one failed try. An interrupt, or many errors in a row, ends the
    evaluation early. Then the rounds that were finished are returned.
    """
    seeds = list(seeds)
    if not (approaches and questions and seeds):
        raise ValueError("evaluate needs at least one approach, one question and one seed.")
    evaluation = Evaluation()
    tries = _Tries(evaluation)
    try:
        for name, approach in approaches.items():
            print(name.ljust(_column_width(approaches)), end="")
            for seed in seeds:
                model = model_for(seed)
                results = [tries.make(approach, model, question) for question in questions]
                evaluation.rounds.append(_round(name, seed, results))
                print(end=" ")
            print()
    except (Exception, KeyboardInterrupt) as error:  # With a real model, those rounds cost money.
        evaluation.ended_by = error
        print(f"\nStopped after {len(evaluation.rounds)} rounds. {_described(error)}")
    return evaluation


@dataclass(frozen=True)
class _Try:
    question: Question
    run: Run
    has_passed: bool
    steps: list[StepRecord]  # of every run and request that the approach made


class _Tries:
    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation
        self._errors_in_a_row = 0
        self._rounds_before_errors = 0

    def make(self, approach: Approach, model: Model, question: Question) -> _Try:
        reported: list[Any] = []
        run = None
        try:
            result = collect_in(reported, approach, model, question.text)
            if not isinstance(result, Run):
                raise TypeError("An approach must return the run of agent.generate, not its text.")
            run = result
            has_passed = question.is_passed_by(run)
            self._errors_in_a_row = 0
            mark = "." if has_passed else "x"
        except Exception as error:
            self._note(error)
            run = run or _ended_by(error, reported)
            has_passed = False
            mark = "E"
        print(mark, end="", flush=True)

        runs = runs_in(reported)
        if run not in runs:
            runs.append(run)
        steps = [step for each in runs for step in with_sub_steps(each.steps)]
        if any(step.source == "fake" for step in steps):
            self._evaluation.used_a_fake = True
        return _Try(question, run, has_passed, steps)

    def _note(self, error: Exception) -> None:
        self._evaluation.errors.append(error)
        if self._errors_in_a_row == 0:
            self._rounds_before_errors = len(self._evaluation.rounds)
        self._errors_in_a_row += 1
        if self._errors_in_a_row == MAX_ERRORS_IN_A_ROW:
            # The key, the fuse or the code is wrong, so these rounds say nothing about the agent.
            del self._evaluation.rounds[self._rounds_before_errors :]
            del self._evaluation.errors[-MAX_ERRORS_IN_A_ROW:]
            raise error


def _ended_by(error: Exception, reported: list[Any]) -> Run:
    """The run that this error ended. If it came from outside a run, a run with no steps."""
    for run in runs_in(reported):
        if run.stop_reason == "error":
            return run
    return Run([], stop_reason="error", stop_detail=_described(error))


def _described(error: BaseException) -> str:
    return hide_keys(f"{type(error).__name__}: {error}")


def _column_width(names: Iterable[str]) -> int:
    return max(map(len, names), default=0) + 2


def _round(name: str, seed: int, tries: list[_Try]) -> Round:
    pass_rate = sum(each.has_passed for each in tries) / len(tries)
    tokens = mean(sum(step.usage.total_tokens for step in each.steps) for each in tries)
    requests = mean(len(each.steps) for each in tries)
    failures = {each.question.text: each.run for each in tries if not each.has_passed}
    return Round(name, seed, pass_rate, tokens, requests, failures)
