"""The agents of lessons 19 and 20 on tasks that they were not tuned on, with a real model.

Run with: uv run python benchmarks/coding_agents.py FOLDER "The model and its server"
Each run is saved in FOLDER. A run that is there already is only scored, so it can be continued.
"""

import re
import sys
import tomllib
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path

from openai import OpenAIError

from course_lib import Run, ToolLoopAgent, get_model, load_run
from course_lib.coding import code_blocks

TASKS = Path(__file__).parent / "coding"
sys.path.insert(0, str(TASKS.parent.parent / "notebooks"))

from analyst import make_analyst  # noqa: E402
from coding_agent import briefing, make_agent  # noqa: E402


def recorded(path: Path, agent: ToolLoopAgent, prompt: str, label: str) -> Run:
    if not path.exists():
        if get_model().source == "fake":
            sys.exit(f"{path} is missing, and the fake cannot write code. Connect a real model.")
        with suppress(OpenAIError):  # Such a run counts as a failure.
            agent.generate(prompt)
        assert agent.last_run
        agent.last_run.save(path, label=f"Recorded unedited on {date.today()}: {label}.")
    return load_run(path)


def states(text: str, answer: str) -> bool:
    if re.fullmatch(r"-?[\d.]+", answer):
        numbers = re.findall(r"-?\d+(?:\.\d+)?", re.sub(r"(?<=\d),(?=\d{3})", "", text))
        return float(answer) in map(float, numbers)
    return re.search(rf"(?i)\b{re.escape(answer)}\b", text) is not None


def verdict_on_a_question(run: Run, answer: str) -> str:
    if run.stop_reason != "answered":
        return "no answer"
    if not states(run.text, answer):
        return "wrong"
    return "right" if len(run.steps) <= 2 else "right after a failed try"


def verdict_on_a_repair(run: Run) -> str:
    if run.stopped_by != "tests_pass":
        return "not repaired"
    edits = [call for step in run.steps for call in step.tool_calls if call.name == "edit"]
    return "repaired" if len(edits) == 1 else "repaired after a failed try"


def main(folder: Path, label: str) -> None:
    model = code_blocks(get_model())
    questions = tomllib.loads((TASKS / "questions.toml").read_text("utf-8"))["question"]
    repairs = tomllib.loads((TASKS / "repairs.toml").read_text("utf-8"))["repair"]
    verdicts = {}
    for number, question in enumerate(questions, start=1):
        name = f"question_{number:02}"
        agent = make_analyst(model, TASKS / "data" / question["file"])
        run = recorded(folder / f"{name}.json", agent, question["text"], label)
        verdicts[name] = verdict_on_a_question(run, question["answer"])
        print(name, verdicts[name], flush=True)
    for number, repair in enumerate(repairs, start=1):
        name = f"repair_{number:02}"
        files, task = dict(repair["files"]), repair["task"]
        agent = make_agent(model, files, task)
        run = recorded(folder / f"{name}.json", agent, briefing(files, task), label)
        verdicts[name] = verdict_on_a_repair(run)
        print(name, verdicts[name], flush=True)
    print()
    for verdict, count in sorted(Counter(verdicts.values()).items()):
        print(f"{count:3} {verdict}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
