"""Three questions for a short talk about a project, made from the student's own run."""

from course_lib.agent.loading import run_in
from course_lib.agent.log import call_text, counted, one_line
from course_lib.agent.record import ToolResult
from course_lib.homework.project.files import FOLDER, RUN_FILE
from course_lib.models.types import ToolCall


def questions_on(files: dict[str, bytes]) -> list[str]:
    try:
        run = run_in(files[f"{FOLDER}/{RUN_FILE}"], RUN_FILE)
    except (KeyError, ValueError):
        return []
    calls = [(s.number, c, r) for s in run.steps for c, r in s.calls_with_results if r]
    if not calls:
        return []

    def told(number: int, call: ToolCall, result: ToolResult) -> str:
        made, got = one_line(call_text(call), 120), one_line(result.content, 120)
        return f"Step {number} calls {made}, and gets: {got}"

    first, middle = calls[0], max(calls[1:-1] or calls[-1:], key=lambda c: len(c[1].arguments))
    failed = next((call for call in calls if call[2].status == "failed"), None)
    second = f"{told(*middle)} If the model had made a mistake in that call, what would catch it?"
    if failed:
        second = f"{told(*failed)} Which line of yours caused that, and how does it help the model?"
    return [
        f"{told(*first)} Show me the code that made this result. What did you leave out, and why?",
        second,
        f"The run ends after {counted(len(run.steps), 'step')}, by "
        f"{run.stopped_by or run.stop_reason}. Had the model skipped {middle[1].name}, what would "
        "have happened, and what would have stopped the run?",
    ]
