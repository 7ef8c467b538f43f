"""What the judges in `checks/` share: staged models and tools, and common demands."""
