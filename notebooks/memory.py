"""The memory of lesson 21: a to-do list and a summary for one run, and notes for many runs."""

from collections.abc import Callable
from pathlib import Path

from course_lib import ToolLoopAgent, tool
from course_lib.agent.tools import Tool
from course_lib.files import read_text, write_whole
from course_lib.models.types import Message, Model

MAX_NOTES = 50


def todo_list(items: list[str]) -> tuple[Tool, Callable[[], str]]:
    """A tool that marks an item as done, and a function that gives the list as text."""
    is_done = dict.fromkeys(items, False)

    @tool
    def tick_off(item: str) -> str:
        """Mark an item of the to-do list as done."""
        if item not in is_done:
            raise ValueError(f"The items are: {items}")
        is_done[item] = True
        return "Done."

    def as_text() -> str:
        return "\n".join(f"[{'x' if done else ' '}] {item}" for item, done in is_done.items())

    return tick_off, as_text


def summarise(model: Model, goal: str, messages: list[Message]) -> str:
    """What the tool results in these messages say about the goal."""
    results = "\n".join(m["content"] for m in messages if m["role"] == "tool")
    run = ToolLoopAgent(model).generate(
        f"{results}\n\nThe task is: {goal}\n"
        "In one short sentence, write down only what the text above says about this task."
    )
    if run.stop_reason != "answered" or not run.text.strip():
        raise RuntimeError(f"No summary was written. That run ended as {run.stop_reason}.")
    return run.text


def summarising(model: Model, max_characters: int) -> Callable[[list[Message]], list[Message]]:
    """A function that shortens the history of one task. Make a new one for each run."""
    summary = ""
    covered = 1  # Messages before this index are the goal, or are in the summary.

    def shortened(messages: list[Message]) -> list[Message]:
        nonlocal summary, covered
        goal = messages[0]["content"]
        newest_turn = max(index for index, m in enumerate(messages) if m["role"] != "tool")
        older = messages[covered:newest_turn]
        if sum(len(m["content"] or "") for m in older) > max_characters:
            summary += f"\n{summarise(model, goal, older)}"
            covered = newest_turn
        start = f"{goal}\n\nFound so far:{summary}" if summary else goal
        return [{"role": "user", "content": start}, *messages[covered:]]

    return shortened


def read_notes(file: Path) -> list[str]:
    lines = read_text(file).splitlines() if file.exists() else []
    return [line.strip() for line in lines if line.strip()]


def with_notes(instructions: str, file: Path) -> str:
    notes = "".join(f"\n- {note}" for note in read_notes(file))
    return f"{instructions}\n\nNotes from earlier runs:{notes}" if notes else instructions


def remember_tool(file: Path) -> Tool:
    @tool(needs_approval=True)
    def remember(note: str) -> str:
        """Keep one sentence for later runs. Use it when the user asks you to remember."""
        notes, line = read_notes(file), " ".join(note.split())
        if not 0 < len(line) <= 300 or len(notes) >= MAX_NOTES:
            raise ValueError(f"There is room for {MAX_NOTES} notes of 1 to 300 characters.")
        if line not in notes:
            write_whole(file, "\n".join([*notes, line, ""]).encode())
        return "Noted."

    return remember
