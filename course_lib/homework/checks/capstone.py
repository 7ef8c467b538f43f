import json
import re
from html.parser import HTMLParser
from pathlib import Path
from typing import Any

from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.run import Run
from course_lib.agent.tools import Tool
from course_lib.defaults import get_model
from course_lib.homework.exercise import Sheet, Wrong, demand, expect
from course_lib.homework.props import (
    TOOL_NAMES,
    Actor,
    compare_stops,
    first_stop,
    offered_by,
    overrides_along,
    played,
    read_page,
)
from course_lib.models.history import text_of
from course_lib.research import ReportStore, practice_world
from course_lib.research.web import SearchResult
from course_lib.research.world import World

sheet = Sheet("capstone")
STAGES = {
    "L": ["list_reports"],
    "-": sorted(set(TOOL_NAMES) - {"save_report"}),
    "+": sorted(TOOL_NAMES),
    "D": ["done"],
}


class EndlessWeb:
    """Every search finds something new, so a run on it always seems to make progress."""

    def search(self, query: str) -> list[SearchResult]:
        return [{"title": query, "url": query, "snippet": ""}]

    def read(self, url: str) -> str:
        return url


def agent_from(build_agent: Any, model: Any, world: World) -> ToolLoopAgent:
    agent = build_agent(model, world)
    demand(isinstance(agent, ToolLoopAgent), "an agent", repr(agent), "Return the agent.")
    assert isinstance(agent, ToolLoopAgent)
    return agent


def staged_run(build_agent: Any, script: list[str], tokens: int = 20) -> Run:
    world = World(EndlessWeb(), ReportStore.temporary())
    model = Actor(["list_reports", *script], tokens)
    run = agent_from(build_agent, model, world).generate("Research this.")
    hint = "Use the model that build_agent is given, not get_model()."
    demand(model.requests, "our model is asked", "it never was", hint)
    return run


@sheet.exercise(
    needs="make_list_reports",
    points=4,
    hints=[
        "Define the tool inside make_list_reports, so that it can use `store`, and return it.",
        "store.latest(limit) gives whole reports, newest first. Call it inside the tool.",
        "Build a new, smaller dict from each report. min(limit, 10) keeps the limit down.",
    ],
    cases={
        "an empty store": {"saved": 0, "arguments": {}, "ids": []},
        "7 reports, no limit given": {"saved": 7, "arguments": {}, "ids": [7, 6, 5, 4, 3]},
        "3 reports, limit=2": {"saved": 3, "arguments": {"limit": 2}, "ids": [3, 2]},
        "12 reports, limit=99": {"saved": 12, "arguments": {"limit": 99}, "ids": range(12, 2, -1)},
    },
)
def list_reports(make_list_reports: Any, *, saved: int, arguments: Any, ids: Any) -> None:
    store = ReportStore.temporary()
    made = make_list_reports(store)
    demand(isinstance(made, Tool), "a tool", repr(made), "Put @tool above it, and return it.")
    expect("its name", made.name, "list_reports", "The function's name is the tool's name.")
    description = made.schema["function"]["description"]
    demand(description, "a description", "none", "Write a docstring: the model reads it.")
    for number in range(1, saved + 1):
        store.save(f"Question {number}?", "A long summary.", ["a source"])
    run = played([f"list_reports {json.dumps(arguments)}"], tools=[made])
    result = run.steps[0].tool_results[0]
    demand(not result.error, "the call works", result.error, "Give `limit` a default of 5.")
    rows = result.output
    is_rows = isinstance(rows, list) and all(isinstance(row, dict) for row in rows)
    demand(is_rows, "a list of dicts", repr(rows), "Return a list, also when it is empty.")
    hint = "Ask the store at each call, newest first, for `limit` reports but never more than 10."
    expect("the ids", [row.get("id") for row in rows], list(ids), hint)
    wanted = [{"id": number, "query": f"Question {number}?"} for number in ids]
    expect("the rows", rows, wanted, "Give only id and query. The model pays for all the rest.")


@sheet.exercise(
    needs="prepare",
    points=5,
    hints=[
        "Make a list of the names of all results in context.steps that have no error.",
        "The rules are in order. Write one `if` with a `return` for each.",
        'To hide one tool, list the other four in active_tools. "done" must stay among them.',
    ],
    cases={
        "all goes well": {
            "script": [
                "list_reports",
                "web_search a",
                "read_page a",
                "web_search b",
                "save_report r",
            ],
            "stages": "L--++D",
        },
        "a dead link, and then a failed save": {
            "script": ["list_reports", "read_page dead", "read_page a", "save_report dead"],
            "stages": "L--++",
        },
    },
)
def prepare_step(prepare: Any, *, script: list[str], stages: str) -> None:
    hints = {
        "L": "Force list_reports when step_number is 0.",
        "-": "Until a read_page call has worked, offer every tool except save_report.",
        "+": "Once a page has been read, in any earlier step, offer all tools until a save works.",
        "D": "Once a save has worked, force done.",
    }
    run = played(script)
    for number, overrides in enumerate(overrides_along(prepare, run)):
        what, stage = f"the tools that it can call at step_number {number}", stages[number]
        expect(what, offered_by(overrides), STAGES[stage], hints[stage], run)
    forced = overrides_along(prepare, run)[0].tool_choice
    expect("tool_choice at step_number 0", forced or "not set", "list_reports", hints["L"])


