"""What a worker uses in place of Jupyter's kernel: a notebook's variables, and IPython's syntax."""

import ast
import re
import sys
from collections.abc import Iterable
from functools import partial
from types import ModuleType

from course_lib.homework.case_runner import Namespace


def do_nothing(*args: object, **kwargs: object) -> None:
    pass


def parse_cell(source: str) -> ast.Module:
    """A line such as `%time x = 1` becomes a call of `get_ipython()`, as it does in Jupyter."""
    try:
        return ast.parse(source)
    except SyntaxError:
        from IPython.core.inputtransformer2 import TransformerManager  # slow, and rarely needed

        return ast.parse(TransformerManager().transform_cell(source))  # type: ignore[no-untyped-call]


class _Shell:
    """What `get_ipython()` returns. `%pip` and `!` lines do nothing, but timed code still runs."""

    system = staticmethod(do_nothing)
    getoutput = staticmethod(do_nothing)

    def __init__(self, names: Namespace) -> None:
        self._names = names

    def run_line_magic(self, magic: str, line: str) -> None:
        if magic in ("time", "capture"):
            exec(compile(parse_cell(line), "<cell>", "exec"), self._names)

    def run_cell_magic(self, magic: str, options: str, cell: str) -> None:
        self.run_line_magic(magic, cell)


class Variables:
    """A notebook's variables, and which other ones each of them may depend on."""

    def __init__(self) -> None:
        module = ModuleType("notebook_of_student")
        sys.modules[module.__name__] = module  # dataclasses and pydantic look for it there.
        self.names = vars(module)
        self.names["display"] = do_nothing
        self.names["get_ipython"] = partial(_Shell, self.names)
        self._before_the_cell = dict(self.names)
        self._words_in_cell_of: dict[str, frozenset[str]] = {}

    def note_changes(self, source: str) -> set[str]:
        """Call this after each cell. It returns the names that got a new value in that cell."""
        before = self._before_the_cell
        words = frozenset(re.findall(r"\w+", source))
        changed = set()
        for name, value in self.names.items():
            if name not in before or before[name] is not value:
                changed.add(name)
                self._words_in_cell_of[name] = words
        self._before_the_cell = dict(self.names)
        return changed

    def used_by(self, names: Iterable[str]) -> set[str]:
        """These names, every word in the cells that define them, and so on for those words."""
        found = set()
        waiting = list(names)
        while waiting:
            name = waiting.pop()
            if name not in found:
                found.add(name)
                waiting += self._words_in_cell_of.get(name, ())
        return found
