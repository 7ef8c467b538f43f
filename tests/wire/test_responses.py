"""The Responses API on the fakes, and on real servers that may have only Chat Completions."""

import asyncio
import json
from itertools import groupby

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter
from support import TOTAL_2025, completion, user

from course_lib import (
    FakeModel,
    Reply,
    ToolLoopAgent,
    get_async_client,
    get_client,
    get_model,
    reset_fuse,
    tool_call,
)
from course_lib.invoices import invoice_tools
from course_lib.providers.guarded_client import guarded_client
from course_lib.providers.known import Provider

HELLO = {"model": "fake", "input": "Hello"}
CALL = {"type": "function_call", "call_id": "c1", "name": "f", "arguments": "{}"}
OUTPUT = {"type": "function_call_output", "call_id": "c1", "output": "4"}
IMAGE = {"type": "input_image", "image_url": "data:image/png;base64,AA=="}
SERVERS_OWN = {"id": "resp_1", "output": [], "usage": {"total_tokens": 70}}


def test_a_loop_by_hand_gets_the_replies_and_tokens_of_chat_completions():
    run = ToolLoopAgent(get_model(), instructions="Be exact.", tools=invoice_tools()).generate(
        TOTAL_2025
    )
    tools = [{"type": "function", **tool["function"]} for tool in run.steps[0].request.tools]
    results = {m["tool_call_id"]: m["content"] for m in run.messages if m["role"] == "tool"}
    items = [user(TOTAL_2025)]
    assert len(run.steps) == 3
    for step in run.steps:
        response = get_client().responses.create(
            model="fake", instructions="Be exact.", input=items, tools=tools
        )
        Response.model_validate(response.to_dict())
        assert response.output_text == step.text
        assert response.usage.input_tokens == step.usage.input_tokens
        assert response.usage.output_tokens == step.usage.output_tokens
        items += response.output
        for call in [item for item in response.output if item.type == "function_call"]:
            items.append(OUTPUT | {"call_id": call.call_id, "output": results[call.call_id]})


@settings(max_examples=25, deadline=None)
@given(st.text(), st.lists(st.text(), max_size=3))
def test_the_pieces_add_up_to_the_whole_reply(text, values):
    reply = Reply(text, tool_calls=[tool_call("note", value=value) for value in values])
    with get_client(FakeModel([reply])).responses.stream(**HELLO) as stream:
        pieces = [event.delta for event in stream if event.type.endswith(".delta")]
        final = stream.get_final_response()
    arguments = [call.arguments for call in reply.tool_calls]
    assert "".join(pieces) == text + "".join(arguments)
    assert final.output_text == text
    assert [item.arguments for item in final.output if item.type == "function_call"] == arguments


def test_a_stream_has_the_real_sequence_of_events():
    client = get_client(FakeModel([Reply("I will look.", tool_calls=[tool_call("f", x=1)])]))
    events = [event.to_dict() for event in client.responses.create(**HELLO, stream=True)]
    TypeAdapter(list[ResponseStreamEvent]).validate_python(events)
    assert [event["sequence_number"] for event in events] == list(range(len(events)))
    assert [kind for kind, _ in groupby(e["type"].removeprefix("response.") for e in events)] == [
        *("created", "in_progress", "output_item.added", "content_part.added"),
        *("output_text.delta", "output_text.done", "content_part.done", "output_item.done"),
        *("output_item.added", "function_call_arguments.delta", "function_call_arguments.done"),
        *("output_item.done", "completed"),
    ]


def test_a_limit_makes_the_response_incomplete():
    *_, last = get_client().responses.create(**HELLO, stream=True, max_output_tokens=16)
    assert last.type == "response.incomplete"
    assert last.response.incomplete_details.reason == "max_output_tokens"
    assert last.response.usage.output_tokens == 16


def test_other_items_may_stand_between_a_call_and_its_output():
    seen = []
    client = get_client(lambda request: seen.extend(request.messages) or "Hi")
    remark = {"role": "assistant", "content": "Hm."}
    client.responses.create(model="fake", input=[user("Go"), CALL, remark, user("Hurry"), OUTPUT])
    assert [message["content"] for message in seen] == ["Go", "Hm.", "4", "Hurry"]


def test_tools_can_be_added_by_an_item_and_limited_by_the_choice():
    f, g = ({"type": "function", "name": name} for name in "fg")
    client = get_client(lambda request: " ".join([request.tool_choice, *request.tool_names]))
    added = {"type": "additional_tools", "role": "developer", "tools": [g]}
    request = {"model": "fake", "input": [user("Go"), added], "tools": [f]}
    only_g = {"type": "allowed_tools", "mode": "required", "tools": [g]}
    assert client.responses.create(**request).output_text == "auto f g"
    assert client.responses.create(**request, tool_choice=only_g).output_text == "required g"


