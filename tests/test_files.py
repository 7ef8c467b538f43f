"""Reading text, and recognising the files that systems and tools leave behind."""

import pytest

from course_lib.files import decode_text, is_junk, read_text


def test_a_file_saved_on_windows_gives_the_same_text(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_bytes("Zoë\r\nAda\r\n".encode("utf-8-sig"))
    assert read_text(path) == "Zoë\nAda\n"
    assert decode_text(path.read_bytes(), "notes.txt") == "Zoë\nAda\n"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_refused_with_the_file_and_the_fix(tmp_path, encoding):
    path = tmp_path / "notes.txt"
    path.write_bytes("Zoë".encode(encoding))
    with pytest.raises(ValueError, match=r"notes\.txt.*UTF-8"):
        read_text(path)


@pytest.mark.parametrize("name", [".DS_Store", "~$marks.xlsx", "__MACOSX", "Thumbs.db"])
def test_what_a_system_leaves_behind_is_junk(name):
    assert is_junk(name)


@pytest.mark.parametrize("name", ["AGENT.md", "__init__.py", ".."])
def test_other_names_are_not_junk(name):
    assert not is_junk(name)
