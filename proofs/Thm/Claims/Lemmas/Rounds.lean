import Engine.Claims.SemiNaive
import Thm.Claims.Lemmas.Model
import Thm.Claims.Lemmas.Saturate

/-! What one semi-naive round finds, and what it may leave out. -/

namespace Veritool.Claims

variable {program : Program} {known fresh : List Fact} {values : String → String}

theorem plans_atoms {body : List Atom} {plan} (member : plan ∈ plans known fresh body) :
    plan.map (·.1) = body ∧ ∀ step ∈ plan, ∀ fact ∈ step.2, fact ∈ known ++ fresh := by
  induction body generalizing plan with
  | nil => simp [plans] at member
  | cons atom rest later =>
    simp only [plans, List.mem_cons, List.mem_map] at member
    rcases member with rfl | ⟨shorter, member, rfl⟩
    · exact ⟨by simp [Function.comp_def], by grind⟩
    · have ⟨atoms, tables⟩ := later member
      exact ⟨by simp [atoms], List.forall_mem_cons.mpr ⟨fun _ => List.mem_append_left _, tables⟩⟩

/-- A body that holds now either held before this round, or fits one of the plans. -/
theorem plans_cover {body : List Atom} (holds : ∀ atom ∈ body, atom.ground values ∈ known ++ fresh) :
    (∀ atom ∈ body, atom.ground values ∈ known) ∨ ∃ plan ∈ plans known fresh body, Fits plan values := by
  induction body with
  | nil => simp
  | cons atom rest later =>
    have ⟨first, others⟩ := List.forall_mem_cons.mp holds
    rcases List.mem_append.mp first with old | new
    · rcases later others with allOld | ⟨plan, member, fits⟩
      · exact .inl (List.forall_mem_cons.mpr ⟨old, allOld⟩)
      · exact .inr ⟨(atom, known) :: plan, by simp [plans, member], List.forall_mem_cons.mpr ⟨old, fits⟩⟩
    · exact .inr ⟨_, List.mem_cons_self, List.forall_mem_cons.mpr ⟨new, List.forall_mem_map.mpr others⟩⟩

theorem Rule.mem_heads {rule : Rule} {plan} (safe : program.Safe) (member : rule ∈ program.rules)
    (atoms : plan.map (·.1) = rule.body) (fits : Fits plan values) :
    rule.head.ground values ∈ rule.heads plan := by
  obtain ⟨result, found, same⟩ := join_complete Binding.agrees_nil fits
  refine List.mem_map.mpr ⟨result, found, Atom.ground_eq_ground.mpr fun name inHead => ?_⟩
  obtain ⟨atom, inBody, occurs⟩ := safe rule member name inHead
  obtain ⟨step, inPlan, rfl⟩ := List.mem_map.mp (atoms ▸ inBody)
  exact Atom.ground_eq_ground.mp (same step inPlan) name occurs

theorem Program.start_sound : ∀ fact ∈ program.start, program.Entails fact := by
  simp only [Program.start, List.forall_mem_append, List.forall_mem_flatMap, List.forall_mem_filter,
    Rule.heads, List.forall_mem_map]
  exact ⟨fun _ => .stated, fun rule member empty _ _ => .derived member _ (by simp_all)⟩

theorem Program.round_sound (entailed : ∀ fact ∈ known ++ fresh, program.Entails fact) :
    ∀ fact ∈ program.round known fresh, program.Entails fact := by
  simp only [Program.round, List.forall_mem_flatMap, Rule.heads, List.forall_mem_map]
  intro rule member plan planned result found
  have ⟨atoms, tables⟩ := plans_atoms planned
  refine .derived member _ (atoms ▸ List.forall_mem_map.mpr fun step inPlan => ?_)
  exact entailed _ (tables step inPlan _ (fits_of_mem_join found step inPlan))

/-- Between rounds: all that has been found follows, and so does nothing more from the known facts alone. -/
structure Program.Between (program : Program) (known fresh : List Fact) : Prop where
  sound : ∀ fact ∈ known ++ fresh, program.Entails fact
  facts : ∀ fact ∈ program.facts, fact ∈ known ++ fresh
  rules : ∀ rule ∈ program.rules, ∀ values,
    (∀ atom ∈ rule.body, atom.ground values ∈ known) → rule.head.ground values ∈ known ++ fresh

theorem Program.between_start (safe : program.Safe) : program.Between [] program.start := by
  refine ⟨Program.start_sound, fun _ => List.mem_append_left _, fun rule member values body => ?_⟩
  have empty : rule.body = [] := List.eq_nil_iff_forall_not_mem.mpr (by simpa using body)
  have := Rule.mem_heads (plan := []) (values := values) safe member empty.symm (by simp [Fits])
  exact List.mem_append_right program.facts (List.mem_flatMap.mpr ⟨rule, by simp [member, empty], this⟩)

theorem Program.Between.next (safe : program.Safe) (before : program.Between known fresh) {found : List Fact}
    (finds : ∀ fact, fact ∈ found ↔ fact ∈ program.round known fresh ∧ fact ∉ known ++ fresh) :
    program.Between (known ++ fresh) found := by
  refine ⟨?_, fun fact member => List.mem_append_left _ (before.facts fact member), ?_⟩
  · exact List.forall_mem_append.mpr
      ⟨before.sound, fun fact new => Program.round_sound before.sound fact ((finds fact).mp new).1⟩
  · intro rule member values body
    rcases plans_cover body with old | ⟨plan, planned, fits⟩
    · exact List.mem_append_left _ (before.rules rule member values old)
    · have : rule.head.ground values ∈ program.round known fresh :=
        List.mem_flatMap.mpr ⟨rule, member, List.mem_flatMap.mpr
          ⟨plan, planned, Rule.mem_heads safe member (plans_atoms planned).1 fits⟩⟩
      grind

theorem Program.between_evaluate (safe : program.Safe) : program.Between program.evaluate [] := by
  obtain ⟨pool, size, pooled⟩ := Program.finite safe
  have ends := saturate_ends (step := program.round) (rounds := program.size) (known := [])
    (fresh := program.start) pool program.Entails pooled (fun _ _ => Program.round_sound)
    Program.start_sound (by simp) (Nat.le_trans List.countP_le_length (Nat.le_of_eq size))
  obtain ⟨result, ends⟩ := Option.isSome_iff_exists.mp ends
  simp only [Program.evaluate, ends, Option.getD_some]
  exact saturate_invariant program.Between (fun _ _ _ before => before.next safe)
    (Program.between_start safe) ends

end Veritool.Claims
