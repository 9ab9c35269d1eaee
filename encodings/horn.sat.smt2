; parent(ann, bob). parent(bob, cy).
; ancestor(X, Y) :- parent(X, Y).
; ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).
; Claim: ancestor(bob, ann). The rules are grounded backwards from it.
; Some world fits the facts and denies the claim, so it does not follow.
;
; holds.0: ancestor(bob, ann)
; holds.1: parent(bob, cy)
; holds.2: ancestor(cy, ann)
;
; Expected: sat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(declare-const holds.0 Bool)
(declare-const holds.1 Bool)
(declare-const holds.2 Bool)
(assert (=> (and holds.1 holds.2) holds.0))
(assert holds.1)
(assert (not holds.0))
(check-sat)
