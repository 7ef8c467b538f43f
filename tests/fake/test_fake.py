import contextlib

import openai
import pytest
from support import TOTAL_2025, user

from course_lib import (
    FakeModel,
    OpenAIModel,
    Reply,
    Request,
    ToolLoopAgent,
    get_client,
    get_model,
    reset_fuse,
    tool_call,
)
from course_lib.fake import runaway
from course_lib.invoices import invoice_tools
from course_lib.wire.protocol import complete

CALL = {"id": "a", "type": "function", "function": {"name": "f", "arguments": "{}"}}
ASKS = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "a", "content": "1"}
WAYS_TO_ASK = {
    "client": lambda messages: get_client().chat.completions.create(model="m", messages=messages),
    "model": lambda messages: get_model()(Request(messages)),
    "script": lambda messages: FakeModel(["Hi"])(Request(messages)),
}


@pytest.mark.parametrize("way", WAYS_TO_ASK)
@pytest.mark.parametrize(
    ("messages", "why"),
    [
        ([user("Hi"), RESULT], "result without its call"),
        ([user("Hi"), ASKS, RESULT, RESULT], "result without its call"),
        ([user("Hi"), ASKS], "has no result"),
        ([user("Hi"), ASKS, user("Well?"), RESULT], "has no result"),
        ([user("Hi"), ASKS, {**RESULT, "content": {"kr": 1}}], "json.dumps"),
        ([user("Hi"), ASKS, {"role": "tool", "content": "1"}], "needs a 'tool_call_id'"),
        ([user("Hi"), {**ASKS, "content": "", "tool_calls": []}], "wrong shape"),
        ([user("word " * 30_000)], "context is too full"),
        ([{"role": "robot", "content": "Hi"}], "'role' is one of"),
        ([], "at least one message"),
    ],
)
def test_the_fake_refuses_what_a_real_server_refuses(way, messages, why):
    with pytest.raises(openai.BadRequestError, match=why) as refusal:
        WAYS_TO_ASK[way](messages)
    assert refusal.value.status_code == 400


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"tools": [{"name": "f"}]}, "must look like"),
        ({"tools": [{"type": "function", "function": {"name": "my tool"}}]}, "a name is"),
        ({"tool_choice": "required"}, "has no 'tools'"),
        ({"tool_choice": "f"}, "tool_choice must be"),
    ],
)
def test_the_client_refuses_wrong_options(options, why):
    with pytest.raises(openai.BadRequestError, match=why):
        get_client().chat.completions.create(model="m", messages=[user("Hi")], **options)


def test_the_client_is_the_real_one_and_takes_its_own_message_objects():
    client = get_client(FakeModel([tool_call("f"), "Done."]))
    first = client.chat.completions.create(model="m", messages=[user("Hi")])
    message = first.choices[0].message
    result = {**RESULT, "tool_call_id": message.tool_calls[0].id}
    second = client.chat.completions.create(model="m", messages=[user("Hi"), message, result])
    assert isinstance(client, openai.OpenAI)
    assert first.choices[0].finish_reason == "tool_calls"
    assert first.model == "fake"
    assert second.usage.prompt_tokens > first.usage.prompt_tokens


def test_a_limit_on_the_reply_cuts_it_off():
    create = get_client(FakeModel(["word " * 50])).chat.completions.create
    choice = create(model="m", messages=[user("Hi")], max_completion_tokens=5).choices[0]
    assert choice.finish_reason == "length"
    assert len(choice.message.content) == 20


@pytest.mark.parametrize("parts", [{"text": None}, {"tool_calls": tool_call("f")}, {"usage": 100}])
def test_a_mistake_in_a_scripted_reply_is_named(parts):
    with pytest.raises(TypeError, match="A Reply takes"):
        Reply(**parts)


def run_with(faults, seed=0, **options):
    model = get_model("fake", faults=faults, seed=seed)
    return ToolLoopAgent(model, tools=invoice_tools(), **options).generate(TOTAL_2025)


@pytest.mark.parametrize(("fault", "error"), [("broken_json", "JSON"), ("unknown_tool", "unknown")])
def test_the_fake_recovers_from_a_mistake(fault, error):
    run = run_with(fault)
    assert error in run.steps[0].tool_results[0].error
    assert len(run.steps) == 4
    assert "1,284,500" in run.text


def test_the_other_faults():
    assert run_with("goes_in_circles").stopped_by == "step_count_is(20)"
    assert len(run_with("answers_too_early").steps) == 2
    assert run_with("invents_result").steps[0].tool_calls == []
    ignored = run_with("ignores_tool_choice", tool_choice="required")
    assert ignored.stop_reason == "tool_choice_ignored"
    assert run_with((), tool_choice="required").stop_reason == "stop_condition"


def test_a_fault_does_not_use_up_the_script():
    model = FakeModel([tool_call("count_invoices", year=2025), "412."], faults="broken_json")
    run = ToolLoopAgent(model, tools=invoice_tools()).generate("Count")
    assert [r.status for step in run.steps for r in step.tool_results] == ["failed", "ok"]


def test_random_faults_follow_their_seed():
    logs = [[str(run_with({"unknown_tool": 0.4}, seed)) for seed in range(6)] for _ in range(2)]
    assert logs[0] == logs[1]
    assert len(set(logs[0])) > 2


@pytest.mark.parametrize("faults", ["circles", {"broken_json": 30}])
def test_a_wrong_fault_is_refused(faults):
    with pytest.raises(ValueError, match=r"Choose from|from 0 to 1"):
        FakeModel([], faults=faults)


def test_an_endless_loop_with_a_growing_history_is_explained():
    agent = ToolLoopAgent(FakeModel(lambda request: tool_call("f")), stop_when=[])
    with pytest.raises(runaway.EndlessLoopError, match="200 steps"):
        agent.generate("Go")


def test_an_endless_loop_that_never_appends_is_explained(monkeypatch):
    monkeypatch.setattr(runaway, "MAX_REQUESTS_FOR_ONE_QUESTION", 30)
    with pytest.raises(runaway.EndlessLoopError, match="appends each reply"):
        for _ in range(100):
            WAYS_TO_ASK["client"]([user("Hi")])


def test_an_endless_loop_that_catches_every_error_is_still_stopped():
    model = FakeModel(lambda request: Reply("Hi"))
    with pytest.raises(runaway.EndlessLoopHalted):
        for _ in range(10_000):
            with contextlib.suppress(Exception):
                model(Request([RESULT]))


def test_many_short_runs_are_not_an_endless_loop():
    model = FakeModel(lambda request: "Hi" if len(request.messages) > 1 else tool_call("f"))
    assert {ToolLoopAgent(model).generate("Go").text for _ in range(1_000)} == {"Hi"}


def test_a_fake_on_a_server_is_still_labelled_and_costs_nothing(real):
    real.answer = lambda request: complete(FakeModel(["Hi"]), request.body)
    run = ToolLoopAgent(get_model()).generate("Go")
    assert run.steps[0].source == "fake"
    assert reset_fuse() == 0
    assert "The fake model is a small program" in run._repr_html_()


def test_a_function_behind_a_client_is_not_called_a_fake():
    model = OpenAIModel("mine", get_client(lambda request: "Hi"))
    assert model.source == "function"
    assert ToolLoopAgent(model).generate("Go").steps[0].source == "function"
