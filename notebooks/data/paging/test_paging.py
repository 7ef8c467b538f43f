from paging import get_page, page_count


def test_full_pages():
    assert page_count(20, 10) == 2


def test_partial_page():
    assert page_count(21, 10) == 3


def test_first_page():
    assert get_page([1, 2, 3, 4, 5], 1, 2) == [1, 2]


def test_last_page():
    assert get_page([1, 2, 3, 4, 5], 3, 2) == [5]
