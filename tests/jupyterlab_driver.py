"""Drives a real JupyterLab in Chromium, as a student would."""

import json
import os
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.request import Request, urlopen

from playwright.sync_api import expect, sync_playwright

QUIET_CHROMIUM = [
    *("--disable-background-networking", "--disable-component-update", "--disable-quic"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # The same with a network or none.
]
SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none"},  # Draw every cell.
    "apputils-extension/notification": {"fetchNews": "false"},
}
OFFLINE_LAB = [
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]


@contextmanager
def chromium_page(width=1280, height=720, profile=""):
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert path, "Install Chromium, or set CHROMIUM to the path of a browser like it."
    with sync_playwright() as playwright:
        options = {"executable_path": path, "args": QUIET_CHROMIUM}
        size = {"width": width, "height": height}
        if profile:
            browser = playwright.chromium.launch_persistent_context(
                profile, viewport=size, **options
            )
            yield browser.new_page()
        else:
            browser = playwright.chromium.launch(**options)
            yield browser.new_page(viewport=size)
        browser.close()


class Lab:
    def __init__(self, page, url, token):
        self.page, self._url, self._token = page, url, token

    def open(self, path):
        self.page.goto(f"{self._url}lab/tree/{path}?reset&token={self._token}")
        self.wait_until_idle()

    def save_and_reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self.wait_until_idle()

    def command(self, name, **arguments):
        script = "([name, args]) => jupyterapp.commands.execute(name, args).then(() => null)"
        self.page.evaluate(script, [name, arguments])

    def start_cell(self, index):
        """Run one cell, and do not wait for its end."""
        self.page.evaluate(
            """index => {
                jupyterapp.shell.currentWidget.content.activeCellIndex = index;
                jupyterapp.commands.execute("notebook:run-cell");
            }""",
            index,
        )

    def run_all(self):
        self.command("notebook:run-all-cells")
        self.wait_until_idle()

    def wait_until_idle(self):
        self.page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'",
            timeout=90_000,
        )
        expect(self.page.locator("#jupyterlab-splash")).to_have_count(0, timeout=30_000)


@contextmanager
def jupyterlab(folder, scratch, **size):
    for plugin, values in SETTINGS.items():
        path = scratch / f"settings/@jupyterlab/{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(values), encoding="utf-8")
    token = secrets.token_hex()
    environment = {
        **os.environ,
        "JUPYTER_TOKEN": token,
        "JUPYTER_RUNTIME_DIR": str(scratch / "runtime"),
        "JUPYTERLAB_SETTINGS_DIR": str(scratch / "settings"),
        "JUPYTERLAB_WORKSPACES_DIR": str(scratch / "workspaces"),
    }
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--expose-app-in-browser"]
    command = [sys.executable, "-m", "jupyterlab", *options, *OFFLINE_LAB]
    with (scratch / "lab.log").open("wb") as log:
        server = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
    try:
        url = _address_when_ready(scratch / "runtime", token)
        with chromium_page(**size) as page:
            yield Lab(page, url, token)
    finally:
        server.terminate()
        server.wait(30)


def _address_when_ready(runtime, token):
    for _ in range(300):
        time.sleep(0.2)
        try:
            url = json.loads(next(runtime.glob("jpserver-*.json")).read_bytes())["url"]
            urlopen(Request(f"{url}api/status", headers={"Authorization": f"token {token}"}))
        except (StopIteration, ValueError, OSError):
            continue
        return url
    raise TimeoutError("JupyterLab did not start. See lab.log.")
