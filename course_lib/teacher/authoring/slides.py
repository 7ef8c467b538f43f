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
from course_lib.files import read_text, write_whole
from course_lib.teacher.generated import GeneratedFiles
from course_lib.teacher.handout.deck import class_digest, filled
from course_lib.teacher.handout.outline import Outline

MARP = "@marp-team/marp-cli@4.5.1"
STAMP = "build.json"
_NOTE = re.compile(r"(?s)<!--\n.*?-->")  # A directive, unlike a note, stays on one line.
_FIGURE = re.compile(r"!\[(?P<description>.*)\]\((?P<path>.+\.svg)\)")  # ![A loop](loop.svg)
_FOLLOW_CLASS_FILE = ("deck.html", "deck-students.html")


def decks(slides: Path) -> list[Path]:
    return [path for path in sorted(slides.glob("*.md")) if b"marp: true" in path.read_bytes()]


def build(slides: Path, outline: Outline, files: GeneratedFiles) -> str:
    """Bring every build up to date, as far as this computer can. Returns what to tell the user."""
    if not decks(slides):
        raise RuntimeError("There are no slides here. Run this in the course's top folder.")
    for name in _FOLLOW_CLASS_FILE:
        page = slides / name
        if page.exists():
            files.write(page, filled(read_text(page), outline).encode())
    if _is_up_to_date(slides, outline):
        return "The slides are up to date."

    npx = shutil.which("npx")
    if npx is None:
        changed = changed_sources(slides)
        if changed:
            raise RuntimeError(
                f"To build your changes to {', '.join(changed)}, install Node.js 18 or later. "
                "The title and the homework in deck.html follow class.toml already."
            )
        return "deck.html follows class.toml now. deck.pdf does not: that needs Node.js."
    stamp = json.dumps(digests(slides, outline), indent=1)
    for deck in decks(slides):
        _build_deck(npx, deck, outline, files)
    write_whole(slides / STAMP, f"{stamp}\n".encode())
    return "Built the HTML and the PDF of each deck."


def stale_parts(slides: Path, outline: Outline) -> list[str]:
    """A sentence for each build that no longer shows its sources."""
    notes = []
    changed = changed_sources(slides)
    if changed:
        notes.append(
            f"Stale: the slides were built before your change to {', '.join(changed)}, or to a "
            "figure. Run `course slides`, which needs Node.js for this, and then this again."
        )
    own_deck = slides / "deck.html"
    if own_deck.exists():
        html = read_text(own_deck)
        if filled(html, outline) != html:
            notes.append(
                "Stale: your own slides/deck.html does not follow class.toml. Run `course slides`."
            )
    return notes


def changed_sources(slides: Path) -> list[str]:
    stamp = _stamp(slides)
    return [name for name, digest in digests(slides).items() if stamp.get(name) != digest]


def digests(slides: Path, outline: Outline | None = None) -> dict[str, str]:
    """A digest of each source of the slides. With an outline, class.toml counts as a source."""
    texts = {deck.name: _with_figures_inside(deck) for deck in decks(slides)}
    theme = slides / "theme.css"
    if theme.exists():
        texts[theme.name] = read_text(theme)
    found = {name: sha256(text.encode()).hexdigest() for name, text in texts.items()}
    if outline:
        found[NAME] = class_digest(outline)
    return found


def _is_up_to_date(slides: Path, outline: Outline) -> bool:
    for deck in decks(slides):
        if not all(path.exists() for path in _builds(deck)):
            return False
    stamp = _stamp(slides)
    return all(stamp.get(name) == digest for name, digest in digests(slides, outline).items())


def _build_deck(npx: str, deck: Path, outline: Outline, files: GeneratedFiles) -> None:
    with_notes = filled(_with_figures_inside(deck), outline)
    without_notes = _NOTE.sub("", with_notes)
    own_html, students_html, pdf = _builds(deck)
    markdown_for = {own_html: with_notes, students_html: without_notes, pdf: without_notes}
    for target, markdown in markdown_for.items():
        built = _built_by_marp(npx, markdown, target)
        if target.name in _FOLLOW_CLASS_FILE:
            built = filled(built.decode(), outline).encode()
        files.write(target, built)


def _built_by_marp(npx: str, markdown: str, target: Path) -> bytes:
    options = ["--no-stdin", "--html", "--theme", str(target.with_name("theme.css"))]
    if os.environ.get("CHROMIUM"):
        options += ["--browser-path", os.environ["CHROMIUM"]]
    with TemporaryDirectory() as folder:
        source = Path(folder, "deck.md")
        built = Path(folder, target.name)
        source.write_text(markdown, encoding="utf-8")
        exit_code = subprocess.call([npx, "--yes", MARP, str(source), *options, "-o", str(built)])
        if exit_code != 0:
            raise RuntimeError(
                f"Marp could not build {target}. Its message is above. "
                "The title and the homework in deck.html follow class.toml already."
            )
        return built.read_bytes()


def _stamp(slides: Path) -> dict[str, str]:
    """The digests of the sources, as they were at the last build."""
    path = slides / STAMP
    return dict(json.loads(path.read_bytes())) if path.exists() else {}


def _builds(deck: Path) -> list[Path]:
    return [deck.with_name(f"{deck.stem}{end}") for end in (".html", "-students.html", ".pdf")]


def _with_figures_inside(deck: Path) -> str:
    """The deck's Markdown with each figure embedded, so that a built deck is a single file."""

    def embedded(figure: re.Match[str]) -> str:
        svg = b64encode((deck.parent / figure["path"]).read_bytes()).decode()
        description = escape(figure["description"])
        # Markdown refuses SVG as a data address, so this has to be HTML.
        return f'<p><img alt="{description}" src="data:image/svg+xml;base64,{svg}"></p>'

    return _FIGURE.sub(embedded, read_text(deck))
