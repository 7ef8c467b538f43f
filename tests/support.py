"""Helpers that several test files share."""

import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

from typer.testing import CliRunner

from course_lib import Reply, Usage, tool_call
from course_lib.cli import app

ROOT = Path(__file__).parent.parent
COURSE = [sys.executable, "-m", "course_lib"]
LINE_UP = "What is the line-up of Polderfest 2027?"
TOTAL_2025 = "What is the total of our invoices for 2025?"


def user(text):
    return {"role": "user", "content": text}


def always(name, tokens=10, **arguments):
    """A model that asks for the same tool for ever."""
    reply = Reply(tool_calls=[tool_call(name, **arguments)], usage=Usage(tokens, 0))
    return lambda request: reply


def completion(message, finish_reason="stop", **body):
    message = {"role": "assistant", **message}
    choice = {"index": 0, "finish_reason": finish_reason, "message": message}
    return {"choices": [choice], **body}


def calling(name, **fields):
    call = {"id": "a", "type": "function", "function": {"name": name, "arguments": "{}"}}
    return completion({"tool_calls": [{**call, **fields}]}, "tool_calls")


class LoopbackServer:
    """An HTTP server on 127.0.0.1. `answer(request)` gives a JSON body, or a status and a body."""

    def __init__(self):
        self.requests = []
        self.answer = lambda request: completion({"content": "Hello from the server."})
        outer = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                request = SimpleNamespace(path=self.path, headers=self.headers, body=body)
                outer.requests.append(request)
                answer = outer.answer(request)
                status, payload = answer if isinstance(answer, tuple) else (200, answer)
                is_stream = isinstance(payload, bytes)
                content = payload if is_stream else json.dumps(payload).encode()
                self.send_response(status)
                self.send_header(
                    "content-type", "text/event-stream" if is_stream else "application/json"
                )
                self.send_header("content-length", str(len(content)))
                self.send_header("retry-after-ms", "1")
                with suppress(ConnectionError):  # A client that timed out has hung up.
                    self.end_headers()
                    self.wfile.write(content)

            def log_message(self, *args):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self._http.server_port}"
        self.url = f"{self.address}/v1"

    def play(self, *answers):
        remaining = iter(answers)
        self.answer = lambda request: next(remaining)

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._http.shutdown()
        self._http.server_close()


def course(*arguments, code=0):
    """Run the `course` command in this process, and return what it said."""
    result = CliRunner().invoke(app, [str(argument) for argument in arguments])
    assert result.exit_code == code, result.output or result.exception
    return result.output
