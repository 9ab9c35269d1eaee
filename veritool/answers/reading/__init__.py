"""Read English sentences as facts, and compare facts. No word of a claim is dropped unless it says nothing."""
