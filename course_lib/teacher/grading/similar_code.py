"""Finds capstones and projects whose code is nearly the same, apart from names and comments.

A notebook's functions are read as a list of parts of Python's syntax, such as "For" and "Call".
A sequence is five parts in a row. Two notebooks are alike if they share nearly all sequences.
"""

import ast
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations
from zlib import crc32

COMPARED_NOTEBOOKS = ("capstone", "project")
SEQUENCE_LENGTH = 5
MIN_SEQUENCES = 120  # A notebook with fewer is little more than the starter, which everyone has.
MAX_SEQUENCES = 5_000
MIN_SHARE = 0.9


def shape_of(cells: list[str]) -> list[int]:
    """A number for each sequence in the functions of a notebook. It is empty for short code."""
    parts: list[str] = []
    for cell in cells:
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            parts += _parts_of_functions(cell)
    sequences = {" ".join(parts[start : start + SEQUENCE_LENGTH]) for start in range(len(parts))}
    if len(sequences) < MIN_SEQUENCES:
        return []
    numbers = sorted(crc32(sequence.encode(errors="replace")) for sequence in sequences)
    return numbers[:MAX_SEQUENCES]


def _parts_of_functions(code: str) -> list[str]:
    parts: list[str] = []
    for node in ast.parse(code).body:
        if isinstance(node, ast.FunctionDef):
            parts += _parts_of(node)
    return parts


def _parts_of(node: ast.AST) -> Iterator[str]:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    if is_docstring or isinstance(node, ast.expr_context):
        return
    if isinstance(node, ast.Constant):
        yield f"Constant{node.value!s}"
    elif isinstance(node, ast.Attribute):
        yield f"Attribute{node.attr}"
    else:
        yield type(node).__name__
    for child in ast.iter_child_nodes(node):
        yield from _parts_of(child)


def groups_alike(shapes: dict[str, list[int]]) -> list[list[str]]:
    """Groups of names. Each one's shape is nearly the same as at least one other in its group."""
    sequences = {name: frozenset(shape) for name, shape in shapes.items() if shape}
    group_of = {name: [name] for name in sequences}
    for one, other in combinations(sequences, 2):
        if group_of[one] is not group_of[other] and _are_alike(sequences[one], sequences[other]):
            joined = group_of[one] + group_of[other]
            for name in joined:
                group_of[name] = joined

    groups = []
    for name, group in group_of.items():
        if len(group) > 1 and name == group[0]:  # Only its first member adds a group.
            groups.append(sorted(group))
    return groups


def _are_alike(one: frozenset[int], other: frozenset[int]) -> bool:
    in_both = len(one & other)
    in_either = len(one) + len(other) - in_both
    return in_both >= MIN_SHARE * in_either
