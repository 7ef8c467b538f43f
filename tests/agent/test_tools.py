from datetime import date
from typing import Literal

import pytest
from pydantic import BaseModel

from course_lib import FakeModel, ToolCall, ToolLoopAgent, tool


class Line(BaseModel):
    price: float


@tool
def order(lines: list[Line], json: bool = False, size: Literal["s", "l"] = "s") -> object:
    """Order bread.

    Args:
        lines: What to order.
    """
    if not lines:
        raise ValueError("an order needs a line")
    return {"första": lines[0].price, "on": date(2025, 1, 2)}


def result_of(arguments, name="order", **options):
    model = FakeModel([ToolCall("a", name, arguments), "Fine."])
    run = ToolLoopAgent(model, tools=[order], **options).generate("Go")
    return run.steps[1].request.messages[-1]["content"]


def test_the_schema_comes_from_hints_and_docstring():
    function = order.schema["function"]
    properties = function["parameters"]["properties"]
    assert function["name"] == "order"
    assert function["description"] == "Order bread."
    assert function["parameters"]["required"] == ["lines"]
    assert properties["lines"]["description"] == "What to order."
    assert properties["size"] == {"default": "s", "enum": ["s", "l"], "type": "string"}


def test_a_tool_is_still_a_function():
    assert order([Line(price=2)])["första"] == 2


def test_a_result_reaches_the_model_as_json():
    assert result_of('{"lines": [{"price": 2}]}') == '{"första":2.0,"on":"2025-01-02"}'


@pytest.mark.parametrize(
    ("arguments", "options", "told"),
    [
        ('{"lines": [', {}, 'You sent: {"lines": ['),
        pytest.param("[" * 50_000, {}, "not valid JSON", id="deeply nested"),
        ("{}", {}, "lines: Field required"),
        ('{"lines": [{"price": "nan"}]}', {}, "NaN and infinity"),
        ('{"lines": [], "size": "m"}', {}, "size: Input should be 's' or 'l'"),
        ('{"lines": []}', {}, "ValueError: an order needs a line"),
        ("{}", {"name": "odrer"}, "is unknown. You can call: order."),
        ("{}", {"active_tools": []}, "not available in this step"),
    ],
)
def test_a_bad_call_comes_back_as_an_error_to_act_on(arguments, options, told):
    content = result_of(arguments, **options)
    assert content.startswith("Error: ")
    assert told in content


def untyped(year): ...
def starred(*years: int): ...


@pytest.mark.parametrize(
    ("function", "message"),
    [(untyped, "type hint"), (starred, "plain parameter"), (lambda: 1, "def")],
)
def test_a_function_that_cannot_be_a_tool_says_why(function, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tool(function)
