"""One rule says where the course folder is, and no command overwrites work without keeping it."""

import errno
import os
from pathlib import Path

import pytest
from made_up_class import write
from support import ROOT, course

from course_lib import get_model
from course_lib.config import folder
from course_lib.config.folder import course_folder
from course_lib.files import keep_copy, write_whole
from course_lib.research import ReportStore, configured_world, store
from course_lib.teacher.generated import generated_files


@pytest.fixture
def projects(tmp_path, monkeypatch):
    """A folder with other work's settings, and a course in it."""
    other = {".env": b"COURSE_MODEL=openai/other\nOPENAI_API_KEY=other", "class.toml": b"broken"}
    write(tmp_path, other | {"course/course_lib/a": b"", "course/notebooks/deep/a": b""})
    monkeypatch.chdir(tmp_path / "course/notebooks/deep")
    monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
    return tmp_path.resolve()


def test_nothing_above_the_course_folder_is_read_or_written(projects):
    before = (projects / ".env").read_bytes()
    assert get_model().name == "fake-cheap"
    assert configured_world().web_search("ferry")
    assert str(projects / "course/.env") in course("connect", "fake")
    said = course("research", "When does the ferry to Skarvö leave?")
    assert str(projects / "course/.course/reports.db") in said
    assert (projects / ".env").read_bytes() == before
    assert {path.name for path in projects.iterdir()} == {".env", "class.toml", "course"}


def test_outside_every_course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert course_folder() == ROOT
    monkeypatch.setattr(folder, "LIBRARY", tmp_path / "site-packages/course_lib")
    assert course_folder() == Path.cwd()


def test_reports_that_a_wheel_kept_in_the_home_folder_come_along(projects, monkeypatch):
    released = (ROOT / "tests/released/2dc1bfe/reports.db").read_bytes()
    write(projects, {"home/.llm-agents-course/reports.db": released})
    monkeypatch.setattr(Path, "home", lambda: projects / "home")
    monkeypatch.setattr(store, "is_from_a_wheel", lambda: True)
    assert ReportStore().save("And now?", "More.", []) == 2
    assert len(ReportStore().latest()) == 2


def test_only_what_a_person_changed_is_kept(tmp_path):
    page = tmp_path / "pages/a.html"
    for version in (b"1", b"2", b"3"):
        with generated_files(tmp_path) as files:
            files.write(page, version)
        if version == b"2":
            assert files.kept == {}
            page.write_bytes(b"mine")
    assert files.kept == {page: tmp_path / "replaced/pages/a.old.html"}
    assert page.read_bytes() == b"3"
    assert files.kept[page].read_bytes() == b"mine"


def test_a_copy_never_replaces_another(tmp_path):
    path = tmp_path / "a.txt"
    for text in (b"1", b"2", b"1"):
        path.write_bytes(text)
        keep_copy(path, "old")
    copies = {copy.name: copy.read_bytes() for copy in tmp_path.glob("a.old*")}
    assert copies == {"a.old.txt": b"1", "a.old2.txt": b"2"}


def test_a_full_disk_names_the_file_and_leaves_the_old_one(tmp_path, monkeypatch):
    def full(path, data):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write(tmp_path, {"a.txt": b"old"})
    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(OSError, match=r"The disk is full.*a\.txt"):
        write_whole(tmp_path / "a.txt", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]
