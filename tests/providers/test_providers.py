"""Providers, their errors and the fuse, through the real openai client."""

import socket
from dataclasses import replace
from threading import Event

import openai
import pytest
from support import LoopbackServer, calling, completion, user

from course_lib import (
    OpenAIModel,
    StepOverrides,
    ToolLoopAgent,
    get_client,
    get_model,
    reset_fuse,
    tool,
)
from course_lib.providers.fuse import TokenFuseError
from course_lib.providers.known import PROVIDERS

KEY = "sk-test-0123456789"
USAGE = {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100}


@tool
def ping() -> str:
    return "pong"


@pytest.fixture
def move(monkeypatch):
    """Put a provider on a loopback server, with a key of its own."""

    def move_provider(name, url, **changes):
        monkeypatch.setitem(PROVIDERS, name, replace(PROVIDERS[name], address=url, **changes))
        monkeypatch.setenv(f"{name.upper()}_API_KEY", f"{KEY}-{name}")
        return get_model(f"{name}/maker/model")

    return move_provider


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("openai", "https://api.openai.com/v1/"),
        ("anthropic", "https://api.anthropic.com/v1/"),
        ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai/"),
        ("openrouter", "https://openrouter.ai/api/v1/"),
        ("ollama", "http://localhost:11434/v1/"),
    ],
)
def test_a_name_picks_its_address_and_key(monkeypatch, name, address):
    if name != "ollama":
        with pytest.raises(ValueError, match=f"{name.upper()}_API_KEY is not set"):
            get_model(f"{name}/m")
    monkeypatch.setenv(f"{name.upper()}_API_KEY", KEY)
    model = get_model(f"{name}/maker/m:7b")
    assert model.name == "maker/m:7b"
    assert model.source == name
    assert model.client.base_url == address


def test_in_one_run_each_provider_gets_its_own_key_and_fields_only(server, move):
    with LoopbackServer() as other:
        cheap = move("gemini", server.url)
        strong = move("anthropic", other.url)
        first = calling("ping", extra_content={"signature": "s1"})
        first["choices"][0]["message"]["reasoning_content"] = "Hm."
        server.play(first, completion({"content": "Done."}))
        other.play(calling("ping"))

        def second_step_is_strong(context):
            return StepOverrides(model=strong) if context.step_number == 1 else None

        ToolLoopAgent(cheap, tools=[ping], prepare_step=second_step_is_strong).generate("Go")
    assert {r.headers["authorization"] for r in server.requests} == {f"Bearer {KEY}-gemini"}
    assert other.requests[0].headers["authorization"] == f"Bearer {KEY}-anthropic"
    echoed = server.requests[-1].body["messages"][1]
    foreign = other.requests[-1].body["messages"][1]
    assert echoed["reasoning_content"] == "Hm."
    assert echoed["tool_calls"][0]["extra_content"] == {"signature": "s1"}
    assert set(foreign) == {"role", "content", "tool_calls"}
    assert set(foreign["tool_calls"][0]) == {"id", "type", "function"}


def error(message, **more):
    return {"error": {"message": message, **more}}


