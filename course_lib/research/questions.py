"""Questions about the bundled pages, each with the facts that a right answer must hold."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Question:
    text: str
    facts: tuple[str, ...]

    def __post_init__(self) -> None:
        if isinstance(self.facts, str) or not self.facts:
            raise TypeError('Give one or more facts, as in Question("How tall?", ("34",)).')

    def is_answered_by(self, answer: str) -> bool:
        return all(fact.casefold() in answer.casefold() for fact in self.facts)


QUESTIONS = [
    # One page holds the answer.
    Question("How tall is the lighthouse on Skarvö?", ("34",)),
    Question("What does camping at Polderfest cost?", ("30 euros",)),
    Question("Who founded Polderfest?", ("Bakema",)),
    Question("How often does the Polderfest shuttle leave?", ("15 minutes",)),
    Question("How many beds does the Skarvö hostel have?", ("22",)),
    Question("When was the last keeper on Skarvö?", ("1968",)),
    Question("What is the deposit on cups at Polderfest?", ("2 euros",)),
    Question("How large may bags be at Polderfest?", ("30 litres",)),
    # The first page is out of date, or uses other words.
    Question("Who headlines Saturday at Polderfest 2027?", ("Mira Voss",)),
    Question("When does the ferry to Skarvö leave?", ("09:15",)),
    Question("Do kids pay at Polderfest?", ("under 12",)),
    # The answer is spread over pages.
    Question(
        "What is the line-up of Polderfest 2027?", ("Paper Herons", "Mira Voss", "Salt Marsh")
    ),
    Question("What do camping and parking at Polderfest cost?", ("30 euros", "20 euros")),
    Question("Can kids come to Polderfest, and are dogs allowed?", ("under 12", "assistance")),
    Question("What are the ticket prices and refund rules of Polderfest?", ("149", "1 June")),
]
