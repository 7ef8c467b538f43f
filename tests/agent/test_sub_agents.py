import pytest
from support import always

from course_lib import (
    FakeModel,
    Reply,
    ToolLoopAgent,
    Usage,
    cost_of,
    load_run,
    step_count_is,
    tokens_exceed,
    tool,
    tool_call,
)


def helper():
    return ToolLoopAgent(FakeModel([Reply("<i>Found</i>", usage=Usage(1_000, 0))])).generate("Look")


def middle():
    model = FakeModel(always("helper", 100), name="fake-strong")
    return ToolLoopAgent(model, tools=[helper], stop_when=step_count_is(2)).generate("Ask")


def test_the_model_reads_the_text_and_the_tokens_count():
    agent = ToolLoopAgent(
        FakeModel(always("helper")), tools=[helper], stop_when=tokens_exceed(1_500)
    )
    run = agent.generate("Go")
    assert run.messages[2]["content"] == "<i>Found</i>"
    assert len(run.steps) == 2
    assert run.usage.total_tokens == 2_020
    assert run.steps[-1].tokens_so_far == 2_020
    assert "Inside the sub-agent" in run._repr_html_()
    assert "<i>" not in run._repr_html_()


def test_an_unfinished_sub_agent_is_an_error_whose_tokens_count_at_any_depth(tmp_path):
    agent = ToolLoopAgent(FakeModel(always("middle")), tools=[middle], stop_when=step_count_is(1))
    run = agent.generate("Go")
    assert "did not finish (step_count_is(2))" in run.steps[0].tool_results[0].error
    assert run.usage.total_tokens == 2_210
    assert cost_of(run.steps) == pytest.approx(0.00501)
    run.save(tmp_path / "run.json")
    loaded = load_run(tmp_path / "run.json")
    assert loaded.usage == run.usage
    assert loaded._repr_html_() == run._repr_html_()


@pytest.mark.parametrize("needs_approval", [False, True])
def test_no_tool_runs_once_a_sub_agent_has_used_up_the_budget(needs_approval):
    model = FakeModel([[tool_call("helper")] * 3])
    tools = [tool(needs_approval=needs_approval)(helper)]
    agent = ToolLoopAgent(model, tools=tools, token_budget=1_500)
    run = agent.generate("Go")
    if needs_approval:
        run = agent.resume(run, {call.id: True for call in run.pending})
    assert run.stop_reason == "token_budget"
    assert [result.status for result in run.steps[0].tool_results] == ["ok", "ok", "not_run"]
