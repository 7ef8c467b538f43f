"""Tells the watcher when the student's code is importing a library.

An import is slow on its first run, and a library that is stopped halfway stays broken.
"""

import builtins
import importlib
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Imports:
    """Follows the imports of the thread that made it. Any thread may read `is_loading`."""

    def __init__(self) -> None:
        self._thread = threading.get_ident()
        self._modules_at_start: int | None = None  # None unless an import is under way

    @property
    def is_loading(self) -> bool:
        """Whether an import is under way, and has found a module that was not loaded before.

        Without the second part, we would never stop `while True: import json`.
        """
        at_start = self._modules_at_start
        # Python adds a module to sys.modules before it runs the module's code.
        return at_start is not None and len(sys.modules) != at_start

    @contextmanager
    def followed(self) -> Iterator[None]:
        """Wrap Python's two ways to import, for the length of the `with` block."""
        import_statement = builtins.__import__
        import_module = importlib.import_module
        try:
            builtins.__import__ = self._wrapped(import_statement)
            importlib.import_module = self._wrapped(import_module)
            yield
        finally:
            builtins.__import__ = import_statement
            importlib.import_module = import_module

    def _wrapped(self, real_import: Callable[..., Any]) -> Callable[..., Any]:
        def noted_import(*args: Any, **kwargs: Any) -> Any:
            is_inside_another = self._modules_at_start is not None
            if is_inside_another or threading.get_ident() != self._thread:
                return real_import(*args, **kwargs)
            try:
                self._modules_at_start = len(sys.modules)
                return real_import(*args, **kwargs)
            finally:
                self._modules_at_start = None

        return noted_import
