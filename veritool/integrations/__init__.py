"""Adapters for the stacks that people run. Each is thin and optional, and decides nothing itself."""
