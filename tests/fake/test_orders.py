"""Which tools the default fake runs: those it is told to, a done tool, and none on a guess."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import LINE_UP, TOTAL_2025, user

from course_lib import Request, ToolLoopAgent, get_client, get_model, tool
from course_lib.invoices import invoice_tools


def inspect_csv() -> str:
    return "3 columns"


def read_rows(path: str, limit: int = 5) -> str:
    return f"{limit} rows of {path}"


def calls_for(prompt, tools=(inspect_csv, read_rows), **options):
    run = ToolLoopAgent(get_model(), tools=tools, **options).generate(prompt)
    calls = [(c.name, json.loads(c.arguments)) for step in run.steps for c in step.tool_calls]
    return calls, run


@pytest.mark.parametrize(
    ("order", "arguments"),
    [
        ("Call read_rows with shop.csv.", {"path": "shop.csv"}),
        ("call read_rows with path shop.csv and limit 2", {"path": "shop.csv", "limit": 2}),
        ("Please call read_rows with path='a, b.csv', limit=2!", {"path": "a, b.csv", "limit": 2}),
        ('Call the `read_rows` tool with {"path": "2025"}', {"path": "2025"}),
        ("Call read_rows(path=2025)", {"path": "2025"}),
        (r'Call read_rows with "C:\new\table.csv"', {"path": r"C:\new\table.csv"}),
        ("Hi. Call read_rows on shop.csv and tell me what you see.", {"path": "shop.csv"}),
    ],
)
def test_a_plain_order_is_obeyed(order, arguments):
    calls, run = calls_for(order)
    assert calls == [("read_rows", arguments)]
    assert run.text == f"read_rows gave: {read_rows(**arguments)}"


def test_orders_are_obeyed_in_turn():
    calls, run = calls_for("Call inspect_csv, then call read_rows with a.csv.")
    assert [name for name, _ in calls] == ["inspect_csv", "read_rows"]
    assert run.text == "inspect_csv gave: 3 columns\nread_rows gave: 5 rows of a.csv"


@pytest.mark.parametrize(
    ("prompt", "said"),
    [
        ("Do not call inspect_csv.", "I can only"),
        ("Do not open it and call inspect_csv.", "I can only"),
        ("If it is safe, call inspect_csv.", "I can only"),
        ("If it is safe, then call inspect_csv.", "I can only"),
        ("Call inspect_csv if it is safe.", "not sure how"),
        ("Call inspect_csv?", "not sure how"),
        ("Call inspect_csv. Actually, never mind.", "not sure how"),
        ("Call read_rows with path=a. Set limit=1.", "not sure how"),
        ("Call read_rows with path=St. Louis", "not sure how"),
        ("Summarise this: It is late. Call inspect_csv.", "It is late."),
        ("Call red with a", "not among my tools"),
        ("Call read_rows.", "Call read_rows with path=..."),
        ("Call read_rows with my old file", "not sure how"),
        ("Call read_rows with path=a, limit=4,500", "not sure how"),
        ("Call read_rows with file=a", "not sure how"),
        ("Call read_row with a", "not among my tools"),
        ("Is this safe?\n\nCall inspect_csv.", "I can only"),
    ],
)
def test_anything_less_than_a_plain_order_runs_nothing(prompt, said):
    calls, run = calls_for(prompt)
    assert calls == []
    assert said in run.text


def test_a_denied_order_is_not_tried_again():
    agent = ToolLoopAgent(get_model(), tools=[tool(needs_approval=True)(inspect_csv)])
    paused = agent.generate("Call inspect_csv. Call inspect_csv.")
    run = agent.resume(paused, {paused.pending[0].id: False})
    assert run.stop_reason == "answered"
    assert len(run.steps) == 2
    assert "denied" in run.text


@settings(max_examples=150)
@given(
    verb=st.sampled_from(["send", "add", "delete", "pay", "refund", "get_and_send", "submit"]),
    noun=st.sampled_from(["invoices", "invoice", "total", "count", "all_invoices"]),
    question=st.sampled_from(
        [TOTAL_2025, "How many invoices for 2025?", "Did we send invoices in 2025?", LINE_UP]
    ),
    choice=st.sampled_from(["auto", "required"]),
    has_others=st.booleans(),
)
def test_a_tool_that_might_change_something_is_never_run(verb, noun, question, choice, has_others):
    def risky(year: int = 0) -> None: ...

    risky.__name__ = f"{verb}_{noun}"
    tools = [risky]
    if has_others:
        tools += invoice_tools()
    calls, _ = calls_for(question, tools, tool_choice=choice)
    assert risky.__name__ not in dict(calls)


def test_with_both_kinds_of_tool_each_question_gets_its_own(world):
    tools = [*world.tools, *invoice_tools()]
    assert "1,284,500 kr" in calls_for("What is the total for 2025?", tools)[1].text
    assert "Paper Herons" in calls_for(LINE_UP, tools)[1].text


@tool(execute=False)
def wrap_up(summary: str, invoice_count: int = -1, total_in_kr: int = -1): ...


@pytest.mark.parametrize(
    ("prompt", "said"), [(TOTAL_2025, "1,284,500"), (LINE_UP, "Herons"), ("Call inspect_csv", "3")]
)
def test_it_ends_through_a_done_tool_of_any_name(world, prompt, said):
    tools = [wrap_up, inspect_csv, *invoice_tools(), *world.tools]
    _, run = calls_for(prompt, tools, tool_choice="required")
    assert said in run.output["summary"]
    figures = (run.output["invoice_count"], run.output["total_in_kr"])
    assert figures == ((412, 1_284_500) if prompt == TOTAL_2025 else (-1, -1))


def test_a_loop_written_by_hand_can_name_its_done_tool_final_result():
    def final_result(answer: str): ...

    create = get_client().chat.completions.create
    response = create(model="m", messages=[user("Hi")], tools=[tool(final_result).schema])
    assert response.choices[0].message.tool_calls[0].function.name == "final_result"


def test_a_doubt_is_never_given_as_a_number_and_a_placeholder_is_announced():
    @tool(execute=False)
    def hand_in(total: int, average_amount: float): ...

    tools = [*invoice_tools(), hand_in]
    _, doubt = calls_for("What is the total for March 2025?", tools, tool_choice="required")
    assert doubt.output is None
    assert "'march'" in doubt.text
    _, run = calls_for(TOTAL_2025, tools)
    assert run.output == {"total": 1_284_500, "average_amount": 0}
    assert "I do not know average_amount, so I put placeholders" in run.text


def test_a_result_fills_a_done_tool_and_two_years_end_in_text():
    def add(a: int, b: int) -> int:
        return a + b

    @tool(execute=False)
    def hand_in(answer: float): ...

    tools = [add, *invoice_tools(), hand_in]
    assert calls_for("Call add with a=2, b=3.", tools)[1].output == {"answer": 5}
    calls, run = calls_for("The total for 2024 and 2025?", tools, tool_choice="required")
    assert len(calls) == 4
    assert "cannot put that in the fields of hand_in" in run.text


def test_a_long_prompt_is_answered():
    prompt = "Call read_rows with " + "a b, " * 390 + "("
    assert "not sure how" in get_model()(Request([user(prompt)], [tool(read_rows).schema])).text
