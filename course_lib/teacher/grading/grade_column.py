"""Chooses the column of a platform's export that gets our marks."""

from course_lib.teacher.grading.platforms.base import Export
from course_lib.teacher.grading.sheets import plain_heading


def choose_column(export: Export | None, wanted: str) -> int | None:
    """The column's index. `wanted` is its heading, or a part of it, from --column.

    The result is None if there is no export, or if --column is needed and was not given.
    """
    if export is None:
        if wanted:
            raise ValueError("--column needs a platform's own export as --roster. Give that file.")
        return None

    wanted = plain_heading(wanted)
    for_marks = export.columns_matching(export.grade_heading)
    if not wanted:
        return for_marks[0] if len(for_marks) == 1 else None

    fitting = [n for n, heading in enumerate(export.header) if heading == wanted]
    if not fitting:
        fitting = [n for n in _choices(export) if wanted in export.header[n]]
    if len(fitting) != 1:
        advice = _advice(export, fitting or _choices(export))
        raise ValueError(f"--column {wanted!r} fits {len(fitting)} columns. {advice}")
    [column] = fitting
    if column not in for_marks and not export.allows_any_column:
        raise ValueError(f"--column {wanted!r} is not a column for marks. Name an assignment.")
    return column


def how_to_name_the_column(export: Export) -> str:
    return _advice(export, _choices(export))


def _choices(export: Export) -> list[int]:
    """The columns for marks. If we recognise none, as in another language, all columns."""
    for_marks = export.columns_matching(export.grade_heading)
    return for_marks or list(range(len(export.header)))


def _advice(export: Export, columns: list[int]) -> str:
    headings = [export.table.headings[column] for column in columns]
    return f'Name it with --column "HEADING", one of: {"; ".join(headings)}'
