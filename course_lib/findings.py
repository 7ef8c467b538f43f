"""What `course doctor` and `course prove` report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    subject: str  # what was checked
    text: str
    is_ok: bool

    def __str__(self) -> str:
        label = "ok " if self.is_ok else "FIX"
        return f"{label}  {self.subject}: {self.text}"
