import sqlite3

import ipywidgets as widgets
import pytest
from widget_driver import press

from course_lib import ToolLoopAgent, load_run, tool
from course_lib.invoices import invoice_tools
from course_lib.views import hand_panel

BUTTON = widgets.Button | widgets.ToggleButton


def parts(widget, kind):
    inner = [found for child in getattr(widget, "children", ()) for found in parts(child, kind)]
    return [widget, *inner] if isinstance(widget, kind) else inner


def button(panel, label):
    return next(b for b in parts(panel, BUTTON) if b.description.startswith(label))


def shown(panel):
    return "".join(html.value for html in parts(panel, widgets.HTML))


def move(panel, name, *values):
    button(panel, name).click()
    for box, value in zip(parts(panel, widgets.Textarea | widgets.Dropdown), values, strict=True):
        box.value = value
    press(button(panel, "Send"))


def test_a_whole_run_with_a_mistake(tmp_path):
    def clerk(model):
        return ToolLoopAgent(model, tools=invoice_tools())

    panel = hand_panel(clerk, "<b>Count</b>", save_as=tmp_path / "run.json")
    assert "&lt;b&gt;Count" in shown(panel)
    move(panel, "count_invoices", "last year")
    assert "year must be a whole number" in shown(panel)
    move(panel, "count_invoices", "2025")
    assert "412" in shown(panel)
    move(panel, "Answer", "412.")
    button(panel, "Save").click()
    saved = load_run(tmp_path / "run.json")
    assert [step.source for step in saved.steps] == ["person"] * 2
    assert saved.text == "412."
    press(button(panel, "Play again"))
    assert panel.run is None
    assert "412" not in shown(panel)


def test_the_ending_appears_below_the_last_request():
    panel = hand_panel(ToolLoopAgent, "A long question")
    move(panel, "Answer", "Yes.")
    assert shown(panel).index("A long question") < shown(panel).index("answered")


def test_save_asks_before_it_replaces_a_different_run(tmp_path):
    path = tmp_path / "run.json"
    panel = hand_panel(ToolLoopAgent, "Hi", save_as=path)
    move(panel, "Answer", "First")
    button(panel, "Save").click()
    button(panel, "Save").click()
    assert "different run" not in shown(panel)
    press(button(panel, "Play again"))
    move(panel, "Answer", "Second")
    button(panel, "Save").click()
    button(panel, "Save").click()
    assert "different run" in shown(panel)
    assert load_run(path).text == "First"
    button(panel, "Replace it").click()
    assert load_run(path).text == "Second"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("decision", "rows"), [("Approve", [("x" * 9_000,)]), ("Deny", [])])
def test_approval_and_a_tool_that_must_stay_on_its_thread(decision, rows):
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE notes (text)")

    @tool(needs_approval=True)
    def note(text: str):
        database.execute("INSERT INTO notes VALUES (?)", [text])

    panel = hand_panel(lambda model: ToolLoopAgent(model, tools=[note]), "Note it.")
    move(panel, "note", "x" * 9_000)
    assert "x" * 9_000 in shown(panel)
    other = button(panel, "Deny" if decision == "Approve" else "Approve")
    press(button(panel, decision))
    assert other.disabled
    assert database.execute("SELECT * FROM notes").fetchall() == rows


def test_only_what_tool_choice_allows():
    def forced(model):
        return ToolLoopAgent(model, tools=invoice_tools(), tool_choice="sum_invoices")

    labels = [b.description for b in parts(hand_panel(forced, "Go"), BUTTON)]
    assert labels == ["sum_invoices", "Send the call"]


def test_mistakes_in_the_set_up_are_shown():
    assert "needs a task" in shown(hand_panel(ToolLoopAgent))
    assert "ZeroDivisionError" in shown(hand_panel(lambda model: 1 / 0))
    with pytest.raises(TypeError, match="function that is given the model"):
        hand_panel(ToolLoopAgent(print), "Go")
