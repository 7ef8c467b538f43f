"""Real servers. A request goes through `guarded_client.py` and then `exchange.py`."""