def test_parallel_calls_can_be_switched_off():
    client = get_client(FakeModel([[tool_call("f"), tool_call("g")]]))
    response = client.responses.create(**HELLO, parallel_tool_calls=False)
    assert [item.name for item in response.output] == ["f"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"input": []}, "at least one item"),
        ({"input": [user("Go"), CALL]}, "No tool output found for function call c1"),
        ({"input": [user("Go"), OUTPUT]}, "No tool call found"),
        ({"input": [CALL, OUTPUT, OUTPUT]}, "No tool call found"),
        ({"input": [CALL, OUTPUT | {"output": 4}]}, "json.dumps"),
        ({"input": [{"role": "tool", "content": "4"}]}, "function_call_output"),
        ({"input": [user([{"type": "text", "text": "Go"}])]}, "input_text"),
        ({"input": [user([IMAGE])]}, "input_image"),
        ({"input": [{"type": "item_reference", "id": "msg_1"}]}, "item_reference"),
        ({"tools": [{"type": "web_search"}]}, "web_search"),
        ({"tools": [{"type": "function", "function": {"name": "f"}}]}, "no key 'function'"),
        ({"tool_choice": {"type": "function", "name": "f"}}, "not in 'tools'"),
        ({"tool_choice": {"type": "allowed_tools"}}, "tool_choice"),
        ({"previous_response_id": "resp_1"}, "previous_response_id.*whole history"),
        ({"conversation": "conv_1"}, "conversation"),
        ({"background": True}, "background"),
        ({"truncation": "auto"}, "truncation"),
        ({"max_output_tokens": 0}, "16 or more"),
        ({"extra_body": {"colour": "red"}}, "colour"),
        ({"text": {"format": {"type": "json_schema"}}}, "text.format"),
        ({"text": {"format": {"type": "json_object"}}}, "the word 'JSON'"),
    ],
)
def test_a_request_is_refused_by_name(change, message):
    with pytest.raises(openai.BadRequestError, match=message):
        get_client().responses.create(**HELLO | change)


class Summary(BaseModel):
    summary: str


class Place(BaseModel):
    city: str


def parsed_by_chat(client, prompt, shape):
    answer = client.chat.completions.parse(
        model="fake", messages=[user(prompt)], response_format=shape
    )
    return answer.choices[0].message.parsed


def parsed_by_responses(client, prompt, shape):
    return client.responses.parse(model="fake", input=prompt, text_format=shape).output_parsed


@pytest.mark.parametrize(
    ("parsed", "parameter"),
    [(parsed_by_chat, "response_format"), (parsed_by_responses, "text.format")],
)
def test_a_schema_is_followed_or_refused_by_name(parsed, parameter):
    prompt = "Summarise this: Oslo is cold."
    assert parsed(get_client(), prompt, Summary) == Summary(summary="Oslo is cold.")
    assert parsed(get_client(FakeModel(['{"city": "Oslo"}'])), prompt, Place) == Place(city="Oslo")
    for model, why in [(None, "no value for city"), (FakeModel(['{"city": 4}']), r"\$.city")]:
        with pytest.raises(openai.BadRequestError, match=why) as refusal:
            parsed(get_client(model), prompt, Place)
        assert refusal.value.param == parameter


def test_a_server_with_only_chat_gets_its_own_fields_back_and_no_key(real, monkeypatch):
    monkeypatch.setenv("COURSE_API_KEY", "sk-our-own-secret")
    call = {"id": "c1", "type": "function", "function": {"name": "f", "arguments": "{}"}}
    call["extra_content"] = {"google": {"thought_signature": "abc"}}
    usage = {"prompt_tokens": 300_000, "completion_tokens": 1}
    real.play(
        completion({"content": None, "tool_calls": [call]}, usage=usage),
        completion({"content": "It is 4."}, usage=usage),
    )

    async def converse():
        responses = get_async_client().responses
        items = [user("My key is sk-our-own-secret")]
        items += (await responses.create(model="small", input=items)).output
        async with responses.stream(model="small", input=[*items, OUTPUT]) as stream:
            return (await stream.get_final_response()).output_text

    assert asyncio.run(converse()) == "It is 4."
    with pytest.raises(RuntimeError, match="fuse has blown"):
        asyncio.run(converse())
    assert [request.path for request in real.requests] == ["/v1/chat/completions"] * 2
    assert real.requests[1].body["messages"][1]["tool_calls"] == [call]
    assert "our-own-secret" not in json.dumps([request.body for request in real.requests])


def test_what_chat_cannot_say_goes_to_the_servers_own_route(real):
    real.play(SERVERS_OWN, SERVERS_OWN, (404, {"error": {"message": "Not found"}}))
    create = get_client().responses.create
    assert create(**HELLO, store=True).id == "resp_1"
    create(**HELLO, previous_response_id="resp_1")
    assert reset_fuse() == 140
    with pytest.raises(openai.BadRequestError, match="web_search"):
        create(**HELLO, tools=[{"type": "web_search"}])
    assert [request.path for request in real.requests] == ["/v1/responses"] * 3


def test_an_id_that_no_server_has_stored_is_not_sent(real):
    create = get_client().responses.create
    first = create(**HELLO)
    with pytest.raises(openai.BadRequestError, match="whole history"):
        create(**HELLO, previous_response_id=first.id)
    assert len(real.requests) == 1


def test_openai_gets_the_request_itself_with_the_settings_and_no_key(real, monkeypatch):
    monkeypatch.setattr("course_lib.providers.guarded_client.provider_at", lambda url: "openai")
    monkeypatch.setenv("COURSE_API_KEY", "sk-our-own-secret")
    get_client()  # It reads the key.
    client = guarded_client(Provider(real.url, None), None, {"temperature": 0, "max_tokens": 99})
    real.play((400, {"error": {"message": "Unsupported parameter: 'temperature'"}}), SERVERS_OWN)
    client.responses.create(model="small", input="sk-our-own-secret")
    first, second = real.requests
    assert second.path == "/v1/responses"
    assert first.body == second.body | {"temperature": 0}
    assert second.body["max_output_tokens"] == 99
    assert "our-own-secret" not in second.body["input"]
    assert reset_fuse() == 70
