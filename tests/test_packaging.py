import re
import subprocess

import pytest
from support import ROOT
from uv import find_uv_bin

EXPORT = ["export", "--locked", "--no-hashes", "--no-annotate", "--no-header", "--offline"]


def test_requirements_txt_is_the_export_of_the_lock():
    uv = find_uv_bin()
    exported = subprocess.check_output([uv, *EXPORT], cwd=ROOT, text=True)
    assert (ROOT / "requirements.txt").read_text(encoding="utf-8") == exported
    assert "-e ." in exported.splitlines()


def test_the_lock_names_only_pypi():
    hosts = set(re.findall(r"https?://([^/\"]+)", (ROOT / "uv.lock").read_text(encoding="utf-8")))
    assert hosts == {"pypi.org", "files.pythonhosted.org"}


PLATFORMS = [
    "x86_64-apple-darwin",
    "aarch64-apple-darwin",
    "x86_64-pc-windows-msvc",
    "aarch64-pc-windows-msvc",
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
]


@pytest.mark.install
@pytest.mark.parametrize("platform", PLATFORMS)
@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
def test_every_package_has_a_wheel(platform, python, tmp_path):
    """`uv sync` would try only the Python that runs the test."""
    uv = find_uv_bin()
    pins = tmp_path / "pins.txt"
    is_windows_on_arm = platform == "aarch64-pc-windows-msvc"
    extras = [] if is_windows_on_arm else ["--all-extras"]
    student = ["--no-dev", "--no-emit-project", *extras]
    pins.write_bytes(subprocess.check_output([uv, *EXPORT, *student], cwd=ROOT))
    where = ["--python-platform", platform, "--python-version", python, "--target", tmp_path]
    command = [uv, "pip", "install", "--dry-run", "--no-build", "--no-deps", "-r", pins, *where]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    if is_windows_on_arm and python == "3.11":  # INSTALL.md says so.
        assert "pyyaml" in done.stderr
    else:
        assert done.returncode == 0, done.stderr
