; Facts: ann -parent-> bob, bob -parent-> cy, cy -employer-> acme.
; Claim: a chain of parent leads from bob to ann.
; Some world fits the facts and denies the claim, so it does not follow.
;
; holds.0: such a chain leads to ann
; holds.1: such a chain leads to bob
; holds.2: such a chain leads to cy
;
; Expected: sat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(declare-const holds.0 Bool)
(declare-const holds.1 Bool)
(declare-const holds.2 Bool)
(assert (=> holds.0 holds.1))
(assert holds.2)
(assert (not holds.0))
(check-sat)
