"""Tools that hang, exit or flood, calls that are only text, and tokens spent beside the loop."""

import asyncio
import sys
import warnings
from threading import Event

import pytest
from support import always, completion, user

from course_lib import (
    FakeModel,
    Reply,
    StepOverrides,
    ToolLoopAgent,
    Usage,
    cost_of,
    get_client,
    get_model,
    keep_last,
    load_run,
    replay,
    step_count_is,
    tokens_exceed,
    tool,
    tool_call,
)
from course_lib.agent import timeouts
from course_lib.agent.record import MAX_RESULT_CHARACTERS


def calling(*tools, **options):
    script = [*(tool_call(each.__name__) for each in tools), "Done."]
    run = ToolLoopAgent(FakeModel(script), tools=tools, **options).generate("Go")
    assert run.stop_reason == "answered"
    return run


def results_of(run):
    return [result for step in run.steps for result in step.tool_results]


@pytest.fixture
def released(monkeypatch):
    monkeypatch.setattr(timeouts, "SECONDS_TO_CANCEL", 0.5)
    event = Event()
    yield event
    event.set()


def test_a_timeout_fails_the_call_and_says_whether_it_may_still_run(released):
    @tool(timeout=0.01)
    def plain():
        released.wait()

    @tool(timeout=0.01)
    def endless_items():
        yield released.wait()

    @tool(timeout=0.01)
    async def waits():
        await asyncio.Event().wait()

    @tool(timeout=0.01)
    async def blocks():
        released.wait()

    async def after_them():
        return "fine"

    run = calling(plain, endless_items, waits, blocks, after_them)
    assert [result.status for result in results_of(run)] == [*["failed"] * 4, "ok"]
    may_still_run = ["may still be running" in result.content for result in results_of(run)]
    assert may_still_run == [True, True, False, True, False]
    assert run._repr_html_().count("may still be running") >= 3


def test_in_time_a_tool_gives_its_own_result_or_error():
    @tool(timeout=60)
    def plain():
        return {"a": 1}

    @tool(timeout=60)
    async def items():
        yield 1

    @tool(timeout=60)
    async def own_error():
        raise TimeoutError("The server is busy")

    first, second, third = results_of(calling(plain, items, own_error))
    assert first.output == {"a": 1}
    assert second.output == [1]
    assert "The server is busy" in third.error


@pytest.mark.parametrize("timeout", [0, -1, True, "30", float("nan"), float("inf")])
def test_a_timeout_is_a_number_of_seconds(timeout):
    with pytest.raises((TypeError, ValueError), match="timeout"):
        tool(calling, timeout=timeout)


@pytest.mark.parametrize("timeout", [None, 60])
def test_a_tool_that_exits_is_a_failed_call(timeout):
    @tool(timeout=timeout)
    def plain():
        sys.exit(2)

    @tool(timeout=timeout)
    async def awaited():
        sys.exit(2)

    async def after_them():
        return "fine"

    results = results_of(calling(plain, awaited, after_them))
    assert [result.status for result in results] == ["failed", "failed", "ok"]


def test_a_huge_result_is_cut_for_the_model_and_whole_in_the_run(tmp_path):
    rows = [{"number": number} for number in range(20_000)]

    def dump():
        return rows

    def trim(context):
        return StepOverrides(messages=keep_last(context.messages, 2))

    calling(dump, prepare_step=trim).save(tmp_path / "run.json")
    run = load_run(tmp_path / "run.json")
    [result] = results_of(run)
    assert result.output == rows
    notice = run.steps[1].request.messages[-1]["content"][MAX_RESULT_CHARACTERS:]
    assert "dump" in notice
    assert f"{len(result.content) - MAX_RESULT_CHARACTERS:,}" in notice
    assert f"{len(result.content):,}" in str(run)

    run.steps[1].request.messages[-1] = {**run.messages[2], "content": result.content}  # format 2
    assert ToolLoopAgent(replay(run), tools=[dump]).generate("Go").text == "Done."


def stock(item: str):
    return 3


CALL = '{"name": "stock", "arguments": {"item": "nails"}}'


@pytest.mark.parametrize(
    "text",
    [
        CALL,
        f"[{CALL}]",
        f"```json\n{CALL}\n```",
        f"Let me look.\n<tool_call>{CALL}</tool_call>",
        f"I will call this:\n{CALL}",
        '{"type": "function", "function": {"name": "functions.stock", "parameters": {}}}',
        "{'tool': 'stock', 'args': {'item': 'nails'}}",
        '{"name": "invented_tool", "arguments": {}}',
        '{"name": "stock"}',
        '<function=stock>{"item": "nails"}</function>',
        '[TOOL_CALLS]stock{"item": "nails"}',
        'stock(item="nails")',
        '[stock(item="nails")]',
        '```tool_code\nprint(default_api.stock(item="nails"))\n```',
        "Thought: I need the stock.\nAction: stock\nAction Input: nails",
    ],
)
def test_a_call_in_the_text_is_no_answer(text):
    assert (
        ToolLoopAgent(FakeModel([text]), tools=[stock]).generate("Go").stop_reason == "call_as_text"
    )
    assert ToolLoopAgent(FakeModel([text])).generate("Go").stop_reason == "answered"


