import re
import subprocess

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
