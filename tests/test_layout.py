"""Imports point one way, and nothing heavy is loaded before it is needed."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

from support import ROOT

# A package may import those on earlier lines, and none on its own line.
LAYERS = [
    {"failures", "files"},
    {"browser"},
    {"config"},
    {"models", "extras"},
    {"agent", "wire"},
    {"providers", "invoices", "research"},
    {"fake", "views"},
    {"model_choice"},
    {"homework", "doctor"},
    {"teacher"},
    {"cli"},
    {"", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
    for path in (ROOT / "course_lib").rglob("*.py")
}


def imported_by(path):
    """Every module of ours, also those imported inside a function or only for their types."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
            yield from {name if name in MODULES else node.module for name in names} & {*MODULES}
        elif isinstance(node, ast.Import):
            yield from {alias.name for alias in node.names} & {*MODULES}


IMPORTS = {module: set(imported_by(path)) for module, path in MODULES.items()}


def package(module):
    return [*module.split("."), ""][1]


def test_imports_point_one_way():
    upwards = [
        f"{module} imports {other}"
        for module, others in IMPORTS.items()
        for other in others
        if package(other) != package(module) and LEVEL[package(other)] >= LEVEL[package(module)]
    ]
    assert upwards == []


def test_there_is_no_circle():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(MODULES)


def loaded_after(code):
    heavy = "{'openai', 'matplotlib', 'ipywidgets', 'sqlalchemy'}"
    script = f"import sys\nfrom course_lib import *\n{code}\nprint(*{heavy} & set(sys.modules))"
    return subprocess.check_output([sys.executable, "-c", script], text=True).split()


def test_importing_the_library_loads_nothing_heavy():
    assert loaded_after("") == []


def test_an_invoice_question_loads_only_the_client():
    agent = "ToolLoopAgent(get_model(), tools=invoice_tools())"
    code = f"from course_lib.invoices import *\n{agent}.generate('The total for 2025?')"
    assert loaded_after(code) == ["openai"]
