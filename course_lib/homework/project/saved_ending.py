"""Reads how a saved run ended.

Formats 1 and 2 store the stop condition that held only by its label, such as "step_count_is(10)"
or "has_tool_call('publish')". So this reader of stored data has to look into that text.
"""

from course_lib.agent.run import Run

_LABELS_OF_LIMITS = ("step_count_is(", "tokens_exceed(", "cost_exceeds(")


def has_finished_its_task(run: Run) -> bool:
    """Whether the run ended as it was meant to, and not at a limit, a pause or an error."""
    if run.stop_reason == "stop_condition":
        return not run.stop_detail.startswith(_LABELS_OF_LIMITS)
    return run.stop_reason in ("answered", "done")


def was_ended_by_tool(run: Run, tool_name: str) -> bool:
    """Whether the ending names this tool, as that of `has_tool_call` does."""
    return repr(tool_name) in run.stop_detail
