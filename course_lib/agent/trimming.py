"""Shortening a history without breaking it."""

from course_lib.models.types import Message


def keep_last(messages: list[Message], n: int) -> list[Message]:
    """The goal, plus the newest whole turns that fit in `n` messages.

    The goal is the first user message, with any instructions before it, and does not count
    towards `n`. A turn is a message with its tool results. The newest turn is always kept,
    and in a conversation so is the current question.
    """
    if isinstance(n, bool) or not isinstance(n, int) or n < 0:
        raise ValueError(f"keep_last needs a whole number of messages, 0 or more, not {n!r:.60}.")
    goal = messages[: _length_of_goal(messages)]
    later = messages[len(goal) :]
    turn_starts = [index for index, message in enumerate(later) if message["role"] != "tool"]
    if not turn_starts:
        return goal

    starts_that_fit = [index for index in turn_starts if len(later) - index <= n]
    start = starts_that_fit[0] if starts_that_fit else turn_starts[-1]
    kept = later[start:]

    dropped_questions = _questions_in(later[:start])
    if dropped_questions and not _questions_in(kept):
        current_question = dropped_questions[-1]
        return [*goal, current_question, *kept]
    return goal + kept


def _length_of_goal(messages: list[Message]) -> int:
    for index, message in enumerate(messages):
        if message["role"] == "user":
            return index + 1
    return 0


def _questions_in(messages: list[Message]) -> list[Message]:
    return [message for message in messages if message["role"] == "user"]
