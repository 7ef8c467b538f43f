"""Lessons and demos, on a server that behaves unlike the default fake. No cell may raise."""

import pytest
from lesson_runner import ALL_STAGED, NOTEBOOKS, outputs_on_each, sampled
from support import completion

SAMPLES = {"integer": 2025, "number": 1, "boolean": True, "array": ["x"]}


def answers_at_once(request):
    usage = {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10}
    return completion({"content": "I would rather not."}, usage=usage)


def calls_in_parallel_without_usage(request):
    """Calls every tool that it is offered, with no ids, twice. Then it answers."""
    body = request.body
    rounds = sum(message["role"] == "tool" for message in body["messages"]) // len(
        body.get("tools", "x")
    )
    if "tools" not in body or rounds >= 2 or body.get("tool_choice") == "none":
        return completion({"content": "That is all."})
    calls = []
    for function in (schema["function"] for schema in body["tools"]):
        properties = function.get("parameters", {}).get("properties", {})
        arguments = {key: SAMPLES.get(p.get("type"), "kr") for key, p in properties.items()}
        calls.append({"id": "", "function": {"name": function["name"], "arguments": arguments}})
    return completion({"content": "", "tool_calls": calls})


BEHAVIOURS = {f.__name__: f for f in (answers_at_once, calls_in_parallel_without_usage)}


@pytest.mark.slow
@pytest.mark.parametrize("path", sampled(NOTEBOOKS, in_ci=("01", "06", "16", "demo1")))
def test_no_cell_raises(real, monkeypatch, tmp_path, path):
    def behaviour_for(request):
        return request.body["model"].removesuffix("-big")

    real.answer = lambda request: BEHAVIOURS[behaviour_for(request)](request)
    monkeypatch.setenv("COURSE_STRONG_MODEL", "big")
    is_staged = path.stem[:2] in ALL_STAGED  # It never asks the server, and one run proves that.
    if is_staged:
        outputs_on_each([answers_at_once.__name__], path, tmp_path)
        assert real.requests == []
    else:
        outputs_on_each(list(BEHAVIOURS), path, tmp_path)
        assert set(map(behaviour_for, real.requests)) == set(BEHAVIOURS)
