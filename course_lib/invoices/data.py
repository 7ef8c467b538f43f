"""Invented invoices. Every call makes the same rows, in a new list that you may change."""

from random import Random
from typing import Any

Invoice = dict[str, Any]

KR_PER_UNIT = {"kr": 1, "EUR": 11, "USD": 10}  # invented, and round enough to check by hand
_COUNT_AND_TOTAL = {2024: (367, 1_092_300), 2025: (412, 1_284_500)}
_CUSTOMERS = ("Café Lilja", "Hotel Nordkap", "Ek School", "Harbour Canteen", "Birk Catering")


def load_invoices() -> list[Invoice]:
    """The bakery's invoices for 2024 and 2025, all in kr."""
    return [row for year in _COUNT_AND_TOTAL for row in _invoices_of(year)]


def euro_invoices() -> list[Invoice]:
    """Three more for 2025, from the bakery's first customer abroad."""
    return [
        _invoice(2025, number, "Bäckerei Roth", amount, "EUR")
        for number, amount in ((413, 1_200), (414, 2_500), (415, 800))
    ]


def _invoices_of(year: int) -> list[Invoice]:
    count, total = _COUNT_AND_TOTAL[year]
    dice = Random(year)  # Only random() is promised to repeat in every Python version.
    weights = [0.2 + dice.random() for _ in range(count)]
    scale = total / sum(weights)
    amounts = [int(weight * scale / 10) * 10 for weight in weights]
    amounts[-1] += total - sum(amounts)
    return [
        _invoice(year, number, _CUSTOMERS[int(dice.random() * len(_CUSTOMERS))], amount, "kr")
        for number, amount in enumerate(amounts, start=1)
    ]


def _invoice(year: int, number: int, customer: str, amount: int, currency: str) -> Invoice:
    return {
        "id": f"{year}-{number:03}",
        "year": year,
        "customer": customer,
        "amount": amount,
        "currency": currency,
    }
