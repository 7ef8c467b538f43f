"""The models that need no server. `policy.py` is where the default fake decides what to do."""