@sheet.exercise(
    needs="no_progress",
    points=5,
    hints=[
        "Write a helper that gives the set of result.content in some steps, without the errors.",
        "steps[-3:] are the last three steps, and steps[:-3] are all before them.",
        "For sets, a <= b is true when a holds nothing that b lacks. Mind runs of under 3 steps.",
    ],
    cases={
        "a new page at every step": {"script": ["read_page {n}"] * 6, "stop": None},
        "the same search again and again": {"script": ["web_search a"] * 6, "stop": 4},
        "other words, the same results": {
            "script": ["web_search ab", "web_search AB", "web_search Ab", "web_search aB"],
            "stop": 4,
        },
        "A B A B A": {"script": ["read_page a", "read_page b"] * 3, "stop": 5},
        "only errors": {"script": ["read_page dead{n}"] * 5, "stop": 3},
        "something new just in time": {
            "script": ["read_page a"] * 3 + ["read_page a + read_page b"] + ["read_page a"] * 3,
            "stop": 7,
        },
    },
)
def stop_condition(no_progress: Any, *, script: list[str], stop: int | None) -> None:
    run = played(script)
    early = "It stops too early. It takes three whole steps in a row with nothing new."
    late = "Too late. Compare with all earlier results. An error is never new, even in step 1."
    compare_stops(first_stop(no_progress, run.steps), stop, early, late, run)


@sheet.exercise(
    needs="build_agent",
    points=6,
    hints=[
        "Use the model and world that build_agent is given, not those from the first cell.",
        "There are five tools: your list_reports, the three in world.tools, and world.done.",
        "stop_when takes a list, and your own condition replaces the default cap.",
    ],
    cases={
        "the ferry question twice, then models that circle, wander or overspend": {
            "question": "When does the ferry to Skarvö leave?"
        }
    },
)
def whole_agent(build_agent: Any, *, question: str) -> None:
    world = practice_world()
    agent = agent_from(build_agent, get_model("fake"), world)
    run = agent.generate(question)
    choices = [step.request.tool_choice for step in run.steps]
    expect("tool_choice in step 1", choices[0], "list_reports", "Give it your prepare_step.", run)
    demand("auto" not in choices, "a tool is always required", choices, "Set tool_choice.", run)
    expect("the ending", run.stop_reason, "done", "It needs world.done, and room to finish.", run)
    saved = len(world.store.latest())
    expect("reports in the store", saved, 1, "Use the world that build_agent is given.", run)
    again = agent.generate(question)
    hint = "list_reports must look in the store of the world that build_agent is given."
    expect("steps when it is asked again", len(again.steps), 2, hint, again)

    circling = staged_run(build_agent, ["web_search a"])
    expect(
        "steps of a circling model",
        len(circling.steps),
        5,
        "Add no_progress to stop_when.",
        circling,
    )
    steps = len(staged_run(build_agent, ["web_search {n}"]).steps)
    hint = "Keep a cap from 12 to 20 in the list: no_progress never stops a model that wanders."
    demand(12 <= steps <= 20, "a model that wanders stops after 12 to 20 steps", steps, hint)
    costly = staged_run(build_agent, [], tokens=60_001)
    hint = "Set token_budget, to 60,000 or less."
    expect("the ending after a reply of 60,001 tokens", costly.stop_reason, "token_budget", hint)


def sections_of_agent_md() -> dict[str, str]:
    path = next((path for path in Path().iterdir() if path.name.lower() == "agent.md"), None)
    try:
        text = (path or Path("AGENT.md")).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise Wrong("a file AGENT.md", "none", "Keep AGENT.md beside this notebook.") from None
    except UnicodeDecodeError:
        raise Wrong("UTF-8 text", "another encoding", "Save AGENT.md again as UTF-8.") from None
    text = re.sub(r"(?s)<!--.*?-->", "", text)
    heading = r"(?im)^[ #*\d.]*(tools|stop strategy|example run)[ :*#]*$"
    _, *parts = re.split(heading, text)
    sections = {name.lower(): body for name, body in zip(parts[::2], parts[1::2], strict=True)}
    if sections and all(body.strip() == "YOUR ANSWER HERE" for body in sections.values()):
        raise NotImplementedError("Write your text in AGENT.md, and save that file.")
    for name in ("Tools", "Stop strategy", "Example run"):
        demand(
            name.lower() in sections, f"a heading '## {name}'", "none", "Keep the three headings."
        )
    return sections


