import datetime
import enum
import io
import json
from typing import Literal

import pytest
from support import user

from course_lib import Request, ToolLoopAgent, by_hand, cost_exceeds, get_client, tool
from course_lib.invoices import invoice_tools
from course_lib.models.fields import forms_for


@pytest.fixture
def keyboard(monkeypatch):
    def type_in(*lines):
        left = iter(lines)

        def next_line(prompt):
            print(prompt)
            return next(left)

        monkeypatch.setattr("builtins.input", next_line)

    return type_in


def test_a_run_with_typing_mistakes(keyboard, capsys):
    keyboard("cuont", "1", "last year", "2025", "SUM_INVOICES", "2025", "kr", "0", "That much.")
    agent = ToolLoopAgent(by_hand(), tools=invoice_tools(), stop_when=cost_exceeds(1))
    run = agent.generate("The total?")
    assert [r.content for step in run.steps for r in step.tool_results] == ['{"kr":412}', "1284500"]
    assert run.text == "That much."
    assert "you (by hand)" in str(run)
    screen = capsys.readouterr().out
    assert "That is not a whole number" in screen
    assert screen.count("user: The total?") == screen.count('tool: {"kr":412}') == 1


def test_behind_the_raw_client_it_keeps_to_tool_choice(keyboard, capsys):
    keyboard("0", "1", "2024")
    answer = get_client(by_hand()).chat.completions.create(
        model="me",
        messages=[user("Count")],
        tools=[entry.schema for entry in invoice_tools()],
        tool_choice={"type": "function", "function": {"name": "count_invoices"}},
    )
    assert answer.choices[0].message.tool_calls[0].function.arguments == '{"year": 2024}'
    assert "Choose (1 count_invoices)" in capsys.readouterr().out


def test_with_nobody_at_the_keyboard(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO())
    with pytest.raises(EOFError, match="replay"):
        ToolLoopAgent(by_hand()).generate("Hello")


class Size(enum.Enum):
    SMALL = "small"
    LARGE = "large"


def sent(hint, typed):
    def example(value: hint): ...

    [form] = forms_for(Request([], [tool(example).schema]))
    return json.loads(form.call({"value": typed}).arguments)["value"]


@pytest.mark.parametrize(
    ("hint", "typed", "value"),
    [
        (str, "0042", "0042"),
        (str, "42", "42"),
        (str, " two words ", " two words "),
        (str, r"C:\new", r"C:\new"),
        (str, r'"a\nb"', "a\nb"),
        (str, "", ""),
        (int, " 42 ", 42),
        (float, "2", 2),
        (bool, "True", True),
        (int | None, "7", 7),
        (int | None, "null", None),
        (list[str], '["a", "b"]', ["a", "b"]),
        (list[str], "['a', 'b']", ["a", "b"]),
        (dict[str, int], '{"a": 1}', {"a": 1}),
        (Size, "large", "large"),
        (Literal[1, 2], "2", 2),
        (Literal["only"], "only", "only"),
        (datetime.date, "2027-02-01", "2027-02-01"),
    ],
)
def test_a_field_gives_what_was_meant(hint, typed, value):
    assert sent(hint, typed) == value


@pytest.mark.parametrize(
    ("hint", "typed"),
    [(int, "2.5"), (int, "true"), (int, ""), (float, "2,5"), (float, "NaN"), (Size, "huge")],
)
def test_a_field_does_not_guess(hint, typed):
    with pytest.raises(ValueError, match="value must be"):
        sent(hint, typed)
