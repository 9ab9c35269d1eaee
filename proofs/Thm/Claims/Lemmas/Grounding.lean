import Encode.Claims.Horn
import Thm.Claims.Lemmas.Clauses
import Thm.Claims.Lemmas.Model
import Thm.Claims.Lemmas.Saturate

/-! Grounding keeps only true instances, and among them every one that a derivation needs. -/

namespace Veritool.Claims

variable {program : Program} {wanted claim : Fact}

theorem Program.clausesFor_sound : Satisfies program.Entails (program.clausesFor wanted) := by
  unfold Program.clausesFor Satisfies
  split
  · simpa using .stated ‹_›
  · simp only [List.forall_mem_flatMap, List.forall_mem_map]
    intro rule member result found body
    have head := fits_of_mem_join found (rule.head, [wanted]) (by simp [Program.instancePlan])
    exact List.mem_singleton.mp head ▸ .derived member _ body

theorem Program.stated_of_not_derives {atom : Atom} {values : String → String}
    (underived : program.derives atom = false) (entails : program.Entails (atom.ground values)) :
    atom.ground values ∈ program.facts := by
  refine entails.induction (fun fact => fact = atom.ground values → fact ∈ program.facts)
    (fun _ member _ => member) (fun rule member other _ _ same => ?_) rfl
  have lengths := congrArg (·.args.length) same
  simp only [Atom.ground, Fact.mk.injEq, List.length_map] at same lengths
  simpa [same, lengths] using List.any_eq_false.mp underived rule member

theorem Program.clausesFor_complete (safe : program.Safe) {rule : Rule} (member : rule ∈ program.rules)
    {values : String → String} (body : ∀ atom ∈ rule.body, program.Entails (atom.ground values))
    (unstated : rule.head.ground values ∉ program.facts) :
    ⟨rule.head.ground values, rule.body.map (·.ground values)⟩ ∈
      program.clausesFor (rule.head.ground values) := by
  have fits : Fits (program.instancePlan rule (rule.head.ground values)) values := by
    simp only [Fits, Program.instancePlan, List.forall_mem_append, List.forall_mem_cons,
      List.forall_mem_map, List.forall_mem_flatMap, List.forall_mem_filter]
    refine ⟨⟨by simp, fun atom inBody underived => ?_⟩, fun atom inBody _ name occurs => ?_⟩
    · exact stated_of_not_derives (by simpa using underived) (body atom inBody)
    · simpa [ranging, Atom.ground, Term.ground] using
        (body atom inBody).constants safe _ (Atom.mem_ground_args.mpr (.inr ⟨name, occurs, rfl⟩))
  obtain ⟨result, found, same⟩ := join_complete Binding.agrees_nil fits
  simp only [Program.instancePlan, List.forall_mem_append, List.forall_mem_cons,
    List.forall_mem_map, List.forall_mem_flatMap, List.forall_mem_filter] at same
  simp only [Program.clausesFor, unstated, if_false, List.mem_flatMap, List.mem_map, Clause.mk.injEq,
    true_and]
  refine ⟨rule, member, result, found, List.map_inj_left.mpr fun atom inBody => ?_⟩
  cases derived : program.derives atom
  · exact same.1.2 atom inBody (by simp [derived])
  · refine Atom.ground_eq_ground.mpr fun name occurs => ?_
    simpa [ranging, Atom.ground, Term.ground] using same.2 atom inBody derived name occurs

theorem Program.forces_ground (safe : program.Safe) {depth : Nat} {clauses : List (Clause Fact)}
    (grounds : program.ground claim depth = some clauses) :
    Forces clauses claim ↔ program.Entails claim := by
  obtain ⟨needed, ends, rfl⟩ := Option.map_eq_some_iff.mp grounds
  refine ⟨fun forces => forces _ (List.forall_mem_flatMap.mpr fun _ _ => clausesFor_sound), ?_⟩
  intro entails world holds
  replace holds := List.forall_mem_flatMap.mp holds
  have ⟨first, closed⟩ := explore_closed ends
  have stated : ∀ fact ∈ program.facts, fact ∈ needed → world fact := fun fact member isNeeded =>
    holds fact isNeeded ⟨fact, []⟩ (by simp [Program.clausesFor, member]) (by simp)
  refine entails.induction (fun fact => fact ∈ needed → world fact) stated ?_ (first _ (by simp))
  intro rule member values body earlier isNeeded
  by_cases isStated : rule.head.ground values ∈ program.facts
  · exact stated _ isStated isNeeded
  have clause := clausesFor_complete safe member body isStated
  refine holds _ isNeeded _ clause (List.forall_mem_map.mpr fun atom inBody => earlier atom inBody ?_)
  exact closed _ isNeeded _ (List.mem_flatMap.mpr ⟨_, clause, List.mem_map_of_mem inBody⟩)

/-- A premise is a stated fact, or an atom of a body over that atom's constants and the program's. -/
theorem Program.premises_finite (program : Program) :
    ∃ pool : List Fact, ∀ wanted, ∀ premise ∈ program.premisesOf wanted, premise ∈ pool := by
  refine ⟨program.facts ++ program.rules.flatMap fun rule => rule.body.flatMap fun atom =>
    (tuples (atom.constants ++ program.constants) atom.args.length).map (Fact.mk atom.predicate · atom.negated),
    fun wanted => ?_⟩
  unfold Program.premisesOf Program.clausesFor
  split
  · simp
  simp only [List.forall_mem_flatMap, List.forall_mem_map]
  intro rule member result found atom inBody
  have fits := fits_of_mem_join found
  simp only [Fits, Program.instancePlan, List.forall_mem_append, List.forall_mem_cons,
    List.forall_mem_map, List.forall_mem_flatMap, List.forall_mem_filter] at fits
  cases derived : program.derives atom
  · exact List.mem_append_left _ (fits.1.2 atom inBody (by simp [derived]))
  have inside : ∀ value ∈ (atom.ground result.values).args, value ∈ atom.constants ++ program.constants := by
    intro value occurs
    rcases Atom.mem_ground_args.mp occurs with constant | ⟨name, isVariable, rfl⟩
    · exact List.mem_append_left _ constant
    · exact List.mem_append_right _ <| by
        simpa [ranging, Atom.ground, Term.ground] using fits.2 atom inBody derived name isVariable
  refine List.mem_append_right _ <| List.mem_flatMap.mpr ⟨rule, member, List.mem_flatMap.mpr
    ⟨atom, inBody, List.mem_map.mpr ⟨_, ?_, rfl⟩⟩⟩
  simpa [Atom.ground] using mem_tuples inside

end Veritool.Claims
