import Encode.Claims.Clauses
import Thm.Smt.Eval

/-! The clause query is unsatisfiable exactly when the clauses force the goal. -/

namespace Veritool.Claims
open Smt

variable {α : Type}

def Satisfies (world : α → Prop) (clauses : List (Clause α)) : Prop :=
  ∀ clause ∈ clauses, (∀ atom ∈ clause.body, world atom) → world clause.head

def Forces (clauses : List (Clause α)) (goal : α) : Prop :=
  ∀ world, Satisfies world clauses → world goal

theorem Clause.eval_formula (σ : Assignment) (name : α → Name) (clause : Clause α) :
    (clause.formula name).eval σ ↔
      ((∀ atom ∈ clause.body, σ.bool (name atom)) → σ.bool (name clause.head)) := by
  unfold Clause.formula
  split <;> simp_all <;> grind

variable [DecidableEq α]

theorem models_encodeClauses (σ : Assignment) (clauses : List (Clause α)) (goal : α) :
    Models σ (encodeClauses clauses goal) ↔
      Satisfies (fun atom => σ.bool (nameOf (atomsOf clauses goal) atom)) clauses ∧
        σ.bool (nameOf (atomsOf clauses goal) goal) = false := by
  simp [encodeClauses, Clause.eval_formula, Satisfies]

open Classical in
theorem unsat_encodeClauses (clauses : List (Clause α)) (goal : α) :
    Unsat (encodeClauses clauses goal) ↔ Forces clauses goal := by
  constructor
  · intro unsat world satisfies
    let atoms := atomsOf clauses goal
    let σ : Assignment := ⟨fun name => ∃ atom, atoms[name.indices.headD 0]? = some atom ∧ world atom, fun _ => 0⟩
    have reads : ∀ atom ∈ atoms, (σ.bool (nameOf atoms atom) ↔ world atom) := by
      intro atom member
      have inside := List.idxOf_lt_length_of_mem member
      simp [σ, nameOf, inside]
    have listed : goal ∈ atoms ∧ ∀ clause ∈ clauses, clause.head ∈ atoms ∧ ∀ atom ∈ clause.body, atom ∈ atoms := by
      simp only [atoms, atomsOf, List.mem_eraseDups]
      grind
    refine byContradiction fun fails => unsat ⟨σ, (models_encodeClauses ..).mpr ⟨?_, ?_⟩⟩
    · intro clause member body
      have ⟨head, rest⟩ := listed.2 clause member
      exact (reads _ head).mpr <| satisfies clause member fun atom inBody =>
        (reads _ (rest atom inBody)).mp (body atom inBody)
    · exact Bool.eq_false_iff.mpr fun holds => fails ((reads _ listed.1).mp holds)
  · rintro forces ⟨σ, models⟩
    have ⟨satisfies, fails⟩ := (models_encodeClauses ..).mp models
    simpa [fails] using forces _ satisfies

end Veritool.Claims
