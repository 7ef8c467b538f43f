"""Records lesson 09's two agents on the model in your settings. This may cost money.

Run with: uv run python benchmarks/real_model.py FOLDER "The model and its server"

Each agent gets each question once, and every run is saved, also one that ends with an error. Runs
that are in the folder already are kept, so the script can be stopped and started again.
"""

import sys
from contextlib import suppress
from datetime import date
from pathlib import Path

import nbformat
import openai

import course_lib
from course_lib.research import QUESTIONS, practice_world, research_agent

LESSON = Path(__file__).parent.parent / "notebooks/09_real_models.ipynb"


def main(folder: str, described: str) -> None:
    world, model = practice_world(), course_lib.get_model()
    lesson = {**vars(course_lib), "world": world}
    for cell in nbformat.read(LESSON, 4).cells:
        if "recorded" in cell.metadata.get("tags", ()):
            exec(cell.source, lesson)
    for number, question in enumerate(QUESTIONS):
        plain, guided = research_agent(model, world), lesson["guided"](model)
        for name, agent in {"plain": plain, "guided": guided}.items():
            path = Path(folder, f"{name}_{number:02}.json")
            if not path.exists():
                with suppress(openai.APIStatusError):
                    agent.generate(question.text)
                agent.last_run.save(path, f"Recorded unedited on {date.today()}: {described}")
                print(path.name, repr(agent.last_run), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
