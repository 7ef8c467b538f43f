"""What a student was shown about their work. It gives no mark, but it can raise a doubt."""

import json
import re

MANIFEST = "submission.json"
FORMAT = 1
# What `check` shows, such as "cap: passed". A saved notebook holds this fact only as text.
_PASSED_CHECK = re.compile(r"(?P<exercise>\w+): passed")
Shown = dict[str, dict[str, bool]]  # by the id of a version: whether each exercise passed


def manifest_of(name: str, shown: Shown) -> bytes:
    return json.dumps({"format": FORMAT, "name": name, "shown": shown}).encode()


def shown_by_submit(manifest: bytes) -> Shown:
    """What `submit` showed. This is empty if the manifest is damaged, or from an old release."""
    try:
        shown = json.loads(manifest)["shown"]
        return {version: dict(results) for version, results in shown.items()}
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        return {}


def passed_in_saved_outputs(notebook: bytes) -> list[str]:
    """The exercises whose `check` was green when the notebook was saved."""
    passed = []
    try:
        for cell in json.loads(notebook)["cells"]:
            for output in cell.get("outputs", []):
                text = "".join(output.get("data", {}).get("text/plain", ""))
                if match := _PASSED_CHECK.fullmatch(text):
                    passed.append(match["exercise"])
    except (TypeError, AttributeError):  # Damaged outputs do not spoil the code.
        return []
    return passed
