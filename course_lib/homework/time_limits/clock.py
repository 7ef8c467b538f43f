"""A clock for time limits. It stands still while the computer does."""

import time

LONGEST_TICK = 0.25


class Clock:
    """Read it many times a second. A longer gap means Ctrl+Z, a closed laptop or an overload."""

    def __init__(self) -> None:
        self._seconds, self._read_at = 0.0, time.monotonic()

    def now(self) -> float:
        earlier, self._read_at = self._read_at, time.monotonic()
        self._seconds += min(self._read_at - earlier, LONGEST_TICK)
        return self._seconds
