"""The open project: its files, and the replay of its saved run."""
