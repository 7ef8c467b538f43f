import re

import pytest

from course_lib import FakeModel, Reply, ToolLoopAgent, Usage, get_model
from course_lib.research import QUESTIONS, Question, evaluate, research_agent
from course_lib.views import plot_success

TWO = [Question("One?", ("A", "b")), Question("Two?", ("c",))]


def chat(model, question):
    return ToolLoopAgent(model).generate(question)


def model_for(seed):
    return FakeModel(lambda request: Reply(["a", "a b", "a b c"][seed], usage=Usage(seed + 1, 0)))


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question.text)
def test_the_pages_that_a_question_leads_to_hold_its_facts_as_whole_words(world, question):
    report = world.report_of(research_agent(get_model(), world).generate(question.text))
    for fact in question.facts:
        assert re.search(rf"(?<![\w:]){re.escape(fact)}(?![\w:])", report["summary"])


def test_rounds_progress_and_the_plot(capsys):
    results = evaluate({"chat": chat}, TWO, model_for, range(3))
    assert capsys.readouterr().out.split() == ["chat", "xx", ".x", ".."]
    assert list(results.rounds[1].failures) == ["Two?"]
    assert "say nothing about real models" in repr(results)
    [axes] = plot_success(results).axes
    assert axes.collections[0].get_offsets().tolist() == [[1, 0], [2, 0.5], [3, 1]]
    assert axes.lines[0].get_xydata().tolist() == [[2, 0.5]]


def test_an_error_keeps_the_finished_rounds(capsys):
    results = evaluate({"chat": chat}, TWO, model_for, range(9))
    assert len(results.rounds) == 3
    assert isinstance(results.ended_by, IndexError)
    assert "IndexError" in capsys.readouterr().out


def test_bad_input():
    with pytest.raises(ValueError, match="at least one"):
        evaluate({"chat": chat}, [], model_for)
    with pytest.raises(TypeError, match="one or more facts"):
        Question("How tall?", "34")
