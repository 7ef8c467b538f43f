import pytest
from support import TOTAL_2025, user

from course_lib import StepOverrides, ToolLoopAgent, get_model, tool
from course_lib.invoices import euro_invoices, invoice_tools, load_invoices


def ask(question=TOTAL_2025, tools=None, **options):
    tools = invoice_tools() if tools is None else tools
    return ToolLoopAgent(get_model(), tools=tools, **options).generate(question)


def rows(year):
    return [row for row in load_invoices() if row["year"] == year]


def test_the_data():
    amounts = [row["amount"] for row in rows(2025)]
    assert len(amounts) == 412
    assert sum(amounts) == 1_284_500
    assert min(amounts) > 0


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        (TOTAL_2025, "1,284,500 kr"),
        ("Please sum all invoices from 2024!", "1,092,300 kr"),
        ("How many invoices did we send in 2024 in total?", "There are 367 invoices for 2024."),
        ("What are the totals for 2024 and 2025?", "1,092,300 kr. The 412"),
        ("How much did we invoice in 1999?", "no invoices for 1999"),
        ("What is the total?", "Which year"),
        ("What is the total of the unpaid invoices for 2025?", "do not understand 'unpaid'"),
        ("How many invoices over 5000 kr in 2025?", "do not understand 'over', '5000'"),
        ("How many invoices over 2000 kr in 2025?", "do not understand 'over', '2000'"),
        ("Total of invoices from 2023 to 2025", "for 2024 add up to 1,092,300"),
        ("How many kr did we invoice in 2025?", "1,284,500 kr"),
        ("How many invoices were made in 2024?", "There are 367"),
        ("What is the first invoice of 2025?", "do not understand 'first'"),
        ("How many currencies did we use in 2025?", "do not understand 'currencies'"),
        ("Total up to 2025?", "do not understand 'to 2025'"),
        ("How much is an invoice in 2025?", "do not understand 'an invoice'"),
        ("List all invoices from 2024", "do not understand what you want"),
        ("Good morning! What is the total for 2025?", "1,284,500 kr"),
        ("What is the total number of invoices for 2024?", "There are 367"),
        ("Convert 100 EUR to kr", "do not understand"),
        ("What is the capital of France?", "I am a fake model"),
    ],
)
def test_questions(question, answer):
    assert answer in ask(question).text


def test_a_follow_up_question():
    earlier = ask("How many invoices in 2025?").messages
    assert ask([*earlier, user("And for 2024?")]).text == "There are 367 invoices for 2024."


def test_other_data_gives_other_steps_and_another_answer():
    run = ask(tools=invoice_tools(load_invoices() + euro_invoices()))
    assert len(run.steps) == 5
    assert "1,334,000 kr" in run.text


def test_a_missing_or_failing_tool_is_admitted():
    pounds = [{"year": 2025, "amount": 1, "currency": "GBP"}]
    assert "no tool to convert" in ask(tools=invoice_tools(pounds)[:2]).text
    assert "No rate for GBP" in ask(tools=invoice_tools(pounds)).text


def test_without_the_goal_it_says_that_it_has_no_question():
    run = ask(prepare_step=lambda context: StepOverrides(messages=context.messages[-2:]))
    assert "do not know what I was asked" in run.text


def fetch_invoices(year: int) -> list[dict]:
    return rows(year)


def add_numbers(numbers: list[float]) -> float:
    return sum(numbers)


def get_total(year: int) -> dict:
    return {"year": year, "total": sum(row["amount"] for row in rows(year))}


@pytest.mark.parametrize("tools", [[fetch_invoices], [fetch_invoices, add_numbers], [get_total]])
def test_it_works_with_a_students_own_tools(tools):
    run = ask(tools=tools)
    assert len(run.steps) == len(tools) + 1
    assert "1,284,500 kr" in run.text


@pytest.mark.parametrize(
    ("name", "result"),
    [
        ("get_total", {"total": 1200.5, "currency": "USD"}),
        ("get_total", "$1,200.50"),
        ("get_total", "1.3 million kr"),
        ("get_total", "12,50"),
        ("count_invoices", "No data: error 404"),
        ("list_invoices", {"invoices": [1, 2, 3], "total_count": 412, "page": 1}),
    ],
)
def test_a_result_that_is_not_a_plain_number_is_doubted(name, result):
    def own(year: int):
        return result

    own.__name__ = name
    assert "not sure how to read" in ask(tools=[own]).text


def test_a_tool_with_no_year_is_trusted_only_if_its_rows_have_one():
    def count_invoices():
        return 779

    def list_invoices():
        return [row for row in load_invoices() if row["id"].endswith("001")]

    assert "takes no year" in ask("How many invoices in 2025?", [count_invoices]).text
    assert "There are 1 " in ask("How many invoices in 2025?", [list_invoices]).text


def test_a_tool_for_another_job_is_used_for_that_job_only():
    def get_average_invoice(year: int) -> int:
        return 3118

    tools = [get_average_invoice]
    assert "gives 3118" in ask("What is the average invoice for 2025?", tools).text
    assert "no tool to count" in ask("How many invoices in 2025?", tools).text


def test_it_fills_in_a_done_tool():
    @tool(execute=False)
    def done(amount_in_kr: int, summary: str): ...

    run = ask(tools=[*invoice_tools(), done], tool_choice="required")
    assert run.output["amount_in_kr"] == 1_284_500
