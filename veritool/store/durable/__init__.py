"""The store that outlasts a process, on SQLite or PostgreSQL. docs/stores.md describes it."""
