import asyncio
import json

import httpx2
import openai
import pytest
from fastapi import FastAPI
from hypothesis import given
from hypothesis import strategies as st
from support import TOTAL_2025, completion, user

from course_lib import FakeModel, Reply, get_async_client, get_client, reset_fuse, tool_call
from course_lib.model_choice.get_model import served_fakes
from course_lib.research.endpoint import serving
from course_lib.wire.routes import MAX_BODY_BYTES, chat_routes
from course_lib.wire.streaming import events

HELLO = {"model": "fake", "messages": [user("Hello")]}


@given(st.text(), st.lists(st.text(), max_size=3))
def test_the_pieces_add_up_to_the_whole_reply(text, values):
    reply = Reply(text, tool_calls=[tool_call("note", value=value) for value in values])
    chat = get_client(FakeModel(lambda request: reply)).chat.completions
    whole = chat.create(**HELLO)
    with chat.stream(**HELLO, stream_options={"include_usage": True}) as stream:
        joined = stream.get_final_completion()

    def facts(answer):
        choice = answer.choices[0]
        calls = [(c.id, c.function.arguments) for c in choice.message.tool_calls or ()]
        return choice.message.content, calls, choice.finish_reason, answer.usage

    assert facts(joined) == facts(whole)


def test_a_refusal_comes_before_the_stream_and_a_limit_cuts_it():
    with pytest.raises(openai.BadRequestError, match="at least one message"):
        get_client().chat.completions.create(model="fake", messages=[], stream=True)
    chunks = list(get_client().chat.completions.create(**HELLO, stream=True, max_tokens=3))
    assert chunks[-1].choices[0].finish_reason == "length"


async def words_from(client):
    stream = await client.chat.completions.create(**HELLO, stream=True)
    return [chunk.choices[0].delta.content async for chunk in stream]


@pytest.mark.parametrize("streams", [True, False])
def test_a_real_server_streams_through_the_async_client(real, streams):
    whole = completion({"content": "Good morning"})
    real.play(b"".join(events(whole, {})) if streams else whole)
    assert asyncio.run(words_from(get_async_client())) == ["", "Good", " morning", None]
    assert reset_fuse() > 0


def test_the_async_client_has_the_fuse_the_key_and_the_short_errors(real, monkeypatch):
    monkeypatch.setenv("COURSE_API_KEY", "sk-our-own-secret")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    usage = {"prompt_tokens": 500_000, "completion_tokens": 1}
    real.play((401, {"error": {"message": "No"}}), completion({"content": "Hi"}, usage=usage))

    def ask():
        return asyncio.run(get_async_client().chat.completions.create(**HELLO))

    with pytest.raises(openai.AuthenticationError, match="refused your key"):
        ask()
    assert ask().choices[0].message.content == "Hi"
    with pytest.raises(RuntimeError, match="fuse has blown"):
        ask()
    assert [r.headers["authorization"] for r in real.requests] == ["Bearer sk-our-own-secret"] * 2


@pytest.fixture(scope="module")
def address():
    app = FastAPI()
    app.include_router(chat_routes(served_fakes()))
    with serving(app) as address:
        yield f"{address}/v1"


def test_every_listed_model_answers_and_says_that_it_is_fake(address):
    client = openai.OpenAI(base_url=address, api_key="none")
    models = list(client.models.list())
    assert [model.id for model in models] == ["fake", "fake-cheap", "fake-strong"]
    for model in models:
        answer = client.chat.completions.create(model=model.id, messages=[user(TOTAL_2025)])
        assert model.owned_by == "fake"
        assert answer.course_source == "fake"


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("{", 400, "one JSON object"),
        ("[]", 400, "one JSON object"),
        ({"model": "fake"}, 400, "'messages' must be a list"),
        (HELLO | {"model": "gpt-5"}, 404, "Choose from: fake"),
        (HELLO | {"model": []}, 404, "Choose from: fake"),
        (HELLO | {"max_tokens": "many"}, 400, "whole number"),
        (HELLO | {"tools": {"a": 1}}, 400, "must be a list"),
        (HELLO | {"messages": [{"role": "assistant", "content": "."}] * 200}, 400, "endless"),
        pytest.param(" " * (MAX_BODY_BYTES + 1), 400, "Trim the history", id="huge"),
    ],
)
def test_a_bad_request_names_its_cause(address, body, status, message):
    content = body if isinstance(body, str) else json.dumps(body)
    kind = {"content-type": "application/json"}
    response = httpx2.post(f"{address}/chat/completions", content=content, headers=kind)
    assert response.status_code == status
    assert message in response.json()["error"]["message"]
