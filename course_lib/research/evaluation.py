"""Runs several approaches on the same questions, several times each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mean

from course_lib.agent.run import Run
from course_lib.models.types import Model
from course_lib.research.questions import Question

Approach = Callable[[Model, str], Run]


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

    An error or an interrupt ends it early. The rounds that were finished are returned.
    """
    seeds = list(seeds)
    if not (approaches and questions and seeds):
        raise ValueError("evaluate needs at least one approach, one question and one seed.")
    evaluation = Evaluation()
    try:
        for name, approach in approaches.items():
            print(name.ljust(_column_width(approaches)), end="")
            for seed in seeds:
                model = model_for(seed)
                runs = [_try(approach, model, question) for question in questions]
                evaluation.rounds.append(_round(name, seed, questions, runs))
                if any(step.source == "fake" for run in runs for step in run.steps):
                    evaluation.used_a_fake = True
                print(end=" ")
            print()
    except (Exception, KeyboardInterrupt) as error:  # With a real model, those rounds cost money.
        evaluation.ended_by = error
        print(f"\nStopped after {len(evaluation.rounds)} rounds. {type(error).__name__}: {error}")
    return evaluation


def _column_width(names: Iterable[str]) -> int:
    return max(map(len, names), default=0) + 2


def _try(approach: Approach, model: Model, question: Question) -> Run:
    run = approach(model, question.text)
    if not isinstance(run, Run):
        raise TypeError("An approach must return the run from agent.generate, not its text.")
    print("." if question.is_answered_by(run.text) else "x", end="", flush=True)
    return run


def _round(name: str, seed: int, questions: Sequence[Question], runs: list[Run]) -> Round:
    failures = {}
    passes = 0
    for question, run in zip(questions, runs, strict=True):
        if question.is_answered_by(run.text):
            passes += 1
        else:
            failures[question.text] = run
    tokens = mean(run.usage.total_tokens for run in runs)
    requests = mean(len(run.steps) for run in runs)
    return Round(name, seed, passes / len(runs), tokens, requests, failures)
