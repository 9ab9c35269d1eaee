; parent(ann, bob). parent(bob, cy).
; ancestor(X, Y) :- parent(X, Y).
; ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).
; Claim: ancestor(ann, cy). The rules are grounded backwards from it.
; No world fits the facts and denies the claim, so it follows.
;
; holds.0: ancestor(ann, cy)
; holds.1: parent(ann, bob)
; holds.2: ancestor(bob, cy)
; holds.3: parent(bob, cy)
; holds.4: ancestor(cy, cy)
;
; Expected: unsat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(declare-const holds.0 Bool)
(declare-const holds.1 Bool)
(declare-const holds.2 Bool)
(declare-const holds.3 Bool)
(declare-const holds.4 Bool)
(assert (=> (and holds.1 holds.2) holds.0))
(assert holds.1)
(assert (=> holds.3 holds.2))
(assert (=> (and holds.3 holds.4) holds.2))
(assert holds.3)
(assert (not holds.0))
(check-sat)
