"""Turns points into a grade. No points give the lowest grade, and full marks the highest."""

from decimal import ROUND_HALF_UP, Decimal

from course_lib.homework.marking.scheme import MarkingScheme


def full_marks(scheme: MarkingScheme) -> float:
    return scheme.max_score + scheme.assignment.manual_points


def grade_of(points: float, scheme: MarkingScheme) -> float | None:
    """The grade to one decimal, or None if the class has no scale."""
    if scheme.scale is None:
        return None
    lowest, highest = (_exactly(grade) for grade in scheme.scale)
    full = _exactly(full_marks(scheme))
    earned = max(_exactly(points), Decimal(0))
    earned = min(earned, full)
    grade = lowest + (highest - lowest) * earned / full
    return float(grade.quantize(Decimal("0.1"), ROUND_HALF_UP))


def _exactly(number: float) -> Decimal:
    """With floats, `round` could take a grade of 5.45 down to 5.4."""
    return Decimal(str(number))
