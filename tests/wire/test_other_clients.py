"""Clients that we did not write, on `course serve` and in this process, streamed and whole."""

import asyncio
import re
import shutil
import subprocess

import openai
import pytest
from pydantic import BaseModel
from support import COURSE, ROOT, TOTAL_2025

from course_lib import get_async_client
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


def test_the_openai_agents_sdk(client):
    import agents

    agents.set_tracing_disabled(True)
    model = agents.OpenAIChatCompletionsModel("fake", client)
    agent = agents.Agent("clerk", model=model, tools=list(map(agents.function_tool, FUNCTIONS)))

    async def both():
        whole = await agents.Runner.run(agent, TOTAL_2025)
        streamed = agents.Runner.run_streamed(agent, TOTAL_2025)
        events = [e.data async for e in streamed.stream_events() if hasattr(e, "data")]
        return whole, [e.delta for e in events if e.type == "response.output_text.delta"]

    whole, words = asyncio.run(both())
    assert whole.final_output == ANSWER
    assert [word.strip() for word in words[-10:]] == ANSWER.split()


def test_pydantic_ai_with_an_output_type(client):
    from pydantic_ai import Agent
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    class Total(BaseModel):
        total: int
        currency: str

    model = OpenAIChatModel("fake", provider=OpenAIProvider(openai_client=client))
    agent = Agent(model, tools=FUNCTIONS, output_type=Total)

    async def both():
        async with agent.run_stream(TOTAL_2025) as streamed:
            output = await streamed.get_output()
        return output, (await agent.run(TOTAL_2025)).output

    streamed, whole = asyncio.run(both())
    assert streamed == whole == Total(total=1_284_500, currency="kr")


def test_langchain(base_url):
    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI

    agent = create_agent(ChatOpenAI(model="fake", base_url=base_url, api_key="none"), FUNCTIONS)
    assert agent.invoke({"messages": TOTAL_2025})["messages"][-1].content == ANSWER
    pieces = agent.stream({"messages": TOTAL_2025}, stream_mode="messages")
    words = [piece.content.strip() for piece, _ in pieces if piece.content]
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
