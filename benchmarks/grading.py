"""`course grade` beside `nbgrader autograde`, on made-up classes that hand in the assigned work.

Run with: uv run --group authors python benchmarks/grading.py
"""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from runpy import run_path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import psutil

ROOT = Path(__file__).parent.parent
NOTEBOOKS = ["hw02_the_loop", "hw03_step_cap_and_budget", "hw05_stop_conditions", "capstone"]
made_up = SimpleNamespace(**run_path(str(ROOT / "tests/made_up_class.py")))


def grade(course: Path) -> tuple[float, float]:
    """Seconds, and the peak memory in MB of the command with its workers."""
    arguments = ["grade", str(course / "submitted"), "--out", str(course / "out")]
    start, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "course_lib", *arguments]
    process = psutil.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        time.sleep(0.2)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 1e6


def main(small: Path, large: Path) -> None:
    made_up.set_up_nbgrader(small, NOTEBOOKS)
    made_up.write_class(small / "submitted", 30, NOTEBOOKS)
    made_up.write_class(large / "submitted", 300, NOTEBOOKS)
    start = time.perf_counter()
    made_up.nbgrader(small, "autograde")
    theirs = time.perf_counter() - start
    (time_30, memory_30), (time_300, memory_300) = grade(small), grade(large)
    assert made_up.our_marks(small / "out") == made_up.nbgrader_marks(small)
    print(f"nbgrader, 30: {theirs:5.0f} s")
    print(
        f"ours, 30:     {time_30:5.0f} s, {memory_30:.0f} MB, {theirs / time_30:.1f} times faster"
    )
    print(
        f"ours, 300:    {time_300:5.0f} s, {memory_300:.0f} MB, {time_300 / time_30:.1f} times that"
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder, "small"), Path(folder, "large"))
