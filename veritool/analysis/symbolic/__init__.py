"""Histories whose calls are SMT terms, judged by the proved step encoder."""
