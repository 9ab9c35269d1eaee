"""Read English sentences as facts, and compare facts. Every word of a claim must find its match."""
