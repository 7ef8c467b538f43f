"""Three read-only tools over a list of invoices."""

from collections import Counter

from course_lib.agent.tools import Tool, tool
from course_lib.invoices.data import KR_PER_UNIT, Invoice, load_invoices


def invoice_tools(invoices: list[Invoice] | None = None) -> list[Tool]:
    """`count_invoices`, `sum_invoices` and `convert_to_kr`. They see later changes to the list."""
    rows = load_invoices() if invoices is None else invoices

    @tool
    def count_invoices(year: int) -> dict[str, int]:
        """Count a year's invoices in each currency."""
        return dict(Counter(row["currency"] for row in rows if row["year"] == year))

    @tool
    def sum_invoices(year: int, currency: str) -> object:
        """Add up a year's invoices in one currency."""
        return sum(r["amount"] for r in rows if r["year"] == year and r["currency"] == currency)

    @tool
    def convert_to_kr(amount: float, currency: str) -> int:
        """Convert an amount to whole kr."""
        if currency not in KR_PER_UNIT:
            raise ValueError(
                f"No rate for {currency}. There are rates for {', '.join(KR_PER_UNIT)}."
            )
        return round(amount * KR_PER_UNIT[currency])

    return [count_invoices, sum_invoices, convert_to_kr]
