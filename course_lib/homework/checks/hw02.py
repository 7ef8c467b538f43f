import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from course_lib.homework.exercise import Sheet, Wrong, demand, demand_type, expect, expect_list
from course_lib.homework.toolkit.bench import Bench
from course_lib.homework.toolkit.messages import client_call, from_json

sheet = Sheet("hw02_the_loop")


def divide(a: float, b: float) -> dict[str, float]:
    if b == 0:
        raise ValueError("b must not be zero")
    return {"result": a / b}


def repeat(text: str, times: int) -> list[str]:
    return [text * times]


def switch(on: bool = False) -> dict[str, bool | None]:
    return {"on": on, "error": None}


def price(item: str) -> object:
    return {"tea": 0, "cake": "ask the baker", "bread": {2, 3}}[item]


class Functions(dict[str, Callable[..., Any]]):
    """The tools by name. It counts how often they run."""

    def __init__(self) -> None:
        super().__init__({f.__name__: self._counting(f) for f in (divide, repeat, switch, price)})
        self.runs = 0

    def _counting(self, function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def run(*values: Any, **arguments: Any) -> Any:
            self.runs += 1
            return function(*values, **arguments)

        return run

    def demand_one_run(self) -> None:
        hint = "One call ran the tool more than once."
        demand(self.runs <= 1, "the tool runs once", f"{self.runs} times", hint)


@sheet.exercise(
    needs="result_message",
    points=2,
    hints=[
        "A call has call.id, call.function.name and call.function.arguments.",
        "The arguments are JSON text. json.loads makes a dict, and ** unpacks it.",
        "The content must be text again: json.dumps.",
    ],
    cases={
        "divide": {"name": "divide", "arguments": '{"b": 2, "a": 7}', "result": {"result": 3.5}},
        "repeat": {"name": "repeat", "arguments": '{"text": "ab", "times": 2}', "result": ["abab"]},
        "true and null": {
            "name": "switch",
            "arguments": '{"on": true}',
            "result": {"on": True, "error": None},
        },
        "no arguments": {
            "name": "switch",
            "arguments": "{}",
            "result": {"on": False, "error": None},
        },
        "a result of 0": {"name": "price", "arguments": '{"item": "tea"}', "result": 0},
    },
)
def one_call(result_message: Any, *, name: str, arguments: str, result: object) -> None:
    call = client_call(name, arguments, call_id=f"call_{len(arguments)}")
    functions = Functions()
    message = result_message(call, functions)
    demand_type(message, dict, "the whole message as a dict")
    lacking = [key for key in ("role", "tool_call_id", "content") if key not in message]
    hint = "A tool message needs all three keys."
    demand(not lacking, f"the keys {lacking}", list(message), hint)
    role = message["role"]
    demand(role == "tool", "the role: 'tool'", repr(role), 'A result has the role "tool".')
    hint = "The model matches a result to its call by `call.id`."
    if message["tool_call_id"] == "call.id":
        hint = "Write `call.id` without quotes."
    demand(message["tool_call_id"] == call.id, repr(call.id), repr(message["tool_call_id"]), hint)
    content = message["content"]
    wanted = json.dumps(result)
    if not isinstance(content, str):
        hint = "The content is not text. It must be the result as JSON, which `json.dumps` makes."
    elif from_json(content) in (wanted, str(result)):
        hint = "The result was turned into text twice."
    elif content == str(result):
        hint = "That is how Python prints it. `json.dumps` writes JSON."
    elif from_json(content) == json.loads(arguments):
        hint = "Those are the arguments. Send what the function returned."
    else:
        hint = ""
    demand(from_json(content) == result, f"the content {wanted!r}", repr(content), hint)
    functions.demand_one_run()


def _expect_cut(text: str, result: object) -> None:
    hint = "The text must be the first 200 characters of the JSON."
    expect("the length", len(text), 200, hint)
    whole = json.dumps(result)
    is_start = whole.startswith("".join(text.split()))  # JSON may have spaces and new lines.
    demand(is_start, f"the start of {whole:.20}...", text, hint)


@sheet.exercise(
    needs="safe_result",
    points=3,
    hints=[
        "Deal with one problem at a time, in order: the name, the JSON, the call itself.",
        "Give json.loads its own try block, so that you know which part failed.",
        "Slice the text at the very end: text[:200].",
    ],
    cases={
        "a good call": {
            "name": "divide",
            "arguments": '{"a": 1, "b": 4}',
            "result": {"result": 0.25},
        },
        "an unknown tool": {
            "name": "add",
            "arguments": "{}",
            "words": ["divide", "repeat", "switch", "price"],
        },
        "broken JSON": {"name": "divide", "arguments": '{"a": 1,', "words": ['{"a": 1,']},
        "a tool that raises": {
            "name": "divide",
            "arguments": '{"a": 1, "b": 0}',
            "words": ["b must not be zero"],
        },
        "a long result": {"name": "repeat", "arguments": '{"text": "x", "times": 900}'},
        "a missing argument": {
            "name": "repeat",
            "arguments": '{"text": "x"}',
            "words": ["'times'"],
        },
        "a tool that raises KeyError": {
            "name": "price",
            "arguments": '{"item": "soup"}',
            "words": ["soup"],
        },
        "a result of 0": {"name": "price", "arguments": '{"item": "tea"}', "result": 0},
        "a result that is text": {
            "name": "price",
            "arguments": '{"item": "cake"}',
            "result": "ask the baker",
        },
        "true and null": {
            "name": "switch",
            "arguments": '{"on": true}',
            "result": {"on": True, "error": None},
        },
        "a result that has no JSON": {
            "name": "price",
            "arguments": '{"item": "bread"}',
            "any_text": True,
        },
    },
)
def helpful_errors(
    safe_result: Any,
    *,
    name: str,
    arguments: str,
    result: object = None,
    words: Any = (),
    any_text: bool = False,
) -> None:
    functions = Functions()
    try:
        text = safe_result(client_call(name, arguments), functions)
    except NotImplementedError:
        raise
    except Exception as error:
        is_a_failing_case = bool(words) or any_text
        if not functions.runs or not is_a_failing_case:
            raise  # The mistake is in the student's own code, so its line tells more.
        hint = "An exception left your function, which must never raise."
        raise Wrong("a string", f"{type(error).__name__}: {error}", hint) from None
    demand_type(text, str, "a string")
    if any_text:
        return
    if words:
        hint = 'This call cannot work, and your text does not start with "Error".'
        demand(text.startswith("Error"), 'text that starts with "Error"', text, hint)
        if name not in functions:
            lacking = "the name of a tool that there is"
        elif functions.runs:
            lacking = "the message of the exception that the call raised"
        else:
            lacking = "what the table in the task asks for"
        for word in words:
            hint = f"Your error lacks {lacking}."
            demand(word in text, f"an error that contains {word}", text, hint)
    else:
        hint = "This call is right, and your function gave an error."
        demand(not text.startswith("Error"), "the result as JSON", text, hint)
        if result is None:
            _expect_cut(text, functions[name](**json.loads(arguments)))
            return
        hint = "The text is not the tool's result as JSON."
        demand(from_json(text) == result, f"the text {json.dumps(result)}", text, hint)
    functions.demand_one_run()


@sheet.exercise(
    needs="answer_and_tools",
    points=4,
    hints=[
        "Send, append the reply, and leave if it has no tool calls. Otherwise run them all.",
        "Make the list of names before the loop, and add to it each time that you run a tool.",
        "Each call needs its own tool message, with its own tool_call_id.",
    ],
    cases={
        "an answer at once": {"script": ["say Hello."]},
        "two rounds": {"script": ["web_search bees", "read_page hive", "say Bees dance."]},
        "two calls in one reply": {"script": ["read_page a + read_page b", "say Both read."]},
        "words together with a call": {
            "script": ["web_search a + read_page b", "web_search a", "say Found."],
            "words": "Let me look.",
        },
        "eleven rounds": {"script": ["read_page {n}"] * 11 + ["say At last."]},
    },
)
def loop(answer_and_tools: Any, *, script: list[str], words: str = "") -> None:
    bench = Bench(script, words=words)
    got = bench.call(answer_and_tools)
    hint = "Your loop ended, though the model's last reply had tool calls."
    expect("requests sent", len(bench.model.requests), len(script), hint)
    demand_type(got, tuple | list, "a pair")
    is_pair = len(got) == 2 and isinstance(got[1], list)
    hint = "The result must be a pair, with the answer first and a list second."
    demand(is_pair, "a pair: (answer, list of names)", repr(got), hint)
    answer = bench.model.replies[-1].text
    hint = "That is not the text of the model's last reply."
    demand(got[0] == answer, f"the answer: {answer!r}", repr(got[0]), hint)
    bench.expect_ran(len(script))
    expect_list("the list of names", got[1], bench.ran, "the name of a call")
