"""`course grade` beside `nbgrader autograde`, on made-up classes that hand in the assigned work.

Run with: uv run --group authors python benchmarks/grading.py
"""

import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil

ROOT = Path(__file__).parent.parent
NOTEBOOKS = ["hw02_the_loop", "hw03_step_cap_and_budget", "hw05_stop_conditions", "capstone"]
# tests/ is not a package, so this file is loaded by its path.
made_up = SimpleNamespace(**run_path(str(ROOT / "tests/made_up_class.py")))


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # the peak, of the command with its workers

    def __str__(self) -> str:
        return f"{self.seconds:5.0f} s, {self.megabytes:.0f} MB"


def grade(course: Path) -> Cost:
    arguments = ["grade", str(course / "submitted"), "--out", str(course / "out")]
    start = time.perf_counter()
    peak = 0
    command = [sys.executable, "-m", "course_lib", *arguments]
    process = psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            in_use = sum(each.memory_info().rss for each in [process, *process.children()])
            peak = max(peak, in_use)
        time.sleep(0.2)
    assert process.returncode == 0
    return Cost(time.perf_counter() - start, peak / 1e6)


def main(small: Path, large: Path) -> None:
    made_up.set_up_nbgrader(small, NOTEBOOKS)
    made_up.write_class(small / "submitted", 30, NOTEBOOKS)
    made_up.write_class(large / "submitted", 300, NOTEBOOKS)
    start = time.perf_counter()
    made_up.nbgrader(small, "autograde")
    theirs = time.perf_counter() - start
    ours_30 = grade(small)
    ours_300 = grade(large)
    assert made_up.our_marks(small / "out") == made_up.nbgrader_marks(small)
    print(f"nbgrader, 30: {theirs:5.0f} s")
    print(f"ours, 30:     {ours_30}, {theirs / ours_30.seconds:.1f} times faster")
    print(f"ours, 300:    {ours_300}, {ours_300.seconds / ours_30.seconds:.1f} times that")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder, "small"), Path(folder, "large"))
