import Encode.Smt.Fold
import Thm.Smt.Eval

/-! Leaving out literals changes no value. -/

namespace Veritool.Smt
variable (σ : Assignment)

theorem Formula.eval_of_isLiteral {formula : Formula} {value : Bool}
    (h : formula.isLiteral value = true) : formula.eval σ = value := by
  cases formula <;> simp_all [Formula.isLiteral]

@[simp] theorem eval_negation (operand : Formula) : (negation operand).eval σ = !operand.eval σ := by
  cases operand <;> simp [negation]

@[simp] theorem eval_allOf (operands : List Formula) :
    (allOf operands).eval σ = operands.all (·.eval σ) := by
  have := @Formula.eval_of_isLiteral σ
  rw [Bool.eq_iff_iff, allOf]
  split
  · simp_all; grind
  · split <;> simp_all <;> grind

@[simp] theorem eval_anyOf (operands : List Formula) :
    (anyOf operands).eval σ = operands.any (·.eval σ) := by
  have := @Formula.eval_of_isLiteral σ
  rw [Bool.eq_iff_iff, anyOf]
  split
  · simp_all; grind
  · split <;> simp_all <;> grind

@[simp] theorem Term.eval_choose (test : Formula) (yes no : Term) :
    (Term.choose test yes no).eval σ = if test.eval σ then yes.eval σ else no.eval σ := by
  unfold Term.choose
  split
  · split <;> simp_all
  · simp

@[simp] theorem Formula.eval_choose (test yes no : Formula) :
    (Formula.choose test yes no).eval σ = if test.eval σ then yes.eval σ else no.eval σ := by
  unfold Formula.choose
  split
  · split <;> simp_all
  · simp

end Veritool.Smt
