from fares import fare


def test_weekend():
    assert fare("Saturday", 2) == 200
    assert fare("Sunday", 1) == 100


def test_weekday():
    assert fare("Tuesday", 2) == 300
