"""The analyst of lesson 19. It answers a question about a CSV file by writing and running code."""

import argparse
import csv
import io
import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from openai import OpenAIError

from course_lib import Run, ToolLoopAgent, get_model, replay, step_count_is
from course_lib.agent.tools import Tool
from course_lib.coding import code_blocks, python_tool
from course_lib.files import read_text
from course_lib.models.types import Model

Rows = list[dict[str, str]]


def read_rows(path: Path) -> Rows:
    """The rows of a CSV file, also as a spreadsheet saves it: with semicolons or empty rows."""
    text = read_text(path)
    lines = text.strip().splitlines()[:5]
    lines_with = {sign: sum(sign in line for line in lines) for sign in ";\t,"}
    separator = max(lines_with, key=lambda sign: lines_with[sign])  # the one that most lines have
    cells = csv.reader(io.StringIO(text), delimiter=separator)
    table = [[cell.strip() for cell in row] for row in cells if "".join(row).strip()]
    while table and not any(row[-1] for row in table):  # Each line ends with a separator.
        table = [row[:-1] for row in table]
    if len(table) < 2:
        raise ValueError(f"{path.name} needs a line of column names, and at least one row.")
    if table[-1][0].lower().rstrip(":") in ("total", "totals", "sum", "grand total"):
        raise ValueError(f"The last row of {path.name} is a total. Remove it, or sums double.")
    columns = table[0]
    has_a_name_for_each = all(columns) and len(set(columns)) == len(columns)
    if not has_a_name_for_each or any(len(row) != len(columns) for row in table):
        raise ValueError(
            f"The first line of {path.name} must give each column a name of its own, and every "
            "row must have that many cells. If there is a title above the names, remove it."
        )
    rows = [dict(zip(columns, row, strict=True)) for row in table[1:]]
    if separator == ";":  # Where the separator is a semicolon, 12,50 means 12.50.
        for row in rows:
            for column, value in row.items():
                row[column] = re.sub(r"\A(-?\d+),(\d+)\Z", r"\1.\2", value)
    return rows


def describe(rows: Rows) -> str:
    lines = []
    for column in rows[0]:
        values = list(dict.fromkeys(row[column] for row in rows if row[column]))
        shown = values if len(values) <= 8 else [*values[:3], "..."]
        gaps = "" if all(row[column] for row in rows) else " (some are empty)"
        lines.append(f"- {column}: {', '.join(shown):.200}{gaps}")
    return "\n".join(lines)


def instructions_for(name: str, rows: Rows) -> str:
    return f"""You answer questions about a CSV file by running code.
"{name}" has {len(rows)} rows and these columns:
{describe(rows)}

Write short code with no comments. Start it with these lines, and print the answer:
import csv
rows = list(csv.DictReader(open("{name}")))
Every value is a str, so use float() before you calculate. Leave out empty values first.
If the result is an error, send the corrected code. If not, give the answer in one short sentence.\
"""


def tool_for(name: str, rows: Rows) -> Tool:
    """`run_python`, with a clean copy of this one file and nothing else."""
    with TemporaryDirectory() as folder:
        with Path(folder, name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
        return python_tool(folder)


def make_analyst(model: Model, path: Path) -> ToolLoopAgent:
    rows = read_rows(path)
    return ToolLoopAgent(
        model,
        instructions=instructions_for(path.name, rows),
        tools=[tool_for(path.name, rows)],
        stop_when=step_count_is(5),
        token_budget=20_000,
    )


def numbers_in(text: str) -> set[float]:
    without_separators = re.sub(r"(?<=\d),(?=\d{3})", "", text)
    return {float(number) for number in re.findall(r"\d+(?:\.\d+)?", without_separators)}


def doubts_about(run: Run, file_name: str) -> list[str]:
    """Signs that the answer was not computed from the file. It can be wrong with no sign."""
    if run.stop_reason != "answered":
        return [f"The run ended as {run.stop_reason}, with no answer."]
    worked = [
        (json.loads(call.arguments)["code"], result.content)
        for step in run.steps
        for call, result in step.calls_with_results
        if call.name == "run_python" and result and result.status == "ok"
        if not result.output.error
    ]
    if not worked:
        return ["No code ran to its end."]
    code, printed = worked[-1]
    questions = " ".join(m["content"] for m in run.messages if m["role"] == "user")
    unprinted = numbers_in(run.text) - numbers_in(f"{printed} {questions}")
    doubts = [f"The last code did not print {number:.15g}." for number in sorted(unprinted)]
    with_no_data = python_tool()(f"open({file_name!r}, 'w').close()\n{code}")
    if with_no_data == printed:
        doubts.append("The code prints the same when the file is empty.")
    return doubts


def main() -> None:
    parser = argparse.ArgumentParser(description="Answer a question about a CSV file.")
    parser.add_argument("file", type=Path)
    parser.add_argument("question")
    parser.add_argument("--replay", metavar="RUN", help="a saved run, in place of a model")
    given = parser.parse_args()
    if not given.replay and get_model().source == "fake":
        sys.exit("The fake model cannot write code. Connect a real one, as in lesson 09.")

    model = replay(given.replay) if given.replay else code_blocks(get_model())
    analyst = make_analyst(model, given.file)
    for step in analyst.stream(given.question):
        print(step)
    assert analyst.last_run
    for doubt in doubts_about(analyst.last_run, given.file.name):
        print(f"Doubt: {doubt}")


if __name__ == "__main__":
    try:
        main()
    except (ValueError, OSError, csv.Error, OpenAIError) as error:
        sys.exit(str(error))
