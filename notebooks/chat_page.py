"""The chat page of lesson 22. Start it with the users' names: python chat_page.py ada ben"""

import argparse
import json
import secrets
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any

import uvicorn
from fastapi import Body, Depends, FastAPI, Header, HTTPException
from fastapi.responses import HTMLResponse

from course_lib import Run, ToolLoopAgent, get_model, load_run, step_count_is, tool
from course_lib.agent.log import call_with_its_code, printable
from course_lib.agent.run import AlreadyResumed
from course_lib.files import read_text, write_whole
from course_lib.invoices import invoice_tools
from course_lib.models.history import calls_in

DAILY_TOKENS = 20_000
PAGE = Path(__file__).with_name("chat_page.html")
MakeAgent = Callable[[Path], ToolLoopAgent]  # It is given the folder of one user.
working: dict[Path, ToolLoopAgent] = {}  # the agents that are running now, by their user's folder


def make_agent(home: Path) -> ToolLoopAgent:
    @tool(needs_approval=True)
    def send_reminder(customer: str) -> str:
        """Remind a customer to pay. This only pretends: it writes a line in a file."""
        with (home / "reminders.txt").open("a", encoding="utf-8") as file:
            print(json.dumps(customer), file=file)
        return f"A reminder was sent to {customer}."

    tools = [*invoice_tools(), send_reminder]
    return ToolLoopAgent(get_model(), tools=tools, stop_when=step_count_is(8))


def saved_run(home: Path) -> Run:
    return load_run(home / "run.json") if (home / "run.json").exists() else Run([])


def tokens_left(home: Path) -> int:
    log = home / f"log_{date.today()}.jsonl"
    entries = map(json.loads, read_text(log).splitlines()) if log.exists() else []
    return max(0, DAILY_TOKENS - sum(int(entry["tokens"]) for entry in entries))


def write_log(home: Path, action: str, run: Run, tokens: int) -> None:
    tools = [call.name for step in run.steps for call in step.tool_calls]
    entry = {"time": datetime.now().isoformat(), "action": action, "tokens": tokens}
    entry |= {"tools": tools, "ending": run.stop_reason, "detail": run.stop_detail}
    home.mkdir(parents=True, exist_ok=True)
    with (home / f"log_{date.today()}.jsonl").open("a", encoding="utf-8") as file:
        print(json.dumps(entry), file=file)


@contextmanager
def paid_and_saved(home: Path, agent: ToolLoopAgent, action: str, paid: int = 0) -> Iterator[None]:
    """Around a run: set its budget, and afterwards log and save it, also if it fails."""
    if tokens_left(home) == 0:
        raise HTTPException(429, "You have used your tokens for today. Come back tomorrow.")
    budget = paid + tokens_left(home)
    agent.token_budget = budget if agent.token_budget is None else min(budget, agent.token_budget)
    try:
        yield
    except AlreadyResumed as error:  # The server was stopped in the middle of this approval.
        agent.last_run = error.run
    except Exception as error:  # Its text is for the log. It may name files or settings.
        raise HTTPException(502, "The agent failed. The server's log says why.") from error
    finally:
        if agent.last_run:
            write_log(home, action, agent.last_run, agent.last_run.usage.total_tokens - paid)
            agent.last_run.save(home / "run.json")


def ask(home: Path, agent: ToolLoopAgent, text: str) -> None:
    run = saved_run(home)
    if run.pending:
        raise HTTPException(409, "First approve or deny the call that waits.")
    with paid_and_saved(home, agent, "ask"):
        agent.generate([*run.messages, {"role": "user", "content": text}])


def version_of(home: Path) -> str:
    """A text that is different for each state of a user's saved run."""
    file = home / "run.json"
    return sha256(file.read_bytes()).hexdigest() if file.exists() else ""


def decide(home: Path, agent: ToolLoopAgent, shown: str, approved: bool) -> None:
    run = saved_run(home)
    if not run.pending or shown != version_of(home):
        raise HTTPException(409, "That call does not wait any more. Nothing was done.")
    with paid_and_saved(home, agent, "approve" if approved else "deny", run.usage.total_tokens):
        agent.resume(run, {call.id: approved for call in run.pending})


