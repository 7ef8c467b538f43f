"""`python_tool`: the tool `run_python`, with which a model runs code of its own."""

from pathlib import Path
from typing import Protocol

from course_lib.agent.tools import Tool, tool
from course_lib.coding.folder import read_folder
from course_lib.coding.limits import MAX_CODE_CHARACTERS, Limits
from course_lib.coding.result import CodeResult, code_result
from course_lib.coding.saved import SavedSandbox


class _RunsCode(Protocol):
    def run(self, code: str) -> tuple[str, str | None]: ...


def python_tool(
    folder: str | Path | None = None,
    *,
    seconds: float = 10,
    megabytes: float = 500,
    characters: int = 4_000,
) -> Tool:
    """The tool `run_python(code)`. The code works in a sandbox, on a copy of `folder` made now.

    Args:
        seconds: The time for one call.
        megabytes: The memory for one call.
        characters: How much of the output the model is shown.
    """
    limits = Limits(seconds, megabytes, characters)
    sandbox = _sandbox_with({} if folder is None else read_folder(folder), limits)

    def run_python(code: str) -> CodeResult:
        """Run a Python program, and get what it prints.

        It can open the files in its working folder. There is no network, no pandas and no numpy.
        Use modules such as csv, json, re, math, statistics, datetime and collections.
        Variables are not kept between calls, so send a whole program each time.
        """
        if len(code) > MAX_CODE_CHARACTERS:
            raise ValueError(f"The code is over {MAX_CODE_CHARACTERS:,} characters. Send less.")
        output, error = sandbox.run(code)
        return code_result(output, error, limits.characters)

    return tool(run_python)


def _sandbox_with(files: dict[str, bytes], limits: Limits) -> _RunsCode:
    try:
        from course_lib.coding.sandbox import Sandbox
    except ModuleNotFoundError:
        return SavedSandbox(files)  # Never `exec`: code from a model runs in a sandbox, or nowhere.
    return Sandbox(files, limits)
