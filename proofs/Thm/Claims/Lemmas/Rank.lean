import Encode.Claims.Conformal
import Thm.Smt.Eval

/-! Ranks as counts: comparing with the k-th smallest score is counting the scores on one side. -/

namespace Veritool.Claims
open Smt

/-- In a sorted list, a property that passes downwards holds on a prefix. -/
theorem lt_countP_of_sorted {low : Rat → Bool} (downward : ∀ a b, a ≤ b → low b → low a)
    {sorted : List Rat} (order : sorted.Pairwise (· ≤ ·)) (index : Nat) :
    index < sorted.countP low ↔ sorted[index]?.any low := by
  induction order generalizing index with
  | nil => simp
  | @cons first rest least _ later =>
    by_cases isLow : low first
    · cases index <;> simp [isLow, later]
    · have none : ∀ other ∈ first :: rest, ¬ low other := by grind
      have : (first :: rest).countP low = 0 := List.countP_eq_zero.mpr none
      rw [this]
      cases found : (first :: rest)[index]? with
      | none => simp
      | some other => simpa using none other (List.mem_of_getElem? found)

def Threshold.Meets (low : Rat → Bool) : Threshold → Prop
  | .belowAll => True
  | .at score => low score
  | .aboveAll => False

theorem smallest_meets {low : Rat → Bool} (downward : ∀ a b, a ≤ b → low b → low a)
    (scores : List Rat) (rank : Nat) : (smallest scores rank).Meets low ↔ rank ≤ scores.countP low := by
  cases rank with
  | zero => simp [smallest, Threshold.Meets]
  | succ index =>
    have order : (scores.mergeSort (· ≤ ·)).Pairwise (· ≤ ·) := by
      simpa using List.pairwise_mergeSort (le := fun a b : Rat => a ≤ b) (by grind) (by grind) scores
    rw [← (scores.mergeSort_perm (· ≤ ·)).countP_eq, Nat.add_one_le_iff, lt_countP_of_sorted downward order]
    simp only [smallest]
    split <;> simp [*, Threshold.Meets]

variable {calibration : Calibration} {score : Rat}

theorem accepts_coverage (kind : calibration.guarantee = .coverage) :
    calibration.accepts score ↔ calibration.rank ≤ calibration.scores.countP (· ≤ score) := by
  rw [← smallest_meets (by grind), ← Calibration.threshold, Calibration.accepts, kind]
  cases calibration.threshold <;> simp [Threshold.Meets]

theorem accepts_falseAccepts (kind : calibration.guarantee = .falseAccepts) :
    calibration.accepts score ↔ calibration.rank ≤ calibration.scores.countP (· < score) := by
  rw [← smallest_meets (by grind), ← Calibration.threshold, Calibration.accepts, kind]
  cases calibration.threshold <;> simp [Threshold.Meets]

theorem threshold_eq_at : calibration.threshold = .at score ↔
    calibration.rank ≤ calibration.scores.countP (· ≤ score) ∧
      ¬ calibration.rank ≤ calibration.scores.countP (· < score) := by
  rw [← smallest_meets (by grind), ← smallest_meets (by grind), ← Calibration.threshold]
  cases calibration.threshold <;> simp [Threshold.Meets]
  grind

theorem eval_counting (σ : Assignment) (compare) (scores : List Rat) :
    (counting compare scores).eval σ =
      (scores.countP fun score => (compare (.num score) (.var ⟨"score", []⟩)).eval σ : Nat) := by
  induction scores with
  | nil => simp [counting]
  | cons first rest later =>
    simp only [counting, Term.eval, List.map_cons, List.sum_cons, List.countP_cons] at later ⊢
    rw [later]
    split <;> grind

theorem floor_le_count (value : Rat) (count : Nat) : value.floor.toNat ≤ count ↔ value < count + 1 := by
  rw [Int.toNat_le, ← Int.lt_add_one_iff, Rat.floor_lt_iff]
  norm_cast

theorem ceil_le_count (value : Rat) (count : Nat) : value.ceil.toNat ≤ count ↔ value ≤ count := by
  rw [Int.toNat_le, Rat.ceil_le_iff]
  norm_cast

theorem eval_reachesRank {σ : Assignment} {term : Smt.Term} {count : Nat} (counts : term.eval σ = count) :
    (calibration.reachesRank term).eval σ ↔ calibration.rank ≤ count := by
  unfold Calibration.reachesRank Calibration.rank
  cases calibration.guarantee
  · simp only [floor_le_count]; simp [counts, Rat.add_zero]
  · simp only [ceil_le_count]; simp [counts]

theorem unsat_refuting {statement : Formula} {Meaning : Prop}
    (means : ∀ σ : Assignment, σ.real ⟨"score", []⟩ = score → (statement.eval σ ↔ Meaning)) :
    Unsat (refuting score statement) ↔ Meaning := by
  have := means ⟨fun _ => false, fun _ => score⟩ rfl
  simp only [Unsat, Sat, refuting, models_cons, Command.Holds, Term.eval, Formula.eval, models_nil]
  constructor
  · intro unsat
    exact Classical.byContradiction fun fails => unsat ⟨⟨fun _ => false, fun _ => score⟩, by grind⟩
  · grind

/-- At most `k` items have `k` or fewer items at or below them, in any total order with ties. -/
theorem few_have_low_rank {α} (le : α → α → Bool) (total : ∀ a b, le a b ∨ le b a)
    (trans : ∀ a b c, le a b → le b c → le a c) (items : List α) (k : Nat) :
    items.countP (fun item => items.countP (le · item) ≤ k) ≤ k := by
  have greatest : ∀ some : List α, some = [] ∨ ∃ top ∈ some, ∀ item ∈ some, le item top := by
    intro some
    induction some with
    | nil => simp
    | cons first rest later =>
      rcases later with rfl | ⟨top, member, above⟩
      · exact .inr ⟨first, by simp, by grind⟩
      · rcases total first top with _ | _
        · exact .inr ⟨top, by grind, by grind⟩
        · exact .inr ⟨first, by simp, by grind⟩
  rcases greatest (items.filter fun item => items.countP (le · item) ≤ k) with none | ⟨top, member, above⟩
  · rw [List.countP_eq_length_filter, none]; exact Nat.zero_le _
  · refine Nat.le_trans (List.countP_mono_left (q := (le · top)) fun item inside low => ?_) ?_
    · exact above item (List.mem_filter.mpr ⟨inside, low⟩)
    · simpa using (List.mem_filter.mp member).2

theorem countP_erase_add {scores : List Rat} (test : Rat → Bool) (member : score ∈ scores) :
    scores.countP test = (scores.erase score).countP test + if test score then 1 else 0 := by
  rw [(List.perm_cons_erase member).countP_eq, List.countP_cons]

end Veritool.Claims
