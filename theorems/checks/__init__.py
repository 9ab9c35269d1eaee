"""A runnable check for each theorem of `theorems/claims.md`. Each also holds veritool's code to it."""
