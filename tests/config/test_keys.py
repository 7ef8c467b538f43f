import json

import pytest

from course_lib import FakeModel, ToolLoopAgent, tool_call
from course_lib.config import keys
from course_lib.config.keys import HIDDEN, hide_keys, remember_key

SENTENCES = [
    "Do not bring {} made of glass.",
    "You may not bring {}.",
    "Lost keys go to the gate.\n{} else stays here.",
    json.dumps({"content": " WORD", "token": 1}).replace("WORD", "{}"),
]
KEYS_IN_USE = [
    "{}",
    "COURSE_API_KEY={} # for the class",
    "Authorization: Bearer {}",
    "Incorrect API key provided: {}. Try again.",
    "Sorry, {} is not a valid key.",
    "The password is {} for now.",
    '{"api_key": "{}"}',
    "https://example.org/v1?auth={}&page=2",
]


@pytest.fixture(autouse=True)
def no_keys_yet(monkeypatch):
    monkeypatch.setattr(keys, "_known", frozenset())


@pytest.mark.parametrize("word", ["anything", "whatever", "Placeholder"])
@pytest.mark.parametrize("sentence", SENTENCES)
def test_a_placeholder_that_is_a_word_stays_in_a_sentence(word, sentence):
    remember_key(word)
    assert hide_keys(sentence.replace("{}", word)) == sentence.replace("{}", word)


@pytest.mark.parametrize("text", KEYS_IN_USE)
def test_a_word_is_hidden_where_it_stands_as_a_key(text):
    remember_key("sunshine")
    assert hide_keys(text.replace("{}", "sunshine")) == text.replace("{}", HIDDEN)


@pytest.mark.parametrize(
    "key", ["sk-abcdefgh", "sunshine7", "me:sunshine", "qWxZrTpL", "correcthorsebattery"]
)
@pytest.mark.parametrize("text", SENTENCES + KEYS_IN_USE)
def test_any_other_key_is_hidden_everywhere(key, text):
    remember_key(key)
    assert hide_keys(text.replace("{}", key)) == text.replace("{}", HIDDEN)


def test_a_model_reads_a_page_with_the_placeholder_in_it():
    def read_rules() -> str:
        return "Do not bring anything made of glass."

    remember_key("anything")
    model = FakeModel([tool_call("read_rules"), "No glass."])
    run = ToolLoopAgent(model, tools=[read_rules]).generate("What are the rules?")
    assert run.steps[1].request.messages[-1]["content"] == read_rules()
