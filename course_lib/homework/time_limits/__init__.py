"""Stops a student's code when it does not end."""
