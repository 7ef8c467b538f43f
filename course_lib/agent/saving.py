"""A run as a JSON file.

A message is sent many times but saved once, in the file's pool, and named by its index there.
A step names only the messages that come after those `repeated` from the request before it.
"""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from uuid import UUID

from pydantic_core import to_jsonable_python

from course_lib.agent.record import RunRecord, ToolResult
from course_lib.config.keys import hide_keys
from course_lib.config.settings import remember_all_keys
from course_lib.files import write_whole
from course_lib.models.history import repeated_in
from course_lib.models.types import Message

FORMAT = 3  # Format 2 has no `pause` and no `side_runs`, and format 1 also has no `repeated`.
MAX_BYTES = 50_000_000


def save_run(run: RunRecord, path: Path, pause_id: UUID | None) -> None:
    pool: dict[str, int] = {}
    entry = _run_entry(run, pool)  # This fills the pool.
    saved = {"format": FORMAT, "run": entry, "pool": [json.loads(text) for text in pool]}
    if pause_id is not None:
        saved["pause"] = str(pause_id)
    remember_all_keys()
    data = (hide_keys(json.dumps(saved, indent=1, default=asdict)) + "\n").encode()
    if len(data) > MAX_BYTES:
        raise ValueError(f"This run takes over {MAX_BYTES // 10**6} MB, too much to save.")
    write_whole(path, data)


def _run_entry(run: RunRecord, pool: dict[str, int]) -> dict[str, Any]:
    def pooled(entries: list[dict[str, Any]]) -> list[int]:
        return [pool.setdefault(json.dumps(entry), len(pool)) for entry in entries]

    steps = []
    earlier: list[Message] = []
    for step in run.steps:
        request = step.request
        repeated = repeated_in(request.messages, earlier)
        entry = {key: value for key, value in vars(step).items() if key != "request"}
        entry["repeated"] = repeated
        entry["shown"] = pooled(request.messages[repeated:])
        entry["tools"] = pooled(request.tools)
        entry["tool_choice"] = request.tool_choice
        entry["tool_results"] = [_result_entry(result, pool) for result in step.tool_results]
        entry["side_runs"] = [_run_entry(side_run, pool) for side_run in step.side_runs]
        steps.append(entry)
        earlier = request.messages
    head = {field.name: getattr(run, field.name) for field in fields(RunRecord)}
    return head | {"messages": pooled(run.messages), "steps": steps}


def _result_entry(result: ToolResult, pool: dict[str, int]) -> dict[str, Any]:
    if result.sub_run:
        return vars(result) | {"output": None, "sub_run": _run_entry(result.sub_run, pool)}
    return vars(result) | {"output": _plain_output(result)}


def _plain_output(result: ToolResult) -> Any:
    if isinstance(result.output, str | None):
        return result.output
    try:
        if result.status == "done":
            return to_jsonable_python(result.output, fallback=str)
        return json.loads(result.content)  # as it was then, even if the object has changed since
    except ValueError:
        return result.content
