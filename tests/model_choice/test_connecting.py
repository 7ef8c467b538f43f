import os
from dataclasses import replace

import imitations
import openai
import pytest
from support import completion

from course_lib import connect, doctor, get_model
from course_lib.config.settings import setting
from course_lib.model_choice import connect as connecting
from course_lib.providers.known import PROVIDERS

KEY = "sk-typed-0123456789"


@pytest.fixture
def provider(server, dotenv, monkeypatch):
    """Anthropic on a loopback server, a course folder with no .env, and a key to be pasted."""
    (dotenv.parent / "course_lib").mkdir()
    monkeypatch.setitem(PROVIDERS, "anthropic", replace(PROVIDERS["anthropic"], address=server.url))
    monkeypatch.setattr(connecting, "getpass", lambda prompt: f" {KEY}\n")
    serve = imitations.anthropic()
    server.answer = lambda request: serve(request.body)
    return server


def test_it_tries_the_model_and_saves_it_and_never_shows_the_key(provider, dotenv, capsys):
    connect("Anthropic/small")
    assert get_model().name == "small"
    assert get_model().client.api_key == KEY
    said = capsys.readouterr().out
    assert "calls tools" in said
    assert "could not be forced" in said
    assert KEY not in said
    assert os.name == "nt" or dotenv.stat().st_mode & 0o077 == 0
    assert "ANTHROPIC_API_KEY" not in os.environ


def test_back_to_the_fake_and_on_again_keeps_the_key_and_other_lines(provider, dotenv, monkeypatch):
    dotenv.write_bytes("\ufeff# Min fil\r\ncourse_model=\r\nCOURSE_SEARCH=sidor é".encode())
    connect("anthropic/small")
    connect("fake")
    assert get_model().name == "fake-cheap"
    monkeypatch.setattr(connecting, "getpass", lambda prompt: "")
    connect("anthropic/big", strong=True)
    assert get_model().name == "fake-cheap"
    assert get_model("strong").client.api_key == KEY
    connect("fake")
    assert get_model("strong").name == "fake-strong"
    text = dotenv.read_text(encoding="utf-8")
    assert text.startswith("# Min fil\nCOURSE_SEARCH=sidor é\n")
    assert text.upper().count("COURSE_MODEL") == 1


@pytest.mark.parametrize(
    ("answer", "kind", "message"),
    [
        (imitations.error("Bad key", 401), openai.AuthenticationError, "refused your key"),
        (completion({"content": "Bread is nice."}), ValueError, "no working tool call"),
    ],
)
def test_a_failure_saves_nothing(provider, dotenv, answer, kind, message):
    provider.answer = lambda request: answer
    with pytest.raises(kind, match=message):
        connect("anthropic/small")
    assert not dotenv.exists()
    assert get_model().name == "fake-cheap"


def test_an_old_servers_key_never_goes_to_a_new_one(provider, dotenv, monkeypatch, capsys):
    old = "COURSE_BASE_URL=http://127.0.0.1:1/v1\nCOURSE_API_KEY=old-key\nCOURSE_STRONG_MODEL=big"
    dotenv.write_text(old, encoding="utf-8")
    monkeypatch.setattr(connecting, "getpass", lambda prompt: "")
    connect("small", address=provider.url)
    assert {request.headers["authorization"] for request in provider.requests} == {None}
    assert get_model().name == "small"
    assert get_model("strong").name == "fake-strong"
    assert "defaults: COURSE_API_KEY, COURSE_STRONG_MODEL." in capsys.readouterr().out


def test_a_small_models_limits_do_not_follow_you_to_the_next(provider, capsys):
    connect("anthropic/small", temperature=0, max_reply_tokens=500)
    assert provider.requests[0].body["temperature"] == 0
    assert provider.requests[0].body["max_tokens"] == 500
    assert setting("COURSE_MAX_REPLY_TOKENS") == "500"
    connect("anthropic/big")
    assert not {"temperature", "max_tokens"} & set(provider.requests[-1].body)
    assert "defaults: COURSE_TEMPERATURE, COURSE_MAX_REPLY_TOKENS." in capsys.readouterr().out


def test_a_key_that_is_replaced_is_kept_and_not_used(provider, dotenv, monkeypatch):
    keys = ["sk-first-0123456789", "sk-second-0123456789", "sk-third-0123456789"]
    for key in (*keys, keys[-1]):
        monkeypatch.setattr(connecting, "getpass", lambda prompt, key=key: key)
        connect("anthropic/small")
    text = dotenv.read_text(encoding="utf-8")
    assert [text.count(key) for key in keys] == [1, 1, 1]
    assert get_model().client.api_key == keys[-1]
    assert "read from" in doctor._settings()


def test_stopping_at_the_key_box_is_short_and_saves_nothing(provider, dotenv, monkeypatch):
    def interrupted(prompt):
        raise KeyboardInterrupt

    monkeypatch.setattr(connecting, "getpass", interrupted)
    with pytest.raises(KeyboardInterrupt) as stop:
        connect("anthropic/small")
    assert len(stop.value._render_traceback_()) == 1
    assert not dotenv.exists()


def test_a_key_in_place_of_the_model_is_not_repeated(provider):
    with pytest.raises(ValueError, match="Never put a key") as error:
        connect(KEY)
    assert KEY not in str(error.value)


def test_it_says_when_the_environment_would_overrule_it(provider, monkeypatch):
    monkeypatch.setenv("COURSE_MODEL", "fake")
    with pytest.raises(ValueError, match="COURSE_MODEL is set in this computer's environment"):
        connect("anthropic/small")


def test_a_file_that_is_switched_off_keeps_its_lines(provider, dotenv, monkeypatch):
    dotenv.write_text("OPENAI_API_KEY=mine", encoding="utf-8")
    monkeypatch.setenv("PYTHON_DOTENV_DISABLED", "1")
    connect("fake")
    assert dotenv.read_text(encoding="utf-8").startswith("OPENAI_API_KEY=mine\n")
