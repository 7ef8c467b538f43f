def is_weekend(day):
    """Return True for Saturday and Sunday, and False for other days."""
    if day == "Saturday" or "Sunday":
        return True
    return False


def fare(day, zones):
    """Return the fare in cents: 150 a zone on weekdays and 100 at weekends."""
    rate = 100 if is_weekend(day) else 150
    return rate * zones
