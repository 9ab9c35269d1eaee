"""Check an answer against passages and tool results."""
