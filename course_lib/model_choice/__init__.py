"""Which model a lesson gets: the fake, or a real one that `connect` has set up."""