@pytest.mark.parametrize(
    "text",
    [
        "The stock (nails) is 3.",
        'I called stock(item="nails"), and there are 3.',
        '{"name": "stock", "count": 3}',
        '{"name": "Ada", "parameters": {"age": 36}}',
        "max(1, 2)",
    ],
)
def test_an_answer_that_only_looks_like_one(text):
    assert ToolLoopAgent(FakeModel([text]), tools=[stock]).generate("Go").stop_reason == "answered"


def test_code_in_a_done_tool_is_named_when_it_is_written_and_in_the_trace():
    with pytest.warns(UserWarning, match="never runs"):

        @tool(execute=False)
        def done(total: int):
            assert total > 0

    run = ToolLoopAgent(FakeModel([tool_call("done", total=0)]), tools=[done]).generate("Go")
    assert run.steps[0].notes == [done.unused_code_note]
    with warnings.catch_warnings(action="error"):

        @tool(execute=False)
        async def finish(total: int):
            """End the task."""


def summariser():
    return FakeModel(lambda request: Reply("A summary.", usage=Usage(1_000, 0)))


def by_an_agent(*ignored):
    ToolLoopAgent(summariser()).generate("Summarise.")


def by_a_client(*ignored):
    get_client(summariser()).chat.completions.create(model="m", messages=[user("Summarise.")])


def through_a_second_agent(*ignored):
    free = FakeModel([Reply("Hi", usage=Usage(1, 0))])
    ToolLoopAgent(free, prepare_step=by_an_agent).generate("Go")


@pytest.mark.parametrize("spend", [by_an_agent, by_a_client, through_a_second_agent])
@pytest.mark.parametrize("place", ["prepare_step", "tool", "slow tool", "async tool", "condition"])
def test_the_budget_sees_every_token_once(spend, place, tmp_path):
    @tool(timeout=60 if place == "slow tool" else None)
    def work():
        if place in ("tool", "slow tool"):
            spend()

    async def async_work():
        spend()

    run = ToolLoopAgent(
        always("async_work" if place == "async tool" else "work", tokens=10),
        tools=[work, async_work],
        token_budget=2_500,
        prepare_step=spend if place == "prepare_step" else None,
        stop_when=[lambda steps: place == "condition" and spend(), step_count_is(9)],
    ).generate("Go")
    total = 3_033 if spend is through_a_second_agent else 3_030
    assert run.stop_reason == "token_budget"
    assert run.usage.total_tokens == run.steps[-1].tokens_so_far == total
    assert tokens_exceed(total - 1)(run.steps)
    assert cost_of(run.steps, {"<lambda>": (1, 1)}) == pytest.approx(total / 1e6)
    run.save(tmp_path / "run.json")
    assert str(load_run(tmp_path / "run.json")) == str(run)


@pytest.mark.parametrize("route", ["chat", "responses", "agent"])
def test_the_budget_sees_a_request_to_a_real_server_once(real, route):
    usage = {"prompt_tokens": 900, "completion_tokens": 100, "total_tokens": 1_000}
    real.answer = lambda request: completion({"content": "A summary."}, usage=usage)

    def summarise(context):
        if route == "chat":
            get_client().chat.completions.create(model="small", messages=[user("Summarise.")])
        elif route == "responses":
            get_client().responses.create(model="small", input="Summarise.")
        else:
            ToolLoopAgent(get_model()).generate("Summarise.")

    run = ToolLoopAgent(get_model(), prepare_step=summarise, token_budget=1_500).generate("Go")
    assert run.usage == Usage(1_800, 200)
    assert run.stop_reason == "token_budget"


def test_a_sub_agent_that_pauses_or_whose_tool_raises_counts_once():
    @tool(needs_approval=True)
    def pay(): ...

    def returned():
        helper = ToolLoopAgent(always("pay", tokens=100), tools=[pay], stop_when=step_count_is(1))
        paused = helper.generate("Pay")
        return helper.resume(paused, {paused.pending[0].id: True})

    def raises():
        returned()
        raise ValueError("No")

    run = calling(returned, raises)
    assert run.usage.total_tokens - sum(step.usage.total_tokens for step in run.steps) == 200


def test_a_run_with_summaries_by_the_same_model_replays():
    def agent_on(model):
        def summarise(context):
            summary = ToolLoopAgent(model).generate(f"Summarise {context.step_number}").text
            return StepOverrides(instructions=summary)

        return ToolLoopAgent(model, tools=[stock], prepare_step=summarise)

    run = agent_on(FakeModel(["One", tool_call("stock", item="a"), "Two", "Done."])).generate("Go")
    again = agent_on(replay(run)).generate("Go")
    assert again.usage == run.usage
    assert "Summarise 1" in again._repr_html_()
