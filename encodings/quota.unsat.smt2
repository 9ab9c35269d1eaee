; Rule: the amounts of REFUND add up to at most 100.
; Case: a refund of 60 is running, and one of 40 is tried.
;
; The query asks whether the rule is broken: sat denies the call, and unsat allows it.
; Indices are question.selector.row, a row being an earlier call; question.atom is a value of
; the pending call. Statuses: 0 running, 1 ok, 2 failed, 3 unknown. `start` and `finish` are
; positions, times are nanoseconds, and a text is its rank among the texts in the question.
;
; Expected: unsat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(define-fun candidate.0.0.0 () Bool true)
(define-fun status.0.0.0 () Real 0)
(define-fun keyed.0 () Bool true)
(define-fun numeric.0.0 () Bool true)
(define-fun number.0.0 () Real 40)
(define-fun amount.0.0.0 () Real 60)
(define-fun picked.0.0.0 () Bool (and candidate.0.0.0 (or (= status.0.0.0 0) (= status.0.0.0 1) (= status.0.0.0 3))))
(define-fun broken.0 () Bool (not (and keyed.0 (and (and numeric.0.0 (or (not (<= 0 number.0.0)) numeric.0.0)) (and (<= 0 number.0.0) (<= (+ (ite picked.0.0.0 amount.0.0.0 0) number.0.0) 100))))))
(assert broken.0)
(check-sat)
