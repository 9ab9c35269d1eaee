import Thm.Claims.Lemmas.Join

/-! Induction over what a program entails, and the constants that an entailed fact can hold. -/

namespace Veritool.Claims

variable {program : Program} {claim : Fact}

theorem Program.Entails.stated (member : claim ∈ program.facts) : program.Entails claim :=
  fun _ model => model.facts claim member

theorem Program.Entails.derived {rule : Rule} (member : rule ∈ program.rules) (values : String → String)
    (body : ∀ atom ∈ rule.body, program.Entails (atom.ground values)) :
    program.Entails (rule.head.ground values) :=
  fun world model => model.rules rule member values fun atom inBody => body atom inBody world model

theorem Program.isModel_entails (program : Program) : program.IsModel program.Entails :=
  ⟨fun _ => .stated, fun _ => .derived⟩

theorem Program.Entails.induction (Holds : Fact → Prop) (stated : ∀ fact ∈ program.facts, Holds fact)
    (derived : ∀ rule ∈ program.rules, ∀ values, (∀ atom ∈ rule.body, program.Entails (atom.ground values)) →
      (∀ atom ∈ rule.body, Holds (atom.ground values)) → Holds (rule.head.ground values))
    (entails : program.Entails claim) : Holds claim :=
  (entails (fun fact => program.Entails fact ∧ Holds fact)
    ⟨fun fact member => ⟨.stated member, stated fact member⟩, fun rule member values body =>
      have entailed atom inBody := (body atom inBody).1
      ⟨.derived member values entailed,
        derived rule member values entailed fun atom inBody => (body atom inBody).2⟩⟩).2

theorem Atom.mem_ground_args {atom : Atom} {values : String → String} {value : String} :
    value ∈ (atom.ground values).args ↔
      value ∈ atom.constants ∨ ∃ name ∈ atom.variables, values name = value := by
  simp only [Atom.ground, Atom.constants, Atom.variables, List.mem_map, List.mem_filterMap]
  constructor
  · rintro ⟨term, member, rfl⟩
    cases term with
    | const => exact .inl ⟨_, member, rfl⟩
    | var name => exact .inr ⟨name, ⟨_, member, rfl⟩, rfl⟩
  · rintro (⟨term, member, same⟩ | ⟨name, ⟨term, member, same⟩, rfl⟩) <;>
      exact ⟨term, member, by cases term <;> simp_all [Term.ground]⟩

/-- Safe rules make up no constants. -/
theorem Program.Entails.constants (safe : program.Safe) (entails : program.Entails claim) :
    ∀ value ∈ claim.args, value ∈ program.constants := by
  refine entails.induction (fun fact => ∀ value ∈ fact.args, value ∈ program.constants) ?_ ?_
  · simp only [Program.constants, List.mem_eraseDups]; grind
  · intro rule member values _ body value inHead
    rcases Atom.mem_ground_args.mp inHead with constant | ⟨name, isVariable, rfl⟩
    · simp only [Program.constants, List.mem_eraseDups]; grind
    · obtain ⟨atom, inBody, occurs⟩ := safe rule member name isVariable
      exact body atom inBody _ (Atom.mem_ground_args.mpr (.inr ⟨name, occurs, rfl⟩))

/-- All lists of `length` constants. -/
def tuples (constants : List String) : (length : Nat) → List (List String)
  | 0 => [[]]
  | length + 1 => constants.flatMap fun first => (tuples constants length).map (first :: ·)

theorem length_tuples (constants : List String) (length : Nat) :
    (tuples constants length).length = constants.length ^ length := by
  induction length <;> simp_all [tuples, List.map_const', Nat.pow_succ, Nat.mul_comm]

theorem mem_tuples {constants args : List String} (inside : ∀ value ∈ args, value ∈ constants) :
    args ∈ tuples constants args.length := by
  induction args <;> simp_all [tuples]

/-- A safe program entails finitely many facts. -/
theorem Program.finite (safe : program.Safe) : ∃ pool : List Fact,
    pool.length =
      program.facts.length + (program.rules.map (program.constants.length ^ ·.head.args.length)).sum ∧
    ∀ fact, program.Entails fact → fact ∈ pool := by
  let pool := program.facts ++ program.rules.flatMap fun rule =>
    (tuples program.constants rule.head.args.length).map (Fact.mk rule.head.predicate · rule.head.negated)
  refine ⟨pool, by simp [pool, length_tuples], fun fact entails => ?_⟩
  refine entails.induction (· ∈ pool) (fun _ => List.mem_append_left _) fun rule member values body _ => ?_
  have := mem_tuples ((Program.Entails.derived member values body).constants safe)
  refine List.mem_append_right _ (List.mem_flatMap.mpr ⟨rule, member, List.mem_map.mpr ⟨_, ?_, rfl⟩⟩)
  simpa [Atom.ground] using this

end Veritool.Claims
