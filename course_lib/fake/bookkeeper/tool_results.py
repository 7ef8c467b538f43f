"""Reads counts and amounts from the results of invoice tools, which students write in many ways."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

NAMES_OF_KR = ("kr", "sek", "nok", "dkk")
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?"  # "1,284,500.50"
_WORDS_BEFORE_A_NUMBER = r"(?:(?:the|there|are|is|total|sum|count|found)[: ]+)*"  # "The total is "
_KEYS_OF_A_NUMBER = ("total", "sum", "amount", "count|rows|result")  # patterns, best first
_MAX_CURRENCY_LETTERS = 3


class UnreadableResult(Exception):
    """The fake would have to guess what this result means."""

    def __init__(self, result: Any) -> None:
        self.result = result


@dataclass
class InvoiceGroup:
    """A year's invoices in one currency. The amounts are known only if a tool listed them."""

    count: int
    amounts: list[float] | None = None


def rows_have_years(result: Any) -> bool:
    """Whether the result is a list of invoices that each say their year."""
    if not isinstance(result, list):
        return False
    return all(isinstance(row, dict) and "year" in row for row in result)


def groups_by_currency(result: Any, year: int) -> dict[str, InvoiceGroup]:
    """Read a list of invoices or of amounts, counts by currency, or one count."""
    if isinstance(result, list):
        return _groups_in_rows(result, year)
    if isinstance(result, dict):
        rows = _rows_inside(result)
        if rows is not None:
            return _groups_in_rows(rows, year)
        if _is_counts_by_currency(result):
            return {currency: InvoiceGroup(count) for currency, count in result.items()}
    count = number_in(result, unit="invoices|rows")
    return {"kr": InvoiceGroup(int(count))}


def _rows_inside(result: dict[str, Any]) -> list[Any] | None:
    """The list in a result such as {"year": 2025, "count": 2, "invoices": [100, 250]}."""
    lists = [value for value in result.values() if isinstance(value, list)]
    if not lists:
        return None
    rows = lists[0]
    for key, value in result.items():
        if key == "year" or value is rows:
            continue
        if value != len(rows):  # The list may be only one page of many.
            raise UnreadableResult(result)
    return rows


def _is_counts_by_currency(result: dict[str, Any]) -> bool:
    """Whether the result looks like {"kr": 412, "EUR": 3}."""
    keys_are_currencies = all(len(key) <= _MAX_CURRENCY_LETTERS for key in result)
    return keys_are_currencies and all(isinstance(count, int) for count in result.values())


def _groups_in_rows(rows: list[Any], year: int) -> dict[str, InvoiceGroup]:
    amounts = defaultdict(list)
    for row in rows:
        invoice = row if isinstance(row, dict) else {"amount": row}
        if str(invoice.get("year", year)) == str(year):
            currency = str(invoice.get("currency", "kr"))
            amounts[currency].append(number_in(invoice, currency))
    return {currency: InvoiceGroup(len(found), found) for currency, found in amounts.items()}


def number_in(result: Any, unit: str = "kr") -> float:
    """The number in a result such as 120, "Total: 120 kr" or {"total": 120}.

    `unit` is a pattern for the only unit that may follow the number.
    """
    if isinstance(result, dict):
        return _number_in_dict(result, unit)
    if isinstance(result, str):
        return _number_in_text(result, unit)
    if isinstance(result, int | float) and not isinstance(result, bool):
        return result
    raise UnreadableResult(result)


def _number_in_dict(result: dict[str, Any], unit: str) -> float:
    currency = str(result.get("currency", unit)).lower()
    if currency != unit.lower() and currency not in NAMES_OF_KR:
        raise UnreadableResult(result)
    for pattern in _KEYS_OF_A_NUMBER:
        for key, value in result.items():
            if re.search(pattern, key):
                return number_in(value, unit)
    raise UnreadableResult(result)


def _number_in_text(text: str, unit: str) -> float:
    pattern = rf"{_WORDS_BEFORE_A_NUMBER}(?P<number>{_NUMBER})(?: (?:{unit}))?\.?"
    match = re.fullmatch(pattern, text.strip(), re.IGNORECASE)
    if match is None:
        raise UnreadableResult(text)
    return rounded(float(match["number"].replace(",", "")))


def rounded(number: float) -> float:
    """A whole number as an int, and any other number with two decimals."""
    return int(number) if float(number).is_integer() else round(number, 2)
