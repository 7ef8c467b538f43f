"""A pause for approval can be resumed once, whichever process tries it.

Whoever resumes a saved pause must first create a file for it, in the folder `.resumed` beside the
saved run. Only one process can create a file. Each result is then added to that file.
"""

import json
import os
from pathlib import Path
from threading import Lock
from uuid import UUID, uuid4

from course_lib.agent.record import ToolResult

FOLDER = ".resumed"
_one_thread_at_a_time = Lock()


class Pause:
    def __init__(self, id: UUID | None = None, saved_in: Path | None = None) -> None:
        self._id = id
        self._records: list[Path] = []  # one for each folder in which the pause is saved
        self._is_claimed = False
        self._results: list[ToolResult] = []
        if saved_in is not None:
            self._add_record_for(saved_in)

    @classmethod
    def of_unknown_state(cls) -> "Pause":
        """Nothing says whether it was resumed, so it must not be resumed now."""
        pause = cls()
        pause._is_claimed = True
        return pause

    def id_for_saving(self, path: Path) -> UUID | None:
        """The id to save with the run. It is None if the pause cannot be resumed any more."""
        with _one_thread_at_a_time:
            if self._is_claimed or any(record.exists() for record in self._records):
                return None
            self._id = self._id or uuid4()
            self._add_record_for(path)
            return self._id

    def claim(self) -> bool:
        """True for the first caller only."""
        with _one_thread_at_a_time:
            if self._is_claimed:
                return False
            for record in sorted(self._records):
                record.parent.mkdir(exist_ok=True)
                try:
                    record.touch(0o600, exist_ok=False)
                except FileExistsError:
                    return False
            self._is_claimed = True
            return True

    def note(self, result: ToolResult) -> None:
        self._results.append(result)
        entry = [result.call_id, result.name, result.status, result.content, result.error]
        for record in self._records:
            with record.open("a", encoding="utf-8") as file:
                file.write(json.dumps(entry) + "\n")
                file.flush()
                os.fsync(file.fileno())

    def known_results(self) -> list[ToolResult]:
        """What the first resume has noted so far, here or in another process."""
        results = list(self._results)
        for record in self._records:
            if record.exists():
                whole_lines = record.read_bytes().split(b"\n")[:-1]
                for line in whole_lines:
                    call_id, name, status, content, error = json.loads(line)
                    results.append(ToolResult(call_id, name, status, content, error=error))
        return results

    def _add_record_for(self, saved_run: Path) -> None:
        record = saved_run.resolve().parent / FOLDER / str(self._id)
        if record not in self._records:
            self._records.append(record)
