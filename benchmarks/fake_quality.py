"""How often the fake researcher is right, doubts, or misleads.

Run with: uv run python benchmarks/fake_quality.py [QUESTIONS.json]

A question has the facts that a right answer must quote, or none if the pages are silent. Those in
fake_questions.json are model-written and model-labelled, from the pages alone. Never tune on them.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from course_lib import get_model
from course_lib.research import practice_world, research_agent

QUESTIONS = Path(__file__).with_name("fake_questions.json")


def mark(report: str, facts: list[str]) -> str:
    has_doubt = "I am not sure" in report or "I found nothing" in report
    has_facts = facts and all(fact.casefold() in report.casefold() for fact in facts)
    if not has_doubt:
        return "right" if has_facts else "misleading"
    if not facts:
        return "right to doubt"
    return "doubt, with the facts" if has_facts else "doubt, without them"


def marks(path: Path = QUESTIONS) -> Counter[str]:
    agent = research_agent(get_model("fake"), practice_world())
    questions = json.loads(path.read_bytes())
    return Counter(mark(agent.generate(q["question"]).text, q["facts"]) for q in questions)


if __name__ == "__main__":
    counts = marks(*map(Path, sys.argv[1:]))
    for name, count in counts.most_common():
        print(f"{name:22}{count:4}{count / counts.total():7.1%}")
