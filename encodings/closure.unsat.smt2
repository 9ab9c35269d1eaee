; Facts: ann -parent-> bob, bob -parent-> cy, cy -employer-> acme.
; Claim: a chain of parent leads from ann to cy.
; No world fits the facts and denies the claim, so it follows.
;
; holds.0: such a chain leads to cy
; holds.1: such a chain leads to bob
;
; Expected: unsat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(declare-const holds.0 Bool)
(declare-const holds.1 Bool)
(assert holds.1)
(assert (=> holds.1 holds.0))
(assert (not holds.0))
(check-sat)
