"""Builds the decks with Marp, and notes what they were built from."""

import json
import os
import re
import shutil
import subprocess
from base64 import b64encode
from hashlib import sha256
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from course_lib.config.class_file import NAME
from course_lib.files import write_whole
from course_lib.teacher.generated import GeneratedFiles
from course_lib.teacher.handout.deck import class_digest, filled
from course_lib.teacher.handout.outline import Outline

MARP = "@marp-team/marp-cli@4.5.1"
STAMP = "build.json"
_NOTE = re.compile(r"(?s)<!--\n.*?-->")  # A directive, unlike a note, stays on one line.


def decks(slides: Path) -> list[Path]:
    return [path for path in sorted(slides.glob("*.md")) if b"marp: true" in path.read_bytes()]


def build(slides: Path, outline: Outline, files: GeneratedFiles) -> list[str]:
    """Bring every build up to date, as far as this computer can. Returns what to tell the user."""
    if not decks(slides):
        raise RuntimeError("There are no slides here. Run this in the course's top folder.")
    pages = _builds(slides / "deck.md")[:2]
    for path in pages:
        if path.exists():
            files.write(path, filled(path.read_text(encoding="utf-8"), outline).encode())
    stamp, wanted = _stamp(slides), digests(slides, outline)
    if all(stamp.get(name) == digest for name, digest in wanted.items()) and all(
        path.exists() for deck in decks(slides) for path in _builds(deck)
    ):
        return ["The slides are up to date."]
    if (npx := shutil.which("npx")) is None:
        if changed := changed_sources(slides):
            raise RuntimeError(
                f"To build your changes to {', '.join(changed)}, install Node.js 18 or later. "
                "The title and the homework in deck.html follow class.toml already."
            )
        return ["deck.html follows class.toml now. deck.pdf does not: that needs Node.js."]
    for deck in decks(slides):
        markdown = filled(_with_figures_inside(deck), outline)
        texts = [markdown, *[_NOTE.sub("", markdown)] * 2]
        for target, text in zip(_builds(deck), texts, strict=True):
            built = _built_by_marp(npx, text, target)
            if target in pages:
                built = filled(built.decode(), outline).encode()
            files.write(target, built)
    write_whole(slides / STAMP, f"{json.dumps(wanted, indent=1)}\n".encode())
    return ["Built the HTML and the PDF of each deck."]


def stale_parts(slides: Path, outline: Outline) -> list[str]:
    """A sentence for each build that no longer shows its sources."""
    notes = []
    if changed := changed_sources(slides):
        notes.append(
            f"Stale: the slides were built before your change to {', '.join(changed)}, or to a "
            "figure. Run `course slides`, which needs Node.js for this, and then this again."
        )
    own = slides / "deck.html"
    if own.exists() and filled(html := own.read_text(encoding="utf-8"), outline) != html:
        notes.append(
            "Stale: your own slides/deck.html is not yet this class's. Run `course slides`."
        )
    return notes


def changed_sources(slides: Path) -> list[str]:
    stamp = _stamp(slides)
    return [name for name, digest in digests(slides).items() if stamp.get(name) != digest]


def digests(slides: Path, outline: Outline | None = None) -> dict[str, str]:
    texts = {deck.name: _with_figures_inside(deck) for deck in decks(slides)}
    texts |= {path.name: path.read_text(encoding="utf-8") for path in slides.glob("theme.css")}
    found = {name: sha256(text.encode()).hexdigest() for name, text in texts.items()}
    return found | ({NAME: class_digest(outline)} if outline else {})


def _built_by_marp(npx: str, markdown: str, target: Path) -> bytes:
    browser = ["--browser-path", os.environ["CHROMIUM"]] if os.environ.get("CHROMIUM") else []
    options = ["--no-stdin", "--html", "--theme", str(target.with_name("theme.css")), *browser]
    with TemporaryDirectory() as folder:
        source, built = Path(folder, "deck.md"), Path(folder, target.name)
        source.write_text(markdown, encoding="utf-8")
        if subprocess.call([npx, "--yes", MARP, str(source), *options, "-o", str(built)]):
            raise RuntimeError(
                f"Marp could not build {target}. Its message is above. "
                "The title and the homework in deck.html follow class.toml all the same."
            )
        return built.read_bytes()


def _stamp(slides: Path) -> dict[str, str]:
    return dict(json.loads((slides / STAMP).read_bytes())) if (slides / STAMP).exists() else {}


def _builds(deck: Path) -> list[Path]:
    return [deck.with_name(f"{deck.stem}{end}") for end in (".html", "-students.html", ".pdf")]


def _with_figures_inside(deck: Path) -> str:
    """So that a built deck is one file, which can be copied anywhere."""

    def inline(match: re.Match[str]) -> str:
        svg = b64encode((deck.parent / match[2]).read_bytes()).decode()
        # Markdown refuses SVG as a data address, so this has to be HTML.
        return f'<p><img alt="{escape(match[1])}" src="data:image/svg+xml;base64,{svg}"></p>'

    return re.sub(r"!\[(.*)\]\((.+\.svg)\)", inline, deck.read_text(encoding="utf-8"))
