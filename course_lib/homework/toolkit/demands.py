"""What many exercises ask of an agent, a tool or a function that makes a function."""

from collections.abc import Sequence
from typing import Any

from course_lib.agent.tools import Tool
from course_lib.homework.exercise import GAVE_NONE, Wrong, demand, demand_type, expect
from course_lib.homework.toolkit.actor import Actor
from course_lib.models.types import Request

KEEPS_STATE = (
    "We gave your function the same run twice, and it answered differently. "
    "So it keeps something from its earlier calls. An agent uses one function for all its runs."
)


def demand_asked(model: Actor) -> None:
    hint = "The model that your function was given got no request."
    demand(model.requests, "our model is asked", "it never was", hint)


def demand_offered(request: Request, names: Sequence[str]) -> None:
    hint = "A tool that your function was given was not offered to the model."
    is_offered = set(names) <= set(request.tool_names)
    demand(is_offered, f"the model is offered {list(names)}", request.tool_names, hint)


def demand_tool(made: Any, name: str = "", parameters: list[str] | None = None) -> None:
    if callable(made) and not isinstance(made, Tool):
        raise Wrong("a tool", repr(made), "That is a plain function. `@tool` makes it a tool.")
    demand_type(made, Tool, "a tool")
    if name:
        expect("its name", made.name, name, "The function's name is the tool's name.")
    if parameters is not None:
        got = list(made.schema["function"]["parameters"]["properties"])
        expect("its parameters", got, parameters, "The function's parameters are the tool's.")


def made_by(maker: Any, *arguments: Any, parameter: str) -> Any:
    """The inner function that `maker` returns. `parameter` is that function's parameter.

    A common mistake is to call the inner function in place of returning it.
    """
    try:
        made = maker(*arguments)
    except (NameError, TypeError) as error:
        is_undefined = isinstance(error, NameError) and error.name == parameter
        is_missing = f"argument: '{parameter}'" in str(error)  # A TypeError has only its text.
        if not is_undefined and not is_missing:
            raise
        hint = (
            f"The outer function has no `{parameter}`. It must return a function that takes "
            f"`{parameter}`, by its name and without brackets."
        )
        raise Wrong("a function", f"{type(error).__name__}: {error}", hint) from None
    hint = "The outer function must return a function."
    demand(callable(made), "a function", repr(made), GAVE_NONE if made is None else hint)
    return made
