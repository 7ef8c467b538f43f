"""The learning platforms."""
