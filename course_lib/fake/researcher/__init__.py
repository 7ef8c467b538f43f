"""The skill of the fake that searches, reads and quotes."""
