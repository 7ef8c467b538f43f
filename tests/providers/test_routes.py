"""Proxies, queries in an address, and servers that do not do as they are told."""

import openai
import pytest
from support import LoopbackServer, calling, completion, user

from course_lib import ToolLoopAgent, get_client, get_model
from course_lib.invoices import invoice_tools
from course_lib.providers import proxies


def test_a_proxy_gets_only_requests_for_other_computers(real, monkeypatch):
    with LoopbackServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.address)
        ToolLoopAgent(get_model()).generate("Hi")
        monkeypatch.setenv("COURSE_BASE_URL", "http://school.invalid/v1")
        ToolLoopAgent(get_model()).generate("Hi")
    assert len(real.requests) == 1
    assert [r.path for r in proxy.requests] == ["http://school.invalid/v1/chat/completions"]


def test_the_systems_exceptions_count(monkeypatch):
    monkeypatch.setattr(proxies, "proxy_bypass", lambda host: host == "school.invalid")
    hosts = ["school.invalid", "[::1]:80", "LOCALHOST", "localhost.invalid"]
    assert [proxies.needs_no_proxy(f"http://{h}/v1") for h in hosts] == [True, True, True, False]


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_a_query_stays_after_the_path(real, monkeypatch, ending):
    monkeypatch.setenv("COURSE_BASE_URL", f"{real.url}{ending}?api-version=2025-01-01")
    ToolLoopAgent(get_model()).generate("Hi")
    assert real.requests[0].path == "/v1/chat/completions?api-version=2025-01-01"


def test_a_server_that_ignores_none_is_not_shown_the_tools(real):
    hi = completion({"content": "Hi."})
    real.answer = lambda request: calling("count_invoices") if "tools" in request.body else hi
    agent = ToolLoopAgent(get_model(), tools=invoice_tools(), tool_choice="none")
    assert [agent.generate("Hi").text for _ in range(2)] == ["Hi.", "Hi."]
    assert len(real.requests) == 3


def test_a_malformed_call_in_a_stream_is_no_answer(real):
    real.play(b'data: {"choices": [{"delta": {}, "finish_reason": "error"}]}\n\n')
    with pytest.raises(openai.APIError, match="no usable reply"):
        list(get_client().chat.completions.create(model="m", messages=[user("Hi")], stream=True))
