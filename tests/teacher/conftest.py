import shutil

import pytest
from support import ROOT

from course_lib.homework import catalogue


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    """A copy of the repository, as an instructor leaves it. Commands run in it, and give it out."""
    folder = tmp_path / "checkout"
    skipped = (
        ".git",
        ".venv",
        ".*_cache",
        ".hypothesis",
        ".course",
        "node_modules",
        "__pycache__",
    )
    skipped += ("replaced", ".generated.json")
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(*skipped))
    (folder / ".env").write_text("OPENAI_API_KEY=sk-instructor", encoding="utf-8")
    monkeypatch.chdir(folder)
    yield folder
    catalogue.use_own_checks({})
