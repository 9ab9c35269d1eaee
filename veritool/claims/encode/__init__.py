"""Claims as SMT queries, in the same text as the encoders of `proofs/Encode/Claims`.

Every query asks for a violation, so `unsat` means that the claim holds.
"""
