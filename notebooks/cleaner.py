"""Cleans one column of a CSV file. This is the agent of lesson 13, as a program.

    python cleaner.py members.csv country Denmark Germany Netherlands Sweden

It uses the real model in your settings. If you have none, you play the model.
It changes only the cells that it lists, and keeps the original as members.original.csv.
"""

import argparse
import sys
import unicodedata
from collections import Counter
from pathlib import Path
from typing import Any, Literal

from csv_column import Column, CsvError

from course_lib import (
    Run,
    StepOverrides,
    ToolLoopAgent,
    by_hand,
    get_model,
    has_tool_call,
    replay,
    step_count_is,
    tool,
)

MAX_WRONG_VALUES = 50
MAX_LISTED = 5


def problems_in(column: Column, allowed: list[str]) -> list[str]:
    return sorted(set(column.values) - set(allowed))


def listed(values: list[str]) -> str:
    """Each result is sent again in every later step, so a long list would use up the budget."""
    if len(values) > MAX_LISTED:
        return f"{values[:MAX_LISTED]} and {len(values) - MAX_LISTED} more"
    return str(values) if values else "nothing"


def value_meant(old: str, wrong: list[str]) -> str:
    """A value with an invisible character is shown as 'Sweden\\xa0', and may be typed like that."""
    if old in wrong:
        return old
    for value in wrong:
        shown = unicodedata.normalize("NFC", repr(value))  # A keyboard gives ö as one character.
        without_quotes = shown[1:-1]
        if old in (shown, without_quotes):
            return value
    return old


def task_for(heading: str, allowed: list[str]) -> str:
    return f"Clean the column {heading!r}. The only allowed values are: {', '.join(allowed)}."


def make_cleaner(model: Any, column: Column, allowed: list[str]) -> ToolLoopAgent:
    def problems() -> list[str]:
        return problems_in(column, allowed)

    @tool
    def replace(old: str, new: Literal[*allowed]) -> str:  # type: ignore[valid-type]
        """Replace one wrong value with an allowed one, in every row."""
        old = value_meant(old, problems())
        if old not in problems():
            raise ValueError(f"{old!r} is not one of the wrong values: {listed(problems())}.")
        rows = column.values.count(old)
        column.values = [new if value == old else value for value in column.values]
        return f"Rows changed: {rows}. Still wrong: {listed(problems())}."

    @tool(needs_approval=True)
    def save() -> str:
        """Overwrite the file with the cleaned table."""
        if problems():
            raise ValueError(f"Not saved. Still wrong: {listed(problems())}.")
        column.save()
        return "Saved."

    def one_thing_at_a_time(context: Any) -> StepOverrides:
        if problems():
            name = "replace"
            order = f"Call replace now, for {problems()[0]!r}."
        else:
            name = "save"
            order = "Call save now."
        messages = [*context.messages, {"role": "user", "content": order}]
        return StepOverrides(active_tools=[name], tool_choice=name, messages=messages)

    endings = [has_tool_call("save"), step_count_is(2 * len(problems()) + 2)]
    budget: int | None = 200_000
    if getattr(model, "source", None) == "person":
        # A person costs nothing and can stop at any time. A limit would only lose their answers.
        endings = [has_tool_call("save")]
        budget = None
    return ToolLoopAgent(
        model,
        tools=[replace, save],
        prepare_step=one_thing_at_a_time,
        stop_when=endings,
        token_budget=budget,
    )


def says_yes(question: str) -> bool:
    while True:
        try:
            answer = input(f"{question} Type yes or no: ").strip().lower()
        except EOFError:  # Nobody is at the keyboard.
            return False
        if answer in ("y", "yes"):
            return True
        if answer in ("n", "no"):
            return False


def list_changes(before: list[str], after: list[str]) -> None:
    changes = Counter(zip(before, after, strict=True))
    for (old, new), count in sorted(changes.items()):
        if old != new:
            print(f"{old!r} becomes {new!r} in {count} {'row' if count == 1 else 'rows'}")


def last_error(run: Run) -> str:
    errors = [result.error for step in run.steps for result in step.tool_results if result.error]
    return errors[-1] if errors else ""


def main() -> str | None:
    """Returns why nothing was saved, or None if all is well."""
    parser = argparse.ArgumentParser(description="Clean one column of a CSV file.")
    parser.add_argument("file")
    parser.add_argument("heading", help="the column to clean")
    parser.add_argument("allowed", nargs="+", help='the right values. Add "" to allow empty cells.')
    parser.add_argument("--replay", metavar="RUN", help="a saved run, in place of a model")
    given = parser.parse_args()

    column = Column(given.file, given.heading)
    before = list(column.values)
    wrong = problems_in(column, given.allowed)
    if not wrong:
        print("It is clean already.")
        return None
    column.check_writable()
    if len(wrong) > MAX_WRONG_VALUES:
        return f"It has over {MAX_WRONG_VALUES} wrong values. Is this the right column?"
    if "" in wrong:
        return 'Some cells are empty, and a model could only guess. Fill them in, or allow "".'

    model: Any = replay(given.replay) if given.replay else get_model()
    if model.source == "fake":
        model = by_hand()
    agent = make_cleaner(model, column, given.allowed)
    run = agent.generate(task_for(given.heading, given.allowed))
    if not run.pending:
        return f"{run}\nThe agent did not finish, so the file is unchanged."

    list_changes(before, column.values)
    # A link's file may be in any folder, so the user needs its whole path.
    changed = column.path.resolve() if column.path.is_symlink() else Path(column.path.name)
    while run.pending:
        if not says_yes(f"Overwrite {changed}?"):
            break
        run = agent.resume(run, {call.id: True for call in run.pending})
        if run.stopped_by == "has_tool_call('save')":
            assert column.backup
            print(f"Saved {changed}. The original is in {changed.with_name(column.backup.name)}.")
            return None
        print(f"It was not saved. {last_error(run)}")
        print("If the file is open in another program, close it there.")
    return "The file is unchanged."


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CsvError as error:
        sys.exit(str(error))
