; Rule: DEPLOY needs a TEST that passed after the last EDIT.
; Case: an edit finishes, a test passes, and a deploy is tried.
;
; The query asks whether the rule is broken: sat denies the call, and unsat allows it.
; Indices are question.selector.row, a row being an earlier call; question.atom is a value of
; the pending call. Statuses: 0 running, 1 ok, 2 failed, 3 unknown. `start` and `finish` are
; positions, times are nanoseconds, and a text is its rank among the texts in the question.
;
; Expected: unsat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(define-fun candidate.0.0.0 () Bool false)
(define-fun status.0.0.0 () Real 1)
(define-fun start.0.0.1 () Real 2)
(define-fun start.0.0.0 () Real 0)
(define-fun resets.0.0.1.0 () Bool true)
(define-fun finished.0.0.1 () Bool true)
(define-fun finished.0.0.0 () Bool true)
(define-fun finish.0.0.0 () Real 1)
(define-fun finish.0.0.1 () Real 3)
(define-fun resets.0.0.1.1 () Bool false)
(define-fun candidate.0.0.1 () Bool true)
(define-fun status.0.0.1 () Real 1)
(define-fun resets.0.0.0.0 () Bool false)
(define-fun resets.0.0.0.1 () Bool true)
(define-fun keyed.0 () Bool true)
(define-fun picked.0.0.0 () Bool (and candidate.0.0.0 (= status.0.0.0 1) (not (and (not (= start.0.0.1 start.0.0.0)) (or (and resets.0.0.1.0 (and finished.0.0.1 (and finished.0.0.0 (< finish.0.0.0 finish.0.0.1)))) (and resets.0.0.1.1 (not (and finished.0.0.1 (< finish.0.0.1 start.0.0.0)))))))))
(define-fun picked.0.0.1 () Bool (and candidate.0.0.1 (= status.0.0.1 1) (not (and (not (= start.0.0.0 start.0.0.1)) (or (and resets.0.0.0.0 (and finished.0.0.0 (and finished.0.0.1 (< finish.0.0.1 finish.0.0.0)))) (and resets.0.0.0.1 (not (and finished.0.0.0 (< finish.0.0.0 start.0.0.1)))))))))
(define-fun broken.0 () Bool (not (and keyed.0 (or picked.0.0.0 picked.0.0.1))))
(assert broken.0)
(check-sat)