@pytest.mark.parametrize("own_client", [False, True])
@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ((401, error(f"Incorrect key {KEY}-gemini")), "refused your key"),
        ((400, [error("API key not valid.", code=400)]), "refused your key"),
        ((404, error("The model `m` does not exist")), "misspelt, or retired"),
        ((404, "404 page not found"), "most end in /v1"),
        ((404, error("No endpoints found that support tool use.")), "cannot call tools"),
        ((400, error("library/m:latest does not support tools")), "cannot call tools"),
        ((404, error("No endpoints found matching your data policy")), "privacy settings"),
        ((400, error("Provider returned error", metadata={"raw": '{"error": "Odd"}'})), "400: Odd"),
        ((504, error("The upstream took too long to respond")), "server took too long"),
        ((400, error("Failed to call a function", code="tool_use_failed")), "no usable reply"),
        ((400, error("x/y is not a valid model ID")), "misspelt, or retired"),
        ((429, error("Check your plan", code="insufficient_quota")), "quota is spent"),
        ((402, error("Pay", code=402)), "quota is spent"),
        ((400, error("Your credit balance is too low")), "quota is spent"),
        ((429, error("Slow down")), "Wait a minute"),
        ((503, "<html>" * 999), "Try again in a minute"),
        ((400, error("Too big", code=400, type="exceed_context_size_error")), "keep_last"),
        ((400, error("prompt is too long: 9 tokens")), "keep_last"),
        ((200, error(f"Upstream failed for {KEY}-gemini", code=502)), "Upstream failed"),
        ((200, {"choices": [{"message": {}, "error": {"message": "Broke off"}}]}), "Broke off"),
        ((200, {"choices": []}), "no reply"),
        ((200, {"choices": [{"message": {"tool_calls": [7]}}]}), "format"),
    ],
)
def test_an_error_is_one_short_message_and_the_run_is_kept(
    server, move, answer, advice, own_client
):
    model = move("gemini", server.url)
    if own_client:
        model = OpenAIModel("m", openai.OpenAI(base_url=server.url, api_key=f"{KEY}-gemini"))
    server.play(calling("ping"), *[answer] * 20)
    agent = ToolLoopAgent(model, tools=[ping])
    with pytest.raises(openai.APIStatusError) as failure:
        agent.generate("Go")
    assert advice in str(failure.value)
    assert len(str(failure.value)) < 500
    assert KEY not in f"{failure.value} {failure.value.body} {agent.last_run}"
    assert agent.last_run.stop_reason == "error"
    assert len(agent.last_run.steps) == 1


def test_the_clients_own_retries_get_past_a_short_failure(server, move):
    server.play((429, error("Slow down")), completion({"content": "Hi."}))
    assert ToolLoopAgent(move("openrouter", server.url)).generate("Go").text == "Hi."


def test_a_server_that_is_down_or_silent(server, move):
    def ask(model):
        model.client.with_options(max_retries=0).chat.completions.create(
            model="m", messages=[user("Hi")]
        )

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(openai.APIConnectionError, match="start the server"):
            ask(move("ollama", f"http://127.0.0.1:{closed.getsockname()[1]}/v1"))
    released = Event()

    def answer_too_late(request):
        released.wait(30)
        return {}

    server.answer = answer_too_late
    with pytest.raises(openai.APITimeoutError, match="did not answer in time"):
        ask(move("ollama", server.url, timeout_seconds=0.05))
    released.set()


@pytest.mark.parametrize("usage", [{"usage": USAGE}, {}])
def test_the_fuse_stops_a_loop_written_by_hand(real, monkeypatch, usage):
    monkeypatch.setenv("COURSE_TOKEN_FUSE", "1,000")
    real.answer = lambda request: completion({"content": "Hi."}, **usage)
    with pytest.raises(
        TokenFuseError, match=r"spent 1,0\d\d tokens.*COURSE_TOKEN_FUSE.*reset_fuse"
    ):
        for _ in range(200):
            get_client().chat.completions.create(model="m", messages=[user("Hi " * 100)])
    assert len(real.requests) == (10 if usage else 11)
    assert ToolLoopAgent(get_model("fake")).generate("Hi").stop_reason == "answered"
    assert reset_fuse() >= 1_000
    assert ToolLoopAgent(get_model()).generate("Hi").text == "Hi."


def test_the_fuse_counts_each_request_once_whoever_made_the_client(real, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN_FUSE", "300")
    real.answer = lambda request: {**calling("ping"), "usage": USAGE}
    for client in (get_client(), openai.OpenAI(base_url=real.url, api_key="k")):
        agent = ToolLoopAgent(OpenAIModel("m", client), tools=[ping])
        with pytest.raises(TokenFuseError):
            agent.generate("Go")
        assert len(agent.last_run.steps) == 3
        assert reset_fuse() == 300


@pytest.mark.parametrize("value", ["-1", "lots", "1.5", "nan"])
def test_a_fuse_that_is_not_a_number_is_refused(real, monkeypatch, value):
    monkeypatch.setenv("COURSE_TOKEN_FUSE", value)
    with pytest.raises(ValueError, match="whole number"):
        get_model()
