"""How the fake researcher writes: it quotes the passages that answer, or says that it cannot."""

from dataclasses import dataclass
from itertools import groupby

from course_lib.fake.researcher.matching import MAX_QUESTION_CHARACTERS, Question, Quote
from course_lib.fake.researcher.passages import Page
from course_lib.fake.researcher.question_needs import Need, lacking

MAX_QUOTES = 10
GOOD_ENOUGH = 0.4  # of the best passage's fit
_LIMIT = "(I am a fake model, and I only match English words.)"


@dataclass(frozen=True)
class Draft:
    summary: str
    sources: list[str]
    is_sure: bool = False


def write_report(question: Question, pages: list[Page], *, drop_corrected: bool = False) -> Draft:
    if len(question.text) > MAX_QUESTION_CHARACTERS:
        limit = f"I can take a question of {MAX_QUESTION_CHARACTERS} characters at most"
        return Draft(f"I am not sure what you ask: {limit}. {_LIMIT}", [])
    quotes = _answers(question, pages, question.needs)
    is_whole, missing, guesses = bool(quotes), [], []
    for part in question.parts or [question.needs]:
        answers = _answers(question, pages, part)
        if is_whole:  # Then add only the pages that are all about this part.
            words = [need for need in part if need in question.subject]
            answers = [quote for quote in answers if not lacking(words, quote.page.title)]
        elif not answers:
            missing += part
            guesses += _closest(question, pages, part)
        quotes += answers
    if not quotes and not guesses:
        return Draft(f'I found nothing that answers "{question.text:.200}". {_LIMIT}', [])
    opening, notes = [], []
    if not quotes:
        lacks = [need for guess in guesses for need in guess.lacks]
        opening.append(f"I am not sure. The closest passage lacks {_listed(lacks)}. {_LIMIT}")
    elif missing:
        together = " together" if len(missing) > 1 else ""
        notes.append(f"I am not sure about the rest. I did not find {_listed(missing)}{together}.")
    quotes += guesses
    urls = {quote.page.url for quote in quotes}
    for page in pages:  # A page that corrects a quoted one is always quoted too.
        if urls.intersection(page.corrects) and page.url not in urls:
            quotes += question.quotes([page], question.needs)[:1]
    if drop_corrected:
        corrected = sorted(urls.intersection(url for q in quotes for url in q.page.corrects))
        quotes = [quote for quote in quotes if quote.page.url not in corrected]
        notes += [f"I left out {url}, because a later page corrects it." for url in corrected]
    quotes.sort(key=lambda q: (pages.index(q.page), q.page.passages.index(q.passage)))
    return _draft(opening, quotes, notes, is_sure=not missing)


def _answers(question: Question, pages: list[Page], needs: list[Need]) -> list[Quote]:
    """From each page that answers: its best passages, and any that hold a word that those lack."""
    found = [quote for quote in question.quotes(pages, needs) if not quote.lacks]
    chosen: dict[Page, list[Quote]] = {}
    for quote in found:
        taken = chosen.get(quote.page)
        if taken is None:
            if quote.fit > GOOD_ENOUGH * found[0].fit:
                chosen[quote.page] = [quote]
            continue
        left = lacking(needs, quote.page.title, *(each.passage for each in taken))
        is_as_good = question.fit("", quote.passage) >= max(1, question.fit("", taken[0].passage))
        if is_as_good or lacking(left, quote.passage) != left:
            taken.append(quote)
    return [quote for taken in chosen.values() for quote in taken][:MAX_QUOTES]


def _closest(question: Question, pages: list[Page], needs: list[Need]) -> list[Quote]:
    """The best passage, if it has most words of the subject or words related to them."""
    subject = [need for need in needs if need in question.subject]
    for quote in question.quotes(pages, needs)[:1]:
        absent = [need for need in subject if need in quote.unrelated]
        if len(absent) < len(subject) / 2:
            return [quote]
    return []


def _draft(before: list[str], quotes: list[Quote], after: list[str], is_sure: bool) -> Draft:
    sources = list(dict.fromkeys(quote.page.url for quote in quotes))
    lines = [
        f'{page.title}: "{" ".join(dict.fromkeys(q.passage for q in same))}" [{number}]'
        for number, (page, same) in enumerate(groupby(quotes, lambda quote: quote.page), start=1)
    ]
    return Draft("\n".join([*before, *lines, *after]), sources, is_sure)


def _listed(needs: list[Need]) -> str:
    labels = [f"'{need.label}'" if need.is_word else need.label for need in needs]
    return ", ".join(dict.fromkeys(labels))[:200]
