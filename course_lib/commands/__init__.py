"""The work of the longer commands in `cli.py`, and how every command prints."""
