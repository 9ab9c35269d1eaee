"""Read recorded agent logs, and check them against a policy."""
