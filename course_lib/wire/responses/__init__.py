"""The Responses API, answered by anything that speaks Chat Completions."""
