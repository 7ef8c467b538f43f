"""The course folder, and the settings in it: `.env`, keys and `class.toml`."""
