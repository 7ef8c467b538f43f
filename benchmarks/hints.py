"""What the checks say to wrong answers that were written without sight of them.

Run with: uv run python benchmarks/hints.py [ANSWERS.toml]

Whether a hint misleads is a matter of judgement, so this prints each one beside its mistake.
The answers in wrong_answers.toml are model-written. Never tune on them: have new ones written.
"""

import sys
import tomllib
from collections import Counter
from pathlib import Path

import nbformat

from course_lib.homework import catalogue
from course_lib.homework.case_runner import Outcome, judge

ANSWERS = Path(__file__).with_name("wrong_answers.toml")
EXERCISES = Path(__file__).parent.parent / "exercises"


def outcome_of(name: str, code: str) -> Outcome:
    """As `check` gives it, in the student's notebook with this code as the answer."""
    exercise, names = catalogue.find(name), {"__name__": "student"}
    for cell in nbformat.read(EXERCISES / f"{exercise.notebook}.ipynb", 4).cells:
        if cell.cell_type == "code" and not cell.source.startswith(("check(", "score(")):
            exec(cell.source, names)
    exec(code, names)
    return judge(exercise, names)


if __name__ == "__main__":
    path = Path(sys.argv[1]) if sys.argv[1:] else ANSWERS
    counts: Counter[str] = Counter()
    for name, answers in tomllib.loads(path.read_text(encoding="utf-8")).items():
        for number, answer in enumerate(answers["wrong"], start=1):
            outcome = outcome_of(name, answer["code"])
            print(f"\n{name} {number}: {answer['mistake']}\n{outcome}")
            if outcome.status == "passed":
                counts["wrong, but it passes"] += 1
            else:
                counts["wrong, with a hint" if outcome.hint else "wrong, with no hint"] += 1
        for answer in answers["right"]:
            outcome = outcome_of(name, answer["code"])
            if outcome.status != "passed":
                print(f"\n{name}: a right answer fails\n{outcome}")
            counts[f"right, and {outcome.status}"] += 1
    print()
    for kind, count in sorted(counts.items()):
        print(f"{kind:24}{count:4}")
