def page_count(total, size):
    """Return how many pages are needed to show total items."""
    return total // size


def get_page(items, number, size):
    """Return the items on one page. The first page is number 1."""
    start = number * size
    return items[start:start + size]
