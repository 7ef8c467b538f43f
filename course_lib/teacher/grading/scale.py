"""From points to a grade, on the straight line from the scale's lowest to its highest."""

from decimal import ROUND_HALF_UP, Decimal

from course_lib.homework.marking.scheme import MarkingScheme


def full_marks(key: MarkingScheme) -> float:
    return key.max_score + key.assignment.manual_points


def grade_of(points: float, key: MarkingScheme) -> float | None:
    """To one decimal. A half goes up, which `round` would not promise."""
    if key.scale is None:
        return None
    lowest, highest, earned, full = (Decimal(str(n)) for n in (*key.scale, points, full_marks(key)))
    grade = lowest + (highest - lowest) * min(max(earned, Decimal(0)), full) / full
    return float(grade.quantize(Decimal("0.1"), ROUND_HALF_UP))
