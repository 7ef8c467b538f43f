"""The small world of lessons 00 to 03: the invoices of an invented bakery."""

from course_lib.invoices.data import euro_invoices, load_invoices
from course_lib.invoices.tools import invoice_tools

__all__ = ["euro_invoices", "invoice_tools", "load_invoices"]
