"""The server of lesson 22, through HTTP and in a browser."""

import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

import chat_page
import httpx2
import pytest
from jupyterlab_driver import chromium_page
from playwright.sync_api import expect
from support import ROOT

from course_lib import FakeModel, Reply, ToolLoopAgent, Usage, load_run, tool, tool_call
from course_lib.research.endpoint import serving

TOTAL = "What is the total of our invoices for 2025?"
REMIND = 'Call send_reminder with customer="Hotel Nord"'


@contextmanager
def users(folder, make_agent=chat_page.make_agent):
    homes = [folder / "ada", folder / "ben"]
    with serving(chat_page.make_app(make_agent, homes)) as address:
        headers = [{"Authorization": f"Bearer {chat_page.secret_of(home)}"} for home in homes]
        with (
            httpx2.Client(base_url=address, headers=headers[0], trust_env=False) as ada,
            httpx2.Client(base_url=address, headers=headers[1], trust_env=False) as ben,
        ):
            yield ada, ben


def ask(user, text):
    return user.post("/ask", json={"text": text}).status_code


def state(user):
    return user.get("/state").json()


def decide(user, version, approved=True):
    return user.post("/decide", json={"version": version, "approved": approved}).status_code


def test_one_user_cannot_read_or_approve_anothers_run(tmp_path):
    with users(tmp_path) as (ada, ben):
        assert [ask(ada, TOTAL), ask(ada, REMIND), ask(ada, TOTAL)] == [200, 200, 409]
        assert (state(ben)["lines"], state(ben)["tokens_left"]) == ([], 20_000)
        assert decide(ben, state(ada)["version"]) == 409
        for secret in (b"", b"Bearer", b"Bearer \xe5"):
            assert ben.get("/state", headers={"Authorization": secret}).status_code == 401
    assert list(tmp_path.rglob("reminders.txt")) == []


def test_an_approval_waits_across_a_restart_and_works_once(tmp_path):
    with users(tmp_path) as (ada, _):
        ask(ada, REMIND)
    with users(tmp_path) as (ada, _):
        version = state(ada)["version"]
        assert decide(ada, version, "yes") == 422
        assert [decide(ada, version), decide(ada, version)] == [200, 409]
        spent = load_run(tmp_path / "ada/run.json").usage.total_tokens
        assert state(ada)["tokens_left"] == 20_000 - spent
        assert ask(ada, REMIND.replace("Nord", "Syd")) == 200
        assert decide(ada, version) == 409  # from an old window
        assert decide(ada, state(ada)["version"], False) == 200
    assert (tmp_path / "ada/reminders.txt").read_text() == '"Hotel Nord"\n'
    log = next(tmp_path.glob("ada/log_*")).read_text()
    actions = [json.loads(line)["action"] for line in log.splitlines()]
    assert (actions, "Hotel" in log) == (["ask", "approve", "ask", "deny"], False)


def test_an_approval_that_was_stopped_midway_is_not_run_again(tmp_path):
    with users(tmp_path) as (ada, _):
        ask(ada, REMIND)
        assert load_run(tmp_path / "ada/run.json").pause.claim()  # as a killed server leaves it
        assert decide(ada, state(ada)["version"]) == 200
        assert "It is not known whether this call ran" in str(state(ada)["lines"])
        assert ask(ada, TOTAL) == 200
    assert not (tmp_path / "ada/reminders.txt").exists()


def test_an_old_window_cannot_approve_a_call_of_a_new_chat(tmp_path):
    with users(tmp_path) as (ada, _):
        ask(ada, REMIND)
        old = state(ada)
        assert ada.post("/new").status_code == 200
        assert (state(ada)["lines"], state(ada)["tokens_left"]) == ([], old["tokens_left"])
        ask(ada, REMIND)
        assert decide(ada, old["version"]) == 409
    assert len(list(tmp_path.glob("ada/run*.json"))) == 2


