"""Scores for claims that a noisy, incomplete graph does not settle. Higher is more plausible."""
