"""Reads the AGENT.md of the capstone, as people write it."""

import re
from pathlib import Path

from course_lib.files import read_text
from course_lib.homework.exercise import Wrong, demand

_HEADINGS = ("Tools", "Stop strategy", "Example run")
_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)
# A whole line, such as "## Tools", "**2. Stop strategy:**" or "Example run".
_HEADING = re.compile(r"[ #*\d.]*(?P<name>tools|stop strategy|example run)[ :*#]*", re.IGNORECASE)
# The start of a list item or a table row, such as "- `done`", "1. **`world.done`" or "| `done`".
_ITEM = re.compile(
    r"""
    ^(?P<indent>[ ]*)
    (?:[-*+|]|\d+\.) \s*    # a bullet, the edge of a table or a number
    \** `                   # perhaps bold, and then a backtick
    (?:\w+\.)* (?P<name>\w+)
    """,
    re.MULTILINE | re.VERBOSE,
)

# The rest reads a log that a student has pasted. It is stored text, so it has no other form.
# Each line may be quoted with ">". "step 1" counts only with two spaces or "tokens" after it,
# because a student's own sentence may start with "step 1" too.
_STEP = re.compile(r"^[ >]*step (\d+) (?= |.*tokens)", re.MULTILINE)
_CALL = re.compile(r"^[ >]*calls +(\w+)\(", re.MULTILINE)
# From the line of step 1 to the ending, such as "Done after 6 steps".
_LOG = re.compile(
    r"^[ >]*step 1 (?= |[^\n]*tokens).*?\w+ after (?P<steps>\d+) steps?", re.MULTILINE | re.DOTALL
)


def sections_of_agent_md() -> dict[str, str]:
    """The text under each of the three headings, by the heading in small letters."""
    sections = _split_at_headings(_COMMENT.sub("", _read_agent_md()))
    if sections and all(body.strip() == "YOUR ANSWER HERE" for body in sections.values()):
        raise NotImplementedError("Write your text in AGENT.md, and save that file.")
    for name in _HEADINGS:
        hint = "Keep the three headings."
        demand(name.lower() in sections, f"a heading '## {name}'", "none", hint)
    return sections


def _read_agent_md() -> str:
    paths = [path for path in Path().iterdir() if path.name.lower() == "agent.md"]
    if not paths:
        raise Wrong("a file AGENT.md", "none", "Keep AGENT.md beside this notebook.")
    try:
        return read_text(paths[0])
    except ValueError:
        raise Wrong("UTF-8 text", "another encoding", "Save AGENT.md again as UTF-8.") from None


def _split_at_headings(text: str) -> dict[str, str]:
    sections = {}
    name = None
    for line in text.split("\n"):
        heading = _HEADING.fullmatch(line)
        if heading:
            name = heading["name"].lower()
            sections[name] = ""
        elif name is not None:
            sections[name] += f"{line}\n"
    return sections


def listed_tools(section: str) -> set[str]:
    """The names in backticks that open the items of a list or a table. Sub-items do not count."""
    items = list(_ITEM.finditer(section))
    outermost = min((item["indent"] for item in items), default="")
    return {item["name"] for item in items if item["indent"] == outermost}


def whole_logs(section: str) -> list[list[str]]:
    """For each log that has all its steps, the names of the tools that it calls."""
    logs = []
    for log in _LOG.finditer(section):
        numbers = [int(number) for number in _STEP.findall(log.group())]
        has_no_gap = numbers == list(range(1, len(numbers) + 1))
        if has_no_gap and len(numbers) == int(log["steps"]):
            logs.append(_CALL.findall(log.group()))
    return logs
