"""Homework that marks itself. These five functions are all that a notebook needs."""

from course_lib.homework.notebook import check, hint, require, score, submit

__all__ = ["check", "hint", "require", "score", "submit"]
