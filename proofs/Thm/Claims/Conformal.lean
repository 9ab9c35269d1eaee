import Thm.Claims.Lemmas.Rank

/-! The conformal queries mean the thresholds, and the thresholds keep their guarantees. -/

namespace Veritool.Claims
open Smt

variable {calibration : Calibration} {score : Rat}

theorem unsat_encodeAccept : Unsat (encodeAccept calibration score) ↔ calibration.accepts score := by
  refine unsat_refuting fun σ pinned => ?_
  rw [eval_reachesRank (eval_counting ..)]
  cases kind : calibration.guarantee
  · simp [accepts_coverage kind, pinned]
  · simp [accepts_falseAccepts kind, pinned]

/-- If the solver answers `unsat`, the score passes the threshold. -/
theorem accept_sound (unsat : Unsat (encodeAccept calibration score)) : calibration.accepts score :=
  unsat_encodeAccept.mp unsat

/-- If the score passes the threshold, the solver answers `unsat`. -/
theorem accept_complete (accepts : calibration.accepts score) : Unsat (encodeAccept calibration score) :=
  unsat_encodeAccept.mpr accepts

theorem unsat_encodeThreshold :
    Unsat (encodeThreshold calibration score) ↔ calibration.threshold = .at score := by
  refine unsat_refuting fun σ pinned => ?_
  simp [threshold_eq_at, ← Bool.not_eq_true, eval_reachesRank (eval_counting ..), pinned]

/-- If the solver answers `unsat`, the score is the threshold. -/
theorem threshold_sound (unsat : Unsat (encodeThreshold calibration score)) :
    calibration.threshold = .at score := unsat_encodeThreshold.mp unsat

/-- If the score is the threshold, the solver answers `unsat`. -/
theorem threshold_complete (same : calibration.threshold = .at score) :
    Unsat (encodeThreshold calibration score) := unsat_encodeThreshold.mpr same

/-- Whether a score is accepted when the others are the calibration. `erase` takes out one copy. -/
def acceptedByOthers (guarantee : Guarantee) (alpha : Rat) (scores : List Rat) (score : Rat) : Bool :=
  Calibration.accepts ⟨guarantee, alpha, scores.erase score⟩ score

/-- Of any n+1 scores, ties included, at most ⌊α(n+1)⌋ fall below the threshold of the others. If the
scores are exchangeable, each is as likely as any other to be the new one: coverage is at least 1−α. -/
theorem conformal_coverage (alpha : Rat) (scores : List Rat) :
    scores.countP (!acceptedByOthers .coverage alpha scores ·) ≤ (alpha * scores.length).floor.toNat := by
  refine Nat.le_trans (List.countP_mono_left fun score member rejected => ?_)
    (few_have_low_rank (fun a b : Rat => a ≤ b) (by grind) (by grind) scores _)
  have size : (scores.erase score).length + 1 = scores.length := (List.perm_cons_erase member).length_eq.symm
  rw [Bool.not_eq_true', ← Bool.not_eq_true, acceptedByOthers, accepts_coverage rfl] at rejected
  simp only [Calibration.rank, size] at rejected
  rw [decide_eq_true_eq, countP_erase_add _ member]
  split <;> omega

/-- Of any m+1 scores of false claims, at most ⌊α(m+1)⌋ lie above the threshold of the others. -/
theorem conformal_false_accepts (alpha : Rat) (scores : List Rat) :
    scores.countP (acceptedByOthers .falseAccepts alpha scores) ≤ (alpha * scores.length).floor.toNat := by
  refine Nat.le_trans (List.countP_mono_left fun score member accepted => ?_)
    (few_have_low_rank (fun a b : Rat => b ≤ a) (by grind) (by grind) scores _)
  have size : (scores.erase score).length + 1 = scores.length := (List.perm_cons_erase member).length_eq.symm
  rw [acceptedByOthers, accepts_falseAccepts rfl] at accepted
  simp only [Calibration.rank, size, ceil_le_count] at accepted
  have below := countP_erase_add (· < score) member
  have split := scores.length_eq_countP_add_countP (· < score)
  simp only [Rat.lt_irrefl, decide_false, Bool.false_eq_true, if_false, Nat.add_zero] at below
  simp only [decide_eq_true_eq, Rat.not_lt] at split
  have above : ((scores.countP (score ≤ ·) : Int) : Rat) ≤ alpha * scores.length := by
    rw [Rat.intCast_natCast]
    have := congrArg (Nat.cast : Nat → Rat) split
    grind
  have := Rat.le_floor_iff.mpr above
  rw [decide_eq_true_eq]
  omega

/-- With ties, the same score passes one threshold and fails the other. -/
example : Calibration.accepts ⟨.coverage, 1 / 2, [1, 2, 2]⟩ 2 ∧
    ¬ Calibration.accepts ⟨.falseAccepts, 1 / 2, [1, 2, 2]⟩ 2 ∧
    ¬ Calibration.accepts ⟨.coverage, 1 / 2, [1, 2, 2]⟩ 1 ∧
    Calibration.accepts ⟨.falseAccepts, 1 / 2, [1, 2, 2]⟩ 3 := by
  simp only [accepts_coverage, accepts_falseAccepts]
  decide +kernel

end Veritool.Claims
