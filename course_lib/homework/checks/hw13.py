import re
from copy import deepcopy
from typing import Any

from course_lib.agent.loop import ToolLoopAgent
from course_lib.fake.model import FakeModel
from course_lib.homework.exercise import Sheet, demand, demand_type, expect
from course_lib.models.types import tool_call

sheet = Sheet("hw13_your_own_agent")

ROWS = [
    {"name": "Alva Berg", "country": "Sweden", "joined": "19"},
    {"name": "Bram Visser", "country": "Holland", "joined": "2021"},
    {"name": "Kim Lund", "country": "DK", "joined": "?"},
    {"name": "Kim Lund", "country": "Sverige", "joined": "2018"},
]
_WHAT_HAPPENED = {
    "column": "Only cells of the named column have changed here, which is allowed.",
    "nothing": "The two tables are the same here.",
    "other": "A cell outside the named column has changed here.",
    "last row": "A cell outside the named column has changed here.",
    "last": "A cell outside the named column has changed here.",
    "swap": "Two rows have changed places here, so other cells differ too.",
    "drop": "The tables have different numbers of rows here.",
    "add": "The tables have different numbers of rows here.",
    "new key": "A row has a new column here.",
    "lost key": "A row has lost a column here.",
    "renamed": "A column has another name here.",
}


def _changed_table(column: str, change: str) -> list[dict[str, str]]:
    table = deepcopy(ROWS)
    other = min(set(ROWS[0]) - {column})  # any column but the named one
    if change != "nothing":
        table[1][column] = "changed"
    match change:
        case "other":
            table[2][other] = "changed"
        case "last":
            table[0]["joined"] = "changed"
        case "last row":
            table[-1]["name"] = table[-1]["name"].upper()
        case "swap":
            table[0], table[2] = table[2], table[0]
        case "drop":
            table.pop()
        case "add":
            table.append(dict(table[0]))
        case "new key":
            table[2]["notes"] = ""
        case "lost key":
            del table[2][other]
        case "renamed":
            for row in table:
                row["year"] = row.pop("joined")
    return table


@sheet.exercise(
    needs="only_changed",
    points=2,
    hints=[
        "Write a small function that gives a row without that one column.",
        "Two lists of dicts can be compared with ==, which also notices a missing row.",
    ],
    cases={
        "only that column has changed": {"column": "country", "change": "column"},
        "another cell has changed too": {"column": "country", "change": "other"},
        "a cell of the last column has changed too": {"column": "name", "change": "last"},
        "the last row is gone": {"column": "joined", "change": "drop"},
        "a column was added": {"column": "joined", "change": "new key"},
        "only the last column has changed": {"column": "joined", "change": "column"},
        "a cell of the first column has changed too": {"column": "joined", "change": "other"},
        "nothing has changed": {"column": "country", "change": "nothing"},
        "a cell of the last row has changed too": {"column": "country", "change": "last row"},
        "a copy of a row was added": {"column": "country", "change": "add"},
        "a column is gone": {"column": "country", "change": "lost key"},
        "a column has another name": {"column": "name", "change": "renamed"},
        "two rows have changed places": {"column": "country", "change": "swap"},
    },
)
def no_damage(only_changed: Any, *, column: str, change: str) -> None:
    after = _changed_table(column, change)
    given_before = deepcopy(ROWS)
    given_after = deepcopy(after)
    got = only_changed(given_before, given_after, column)
    hint = "Your code changed a table. A check must only look."
    are_unchanged = given_before == ROWS and given_after == after
    demand(are_unchanged, "both tables are as they were", "one changed", hint)
    demand_type(got, bool | int, "True or False")
    expect("the result", got, change in ("column", "nothing"), _WHAT_HAPPENED[change])


@sheet.exercise(
    needs="make_set_year",
    points=4,
    hints=[
        "First collect the rows with that name. How many may there be?",
        "Make every check before you change anything. To refuse, raise ValueError with a sentence.",
        "A CSV cell is text, so store str(year).",
    ],
    cases={
        "one member": {"name": "Alva Berg", "year": 2019},
        "the last allowed year": {"name": "Bram Visser", "year": 2026},
        "the first allowed year": {"name": "Alva Berg", "year": 1990},
        "a year in the future": {"name": "Alva Berg", "year": 2027, "refusal": "1990 2026"},
        "a name that is not there": {"name": "Alva", "year": 2019, "refusal": "Alva"},
        "two members of one name": {"name": "Kim Lund", "year": 2019, "refusal": "2"},
        "a year too early": {"name": "Alva Berg", "year": 1989, "refusal": "1990 2026"},
        "a name that is like no other": {"name": "Nils Ek", "year": 2019, "refusal": "Nils Ek"},
        "a name in small letters": {"name": "alva berg", "year": 2019, "refusal": "alva berg"},
        "three members of one name": {
            "name": "Kim Lund",
            "year": 2019,
            "refusal": "3",
            "copies": 1,
        },
    },
)
def narrow_tool(
    make_set_year: Any, *, name: str, year: int, refusal: str = "", copies: int = 0
) -> None:
    extra_rows = [ROWS[-1]] * copies
    wanted = [dict(row) for row in ROWS + extra_rows]
    rows = deepcopy(wanted)
    made = make_set_year(rows)
    demand(callable(made), "a tool", repr(made), "`make_set_year` did not return a tool.")
    hint = "The function's name is the tool's name."
    expect("its name", getattr(made, "__name__", ""), "set_year", hint)
    model = FakeModel([tool_call("set_year", name=name, year=year), "That is all."])
    run = ToolLoopAgent(model, tools=[made]).generate("Fix the years.")
    [result] = run.steps[0].tool_results
    schema = run.steps[0].request.tools[0]["function"]
    demand(schema["description"], "a description", "none", "Give the tool a docstring.")
    types = {key: part.get("type") for key, part in schema["parameters"]["properties"].items()}
    hint = "The function's parameters and their type hints become the schema."
    expect("the schema's types", types, {"name": "string", "year": "integer"}, hint)
    if refusal:
        hint = "Your tool changed the table in a case where it must change nothing."
        demand(rows == wanted, "the call is refused, and the rows stay", rows, hint, run)
        hint = "Your tool raised no error, so this counts as a call that worked."
        demand(result.error, "the call is refused", result.content, hint, run)
        for word in refusal.split():
            # The 2 in 2019 does not say how many there are.
            is_there = re.search(rf"(?<!\d){re.escape(word)}(?!\d)", result.content)
            hint = "Your error lacks something that the table in the task asks for."
            demand(is_there, f"an error with {word!r} in it", result.error, hint, run)
        return
    hint = "This call is right, and your tool raised an error."
    demand(not result.error, "the call works", result.error, hint, run)
    hint = ""
    if rows == wanted:
        hint = "The `rows` that your function was given did not change."
    elif any(isinstance(row.get("joined"), int) for row in rows):
        hint = "The cell holds a number, and it must hold the year as text."
    member = next(row for row in wanted if row["name"] == name)
    member["joined"] = str(year)
    expect("the rows", rows, wanted, hint)
