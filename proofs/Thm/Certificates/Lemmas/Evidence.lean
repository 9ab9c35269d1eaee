import Engine.Certificates.Claims
import Thm.Certificates.Lemmas.Index
import Thm.Claims.Lemmas.Linear
import Thm.Claims.Lemmas.Walk

/-! What each kind of evidence shows once it has been checked. -/

namespace Veritool.Certificates
open Claims Std

theorem firstUnmet_eq_none {requirements : List (Bool × String)} :
    firstUnmet requirements = none ↔ ∀ requirement ∈ requirements, requirement.1 := by
  simp [firstUnmet]

theorem derive_sound {program : Program} {known result : HashSet Fact} {number : Nat} {steps : List Inference}
    (derives : derive program.rules.toArray known number steps = .ok result)
    (entailed : ∀ fact ∈ known, program.Entails fact) : ∀ fact ∈ result, program.Entails fact := by
  fun_induction derive program.rules.toArray known number steps with
  | case1 => cases derives; exact entailed
  | case2 | case4 => cases derives
  | case3 known _ step _ values rule found body later =>
    have head : program.Entails (rule.head.ground values) :=
      .derived (List.mem_of_getElem? (by simpa using found)) values fun atom member =>
        entailed _ (List.all_eq_true.mp body atom member)
    exact later derives (by grind)

theorem closedUnder_sound {facts : List Fact} {rule : Rule}
    (safe : ∀ name ∈ rule.head.variables, ∃ atom ∈ rule.body, name ∈ atom.variables)
    (closed : closedUnder (.of facts) (.ofList facts) rule) : rule.HoldsIn (· ∈ facts) := by
  intro values body
  have head : ∀ other, (∀ atom ∈ rule.body, atom.ground other = atom.ground values) →
      rule.head.ground other = rule.head.ground values := fun other same =>
    Atom.ground_eq_ground.mpr fun name inHead =>
      have ⟨atom, inBody, occurs⟩ := safe name inHead
      Atom.ground_eq_ground.mp (same atom inBody) name occurs
  unfold closedUnder at closed
  split at closed
  · have same : ∀ atom ∈ rule.body, atom.ground id = atom.ground values :=
      fun atom member => Atom.ground_eq_ground.mpr (by simp_all)
    simp [head id same] at closed
    grind
  · obtain ⟨result, found, -, same⟩ := Index.allMatches_sound closed Binding.agrees_nil body
    simpa [head _ same] using found

theorem follow_sound {edges path : List Edge} {subject start object : String} {before : List String}
    (walk : Walk edges subject before start) (stated : ∀ edge ∈ path, edge ∈ edges)
    (leads : follow start path = some object) : Walk edges subject (before ++ path.map (·.relation)) object := by
  fun_induction follow start path generalizing before with
  | case1 => simp_all
  | case2 edge rest later =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp stated
    simpa using later (walk.step first) others leads
  | case3 => cases leads

theorem refutation_sound {α} [BEq α] [LawfulBEq α] [Hashable α] {atoms : List α} {clauses : List (Clause α)}
    {goal : α} (met : ∀ requirement ∈ refutation atoms clauses goal, requirement.1) : ¬ Forces clauses goal := by
  simp only [refutation, List.forall_mem_cons] at met
  have ⟨lacks, closed, _⟩ := met
  simp at lacks closed
  exact fun forces => lacks (forces (· ∈ atoms) fun clause member => by have := closed clause member; grind)

end Veritool.Certificates
