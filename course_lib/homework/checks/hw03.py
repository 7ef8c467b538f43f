from typing import Any

from course_lib.homework.exercise import Sheet, demand, expect
from course_lib.homework.props import Bench
from course_lib.models.history import as_dicts, history_problem

sheet = Sheet("hw03_step_cap_and_budget")
CIRCLES = ["web_search again"]


@sheet.exercise(
    needs="which_limit",
    points=2,
    hints=[
        "Each blank is a value to compare with, or a string to return.",
        "The first `if` wins, so the limit that matters most goes first.",
    ],
    cases={
        "step 2 of 5, 300 of 1,000 tokens": {"values": (2, 300, 5, 1_000), "limit": "go on"},
        "step 5 of 5, 500 of 1,000 tokens": {"values": (5, 500, 5, 1_000), "limit": "cap"},
        "step 3 of 5, 1,200 of 1,000 tokens": {"values": (3, 1_200, 5, 1_000), "limit": "budget"},
        "step 2 of 5, 900 of 1,000 tokens": {"values": (2, 900, 5, 1_000), "limit": "wrap up"},
        "step 1 of 5, 900 of 9,000 tokens": {"values": (1, 900, 5, 9_000), "limit": "go on"},
        "step 4 of 9, 2,000 of 2,000 tokens": {"values": (4, 2_000, 9, 2_000), "limit": "wrap up"},
        "step 3 of 3, 700 of 600 tokens": {"values": (3, 700, 3, 600), "limit": "budget"},
    },
)
def limits(which_limit: Any, *, values: tuple[int, ...], limit: str) -> None:
    hints = {
        "go on": "No limit is near, so the run goes on.",
        "cap": "The cap is reached when the step equals it.",
        "budget": "More than the budget is spent, and the budget comes before the cap.",
        "wrap up": "At least 80% of the budget is spent, but not more than all of it.",
    }
    expect("the result", which_limit(*values), limit, hints[limit])


@sheet.exercise(
    needs="run_with_last_word",
    points=4,
    hints=[
        "A for loop over range(1, cap + 1) makes exactly `cap` rounds.",
        'create(...) takes tool_choice="auto" or tool_choice="none".',
        "Choose between the two before each request: is this step the last one?",
    ],
    cases={
        "an answer at step 2, cap 5": {
            "script": ["web_search a", "say Found."],
            "cap": 5,
            "steps": 2,
        },
        "a model that circles, cap 4": {"script": CIRCLES, "cap": 4, "steps": 4},
        "a model that circles, cap 1": {"script": CIRCLES, "cap": 1, "steps": 1},
    },
)
def cap(run_with_last_word: Any, *, script: list[str], cap: int, steps: int) -> None:
    bench = Bench(script)
    answer = bench.call(run_with_last_word, cap)
    choices = [request.tool_choice for request in bench.model.requests]
    hint = "Stop at an answer, and send at most `cap` requests, the last word included."
    expect("requests sent", len(choices), steps, hint)
    wanted = ["none" if step == cap else "auto" for step in range(1, steps + 1)]
    expect(
        "tool_choice at each step", choices, wanted, 'Forbid tools with "none" in step `cap` only.'
    )
    expect("rounds of tools run", len(bench.ran), steps - 1, "Run the tools of every earlier step.")
    last_word = f"What I know after {steps} steps." if steps == cap else script[-1][4:]
    expect("the answer", answer, last_word, "Return the content of the last reply.")


@sheet.exercise(
    needs="run_within",
    points=5,
    hints=[
        "Add response.usage.total_tokens to your total as soon as a reply arrives.",
        "Decide once for the whole reply whether you are over budget, before any tool runs.",
        'Over budget, you still loop over the calls: append "Not run" in place of a result.',
    ],
    cases={
        "well within 1,000": {
            "script": ["web_search a", "say Hi"],
            "tokens": 100,
            "steps": 2,
            "ran": 1,
        },
        "400 a step, budget 1,000": {"script": CIRCLES, "tokens": 400, "steps": 3, "ran": 2},
        "500 a step, budget 1,000": {"script": CIRCLES, "tokens": 500, "steps": 3, "ran": 2},
        "two calls in a reply that costs 2,000": {
            "script": ["read_page a + read_page b"],
            "tokens": 2_000,
            "steps": 1,
            "ran": 0,
        },
    },
)
def budget(
    run_within: Any, *, script: list[str], tokens: int, steps: int, ran: int, budget: int = 1_000
) -> None:
    bench = Bench(script, tokens)
    messages = bench.call(run_within, budget)
    hint = "Add up all steps, and stop when the total is more than the budget. Equal is allowed."
    expect("requests sent", len(bench.model.requests), steps, hint)
    expect("tools run", len(bench.ran), ran, "Check the budget before the tools run.")
    demand(isinstance(messages, list), "a list", repr(messages), "Return the messages.")
    messages = as_dicts(messages)
    hint = "Every call needs a result, also a call that did not run."
    problem = history_problem(messages)
    demand(problem is None, "a valid history", problem, hint)
    replies = [message for message in messages if message["role"] == "assistant"]
    expect("replies in the history", len(replies), steps, "Keep the last reply: you paid for it.")
    skipped = [m["content"] for m in messages if m["role"] == "tool"][ran:]
    hint = "Give the plain text. json.dumps would put a quote mark in front of it."
    for content in skipped:
        demand(content.startswith("Not run"), 'a result that starts "Not run"', content, hint)
