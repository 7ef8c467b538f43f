"""What servers really send. Each case runs on our client and on a student's own."""

import json

import openai
import pytest
from support import calling, completion, user

from course_lib import OpenAIModel, ToolLoopAgent, get_client, get_model, tool
from course_lib.models.history import history_problem


@tool
def count(year: int = 0) -> int:
    return year


@pytest.fixture(params=["ours", "own"])
def run_on(request, real):
    def run(*answers, **options):
        real.play(*answers, completion({"content": "Done."}))
        own = OpenAIModel("m", openai.OpenAI(base_url=real.url, api_key="k"))
        model = own if request.param == "own" else get_model()
        result = ToolLoopAgent(model, **{"tools": [count], **options}).generate("Go")
        for sent in real.requests:
            assert history_problem(sent.body["messages"]) is None
            for message in sent.body["messages"]:
                for call in message.get("tool_calls", ()):
                    assert isinstance(json.loads(call["function"]["arguments"]), dict)
                    assert " " not in call["function"]["name"]
        return result

    return run


def entry(arguments="{}", **more):
    return {"type": "function", "function": {"name": "count", "arguments": arguments}, **more}


def test_empty_repeated_and_missing_ids_with_odd_arguments(run_on):
    calls = [
        entry("", id=""),
        entry({"year": 1}, id="a"),
        entry(None, id="a"),
        entry('{"year": 2}'),
    ]
    run = run_on(*[completion({"content": "", "tool_calls": calls}, "stop")] * 2)
    results = [result for step in run.steps for result in step.tool_results]
    assert [result.output for result in results] == [0, 1, 0, 2] * 2
    assert len({result.call_id for result in results}) == 8


@pytest.mark.parametrize(
    "call",
    [
        entry('{"year": ', id="a"),
        entry([1], id="a"),
        {"id": "a", "function": {"name": "count the years", "arguments": "{}"}},
        {"id": "a", "type": "custom", "custom": {"name": "count", "input": "2025, please"}},
        {"id": "a", "function": {}},
    ],
)
def test_a_broken_call_gets_an_error_and_spoils_no_later_request(run_on, call):
    run = run_on(completion({"tool_calls": [call]}))
    assert run.steps[0].tool_results[0].status == "failed"
    assert run.text == "Done."


def test_the_older_single_function_call(run_on):
    run = run_on(completion({"function_call": {"name": "count", "arguments": '{"year": 3}'}}))
    assert run.steps[0].tool_results[0].output == 3


@pytest.mark.parametrize(
    ("finish", "reason"),
    [
        ("tool_calls", "answered"),
        (None, "answered"),
        ("length", "cut_off"),
        ("MAX_TOKENS", "cut_off"),
        ("content_filter: OTHER", "cut_off"),
    ],
)
def test_finish_reasons(run_on, finish, reason):
    assert run_on(completion({"content": "Hi", "tool_calls": []}, finish)).stop_reason == reason


@pytest.mark.parametrize(
    "usage",
    [
        None,
        {},
        dict.fromkeys(("prompt_tokens", "completion_tokens", "total_tokens"), 0),
        {"completion_tokens": 3},
    ],
)
def test_missing_usage_is_estimated_so_that_the_budget_holds(run_on, usage):
    run = run_on(*[{**calling("count"), "usage": usage}] * 20, token_budget=300)
    assert run.stop_reason == "token_budget"
    assert run.usage.estimated


def test_thinking_tokens_are_charged(run_on):
    usage = {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 100}
    counted = run_on(completion({"content": "Hi"}, usage=usage)).usage
    assert counted.input_tokens == 10
    assert counted.output_tokens == 90
    assert not counted.estimated


@pytest.mark.parametrize(
    "message",
    [
        {"content": None, "refusal": "No."},
        {"content": [{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "N"}, "o."]},
        {"content": [{"type": "refusal", "refusal": "No."}]},
        {"content": "No.", "refusal": "No."},
        {"content": None, "audio": {"id": "a", "transcript": "No."}},
    ],
)
def test_what_the_model_said_is_the_text_in_any_shape(run_on, message):
    assert run_on(completion(message)).text == "No."


def test_a_call_in_prose_is_pointed_out_and_never_run(run_on):
    run = run_on(completion({"content": '{"name": "count", "arguments": {"year": 1}}'}))
    assert run.steps[0].tool_results == []
    assert all("only text" in view for view in (str(run), run._repr_html_()))


def test_an_ignored_tool_choice(run_on, real):
    assert run_on(tool_choice="count").stop_reason == "tool_choice_ignored"
    assert real.requests[0].body["tool_choice"] == {
        "type": "function",
        "function": {"name": "count"},
    }


def test_no_tools_means_no_tools_and_no_choice(run_on, real):
    run_on(tools=[], tool_choice="none")
    assert set(real.requests[0].body) == {"model", "messages"}


def test_a_loop_written_by_hand_gets_the_same_help(real):
    real.play(completion({"tool_calls": [entry({"year": 1}), entry("{")]}), completion({}))
    create = get_client().chat.completions.create
    response = create(model="m", messages=[user("Go")], tools=[count.schema])
    reply = response.choices[0].message
    assert [(c.id, c.function.arguments) for c in reply.tool_calls] == [
        ("call_1", '{"year": 1}'),
        ("call_2", "{"),
    ]
    assert response.usage.total_tokens > 0
    create(model="m", messages=[user("Go"), reply], tools=[])
    assert real.requests[1].body["messages"][1]["tool_calls"][1]["function"]["arguments"] == "{}"
    assert "tools" not in real.requests[1].body
