"""The panels use two things that ipykernel and ipywidgets do not promise to keep."""

from types import SimpleNamespace

import pytest
from IPython.core.events import EventManager, available_events

from course_lib.views import kernel
from course_lib.views.run_panel import RunPanel


def test_a_kernel_without_the_interrupt_handler_gives_a_warning(monkeypatch):
    shell = SimpleNamespace(kernel=object(), events=EventManager(None, available_events))
    monkeypatch.setattr(kernel, "get_ipython", lambda: shell)
    with pytest.warns(RuntimeWarning, match="Stop button"):
        kernel.KernelWatch()


def test_a_panel_refuses_to_start_if_its_views_cannot_be_counted(monkeypatch):
    monkeypatch.setattr(RunPanel, "has_trait", lambda panel, name: name != "_view_count")
    with pytest.raises(RuntimeError, match="ipywidgets"):
        RunPanel()
