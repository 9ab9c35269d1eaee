"""The fast engine for chains of relations."""
