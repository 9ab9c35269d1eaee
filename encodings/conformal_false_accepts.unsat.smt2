; Four false claims scored 7, 2, 9 and 4, and alpha is 2/5.
; The threshold for false accepts has the rank ceil(3/5 * 5) = 3, so it is 7.
; The solver finds a score's rank by counting.
; A score of 8 cannot be rejected.
;
; Expected: unsat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(define-fun score () Real 8)
(assert (not (<= 3 (+ (ite (< 7 score) 1 0) (ite (< 2 score) 1 0) (ite (< 9 score) 1 0) (ite (< 4 score) 1 0)))))
(check-sat)
