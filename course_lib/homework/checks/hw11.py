from copy import deepcopy
from math import isclose
from typing import Any

from course_lib.agent.run import Run
from course_lib.homework.exercise import Sheet, demand, demand_type
from course_lib.model_choice.get_model import get_model
from course_lib.models.history import text_of
from course_lib.models.types import Message, Reply, Request
from course_lib.research import QUESTIONS, Question, practice_world

sheet = Sheet("hw11_agent_or_workflow")
PASS_RATE = 0.8
TOKENS_A_QUESTION = 650


@sheet.exercise(
    needs="tokens_per_pass",
    points=2,
    hints=[
        "sum() counts the True values in a list.",
        "The failed tries were paid for too, so divide the sum of all the tokens.",
    ],
    cases={
        "two of three pass": {
            "tokens": [100, 200, 600],
            "passed": [True, True, False],
            "cost": 450,
        },
        "none passes": {"tokens": [50, 50], "passed": [False, False], "cost": None},
        "one of three passes": {"tokens": [30, 10, 50], "passed": [False, False, True], "cost": 90},
        "all pass": {"tokens": [100, 125], "passed": [True, True], "cost": 112.5},
        "no tries": {"tokens": [], "passed": [], "cost": None},
    },
)
def true_cost(
    tokens_per_pass: Any, *, tokens: list[int], passed: list[bool], cost: float | None
) -> None:
    got = tokens_per_pass(list(tokens), list(passed))
    expected = f"for tokens {tokens} and passed {passed}: {cost}"
    if cost is None:
        demand(got is None, expected, repr(got), "No try has passed here, so there is no price.")
    else:
        demand(got is not None, expected, got, "Your code gave None, though a try has passed.")
        demand_type(got, int | float, "a number")
        demand(isclose(got, cost), expected, got)


@sheet.exercise(
    needs="choose",
    points=4,
    hints=[
        "First keep the approaches whose worst round reaches the target.",
        "min(names, key=...) picks the name for which a function is smallest.",
        "Compare means, not sums: approaches may have had different numbers of rounds.",
    ],
    cases={
        "both are good enough": {
            "rounds": {"agent": [(1.0, 900), (0.9, 950)], "workflow": [(0.8, 200), (0.8, 210)]},
            "name": "workflow",
        },
        "the cheap one is good only on average": {
            "rounds": {"chat": [(1.0, 400), (0.7, 400)], "agent": [(0.9, 900), (0.9, 900)]},
            "name": "agent",
        },
        "other numbers of rounds": {
            "rounds": {"agent": [(0.9, 500)], "workflow": [(0.9, 300)] * 4},
            "name": "workflow",
        },
        "the best is neither first nor last": {
            "rounds": {"chat": [(0.9, 700)], "workflow": [(0.9, 300)], "agent": [(0.9, 900)]},
            "name": "workflow",
        },
        "none is good enough": {"rounds": {"agent": [(0.5, 900)]}, "name": None},
        "a cheap first round and a costly second": {
            "rounds": {"chat": [(0.9, 100), (0.9, 900)], "agent": [(0.9, 400), (0.9, 400)]},
            "name": "agent",
        },
        "a bad round first, or in the middle": {
            "rounds": {
                "chat": [(0.7, 100), (1.0, 100)],
                "workflow": [(0.9, 200), (0.79, 200), (0.9, 200)],
                "agent": [(0.9, 90_000)],
            },
            "name": "agent",
        },
        "the lowest mean has the most costly round": {
            "rounds": {"agent": [(0.9, 500), (0.9, 500)], "chat": [(1.0, 100), (0.8, 700)]},
            "name": "chat",
        },
        "one costly round of three": {
            "rounds": {
                "chat": [(0.9, 100), (0.9, 1_000), (0.9, 100)],
                "workflow": [(1.0, 300)] * 3,
            },
            "name": "workflow",
        },
        "means that are close": {
            "rounds": {
                "agent": [(0.9, 300), (0.9, 301)],
                "workflow": [(0.9, 300)],
                "chat": [(0.9, 301), (0.9, 300)],
            },
            "name": "workflow",
        },
        "a lower target": {
            "rounds": {"chat": [(0.6, 100)], "agent": [(0.9, 900)]},
            "name": "chat",
            "target": 0.6,
        },
        "a higher target": {
            "rounds": {"chat": [(0.9, 100)], "agent": [(1.0, 900)]},
            "name": "agent",
            "target": 0.95,
        },
    },
)
def choice(choose: Any, *, rounds: Any, name: str | None, target: float = 0.8) -> None:
    got = choose(deepcopy(rounds), target)
    if got is None:
        hint = "Your code gave None, though an approach is good enough."
    elif got not in list(rounds):
        hint = "That is not the name of an approach, and it is not None."
    elif any(rate < target for rate, _ in rounds[got]):
        hint = "The approach that you chose has a round below the target."
    else:
        hint = "Another approach is good enough too, and has lower mean tokens."
    demand(got == name, f"for {rounds} and target {target}: {name!r}", repr(got), hint)


@sheet.exercise(
    needs="my_approach",
    points=6,
    hints=[
        "Run evaluate on your approach, as in the task, and read the answers that fail.",
        "An agent pays for all that it has read at every step. Your own code reads for free.",
        "Paste pages, in the format of the lesson's workflow. Which ones does each miss lack?",
        "Three ideas: more results, the pages that a page links to, and a search for corrections.",
    ],
    cases={"the lesson's 15 questions": {"questions": [(q.text, q.facts) for q in QUESTIONS]}},
)
def challenge(my_approach: Any, *, questions: list[tuple[str, tuple[str, ...]]]) -> None:
    world = practice_world()
    fake = get_model("fake")
    replies: list[Reply] = []
    sent: list[Message] = []

    def metered(request: Request) -> Reply:
        replies.append(fake(request))
        sent.extend(request.messages)
        return replies[-1]

    failed = []
    for text, facts in questions:
        before = len(replies)
        run = my_approach(metered, world, text)
        demand_type(run, Run, "a run")
        is_own = run.text in [reply.text for reply in replies[before:]]
        hint = "The text of your run is not a reply of the model that you are given."
        demand(is_own, "an answer by our model", run.text, hint)
        if not Question(text, facts).is_answered_by(run.text):
            failed.append(text)
    tokens = sum(reply.usage.total_tokens for reply in replies if reply.usage) / len(questions)
    rate = 1 - len(failed) / len(questions)
    got = f"{rate:.0%} at {tokens:,.0f} tokens a question. Failed: {failed}"
    hint = "Too costly. Send the model less, or ask it less often."
    demand(tokens <= TOKENS_A_QUESTION, f"at most {TOKENS_A_QUESTION} tokens a question", got, hint)
    hint = "Too many misses. The task shows how to read the answers that fail."
    if not any(m["role"] == "tool" or "Source: " in text_of(m) for m in sent):
        hint = "Too many misses. No request had a tool result, or a line `Source: <its url>`."
    demand(round(rate, 6) >= PASS_RATE, f"at least {PASS_RATE:.0%} pass", got, hint)
