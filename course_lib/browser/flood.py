"""Cuts off a flood of output, which would freeze the tab before the student can stop the cell."""

import time
from collections.abc import Callable
from typing import Any

MAX_PIECES = 2_000  # A `print` is two pieces.
MAX_CHARACTERS = 2_000_000
PIECES_FOR_A_DISPLAY = 10  # A table or a picture costs a browser more than a line does.
QUIET_SECONDS = 1  # After such a pause we count again, since a widget can be used for hours.
_NOTE = (
    "\n[There is too much output, so the rest is not shown. "
    "If the cell does not end, press the stop button.]\n"
)


class _Allowance:
    def __init__(self, write_note: Callable[[str], object]) -> None:
        self._write_note = write_note
        self._last_time = 0.0
        self.start_again()

    def start_again(self, *cell: object) -> None:
        self._pieces = 0
        self._characters = 0

    def has_room_for(self, pieces: int, characters: int) -> bool:
        if time.monotonic() - self._last_time > QUIET_SECONDS:
            self.start_again()
        self._last_time = time.monotonic()
        if self._is_used_up():
            return False
        self._pieces += pieces
        self._characters += characters
        if self._is_used_up():
            self._write_note(_NOTE)
        return not self._is_used_up()

    def _is_used_up(self) -> bool:
        return self._pieces > MAX_PIECES or self._characters > MAX_CHARACTERS


def limit_output(shell: Any) -> None:
    from pyodide_kernel import LiteStream, stdout_stream

    usual_write, usual_publish = LiteStream.write, shell.display_pub.publish
    allowance = _Allowance(lambda note: usual_write(stdout_stream, note))

    def write(stream: object, text: str) -> None:
        if allowance.has_room_for(1, len(text)):
            usual_write(stream, text)

    def publish(*arguments: Any, **options: Any) -> None:
        if allowance.has_room_for(PIECES_FOR_A_DISPLAY, 0):
            usual_publish(*arguments, **options)

    LiteStream.write = write
    shell.display_pub.publish = publish
    shell.events.register("pre_run_cell", allowance.start_again)
