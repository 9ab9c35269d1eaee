import Thm.Claims.Lemmas.Walk

/-! Closure reachability: the query and the search both mean `Reachable`. -/

namespace Veritool.Claims
open Smt

variable {edges : List Edge} {via : Via} {subject object : String}

theorem unsat_encodeClosure :
    Unsat (encodeClosure edges via subject object) ↔ Reachable edges via subject object := by
  cases via <;>
    simp only [encodeClosure, unsat_encodeClauses, forces_chain, forces_sequence, reachable_sequence]

/-- If the solver answers `unsat`, a chain exists. -/
theorem closure_sound (unsat : Unsat (encodeClosure edges via subject object)) :
    Reachable edges via subject object := unsat_encodeClosure.mp unsat

/-- If a chain exists, however long, the solver answers `unsat`. -/
theorem closure_complete (reachable : Reachable edges via subject object) :
    Unsat (encodeClosure edges via subject object) := unsat_encodeClosure.mpr reachable

/-- Breadth-first search from both ends succeeds exactly when a chain exists. -/
theorem search_correct : search edges via subject object ↔ Reachable edges via subject object := by
  cases via with
  | chain => exact search_chain
  | sequence => simp only [search, decide_eq_true_eq, mem_along, reachable_sequence]

instance : Decidable (Reachable edges via subject object) := decidable_of_iff _ search_correct

private def family : List Edge := [⟨"ann", "parent", "bob"⟩, ⟨"bob", "parent", "cy"⟩, ⟨"cy", "knows", "di"⟩]

example : Reachable family (.chain "parent") "ann" "cy" := by decide
example : Reachable family (.sequence ["parent", "knows"]) "bob" "di" := by decide
example : ¬ Reachable family (.chain "parent") "ann" "di" := by decide
example : ¬ Reachable family (.chain none) "cy" "ann" := by decide
example : ¬ Reachable family (.chain none) "ann" "ann" := by decide

end Veritool.Claims
