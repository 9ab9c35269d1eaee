; Four true claims scored 7, 2, 9 and 4, and alpha is 2/5.
; The threshold for coverage has the rank floor(2/5 * 5) = 2, so it is 4.
; The solver finds a score's rank by counting.
; A score of 3 is rejected.
;
; Expected: sat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(define-fun score () Real 3)
(assert (not (< 2 (+ (+ (ite (<= 7 score) 1 0) (ite (<= 2 score) 1 0) (ite (<= 9 score) 1 0) (ite (<= 4 score) 1 0)) 1))))
(check-sat)
