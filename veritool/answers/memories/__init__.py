"""Check an answer against memories: short statements, each with a trust and a time."""
