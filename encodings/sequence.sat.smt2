; Facts: ann -parent-> bob, bob -parent-> cy, cy -employer-> acme.
; Claim: parent, then employer, leads from ann to acme.
; Some world fits the facts and denies the claim, so it does not follow.
;
; holds.0: step 2 ends at acme
; holds.1: step 0 ends at ann
; holds.2: step 1 ends at bob
; holds.3: step 1 ends at cy
; holds.4: step 0 ends at bob
;
; Expected: sat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(declare-const holds.0 Bool)
(declare-const holds.1 Bool)
(declare-const holds.2 Bool)
(declare-const holds.3 Bool)
(declare-const holds.4 Bool)
(assert holds.1)
(assert (=> holds.1 holds.2))
(assert (=> holds.4 holds.3))
(assert (=> holds.3 holds.0))
(assert (not holds.0))
(check-sat)
