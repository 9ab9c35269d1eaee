import Engine.Claims.Join

/-! A join finds exactly the values that turn each atom into a fact of its table. -/

namespace Veritool.Claims

def Binding.Agrees (binding : Binding) (values : String → String) : Prop :=
  ∀ name value, binding.lookup name = some value → values name = value

variable {binding : Binding} {values : String → String}

theorem Binding.agrees_nil : Binding.Agrees [] values := by simp [Binding.Agrees]

theorem Binding.agrees_values (binding : Binding) : binding.Agrees binding.values := by
  intro name value found
  simp [Binding.values, found]

theorem Term.unify_agrees {term : Term} {value : String} :
    (∃ longer, term.unify binding value = some longer ∧ longer.Agrees values) ↔
      binding.Agrees values ∧ term.ground values = value := by
  cases term with
  | const constant => simp only [Term.unify, Term.ground]; grind
  | var name =>
    simp only [Term.unify, Term.ground]
    split
    · grind [Binding.Agrees]
    · simp only [Option.some.injEq, exists_eq_left', Binding.Agrees, List.lookup_cons]
      constructor
      · intro agrees
        exact ⟨fun other bound found => agrees other bound (by grind), agrees name value (by simp)⟩
      · grind

theorem unifyArgs_agrees {terms : List Term} {args : List String} :
    (∃ longer, unifyArgs binding terms args = some longer ∧ longer.Agrees values) ↔
      binding.Agrees values ∧ terms.map (·.ground values) = args := by
  induction terms generalizing binding args with
  | nil => cases args <;> simp [unifyArgs]
  | cons term terms rest =>
    cases args with
    | nil => simp [unifyArgs]
    | cons value args =>
      have first := @Term.unify_agrees binding values term value
      cases found : term.unify binding value with
      | none => simp [unifyArgs, found] at first ⊢; grind
      | some longer => simp [unifyArgs, found, rest] at first ⊢; grind

theorem Atom.unify_agrees {atom : Atom} {fact : Fact} :
    (∃ longer, atom.unify binding fact = some longer ∧ longer.Agrees values) ↔
      binding.Agrees values ∧ atom.ground values = fact := by
  cases fact
  simp only [Atom.unify, Atom.ground, Fact.mk.injEq]
  split
  · rw [unifyArgs_agrees]; grind
  · grind

variable {plan : List (Atom × List Fact)}

/-- Each atom of the plan becomes a fact of its table. -/
def Fits (plan : List (Atom × List Fact)) (values : String → String) : Prop :=
  ∀ step ∈ plan, step.1.ground values ∈ step.2

theorem join_sound {result : Binding} (found : result ∈ join binding plan) (agrees : result.Agrees values) :
    binding.Agrees values ∧ Fits plan values := by
  induction plan generalizing binding with
  | nil => simp_all [join, Fits]
  | cons step rest later =>
    simp only [join, List.mem_flatMap, List.mem_filterMap] at found
    obtain ⟨longer, ⟨fact, member, unified⟩, found⟩ := found
    have ⟨agrees, fits⟩ := later found
    have ⟨agrees, grounds⟩ := Atom.unify_agrees.mp ⟨longer, unified, agrees⟩
    exact ⟨agrees, List.forall_mem_cons.mpr ⟨grounds ▸ member, fits⟩⟩

theorem Atom.ground_eq_ground {atom : Atom} {other : String → String} :
    atom.ground other = atom.ground values ↔ ∀ name ∈ atom.variables, other name = values name := by
  simp only [Atom.ground, Fact.mk.injEq, true_and, and_true, List.map_inj_left, Atom.variables,
    List.mem_filterMap]
  constructor
  · rintro same name ⟨term, member, isVariable⟩
    have := same term member
    cases term <;> simp_all [Term.ground]
  · intro same term member
    cases term with
    | const => rfl
    | var name => exact same name ⟨_, member, rfl⟩

theorem join_complete (agrees : binding.Agrees values) (fits : Fits plan values) :
    ∃ result ∈ join binding plan, ∀ step ∈ plan, step.1.ground result.values = step.1.ground values := by
  induction plan generalizing binding with
  | nil => simp [join]
  | cons step rest later =>
    have ⟨member, fits⟩ := List.forall_mem_cons.mp fits
    obtain ⟨longer, unified, agrees⟩ := (Atom.unify_agrees (atom := step.1)).mpr ⟨agrees, rfl⟩
    obtain ⟨result, found, same⟩ := later agrees fits
    refine ⟨result, ?_, List.forall_mem_cons.mpr ⟨?_, same⟩⟩
    · simp only [join, List.mem_flatMap, List.mem_filterMap]
      exact ⟨longer, ⟨_, member, unified⟩, found⟩
    · exact (Atom.unify_agrees.mp ⟨longer, unified, (join_sound found result.agrees_values).1⟩).2

theorem fits_of_mem_join {result : Binding} (found : result ∈ join [] plan) : Fits plan result.values :=
  (join_sound found result.agrees_values).2

end Veritool.Claims
