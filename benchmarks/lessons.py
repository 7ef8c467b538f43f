"""How long each notebook takes from top to bottom, the start of its kernel included.

Run with: uv run python benchmarks/lessons.py
"""

from functools import partial
from pathlib import Path
from timeit import timeit

from course_lib.config.settings import go_offline
from course_lib.teacher.authoring.refresh import execute, notebooks_with_outputs

if __name__ == "__main__":
    go_offline()
    for path in notebooks_with_outputs(Path(__file__).parent.parent):
        print(f"{timeit(partial(execute, path), number=1):5.1f} s  {path.name}")
