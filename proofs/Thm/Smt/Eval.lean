import Spec.Smt

/-! How terms and scripts evaluate, as `simp` lemmas. -/

namespace Veritool.Smt

attribute [simp] Term.eval Formula.eval Command.Holds

@[simp high] theorem Formula.eval_and (σ : Assignment) (operands : List Formula) :
    (Formula.and operands).eval σ = operands.all (·.eval σ) := by
  simp [List.and, List.all_map]

@[simp high] theorem Formula.eval_or (σ : Assignment) (operands : List Formula) :
    (Formula.or operands).eval σ = operands.any (·.eval σ) := by
  simp [List.or, List.any_map]

@[simp] theorem models_nil (σ : Assignment) : Models σ [] := by
  simp [Models]

@[simp] theorem models_cons (σ : Assignment) (command : Command) (rest : Script) :
    Models σ (command :: rest) ↔ command.Holds σ ∧ Models σ rest := List.forall_mem_cons

@[simp] theorem models_append (σ : Assignment) (first second : Script) :
    Models σ (first ++ second) ↔ Models σ first ∧ Models σ second := List.forall_mem_append

@[simp] theorem models_map {α} (σ : Assignment) (command : α → Command) (items : List α) :
    Models σ (items.map command) ↔ ∀ item ∈ items, (command item).Holds σ := List.forall_mem_map

end Veritool.Smt
