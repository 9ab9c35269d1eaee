"""Hold what an agent says it did to the calls that it made."""
