"""Where Monty cannot run, the lessons' own code gets the results that it had in a real sandbox."""

import json
import sys
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from course_lib.browser import IN_BROWSER
from course_lib.failures import Expected
from course_lib.files import read_text

SAVED_RESULTS = Path(__file__).with_name("saved_results.json")
_WHERE = "in a browser" if IN_BROWSER else "on this computer, which lacks pydantic-monty"


class NoSandbox(Expected, ImportError):
    """Code was not run, because there is no safe place for it."""


class SavedSandbox:
    """It runs nothing. It knows a result only for the very same code and the very same files."""

    def __init__(self, files: dict[str, bytes]) -> None:
        self._files_digest = digest_of(files)

    def run(self, code: str) -> tuple[str, str | None]:
        saved = _saved_results().get(key_of(code, self._files_digest))
        if saved is None:
            raise NoSandbox(
                f"The sandbox cannot run {_WHERE}, and no result is saved for this code and these "
                "files. The code was not run. The sandbox works in an installed copy of the course "
                "on Linux, on a Mac, and on Windows with an x64 Python."
            )
        _say_that_results_are_saved(_number_of_the_cell())
        self._files_digest = saved["files_after"]
        return saved["output"], saved["error"]


def digest_of(files: dict[str, bytes]) -> str:
    # Windows ends its lines in another way, which makes no difference to the code.
    contents = [(name, files[name].replace(b"\r\n", b"\n")) for name in sorted(files)]
    return sha256(repr(contents).encode()).hexdigest()[:16]


def key_of(code: str, files_digest: str) -> str:
    return sha256(ascii((code, files_digest)).encode()).hexdigest()[:16]


@cache
def _saved_results() -> Any:
    return json.loads(read_text(SAVED_RESULTS))


def _number_of_the_cell() -> int:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell.execution_count if shell else 0


@cache  # so that it prints once in each cell
def _say_that_results_are_saved(cell_number: int) -> None:
    print(f"The sandbox cannot run {_WHERE}. These results were saved when the same code ran.")
