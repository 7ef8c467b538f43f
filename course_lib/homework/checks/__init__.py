"""The visible checks, one module a notebook. They hold cases and hints, but no answers."""
