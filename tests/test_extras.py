from importlib import metadata

import pytest
from packaging.requirements import Requirement

from course_lib import extras


def test_a_missing_package_says_what_to_type(monkeypatch):
    extras.need("frameworks")

    def version(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "version", version)
    with pytest.raises(ImportError, match="course install frameworks"):
        extras.need("frameworks")
    with pytest.raises(ValueError, match="Choose from: frameworks, postgres"):
        extras.need("framework")


def test_pip_is_asked_for_the_package_without_its_marker(monkeypatch):
    commands = []

    def call(command):
        commands.append(command)
        return 0

    monkeypatch.delenv("UV", raising=False)
    monkeypatch.setattr(extras.subprocess, "call", call)
    assert extras.install("postgres")
    package = Requirement(commands[0][-1])
    assert package.name == "psycopg"
    assert package.extras == {"binary"}
    assert package.marker is None
