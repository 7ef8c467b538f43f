"""A clock for time limits. It does not count the time in which the computer was paused."""

import time

LONGEST_TICK = 0.25


class Clock:
    """Read it many times a second. A longer gap means Ctrl+Z, a closed laptop or an overload."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._read_at = time.monotonic()

    def now(self) -> float:
        """The seconds since this clock was made, without the gaps."""
        earlier = self._read_at
        self._read_at = time.monotonic()
        self._seconds += min(self._read_at - earlier, LONGEST_TICK)
        return self._seconds
