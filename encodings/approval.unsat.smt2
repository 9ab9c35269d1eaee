; Rule: DEPLOY needs an APPROVE by another agent within the last hour.
; Case: reviewer approves, and dev tries to deploy a minute later.
;
; The query asks whether the rule is broken: sat denies the call, and unsat allows it.
; Indices are question.selector.row, a row being an earlier call; question.atom is a value of
; the pending call. Statuses: 0 running, 1 ok, 2 failed, 3 unknown. `start` and `finish` are
; positions, times are nanoseconds, and a text is its rank among the texts in the question.
;
; Expected: unsat. Exported from Lean by `python -m tools.verify --write`.
(set-logic QF_LRA)
(define-fun candidate.0.0.0 () Bool true)
(define-fun status.0.0.0 () Real 1)
(define-fun agent.0.0.0 () Real 1)
(define-fun caller.0 () Real 0)
(define-fun timed.0.0.0 () Bool true)
(define-fun now.0 () Real 60000000000)
(define-fun finish_time.0.0.0 () Real 0)
(define-fun keyed.0 () Bool true)
(define-fun picked.0.0.0 () Bool (and candidate.0.0.0 (= status.0.0.0 1) (not (= agent.0.0.0 caller.0)) (and timed.0.0.0 (< (- now.0 finish_time.0.0.0) 3600000000000))))
(define-fun broken.0 () Bool (not (and keyed.0 (<= 1 (ite picked.0.0.0 1 0)))))
(assert broken.0)
(check-sat)
