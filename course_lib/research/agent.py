"""The research agent behind `course research` and `course serve`."""

from course_lib.agent.loop import ToolLoopAgent
from course_lib.agent.stop import step_count_is
from course_lib.models.types import Model
from course_lib.research.world import World

INSTRUCTIONS = (
    "You are a careful researcher. Search, then read the pages that matter. Use only facts from "
    "pages that you have read, and say so if you find nothing. Save one report with its sources."
)
STEP_CAP = 20
TOKEN_BUDGET = 100_000


def research_agent(
    model: Model, world: World, *, cap: int = STEP_CAP, token_budget: int = TOKEN_BUDGET
) -> ToolLoopAgent:
    """An agent that searches, reads and saves a report, within a cap and a budget."""
    return ToolLoopAgent(
        model,
        instructions=INSTRUCTIONS,
        tools=world.tools,
        stop_when=step_count_is(cap),
        token_budget=token_budget,
    )
