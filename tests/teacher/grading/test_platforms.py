"""A learning platform is one file and one line."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import pytest
from made_up_class import gradebook, notebook, write
from support import ROOT

from course_lib.teacher.grading import batch, platforms
from course_lib.teacher.grading.roster import read_roster

GRADING = Path(batch.__file__).parent


@pytest.fixture
def toy_platform():
    """Register the example in the package's docstring."""
    example = re.search(r"    import re\n.*PLATFORM = Toy\(\)", platforms.__doc__, re.DOTALL)
    module = {}
    exec(textwrap.dedent(example[0]), module)
    platforms.PLATFORMS.insert(0, module["PLATFORM"])
    yield
    platforms.PLATFORMS.remove(module["PLATFORM"])


def test_the_example_platform_goes_from_download_to_upload(toy_platform, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "solutions", tmp_path / "solutions")
    files = {
        "solutions/assigned.txt": b"errors_stop\ncost_stop",
        "in/toy-17-Bo Ek-hw5.ipynb": json.dumps(notebook("hw05_stop_conditions")).encode(),
        "export.csv": b"Toy id,Learner,Room,Capstone mark\n16,Bo Ek,A,\n17,Bo Ek,B,\n",
    }
    monkeypatch.chdir(write(tmp_path, files))

    batch.grade(Path("in"), Path("out"), Path("solutions"), roster=Path("export.csv"), say=len)

    assert gradebook(Path("out"))["Bo Ek (17)"]["total"] == "6"
    upload = Path("out/upload/grades.csv").read_text(encoding="utf-8")
    assert upload.splitlines() == ["Toy id,Learner,Capstone mark", "17,Bo Ek,6"]


def test_every_platform_file_is_registered():
    files = {path.stem for path in (GRADING / "platforms").glob("*.py")} - {"__init__", "base"}
    registered = {type(platform).__module__.split(".")[-1] for platform in platforms.PLATFORMS}
    assert files == registered


@pytest.mark.parametrize("platform", platforms.PLATFORMS, ids=lambda platform: platform.name)
def test_no_other_file_names_a_platform(platform):
    whole_word = re.compile(rf"\b{re.escape(platform.name)}\b")
    for path in [*GRADING.glob("*.py"), *GRADING.glob("templates/*")]:
        assert not whole_word.search(path.read_text(encoding="utf-8")), path


def test_an_export_that_is_sure_is_preferred_to_one_that_is_a_guess(tmp_path):
    """This first cell also looks like Moodle's "Participant 12"."""
    path = tmp_path / "export.csv"
    path.write_bytes(b"Student,ID,Section,A (1),B (2),C (3),D (4)\nStudent 12,7,A,,,,\n")
    assert read_roster(path).export.platform.name == "Canvas"
