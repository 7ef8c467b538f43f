"""The panels that act, in JupyterLab, while a student does other things with the kernel."""

import itertools
import time

import nbformat
import pytest
from jupyterlab_driver import jupyterlab
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import expect

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group(__name__)]
expect.set_options(timeout=30_000)

SET_UP = """
import time
from pathlib import Path
from course_lib import *
from course_lib.views import agent_panel, approval_panel, hand_panel

def note(line):
    with Path("log.txt").open("a", encoding="utf-8") as log:
        print(line, file=log)

@tool(needs_approval=True)
def pay(amount: int):
    note(f"paid {amount}")

def circles(request):
    note(request.messages[0]["content"])
    return tool_call("nothing")

Path("log.txt").write_text("")
Path("free").unlink(missing_ok=True)
"""
BUSY = 'print("busy", "now")\nwhile not Path("free").exists():\n    time.sleep(0.05)'
LIVE = 'agent_panel(ToolLoopAgent(FakeModel(circles, pause=0.3), stop_when=[]), "Go")'
APPROVAL = """
agent = ToolLoopAgent(FakeModel([tool_call("pay", amount=48000), "The end."]), tools=[pay])
approval_panel(agent, agent.generate("Pay"))
"""
HAND = 'hand_panel(lambda you: ToolLoopAgent(you, tools=[pay]), "Pay")'
NUMBERS = itertools.count()


class Notebook:
    """Three cells: the set-up, a panel, and one that keeps the kernel busy until it is freed."""

    def __init__(self, lab, folder, panel_code):
        self.lab = lab
        self.folder = folder
        self.name = f"{next(NUMBERS)}.ipynb"
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        cells = [new_code_cell(code) for code in (SET_UP, panel_code, BUSY)]
        nbformat.write(new_notebook(cells=cells, metadata=kernel), folder / self.name)
        lab.open(self.name)
        lab.start_cell(0)
        lab.start_cell(1)
        self.panel = lab.page.locator(".widget-vbox").first
        expect(self.panel).to_be_visible()

    def button(self, name):
        return self.panel.get_by_role("button", name=name)

    def click(self, *names):
        for name in names:
            self.button(name).click()

    def make_busy(self):
        self.lab.start_cell(2)
        expect(self.lab.page.locator(".jp-OutputArea-output").last).to_contain_text("busy now")

    def free(self):
        (self.folder / "free").touch()

    @property
    def log(self):
        return (self.folder / "log.txt").read_text(encoding="utf-8").splitlines()

    def wait_until_nothing_runs(self):
        for _ in range(10):
            before = self.log
            time.sleep(1.5)  # five steps of the fake
            if self.log == before:
                return
        pytest.fail("The model is still being asked.")


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    folder = tmp_path_factory.mktemp("busy")
    with jupyterlab(folder, tmp_path_factory.mktemp("scratch")) as lab:
        yield lambda panel_code: Notebook(lab, folder, panel_code)


@pytest.fixture
def running(notebook):
    live = notebook(LIVE)
    live.click("Start")
    expect(live.panel).to_contain_text("Step 2")
    return live


@pytest.mark.parametrize(
    ("clicks", "outcome", "paid"),
    [(["Approve", "Deny"], "will not run", []), (["Approve"], "will run", ["paid 48000"])],
)
def test_what_is_shown_at_resume_happens(notebook, clicks, outcome, paid):
    approval = notebook(APPROVAL)
    approval.make_busy()
    approval.click(*clicks, "Resume")
    expect(approval.panel.get_by_text(outcome)).to_be_visible()
    for name in ("Deny", "Approve", "Resume"):
        expect(approval.button(name)).to_be_disabled()
    approval.free()
    expect(approval.panel).to_contain_text("The end.")
    assert approval.log == paid


def test_by_hand_the_newest_text_is_sent_and_approve_is_final(notebook):
    hand = notebook(HAND)
    hand.click("pay", "Send the call")
    expect(hand.panel).to_contain_text("must be a whole number")
    hand.make_busy()
    box = hand.panel.get_by_role("textbox")
    for amount in ("48000", "480"):
        box.fill(amount)
        box.blur()
    hand.click("Send the call")
    expect(box).to_be_disabled()
    hand.free()
    expect(hand.panel).to_contain_text("pay(amount=480)")

    (hand.folder / "free").unlink()
    hand.make_busy()
    hand.click("Approve")
    expect(hand.button("Deny")).to_be_disabled()
    hand.free()
    expect(hand.panel).to_contain_text("3 messages")
    assert hand.log == ["paid 480"]


def test_after_a_reload_nothing_starts_that_the_notebook_cannot_keep(notebook):
    approval = notebook(APPROVAL)
    approval.lab.wait_until_idle()
    approval.lab.save_and_reload()
    expect(approval.panel).to_contain_text("The page was reloaded")
    expect(approval.button("Resume")).to_have_count(0)
    approval.lab.start_cell(1)
    approval.click("Resume")
    expect(approval.lab.page.get_by_text("The whole run:")).to_be_visible()


def test_enter_asks_the_whole_question_that_was_typed_while_busy(notebook):
    live = notebook(LIVE)
    live.make_busy()
    box = live.panel.get_by_role("textbox")
    box.press_sequentially(" where?")
    box.press("Enter")
    live.free()
    expect(live.panel).to_contain_text("Step 1")
    live.click("Stop")
    expect(live.panel).to_contain_text("interrupted")
    assert set(live.log) == {box.input_value()}
    assert "where?" in live.log[0]


def test_no_step_starts_while_the_kernel_is_busy(running):
    running.make_busy()
    expect(running.panel).to_contain_text("Waiting while the kernel is busy")
    asked = running.log
    running.click("Stop")
    running.free()
    expect(running.panel).to_contain_text("interrupted")
    assert running.log == asked


@pytest.mark.parametrize("busy", [False, True])
def test_an_interrupt_ends_the_run(running, busy):
    if busy:
        running.make_busy()
    running.lab.command("notebook:interrupt-kernel")
    expect(running.panel).to_contain_text("interrupted")


@pytest.mark.parametrize("command", ["run-cell", "clear-cell-output", "delete-cell"])
def test_a_run_that_is_no_longer_shown_ends(running, command):
    running.lab.command(f"notebook:{command}")
    running.wait_until_nothing_runs()


def test_the_newest_card_is_in_view_and_the_run_outlives_the_kernel(running):
    expect(running.panel).to_contain_text("Step 8")
    running.click("Stop")
    expect(running.panel.get_by_text("The run was interrupted.")).to_be_in_viewport()
    expect(running.panel.get_by_role("button", name="Start")).to_be_in_viewport()
    lab = running.lab
    expect(lab.page.get_by_text("The whole run:")).to_be_visible()
    lab.command("docmanager:save")
    lab.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.shutdown()")
    lab.open(running.name)
    lab.page.get_by_text("The whole run:").click()
    expect(lab.page.get_by_text("Step 8")).to_be_visible()