@sheet.exercise(
    needs="build_agent",
    points=4,
    hints=[
        "Save AGENT.md before you check. The check reads the file on disk.",
        "The stop strategy must name no_progress, and give your cap and budget in digits.",
        "For the example, run print(run) and paste all of it between two lines of ```.",
    ],
    cases={"AGENT.md against your agent": {}},
)
def agent_md(build_agent: Any) -> None:
    sections = sections_of_agent_md()
    run = staged_run(build_agent, ["read_page {n}"])
    tools = {name for step in run.steps for name in step.request.tool_names}
    for name in sorted(tools):
        demand(
            name in sections["tools"], f"{name} under Tools", "it is missing", "Name every tool."
        )
    listed = re.findall(r"(?m)^\s*(?:[-*|]|\d+\.)\s*\**`(\w+)", sections["tools"])
    hint = "List only tools that your agent has."
    expect("tools that the agent lacks", sorted(set(listed) - tools), [], hint)

    strategy = re.sub(r"(?<=\d)[,._ \u00a0](?=\d{3})", "", sections["stop strategy"])
    budget = agent_from(build_agent, Actor([]), practice_world()).token_budget
    for fact in ("no_progress", len(run.steps), budget or "no budget"):
        hint = (
            "Under Stop strategy, name no_progress, and give the cap and budget that your code has."
        )
        demand(
            re.search(rf"\b{fact}\b", strategy),
            f"{fact} under Stop strategy",
            "it is missing",
            hint,
        )

    log = sections["example run"]
    numbers = [int(number) for number in re.findall(r"(?m)^\s*step (\d+) ", log)]
    ending = re.search(r"\w+ after (\d+) steps?", log)
    is_whole = ending and numbers == list(range(1, min(int(ending[1]), len(run.steps)) + 1))
    hint = "Paste all that print(run) shows for one run, from step 1 to the last line."
    demand(is_whole, "a whole log under Example run", f"steps {numbers}", hint)
    called = re.findall(r"(?m)^\s*calls +(\w+)\(", log)
    is_own = called[:1] == ["list_reports"] and set(called) <= tools
    demand(is_own, "a log that starts with list_reports", called, "Use a run of your own agent.")


class _Page(HTMLParser):
    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.text = ""
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.tags.append(tag)

    def handle_data(self, data: str) -> None:
        self.text += data


@sheet.exercise(
    needs="my_cards",
    points=3,
    bonus=True,
    hints=[
        "Build one string for each step, and join them.",
        "html.escape turns < and > into harmless text. Use it on all that a model wrote.",
    ],
    cases={
        "three steps": {
            "script": ["web_search a", "read_page a + list_reports", "say Bees dance."]
        },
        "a model that writes HTML": {"script": ["<marquee>", "say <marquee>Hi & bye"]},
    },
)
def step_cards(my_cards: Any, *, script: list[str]) -> None:
    run = played(script)
    html = my_cards(run)
    demand(isinstance(html, str), "a string of HTML", repr(html), "Return the HTML as a string.")
    page = _Page(html)
    hint = "Pass text and tool names through html.escape. A model can write anything in both."
    demand("marquee" not in page.tags, "the model's text stays text", "it became a tag", hint)
    expect("<article> elements", page.tags.count("article"), len(script), "Make one for each step.")
    for fact in [*(call.name for step in run.steps for call in step.tool_calls), run.text]:
        demand(
            fact in page.text, f"the cards show {fact}", page.text, "Show the text and every call."
        )


@sheet.exercise(
    needs="make_summarise_page",
    points=3,
    bonus=True,
    hints=[
        "Inside the tool: read the page, make a ToolLoopAgent with no tools, and run it.",
        "The prompt holds the text of the page. Return only the text of that run.",
    ],
    cases={"a page": {"url": "bees"}, "a dead link": {"url": "dead"}},
)
def sub_agent(make_summarise_page: Any, *, url: str) -> None:
    helper = Actor([f"say All about {url}."])
    made = make_summarise_page(helper, read_page)
    demand(isinstance(made, Tool), "a tool", repr(made), "Put @tool above it, and return it.")
    run = played([f"summarise_page {json.dumps({'url': url})}"], tools=[made])
    result = run.steps[0].tool_results[0]
    if url.startswith("dead"):
        is_told = "404" in result.content and not helper.requests
        demand(is_told, "the 404, and no request", result.content, "Let the error through.", run)
        return
    hint = "Name the tool summarise_page, and return only the sub-agent's answer."
    expect("what the main agent reads", result.content, f"All about {url}.", hint, run)
    prompt = " ".join(map(text_of, helper.requests[0].messages))
    demand(
        read_page(url) in prompt, "the page's text in the prompt", prompt, "Send the page itself."
    )
