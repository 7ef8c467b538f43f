from copy import deepcopy
from html.parser import HTMLParser
from typing import Any

from course_lib.homework.exercise import Sheet, demand, demand_type, expect

sheet = Sheet("hw22_handing_it_over")

_MEANINGS = {
    200: "The owner's first decision on a waiting call did not get 200.",
    404: "A call that does not exist, or that is another user's, did not get 404.",
    409: "The owner's second decision on a call did not get 409.",
}


@sheet.exercise(
    needs="decision_status",
    points=4,
    hints=[
        "Check in this order: that the call exists, whose it is, and whether it is decided.",
        'A denied call has the decision False. So compare call["decision"] with `is None`.',
    ],
    cases={
        "an approval": {"requests": [("ada", "a1", True, 200)]},
        "a denial": {"requests": [("ben", "b1", False, 200)]},
        "a double click": {"requests": [("ada", "a1", True, 200), ("ada", "a1", True, 409)]},
        "yes after no": {"requests": [("ada", "a1", False, 200), ("ada", "a1", True, 409)]},
        "another user's call": {"requests": [("ben", "a1", True, 404), ("ada", "a1", False, 200)]},
        "another user's decided call": {
            "requests": [("ada", "a1", True, 200), ("ben", "a1", False, 404)]
        },
        "no such call": {"requests": [("ada", "a9", True, 404)]},
    },
)
def only_the_owner_decides(
    decision_status: Any, *, requests: list[tuple[str, str, bool, int]]
) -> None:
    wanted: dict[str, dict[str, Any]] = {
        "a1": {"owner": "ada", "decision": None},
        "b1": {"owner": "ben", "decision": None},
    }
    calls = deepcopy(wanted)
    for user, call_id, approved, status in requests:
        got = decision_status(calls, user, call_id, approved)
        expect(f"the status for {user} on {call_id}", got, status, _MEANINGS[status])
        hint = "A request that was refused changed `calls`."
        if status == 200:
            wanted[call_id]["decision"] = approved
            hint = "After a decision, `calls` must hold that decision, and no other change."
        expect("calls", calls, wanted, hint)


class _Page(HTMLParser):
    """What a browser would make of some HTML: its tags, and the class and text of each one."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self.tags: list[str] = []
        self.attributes: list[dict[str, str | None]] = []
        self.texts: list[str] = []
        self._is_inside = False
        self.feed(html)
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.append(tag)
        self.attributes.append(dict(attrs))
        self.texts.append("")
        self._is_inside = True

    def handle_endtag(self, tag: str) -> None:
        self._is_inside = False

    def handle_data(self, data: str) -> None:
        if self._is_inside:
            self.texts[-1] += data


@sheet.exercise(
    needs="transcript_html",
    points=3,
    hints=[
        "html.escape(text) writes <, > and & in a form that a browser shows as text.",
        "Escape each message's text, and put your own tags around the result.",
    ],
    cases={
        "a question and an answer": {"said": [("user", "Hello"), ("assistant", "Good day")]},
        "a model writes a tag": {"said": [("assistant", "<img src=x onerror=alert(1)>")]},
        "a user writes a tag": {"said": [("user", "</p><script>alert(1)</script>")]},
        "text that looks escaped": {"said": [("assistant", "Write &lt; for <, and & for and")]},
        "a call and its result": {"said": [("user", "Sum?"), ("assistant", None), ("tool", "7")]},
        "instructions": {"said": [("system", "Be brief."), ("user", "Hello")]},
    },
)
def text_stays_text(transcript_html: Any, *, said: list[tuple[str, str | None]]) -> None:
    got = transcript_html([{"role": role, "content": text} for role, text in said])
    demand_type(got, str, "a text")
    shown = [(role, text) for role, text in said if role in ("user", "assistant") and text]
    page = _Page(got)
    hint = "A browser would find a tag other than <p> in your HTML."
    demand(set(page.tags) <= {"p"}, "only <p> tags", got, hint)
    hint = "There must be one <p> for each user or assistant message that has text, and no other."
    demand(len(page.tags) == len(shown), f"{len(shown)} of <p>", got, hint)
    hint = "A paragraph does not have its message's role as its class."
    classes = [attributes.get("class") for attributes in page.attributes]
    expect("the classes", classes, [role for role, _ in shown], hint)
    hint = "A browser would not show exactly the text of the message."
    expect("the texts that a browser shows", page.texts, [text for _, text in shown], hint)
