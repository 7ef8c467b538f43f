"""What a model is, and the two kinds that the course has: the fake and a real server."""
