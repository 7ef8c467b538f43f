"""Keeps every test, and every notebook kernel that a test starts, offline."""

import os
import sys
from uuid import uuid4

import nbval.kernel
import pytest
from jupyter_client import KernelManager

from course_lib.config.settings import go_offline

OWN_ENVIRONMENT = dict(os.environ)


def pytest_configure(config):
    is_worker = hasattr(config, "workerinput")
    # A process that only hands out work keeps its settings, for its workers to inherit.
    if is_worker or not config.getoption("numprocesses", None):
        go_offline()


def _on_local_sockets(**options):
    """Another test can take a TCP port before the kernel binds it, and then the kernel hangs."""
    return KernelManager(**options, transport="ipc", ip=f"@course-{uuid4().hex}")


if sys.platform == "linux":
    nbval.kernel.KernelManager = _on_local_sockets


@pytest.fixture(autouse=True)
def _own_settings(request, monkeypatch):
    if request.node.get_closest_marker("own_settings"):
        monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
        for name, value in OWN_ENVIRONMENT.items():
            monkeypatch.setenv(name, value)
