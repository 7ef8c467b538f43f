from hashlib import sha256
from typing import Any

from course_lib.homework.exercise import Sheet, demand, demand_type, expect
from course_lib.homework.toolkit.actor import played
from course_lib.invoices import invoice_tools

sheet = Sheet("hw01_chat_vs_agent")
KR_PER_POUND = 13  # The lesson has no pounds, so no answer can list every currency.
KINDS = ("chat", "tool call", "workflow", "agent")


def fingerprint(letter: str, kind: str) -> str:
    """The cases hold this in place of the right kind, because students can read this file."""
    return sha256(f"{letter}:{kind}".encode()).hexdigest()[:8]


@sheet.exercise(
    needs="kinds",
    points=2,
    hints=[
        "For each one, ask who decides the next step: a person, the code, or the model.",
        "How many models or tools there are does not matter. A fixed order is a workflow.",
        "If the model chooses once it is a tool call. If it chooses again and again, an agent.",
    ],
    cases={
        "scenario A": {"letter": "A", "right": "5e0e4161", "ask": "Can the order ever change?"},
        "scenario B": {"letter": "B", "right": "658ea0a6", "ask": "Who picks the next file?"},
        "scenario C": {"letter": "C", "right": "4f42ac8d", "ask": "Who runs the code each time?"},
        "scenario D": {"letter": "D", "right": "b326abee", "ask": "How often may it choose?"},
        "scenario E": {"letter": "E", "right": "9ecf07da", "ask": "Who chooses the template?"},
        "scenario F": {"letter": "F", "right": "c6adae8b", "ask": "Who decides when to stop?"},
    },
)
def classify(kinds: Any, *, letter: str, right: str, ask: str) -> None:
    demand_type(kinds, dict, "a dict")
    kind = str(kinds.get(letter)).strip().lower()
    demand(kind in KINDS, f"one of {KINDS}", repr(kinds.get(letter)), "Use one of the four words.")
    demand(fingerprint(letter, kind) == right, "another kind", repr(kind), ask)


@sheet.exercise(
    needs="total_in_kr",
    points=3,
    hints=[
        "count_invoices(year) gives a dict, and its keys are the currencies.",
        "Loop over those keys, and keep a running total that starts at 0.",
        'Inside the loop: sum the currency, and convert the sum unless the currency is "kr".',
    ],
    cases={
        "only kr": {"amounts": [(100, "kr"), (50, "kr")], "total": 150},
        "kr and euros": {"amounts": [(100, "kr"), (10, "EUR"), (5, "EUR")], "total": 265},
        "dollars and euros": {"amounts": [(3, "USD"), (1, "EUR")], "total": 41},
        "no invoices": {"amounts": [], "total": 0},
        "another year": {"amounts": [(30, "kr")], "total": 30, "year": 2024},
        "a currency that the lesson did not have": {
            "amounts": [(2, "GBP"), (1, "EUR"), (4, "kr")],
            "total": 41,
        },
        "euros in another year": {"amounts": [(2, "EUR"), (3, "kr")], "total": 25, "year": 2023},
    },
)
def better_workflow(
    total_in_kr: Any, *, amounts: list[tuple[int, str]], total: int, year: int = 2025
) -> None:
    rows = [{"year": year, "amount": amount, "currency": name} for amount, name in amounts]
    count, add, convert = invoice_tools([*rows, {"year": 1999, "amount": 7, "currency": "kr"}])
    converted = []

    def convert_to_kr(amount: float, currency: str) -> Any:
        converted.append(currency)
        return amount * KR_PER_POUND if currency == "GBP" else convert(amount, currency)

    got = total_in_kr(year, count, add, convert_to_kr)
    demand_type(got, int | float, "a number")
    foreign = sorted({name for _, name in amounts} - {"kr"})
    if "kr" in converted:
        hint = "Your code converted kr."
    elif set(foreign) - set(converted):
        hint = "A foreign currency of that year was never passed to `convert_to_kr`."
    elif set(converted) - set(foreign):
        hint = "Your code converted a currency that has no invoices in that year."
    else:
        hint = "Your code converted a currency more than once."
    expect("the currencies that are converted", sorted(converted), foreign, hint)
    expect(f"the total in {year} of {amounts}", got, total)


@sheet.exercise(
    needs="kind_of",
    points=3,
    hints=[
        "Count the steps that have tool calls. An empty list counts as false.",
        "Two calls in one step were chosen together, so they are one round.",
        "With that count, there are three cases: 0, 1, and more.",
    ],
    cases={
        "an answer at once": {"script": ["say Hi"], "kind": "chat"},
        "one call": {"script": ["web_search a", "say Hi"], "kind": "tool call"},
        "two calls in one reply": {
            "script": ["web_search a + web_search b", "say Hi"],
            "kind": "tool call",
        },
        "two rounds, cut short": {"script": ["web_search a", "read_page b"], "kind": "agent"},
        "one round, cut short": {"script": ["read_page a"], "kind": "tool call"},
        "one call that fails": {"script": ["read_page dead", "say Hi"], "kind": "tool call"},
        "the same call in two rounds": {
            "script": ["read_page a", "read_page a", "say Hi"],
            "kind": "agent",
        },
        "four rounds": {"script": ["read_page {n}"] * 4 + ["say Hi"], "kind": "agent"},
        "words together with a call": {
            "script": ["web_search a", "say Hi"],
            "kind": "tool call",
            "words": "Let me look.",
        },
    },
)
def who_decided(kind_of: Any, *, script: list[str], kind: str, words: str = "") -> None:
    run = played(script, words=words)
    got = kind_of(run)
    calls = [len(step.tool_calls) for step in run.steps]
    demand_type(got, str, "a string")
    hint = ""
    if got not in ("chat", "tool call", "agent"):
        hint = 'The result must be exactly "chat", "tool call" or "agent".'
    expect(f"the kind, when the steps have {calls} calls", got, kind, hint, run)