def new_chat(home: Path) -> None:
    """Start an empty history. The old run is kept under another name."""
    if (home / "run.json").exists():
        (home / "run.json").rename(home / f"run_{datetime.now():%Y%m%d_%H%M%S_%f}.json")


@contextmanager
def one_at_a_time(home: Path, agent: ToolLoopAgent) -> Iterator[None]:
    if working.setdefault(home, agent) is not agent:
        raise HTTPException(409, "Your agent is still working. Wait until it has finished.")
    try:
        yield
    finally:
        del working[home]


def state_of(home: Path) -> dict[str, Any]:
    """All that the page shows. While an agent works, it comes from the run that is going on."""
    agent = working.get(home)
    version = "" if agent else version_of(home)
    run = agent.last_run if agent and agent.last_run else saved_run(home)
    lines = []
    for message in list(run.messages):
        if message["content"]:
            lines.append([message["role"], message["content"]])
        lines += [["call", call_with_its_code(call)] for call in calls_in(message)]
    if run.stop_reason not in (None, "answered", "needs_approval"):
        lines.append(["loop", f"The run ended as {run.stop_reason}."])
    return {
        "lines": lines,
        "waiting": [] if agent else [printable(call_with_its_code(call)) for call in run.pending],
        "version": version,
        "is_working": agent is not None,
        "tokens_left": tokens_left(home),
    }


def secret_of(home: Path) -> str:
    file = home / "secret.txt"
    if not file.exists():
        write_whole(file, secrets.token_urlsafe().encode(), private=True)
    return read_text(file).strip()


def make_app(make_agent: MakeAgent, homes: list[Path]) -> FastAPI:
    app = FastAPI(openapi_url=None)
    secrets_by_home = {home: secret_of(home) for home in homes}

    def whose(authorization: Annotated[str, Header()] = "") -> Path:
        for home, secret in secrets_by_home.items():
            if secrets.compare_digest(authorization.encode(), f"Bearer {secret}".encode()):
                return home
        raise HTTPException(401, "Open the whole link that you were given.")

    @app.get("/")
    def page() -> HTMLResponse:
        return HTMLResponse(read_text(PAGE))

    @app.get("/state")
    def state(home: Annotated[Path, Depends(whose)]) -> dict[str, Any]:
        return state_of(home)

    @app.post("/ask")
    def on_ask(
        home: Annotated[Path, Depends(whose)],
        text: Annotated[str, Body(embed=True, pattern=r"\S", max_length=2_000)],
    ) -> None:
        agent = make_agent(home)
        with one_at_a_time(home, agent):
            ask(home, agent, text)

    @app.post("/decide")
    def on_decide(
        home: Annotated[Path, Depends(whose)],
        version: Annotated[str, Body()],
        approved: Annotated[bool, Body(strict=True)],
    ) -> None:
        agent = make_agent(home)
        with one_at_a_time(home, agent):
            decide(home, agent, version, approved)

    @app.post("/new")
    def on_new(home: Annotated[Path, Depends(whose)]) -> None:
        with one_at_a_time(home, make_agent(home)):
            new_chat(home)

    return app


def serve(make_agent: MakeAgent, folder: str = "my_work/chat") -> None:
    parser = argparse.ArgumentParser(description="Serve a chat page on this computer.")
    parser.add_argument("names", nargs="+", type=str.lower, help="one for each user")
    parser.add_argument("--port", type=int, default=8022)
    given = parser.parse_args()
    if not all(name.isalnum() for name in given.names):
        sys.exit("A name may hold only letters and digits.")
    try:
        listener = socket.create_server(("127.0.0.1", given.port))
    except (OSError, OverflowError):
        sys.exit(f"Port {given.port} is not free. Stop the other server, or add --port 8023.")
    homes = {name: Path(folder, f"user_{name}") for name in given.names}
    app = make_app(make_agent, list(homes.values()))
    for name, home in homes.items():
        print(f"{name}: http://127.0.0.1:{listener.getsockname()[1]}/#{secret_of(home)}")
    print("Press Ctrl+C to stop.", flush=True)
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    serve(make_agent)
