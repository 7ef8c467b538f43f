from typing import Any

from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.tools import Tool
from course_lib.defaults import get_model
from course_lib.homework.exercise import Sheet, demand, expect
from course_lib.homework.props import Actor, played
from course_lib.research import practice_world

sheet = Sheet("hw04_research_agent")


@sheet.exercise(
    needs="make_price_tool",
    points=2,
    hints=[
        "The first two blanks are type hints: a whole number, and true or false.",
        "A student pays 80% of the price. Use day_price, which the outer function was given.",
    ],
    cases={
        "2 days at 65": {"day_price": 65, "arguments": {"days": 2}, "cost": 130},
        "3 days at 50, student": {
            "day_price": 50,
            "arguments": {"days": 3, "student": True},
            "cost": 120,
        },
    },
)
def first_tool(make_price_tool: Any, *, day_price: int, arguments: Any, cost: float) -> None:
    made = make_price_tool(day_price)
    demand(isinstance(made, Tool), "a tool", repr(made), "Keep @tool, and return the tool.")
    properties = made.schema["function"]["parameters"]["properties"]
    types = {name: schema.get("type") for name, schema in properties.items()}
    wanted = {"days": "integer", "student": "boolean"}
    expect("the schema's types", types, wanted, "The type hints become the schema.")
    hint = "Multiply the days by day_price, and take 20% off for a student."
    expect("the cost", round(made(**arguments), 2), cost, hint)


@sheet.exercise(
    needs="pages_read",
    points=3,
    hints=[
        "step.tool_calls and step.tool_results are in the same order, so zip pairs them up.",
        "Look at the result first. A failed call may not even have valid JSON.",
        'json.loads(call.arguments)["url"] is the address. Skip it if you have it already.',
    ],
    cases={
        "two pages": {"script": ["web_search x", "read_page b", "read_page a"], "urls": ["b", "a"]},
        "a dead link": {"script": ["read_page dead", "read_page a", "say Hi"], "urls": ["a"]},
        "a page read twice": {
            "script": ["read_page a + read_page b", "read_page a"],
            "urls": ["a", "b"],
        },
        "broken JSON": {"script": ['read_page {"url', "say Hi"], "urls": []},
    },
)
def sources(pages_read: Any, *, script: list[str], urls: list[str]) -> None:
    run = played(script)
    got = pages_read(run)
    hint = "Look at every call of every step, and keep each address once, in the order read."
    if isinstance(got, list) and any(str(url).startswith("dead") for url in got):
        hint = "Leave out a call whose result has an error."
    expect("the addresses", got, urls, hint, run)


@sheet.exercise(
    needs="repaired_agent",
    points=4,
    hints=[
        "Read the trace from the top. What does the model get back from read_page?",
        "Open 'The model was shown'. Is every tool that it needs on the list?",
        "Read the last card. How many steps did this question take in the lesson?",
    ],
    cases={
        "the dog question": {
            "question": "Can I bring my dog to Polderfest?",
            "fact": "not allowed",
        },
        "the line-up": {"question": "What is the line-up of Polderfest 2027?", "fact": "Mira Voss"},
    },
)
def repair(repaired_agent: Any, *, question: str, fact: str) -> None:
    world = practice_world()
    visited: list[str] = []
    agent = repaired_agent(get_model("fake"), world, visited)
    demand(isinstance(agent, ToolLoopAgent), "an agent", repr(agent), "Return the agent.")
    run = agent.generate(question)
    reads = [r for step in run.steps for r in step.tool_results if r.name == "read_page"]
    got_text = any(isinstance(read.output, str) for read in reads)
    hint = "The model gets what a tool returns. What does your read_page return?"
    demand(got_text, "read_page gives the model a page", "it gave none", hint, run)
    offered = run.steps[-1].request.tool_names
    demand(
        "save_report" in offered, "save_report is offered", offered, "Which tools are active?", run
    )
    expect("the ending", run.stop_reason, "answered", "Give it enough steps to finish.", run)
    report = world.report_of(run) or {"summary": "no report"}
    hint = "The model needs the whole page."
    demand(fact in report["summary"], f"a report with {fact!r}", report["summary"], hint, run)
    expect("addresses in visited", len(visited), len(reads), "Keep the line that fills visited.")
    circling = repaired_agent(Actor(["web_search a"]), world, []).generate(question)
    steps = len(circling.steps)
    demand(
        steps <= 20, "a circling model stops within 20 steps", steps, "Keep a cap of 20 or less."
    )
