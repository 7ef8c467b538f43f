"""Replays 41 runs recorded from Vercel AI SDK 6. docs/ai-sdk.md lists where we differ."""

import inspect
import json
from copy import deepcopy
from dataclasses import replace

import pytest
from support import ROOT

import course_lib
from course_lib import Reply, StepOverrides, ToolCall, ToolLoopAgent, Usage, tool

RECORDED = json.loads((ROOT / "tests/data/loop-scenarios.json").read_text(encoding="utf-8"))
SCENARIOS = {scenario["name"]: scenario for scenario in RECORDED["scenarios"]}
TYPES = {"string": str, "integer": int, "number": float}
ERRORS = {
    "is unknown": "unknown_tool",
    "not available": "unknown_tool",
    "not valid JSON": "invalid_json",
    "Invalid arguments": "invalid_args",
    "failed. RuntimeError": "tool_raised",
}
DISOBEYED = ["required_disobeyed", "named_disobeyed", "none_disobeyed"]
DEPARTURES = {
    *DISOBEYED,
    *("cap_zero", "has_tool_call_invalid_call", "schema_mismatch", "length_with_truncated_call"),
    *("approval_approve", "approval_unanswered"),
}
RESUMED_ALIKE = {
    "approval_deny": ["tool c1 denied"],
    "approval_with_normal_call": ["tool c1", "tool c2"],
    "approval_mixed_decisions": ["tool c1 denied", "tool c2", "tool c3"],
}


class Replay:
    def __init__(self, name):
        self.scenario = s = SCENARIOS[name]
        self.requests, self.entered, self.stop_checks, self.prepare_calls = [], [], [], []
        self.calls_made = 0
        options = {}
        if "stop_when" in s:
            options["stop_when"] = [self.note_check, *map(self.condition, s["stop_when"])]
        self.agent = ToolLoopAgent(
            self.model("default"),
            instructions=s.get("system"),
            tools=[self.tool(name, spec) for name, spec in s["tools"].items()],
            tool_choice=choice(s.get("tool_choice", "auto")),
            active_tools=s.get("active_tools"),
            prepare_step=self.prepare if "prepare_step" in s else None,
            **options,
        )
        self.run = self.agent.generate(s["prompt"])

    def resume(self):
        decisions = {d["id"]: d["approved"] for d in self.scenario["approvals"]}
        return self.agent.resume(self.run, decisions)

    def note_check(self, steps):
        self.stop_checks.append(len(steps))
        return False

    def condition(self, spec):
        [(kind, value)] = spec.items()
        if kind == "all_of":
            return lambda steps: all(self.condition(part)(steps) for part in value)
        if kind == "is_loop_finished":
            return course_lib.is_loop_finished()
        return getattr(course_lib, kind.replace("total_tokens_over", "tokens_exceed"))(value)

    def tool(self, name, spec):
        def function(**arguments):
            self.entered.append((name, arguments))
            if "raises" in spec:
                raise RuntimeError(spec["raises"])
            return spec["returns"]

        hints = {key: TYPES[p["type"]] for key, p in spec["params"]["properties"].items()}
        parameters = [inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY) for key in hints]
        function.__name__, function.__annotations__ = name, hints
        function.__signature__ = inspect.Signature(parameters)
        rule = spec.get("needs_approval", False)
        asks = (lambda given: given[rule["arg"]] > rule["over"]) if isinstance(rule, dict) else rule
        return tool(needs_approval=asks, execute=not spec.get("no_execute"))(function)

    def model(self, name):
        def answer(request):
            script = self.scenario["script"]
            entry = script[-1 if self.scenario.get("repeat_last") else len(self.requests)]
            self.requests.append(seen(name, request))
            calls = []
            for call in entry.get("calls", ()):
                self.calls_made += 1
                calls.append(ToolCall(f"c{self.calls_made}", call["name"], call["args"]))
            usage = Usage(*entry.get("usage", {"input": 10, "output": 5}).values())
            reply = Reply(entry.get("text", ""), tool_calls=calls, usage=usage)
            return replace(reply, finish_reason=entry.get("finish", "stop"))

        return answer

    def prepare(self, context):
        n, messages = context.step_number, context.messages
        self.prepare_calls.append({"step_number": n, "messages": len(messages)})
        for rule in self.scenario["prepare_step"]:
            if rule.get("step", n) == n and rule.get("from", 0) <= n <= rule.get("to", n):
                kept = messages[: rule.get("keep_first", 0)] + messages[-rule.get("keep_last", 0) :]
                return StepOverrides(
                    model=self.model(rule["model"]) if "model" in rule else None,
                    instructions=rule.get("system"),
                    active_tools=rule.get("active_tools"),
                    tool_choice=choice(rule.get("tool_choice")),
                    messages=kept if "keep_last" in rule else None,
                )
        return None


def choice(spec):
    return spec["tool"] if isinstance(spec, dict) else spec


