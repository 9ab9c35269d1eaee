"""Questions about a policy, and certificates for verdicts."""
