"""`.handout.json`, which says what a handout was given. Any other content is a student's work."""

import json
import time
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path

MANIFEST = ".handout.json"
FORMAT = 1


@dataclass(frozen=True)
class Manifest:
    files: dict[str, str]  # the digest of each file, as it was given
    made: float | None = None  # when the instructor made it. The first release did not store this.
    # During an update: every digest that we may have written to each file.
    under_way: dict[str, list[str]] = field(default_factory=dict)

    def our_digests(self, name: str) -> set[str]:
        """A file that has one of these digests holds no work of a student's."""
        digests = set(self.under_way.get(name, []))
        if name in self.files:
            digests.add(self.files[name])
        return digests

    def names(self) -> set[str]:
        return self.files.keys() | self.under_way.keys()

    def as_bytes(self) -> bytes:
        stored: dict[str, object] = {"format": FORMAT, "made": self.made, "files": self.files}
        if self.under_way:
            stored["under_way"] = self.under_way
        return json.dumps(stored, indent=1).encode()


def read_manifest(folder: Path) -> Manifest | None:
    """The folder's manifest, or None if it is missing or damaged."""
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
        return Manifest(dict(stored["files"]), stored.get("made"), stored.get("under_way", {}))
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def made_at(source: Path) -> float:
    """The time to store in a handout that is made from `source`.

    A copy of a handout keeps that handout's time. One from the instructor's files is made now.
    """
    manifest = read_manifest(source)
    if manifest is None or manifest.made is None:
        return time.time()
    return float(manifest.made)


def digests_of(files: dict[str, bytes]) -> dict[str, str]:
    return {name: sha256(data).hexdigest() for name, data in files.items()}


def digest_of_file(path: Path) -> str | None:
    return sha256(path.read_bytes()).hexdigest() if path.is_file() else None
