"""Clients that we did not write, on `course serve` and in this process, streamed and whole."""

import asyncio
import re
import shutil
import subprocess

import openai
import pytest
from pydantic import BaseModel
from support import COURSE, ROOT, TOTAL_2025, completion

from course_lib import get_async_client, get_client
from course_lib.invoices import invoice_tools

FUNCTIONS = [entry.function for entry in invoice_tools()]
ANSWER = "The 412 invoices for 2025 add up to 1,284,500 kr."
EXAMPLE = ROOT / "tests/typescript"


@pytest.fixture(scope="module")
def base_url():
    with subprocess.Popen(
        [*COURSE, "serve", "--port=0"], stdout=subprocess.PIPE, text=True
    ) as serve:
        yield re.search(r"http://\S+", serve.stdout.readline())[0] + "/v1"
        serve.terminate()


@pytest.fixture(params=["served", "in process"])
def client(request, base_url):
    if request.param == "served":
        return openai.AsyncOpenAI(base_url=base_url, api_key="none")
    return get_async_client()


@pytest.mark.parametrize("kind", ["OpenAIChatCompletionsModel", "OpenAIResponsesModel"])
def test_the_openai_agents_sdk(client, kind):
    import agents

    agents.set_tracing_disabled(True)
    model = getattr(agents, kind)("fake", client)
    agent = agents.Agent("clerk", model=model, tools=list(map(agents.function_tool, FUNCTIONS)))

    async def both():
        whole = await agents.Runner.run(agent, TOTAL_2025)
        streamed = agents.Runner.run_streamed(agent, TOTAL_2025)
        events = [e.data async for e in streamed.stream_events() if hasattr(e, "data")]
        return whole, [e.delta for e in events if e.type == "response.output_text.delta"]

    whole, words = asyncio.run(both())
    assert whole.final_output == ANSWER
    assert [word.strip() for word in words[-10:]] == ANSWER.split()


class Total(BaseModel):
    total: int
    currency: str


def test_the_agents_sdk_with_its_default_model_class_and_an_output_type(client):
    import agents

    config = agents.RunConfig(
        model_provider=agents.OpenAIProvider(openai_client=client), tracing_disabled=True
    )
    tools = list(map(agents.function_tool, FUNCTIONS))
    agent = agents.Agent("clerk", model="fake", tools=tools, output_type=Total)
    result = asyncio.run(agents.Runner.run(agent, TOTAL_2025, run_config=config))
    assert result.final_output == Total(total=1_284_500, currency="kr")
    assert result.last_response_id.startswith("resp_")


@pytest.mark.parametrize("kind", ["OpenAIChatModel", "OpenAIResponsesModel"])
@pytest.mark.parametrize("output", ["ToolOutput", "NativeOutput"])
def test_pydantic_ai_with_an_output_type(client, kind, output):
    import pydantic_ai
    from pydantic_ai.models import openai as models
    from pydantic_ai.providers.openai import OpenAIProvider

    model = getattr(models, kind)("fake", provider=OpenAIProvider(openai_client=client))
    agent = pydantic_ai.Agent(
        model, tools=FUNCTIONS, output_type=getattr(pydantic_ai, output)(Total)
    )

    async def both():
        async with agent.run_stream(TOTAL_2025) as streamed:
            output = await streamed.get_output()
        return output, (await agent.run(TOTAL_2025)).output

    streamed, whole = asyncio.run(both())
    assert streamed == whole == Total(total=1_284_500, currency="kr")


@pytest.mark.parametrize("streamed", [False, True])
def test_pydantic_ai_brings_back_the_signature_of_a_server_with_only_chat(real, streamed):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    function = {"name": "count_invoices", "arguments": '{"year":2025}'}
    call = {"id": "c1", "type": "function", "function": function, "extra_content": {"sign": "abc"}}
    real.play(completion({"content": None, "tool_calls": [call]}), completion({"content": "412"}))
    provider = OpenAIProvider(openai_client=get_async_client())
    agent = Agent(OpenAIResponsesModel("small", provider=provider), tools=FUNCTIONS)

    async def run():
        if not streamed:
            return (await agent.run(TOTAL_2025)).output
        async with agent.run_stream(TOTAL_2025) as result:
            return await result.get_output()

    assert asyncio.run(run()) == "412"
    assert real.requests[1].body["messages"][1]["tool_calls"] == [call]


@pytest.mark.parametrize("responses", [False, True])
@pytest.mark.parametrize("served", [False, True])
def test_langchain(base_url, served, responses):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    ours = get_client()
    where = (
        {"base_url": base_url} if served else {"root_client": ours, "client": ours.chat.completions}
    )
    model = ChatOpenAI(model="fake", api_key="none", use_responses_api=responses, **where)
    agent = create_agent(model, FUNCTIONS)
    assert agent.invoke({"messages": TOTAL_2025})["messages"][-1].text == ANSWER
    pieces = agent.stream({"messages": TOTAL_2025}, stream_mode="messages")
    words = [piece.text.strip() for piece, _ in pieces if piece.text]
    assert words[-10:] == ANSWER.split()


@pytest.mark.node
def test_the_typescript_ai_sdk(base_url, tmp_path):
    for name in ("agent.ts", "package.json", "package-lock.json"):
        shutil.copy(EXAMPLE / name, tmp_path)
    subprocess.run([shutil.which("npm"), "ci", "--silent"], cwd=tmp_path, check=True)
    command = [shutil.which("npx"), "tsx", "agent.ts", base_url]
    whole, words, usage = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()
    assert whole == f"3 steps, {usage}: The 3 invoices for 2025 add up to 2,500 kr."
    assert words.endswith("|The| 3| invoices| for| 2025| add| up| to| 2,500| kr.|")


def test_the_manual_shows_the_example_that_is_run():
    manual = (ROOT / "docs/ai-sdk.md").read_text(encoding="utf-8")
    assert (EXAMPLE / "agent.ts").read_text(encoding="utf-8") in manual
    versions = re.findall(r'"(\S+)": "(\d\S+)"', (EXAMPLE / "package.json").read_text("utf-8"))
    assert f"npm install {' '.join(map('@'.join, versions))}" in manual
