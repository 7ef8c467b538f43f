"""`course research`: runs the research agent on one question."""

import typer

from course_lib.agent.log import ending_log
from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.run import Run
from course_lib.commands.terminal import fail, say
from course_lib.files import keep_copy
from course_lib.model_choice.get_model import get_model
from course_lib.research import configured_world, research_agent, store


def research_and_print(question: str, model_name: str) -> None:
    longest = store.MAX_CHARACTERS["query"]
    if len(question) > longest:
        fail(f"The question is over {longest:,} characters. Shorten it.")
    world = configured_world()
    agent = research_agent(get_model(model_name), world)
    run = _run_and_print_steps(agent, question)
    report = world.report_of(run)
    if report is None:
        fail(f"\n{run.text}\nNo report was saved. The steps above show why.")

    say(f"\nReport {report['id']}: {report['query']}\n")
    say(f"{report['summary']}\n")
    for number, url in enumerate(report["sources"], start=1):
        place = report.get("pages", {}).get(url)
        say(f"[{number}] {url} ({place})" if place else f"[{number}] {url}")
    say(f"\nThe report is saved in {world.store.place}")


def _run_and_print_steps(agent: ToolLoopAgent, question: str) -> Run:
    try:
        for step in agent.stream(question):
            typer.echo(step)
    except (Exception, KeyboardInterrupt) as error:
        if agent.last_run is None or not agent.last_run.steps:
            raise
        reason = str(error) or "Interrupted."
        where = _save_unfinished(agent.last_run)
        fail(f"{reason}\n{where}")
    assert agent.last_run is not None
    typer.echo(ending_log(agent.last_run))
    return agent.last_run


def _save_unfinished(run: Run) -> str:
    """Save the run, and return a message that says where it is."""
    path = store.default_file().with_name("last_run.json")
    message = f"The run so far is in {path}. load_run opens it."
    if path.exists():
        earlier = keep_copy(path, "old")
        message += f" An earlier run is now {earlier.name}."
    run.save(path)
    return message
