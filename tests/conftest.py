import pytest
from hypothesis import settings
from support import LoopbackServer

settings.register_profile("course", derandomize=True, deadline=None, database=None)
settings.load_profile("course")


@pytest.fixture
def server():
    with LoopbackServer() as running:
        yield running


@pytest.fixture
def dotenv(tmp_path, monkeypatch):
    """Work in a subfolder of a new course folder, and give the path of its .env."""
    (tmp_path / "notebooks").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks")
    monkeypatch.delenv("PYTHON_DOTENV_DISABLED")
    return tmp_path / ".env"
