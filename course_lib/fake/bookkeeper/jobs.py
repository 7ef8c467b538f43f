"""Which of the offered tools does which job. The fake can tell only from a tool's name."""

import re

from course_lib.fake.bookkeeper.question import STATISTICS
from course_lib.fake.conversation import Conversation, OfferedTool

# A name has up to three parts, as in get_total_by_year: a verb, the job, and more words.
# Every word must be known, so the fake never calls a tool such as send_invoices.
_VERB = "(?:get|fetch|list|load|find|read|query|search|lookup|calculate|compute)"
_MORE_WORDS = (
    "(?:_(?:all|the|of|by|for|in|per|year|invoices?|amounts?|numbers|values|rows|data|kr))*"
)
_NAMES_BY_JOB = {
    "convert": "convert(?:_currency|_amount)?(?:_to_kr)?|to_kr",
    "sum": "(?:invoices?_)?(?:sum|total|add_up|add_(?:numbers|amounts|values))",
    "count": "(?:invoices?_)?count|number|(?:all_)?invoices",
    **{statistic: statistic for statistic in STATISTICS},
}


def tools_by_job(conversation: Conversation) -> dict[str, OfferedTool]:
    """The first offered tool for each job. A job that no tool does is left out."""
    tools: dict[str, OfferedTool] = {}
    for tool in conversation.tools.values():
        for job, names in _NAMES_BY_JOB.items():
            if re.fullmatch(f"(?:{_VERB}_)?(?:{names}){_MORE_WORDS}", tool.name.lower()):
                tools.setdefault(job, tool)
    return tools