def test_the_budget_is_for_each_user(tmp_path):
    costly = Reply(tool_calls=[tool_call("nothing")], usage=Usage(9_000, 0))
    with users(tmp_path, lambda home: ToolLoopAgent(lambda request: costly)) as (ada, ben):
        assert [ask(ada, "Go"), ask(ada, "Go"), ask(ben, "Go")] == [200, 429, 200]
        assert state(ada)["lines"][-1] == ["loop", "The run ended as token_budget."]


def test_bad_input_and_a_failing_model_lose_nothing(tmp_path):
    def model(request):
        if request.messages[-1]["content"] == "Fail":
            raise RuntimeError("a detail for the log")
        return "Hello"

    with users(tmp_path, lambda home: ToolLoopAgent(model)) as (ada, _):
        assert [ask(ada, text) for text in ("Hi", " ", "x" * 2_001)] == [200, 422, 422]
        assert ask(ada, "Fail") == 502
        assert ask(ada, "Hi again") == 200
        said = [text for _, text in state(ada)["lines"]]
    assert said == ["Hi", "Hello", "Fail", "Hi again", "Hello"]
    assert "a detail for the log" in next(tmp_path.glob("ada/log_*")).read_text()


@pytest.mark.browser
def test_steps_show_as_they_happen_and_text_stays_text(tmp_path):
    may_go_on = threading.Event()
    hostile = "<img src=x onerror=\"document.title='changed'\">"

    @tool
    def slow() -> str:
        """Wait."""
        may_go_on.wait(30)
        return hostile

    def make_agent(home):
        return ToolLoopAgent(FakeModel([tool_call("slow"), hostile]), tools=[slow])

    with users(tmp_path, make_agent) as (ada, ben), chromium_page() as page:
        page.goto(f"{ada.base_url}/#{chat_page.secret_of(tmp_path / 'ada')}")
        page.get_by_label("Your message").fill("Go")
        page.keyboard.press("Enter")
        expect(page.locator(".call")).to_have_text("slow()")
        page.reload()
        expect(page.locator("#status")).to_have_text("Working…")
        assert (ask(ada, "Again"), state(ben)["is_working"]) == (409, False)
        may_go_on.set()
        expect(page.locator(".assistant")).to_have_text(hostile)
        assert (page.locator("img").count(), page.title()) == (0, "Chat with an agent")


@contextmanager
def program(folder, port=0):
    command = [sys.executable, ROOT / "notebooks/chat_page.py", "Ada", "ben", "--port", str(port)]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield [server.stdout.readline().split()[1] for _ in range(2)]
        finally:
            server.kill()


@pytest.mark.browser
def test_the_lessons_own_steps(tmp_path):
    with chromium_page(900, 620) as page:
        with program(tmp_path) as (ada, ben):
            page.goto(ada)
            for text, shown in [(TOTAL, "1,284,500 kr"), (REMIND, "Approve")]:
                page.get_by_label("Your message").fill(text)
                page.get_by_role("button", name="Send").click()
                expect(page.get_by_text(shown)).to_be_visible(timeout=20_000)
            expect(page.get_by_role("button", name="Approve")).to_be_in_viewport()
            expect(page.get_by_role("button", name="Approve")).to_be_enabled()
            page.screenshot(path=tmp_path / "chat_page.png", full_page=True)  # for the lesson
        expect(page.locator("#status")).to_have_text("The server does not answer.")
        with program(tmp_path, re.search(r"127\.0\.0\.1:(\d+)", ada)[1]) as links:
            assert links == [ada, ben]
            page.get_by_role("button", name="Approve").dblclick()
            expect(page.locator(".tool").last).to_contain_text("was sent", timeout=20_000)
            page.goto(ben)
            expect(page.locator("#status")).to_have_text("Tokens left today: 20000")
            assert page.locator("#lines p").count() == 0
    assert (tmp_path / "my_work/chat/user_ada/reminders.txt").read_text() == '"Hotel Nord"\n'