def seen(model, request):
    messages = deepcopy(request.messages)
    system = messages.pop(0)["content"] if messages[0]["role"] == "system" else None
    named = request.tool_choice not in ("auto", "required", "none")
    return {
        "model": model,
        "tools": request.tool_names,
        "tool_choice": {"tool": request.tool_choice} if named else request.tool_choice,
        "system": system,
        "messages": [words(message) for message in messages],
    }


def words(message):
    if message["role"] == "assistant":
        ids = [call["id"] for call in message.get("tool_calls", ())]
        return " ".join(["assistant", *["text"] * bool(message["content"]), *ids])
    if message["role"] == "tool":
        content = message["content"]
        note = " error" * content.startswith("Error") + " denied" * ("denied" in content)
        return f"tool {message['tool_call_id']}{note}"
    return message["role"]


def results(step):
    return [
        {"id": r.call_id, "output": r.output}
        if r.status == "ok"
        else {"id": r.call_id, "error": next(v for k, v in ERRORS.items() if k in r.error)}
        for r in step.tool_results
        if r.status in ("ok", "failed")
    ]


def expected_ending(expected):
    if reasons := {call["why"] for call in expected["pending"]}:
        [why] = reasons
        return {"approval": "needs_approval", "no_execute": "done", "not_run": "cut_off"}[why]
    return "stop_condition" if expected["steps"][-1]["calls"] else "answered"


def test_all_41_are_here():
    assert len(SCENARIOS) == 41
    assert SCENARIOS.keys() > DEPARTURES


@pytest.mark.parametrize("name", sorted(SCENARIOS.keys() - DEPARTURES))
def test_the_run_matches_the_sdk(name):
    replay = Replay(name)
    run, expected = replay.run, replay.scenario["expected"]
    assert replay.requests == expected["requests"]
    assert [results(step) for step in run.steps] == [s["results"] for s in expected["steps"]]
    assert [step.text for step in run.steps] == [s["text"] for s in expected["steps"]]
    assert run.text == expected["text"]
    assert run.usage == Usage(expected["usage"]["input"], expected["usage"]["output"])
    assert run.stop_reason == expected_ending(expected)
    calls = {call["id"]: call for step in expected["steps"] for call in step["calls"]}
    assert replay.entered == [(calls[i]["name"], calls[i]["args"]) for i in expected["executed"]]
    assert replay.stop_checks == expected.get("stop_checks", [])
    assert replay.prepare_calls == expected.get("prepare_calls", [])
    waiting = [call["id"] for call in expected["pending"] if call["why"] == "approval"]
    assert [call.id for call in run.pending] == waiting
    if run.stop_reason == "done":
        assert run.output == calls[expected["pending"][0]["id"]]["args"]


@pytest.mark.parametrize(("name", "results_in_call_order"), RESUMED_ALIKE.items())
def test_a_resume_goes_on_with_the_same_run(name, results_in_call_order):
    replay = Replay(name)
    ran_before = len(replay.entered)
    run, expected = replay.resume(), replay.scenario["expected"]["resume"]
    assert run.text == expected["text"]
    assert len(run.steps) == 2
    assert run.usage.total_tokens == 30
    assert len(replay.entered) - ran_before == len(expected["executed"])
    assert replay.requests[-1]["messages"][2:] == results_in_call_order


def test_the_cap_and_step_numbers_carry_on_after_approval():
    replay = Replay("approval_approve")
    run = replay.resume()
    assert len(run.steps) == 3
    assert run.stopped_by == "step_count_is(3)"
    assert replay.stop_checks == [1, 2, 3]
    assert [request["model"] for request in replay.requests] == ["small", "default", "default"]
    assert [name for name, _ in replay.entered] == ["search", "publish", "search"]


def test_a_missing_decision_runs_nothing():
    replay = Replay("approval_unanswered")
    with pytest.raises(ValueError, match="a decision for each"):
        replay.resume()
    assert replay.entered == []


def test_a_cap_of_zero_is_refused():
    with pytest.raises(ValueError, match="1 or more"):
        Replay("cap_zero")


def test_has_tool_call_waits_for_a_call_that_worked():
    replay = Replay("has_tool_call_invalid_call")
    assert len(replay.run.steps) == 2
    assert replay.run.stopped_by == "has_tool_call('save')"
    assert replay.entered == [("save", {"note": "moon"})]


@pytest.mark.parametrize("name", DISOBEYED)
def test_a_disobeyed_choice_is_an_ending_and_keeps_its_step(name):
    replay = Replay(name)
    expected = replay.scenario["expected"]
    assert replay.run.stop_reason == "tool_choice_ignored"
    assert replay.requests == expected["requests"]
    assert replay.run.usage.total_tokens == 15 * (expected["step_count"] + 1)
    assert len(replay.entered) == len(expected["executed"])


def test_a_truncated_call_ends_the_run():
    run = Replay("length_with_truncated_call").run
    assert run.stop_reason == "cut_off"
    assert len(run.steps) == 1


def test_a_number_in_quotes_is_accepted():
    replay = Replay("schema_mismatch")
    assert replay.entered == [("gauge", {"station": 4})] * 2
    errors = [result.get("error") for result in results(replay.run.steps[0])]
    assert errors == [None, *["invalid_args"] * 3]
