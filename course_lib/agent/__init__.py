"""The agent: tools, the loop, and the record of a run. Start reading at loop.py."""
