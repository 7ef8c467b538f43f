"""The parts of the deck that follow class.toml. They are HTML both before and after Marp."""

import html
import re
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from course_lib.teacher.handout.outline import Outline

MAX_ROWS = 4


def _escaped(value: object) -> Markup:
    # Jinja spells an escaped quote differently. That would change `class_digest` for a teacher
    # called O'Neil, and the PDF that they have already built would be left out as stale.
    return Markup(html.escape(str(value)))


_TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).with_name("templates")),
    autoescape=True,
    finalize=_escaped,
    undefined=StrictUndefined,
)


def filled(deck: str, outline: Outline) -> str:
    """The deck, as Markdown or as HTML, with the title and the homework of this class."""
    for name, content in _parts(outline).items():
        deck = _with_content(deck, f'<div class="{name}">', content, "</div>")
    title = html.escape(outline.plan.title)
    return _with_content(deck, "<title>", title, "</title>", count=1)


def class_digest(outline: Outline) -> str:
    """A digest of all that the deck shows about this class."""
    return sha256(ascii(_parts(outline)).encode()).hexdigest()


def _with_content(text: str, start: str, content: str, end: str, count: int = 0) -> str:
    """The text with `content` between the tags `start` and `end`. A count of 0 means everywhere."""
    element = re.compile(f"{start}.*?{end}", re.DOTALL)
    return element.sub(lambda _: start + content + end, text, count=count)


def _parts(outline: Outline) -> dict[str, str]:
    """The HTML of each part, by the class of the <div> that holds it."""
    shown = outline.assignments
    if len(shown) > MAX_ROWS:
        shown = shown[: MAX_ROWS - 1]  # The last row says how many more there are.
    not_shown = len(outline.assignments) - len(shown)
    return {
        "class-title": _rendered("class-title.html", plan=outline.plan),
        "class-homework": _rendered(
            "class-homework.html", outline=outline, shown=shown, not_shown=not_shown
        ),
    }


def _rendered(template: str, **values: object) -> str:
    """The HTML on one line, because in Markdown an empty line would end it."""
    lines = _TEMPLATES.get_template(template).render(values).splitlines()
    return "".join(line.strip() for line in lines)
