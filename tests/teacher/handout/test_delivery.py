import json
import zipfile
from pathlib import Path

import pytest
from support import ROOT

from course_lib.teacher.handout.delivery import write_folder, write_zip
from course_lib.teacher.handout.manifest import MANIFEST


def contents(folder):
    return {path.name: path.read_text(encoding="utf-8") for path in folder.glob("[!.]*")}


def test_an_update_loses_no_work(tmp_path):
    names = ["untouched.md", "edited.md", "same.md", "dropped.md", "dropped_but_edited.md"]
    write_folder(dict.fromkeys(names, b"1"), tmp_path)
    for name in ("edited.md", "same.md", "dropped_but_edited.md", "own.md"):
        (tmp_path / name).write_bytes(b"mine")
    mine = dict.fromkeys(("edited.md", "same.md", "dropped_but_edited.md", "own.md"), "mine")

    for version in ("2", "2", "3"):
        new = version.encode()
        write_folder({"untouched.md": new, "edited.md": new, "same.md": b"1"}, tmp_path)
        assert contents(tmp_path) == {**mine, "untouched.md": version, "edited.new.md": version}

    (tmp_path / "edited.new.md").write_bytes(b"mine too")
    said = write_folder({"edited.md": b"4"}, tmp_path)
    assert contents(tmp_path) == {**mine, "edited.new.md": "mine too", "edited.new2.md": "4"}
    assert said[1].startswith("Go on working in your own files.")


def test_a_file_that_must_be_current_is_replaced_and_the_edit_kept(tmp_path):
    write_folder({"class.toml": b"1"}, tmp_path)
    (tmp_path / "class.toml").write_bytes(b"mine")
    write_folder({"class.toml": b"2"}, tmp_path)
    assert contents(tmp_path) == {"class.toml": "2", "class.mine.toml": "mine"}


def test_a_manifest_of_the_release_is_understood(tmp_path):
    digest = "6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b"  # of "1"
    (tmp_path / MANIFEST).write_bytes(json.dumps({"format": 1, "files": {"a": digest}}).encode())
    (tmp_path / "a").write_bytes(b"1")
    write_folder({"a": b"2"}, tmp_path, made=5)
    assert contents(tmp_path) == {"a": "2"}


@pytest.mark.parametrize("writes", range(5))
@pytest.mark.parametrize("then", [b"2", b"3"])
def test_it_can_be_stopped_in_the_middle_of_any_write(tmp_path, monkeypatch, writes, then):
    write_folder(dict.fromkeys("abc", b"1"), tmp_path)
    write = Path.write_bytes
    written = []

    def until_killed(path, data):
        if len(written) == writes:
            write(path, b"half")
            raise KeyboardInterrupt
        write(path, data)
        written.append(path)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "write_bytes", until_killed)
        write_folder(dict.fromkeys("abc", b"2"), tmp_path)
    write_folder(dict.fromkeys("abc", then), tmp_path)
    assert contents(tmp_path) == dict.fromkeys("abc", then.decode())


def test_a_stopped_zip_leaves_the_old_one(tmp_path, monkeypatch):
    def fail(*paths):
        raise KeyboardInterrupt

    path = tmp_path / "course.zip"
    write_zip({"a": b"1"}, path, 1)
    before = path.read_bytes()
    monkeypatch.setattr(Path, "replace", fail)
    with pytest.raises(KeyboardInterrupt):
        write_zip({"a": b"2"}, path, 2)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_a_zip_is_kept_unless_it_is_an_untouched_handout(tmp_path):
    path = tmp_path / "course.zip"
    path.write_bytes(b"my photos")
    for version in (b"1", b"2"):
        write_zip({"a": version}, path, 1)
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("course/mine.txt", "mine")
    write_zip({"a": b"3"}, path, 1)
    assert (tmp_path / "course.old.zip").read_bytes() == b"my photos"
    assert zipfile.ZipFile(tmp_path / "course.old2.zip").read("course/mine.txt") == b"mine"
    assert len(list(tmp_path.iterdir())) == 3


def test_wrong_places_are_refused(tmp_path):
    files = {"notebooks/a": b"1", "course_lib/b": b"1"}
    write_folder(files, tmp_path / "course", made=2)
    (tmp_path / "photos/notebooks").mkdir(parents=True)
    for folder, message in {
        ROOT: "holds the solutions",
        tmp_path: "There is a course in",
        tmp_path / "course/notebooks": "is a part of the course",
        tmp_path / "photos": "holds other files",
        tmp_path / "course": "is newer than this copy",
    }.items():
        with pytest.raises(ValueError, match=message):
            write_folder(files, folder, made=1)
