; Rule: CANCEL needs latest(LOOK_UP).result.status == "pending".
; Case: the order was looked up as delivered.
;
; The query asks whether the rule is broken: sat denies the call, and unsat allows it.
; Indices are question.selector.row, a row being an earlier call; question.atom is a value of
; the pending call. Statuses: 0 running, 1 ok, 2 failed, 3 unknown. `start` and `finish` are
; positions, times are nanoseconds, and a text is its rank among the texts in the question.
;
; Expected: sat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(define-fun candidate.0.0.0 () Bool true)
(define-fun status.0.0.0 () Real 1)
(define-fun keyed.0 () Bool true)
(define-fun is_text.0.0.0.0 () Bool true)
(define-fun code.0.0.0.0 () Real 1)
(define-fun number.0.0.0.0 () Real 0)
(define-fun picked.0.0.0 () Bool (and candidate.0.0.0 (= status.0.0.0 1)))
(define-fun broken.0 () Bool (not (and keyed.0 (and (ite picked.0.0.0 is_text.0.0.0.0 false) (ite (ite picked.0.0.0 is_text.0.0.0.0 false) (= (ite picked.0.0.0 code.0.0.0.0 0) 2) (= (ite picked.0.0.0 number.0.0.0.0 0) 0))))))
(assert broken.0)
(check-sat)
