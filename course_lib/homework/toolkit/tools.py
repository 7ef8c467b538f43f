"""Small tools for the checks. A tool fails if its argument starts with "dead"."""

from itertools import count

from course_lib.agent.tools import Tool, tool


def _unless_dead(argument: str, result: str) -> str:
    if argument.startswith("dead"):
        raise LookupError("404, not found")
    return result


@tool
def web_search(query: str) -> str:
    return _unless_dead(query, f"Results for {query.lower()}")


@tool
def read_page(url: str) -> str:
    return _unless_dead(url, f"The text of {url}")


@tool
def save_report(summary: str) -> str:
    return _unless_dead(summary, "Saved")


@tool
def list_reports() -> str:
    return "No reports"


@tool(execute=False)
def done(summary: str = "", sources: list[str] | None = None) -> None: ...


TOOLS = [list_reports, web_search, read_page, save_report, done]
TOOL_NAMES = [entry.name for entry in TOOLS]
FIRST_PARAMETER = {
    "web_search": "query",
    "read_page": "url",
    "save_report": "summary",
    "done": "summary",
}


def flaky_tools() -> list[Tool]:
    """The usual tools, but the page "flaky" fails at the first try, works, and fails again.

    There is also `bookmark`, which takes an address and does not read it.
    """
    tries = count(1)

    @tool
    def read_page(url: str) -> str:
        if url == "flaky" and next(tries) != 2:
            raise TimeoutError("The server is busy")
        return _unless_dead(url, f"The text of {url}")

    @tool
    def bookmark(url: str) -> str:
        return "Saved for later"

    return [list_reports, web_search, read_page, save_report, done, bookmark]
