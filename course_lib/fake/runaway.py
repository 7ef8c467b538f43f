"""Ends a loop that would ask a fake model for ever."""

import time

from course_lib.failures import Expected
from course_lib.models.types import Request

MAX_STEPS_IN_A_CONVERSATION = 200
MAX_REQUESTS_FOR_ONE_QUESTION = 1_000  # catches loops whose history does not grow
MAX_REQUESTS_WITHOUT_A_REST = 5_000
REST_SECONDS = 1.0
ERRORS_BEFORE_HALTING = 4


class EndlessLoopError(Expected, RuntimeError):
    """A fake model was asked more often than any lesson needs."""


class EndlessLoopHalted(BaseException):
    """The same, for a loop that catches every `Exception` and tries again."""


class RunawayGuard:
    def __init__(self) -> None:
        self._requests = 0
        self._for_this_question = 0
        self._previous_opening = ""
        self._errors = 0
        self._last_request_at = 0.0

    def count(self, request: Request) -> None:
        now = time.monotonic()
        if now - self._last_request_at > REST_SECONDS:
            self._requests = self._for_this_question = self._errors = 0
        self._last_request_at = now
        steps = _steps_in(request)
        if steps == 0:
            opening = repr(request.messages)
            if opening != self._previous_opening:  # This is a new question.
                self._for_this_question = 0
            self._previous_opening = opening
        else:
            self._previous_opening = ""
        self._requests += 1
        self._for_this_question += 1
        if self._for_this_question > MAX_REQUESTS_FOR_ONE_QUESTION:
            self._stop(f"{MAX_REQUESTS_FOR_ONE_QUESTION:,} requests for one question")
        if self._requests > MAX_REQUESTS_WITHOUT_A_REST:
            self._stop(f"{MAX_REQUESTS_WITHOUT_A_REST:,} requests without a rest")
        if steps >= MAX_STEPS_IN_A_CONVERSATION:
            self._stop(f"{MAX_STEPS_IN_A_CONVERSATION} steps in one conversation")

    def _stop(self, after: str) -> None:
        self._errors += 1
        self._requests = self._for_this_question = 0  # so that corrected code can run at once
        kind = EndlessLoopHalted if self._errors > ERRORS_BEFORE_HALTING else EndlessLoopError
        raise kind(
            f"This looks like an endless loop, so the fake model stopped it after {after}. "
            "A real model would have gone on, and charged for every step. Check that your loop "
            "appends each reply and each tool result, ends on a reply with no tool calls, "
            "and has a step cap."
        )


def _steps_in(request: Request) -> int:
    # The guard runs before the request is checked, so that refused requests count too.
    messages = request.messages if isinstance(request.messages, list) else []
    return sum(isinstance(m, dict) and m.get("role") == "assistant" for m in messages)
