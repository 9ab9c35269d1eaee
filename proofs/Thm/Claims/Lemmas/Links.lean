import Encode.Claims.Linear
import Thm.Claims.Lemmas.Model

/-! What the rules that `Program.linear` takes out, and those that it puts in, say about a world. -/

namespace Veritool.Claims

def Rule.HoldsIn (rule : Rule) (world : Fact → Prop) : Prop :=
  ∀ values, (∀ atom ∈ rule.body, world (atom.ground values)) → world (rule.head.ground values)

def Relation.fact (r : Relation) (a b : String) : Fact := ⟨r.predicate, [a, b], r.negated⟩

def Relation.TransitiveIn (r : Relation) (world : Fact → Prop) : Prop :=
  ∀ a b c, world (r.fact a b) → world (r.fact b c) → world (r.fact a c)

variable {program : Program} {r source : Relation} {rule : Rule} {link : Link} {world : Fact → Prop}
  {values : String → String} {a b : String}

@[simp] theorem Relation.ground_atom (subject object : Term) :
    (r.atom subject object).ground values = r.fact (subject.ground values) (object.ground values) := rfl

@[simp] theorem Relation.fact_eq_fact {c d : String} : r.fact a b = source.fact c d ↔ r = source ∧ a = c ∧ b = d := by
  cases r; cases source; simp [Relation.fact]; grind

@[simp] theorem Term.ground_var (name : String) : (Term.var name).ground values = values name := rfl

theorem Relation.IsTransitivity.instance (shape : r.IsTransitivity rule) (values : String → String) :
    ∃ a b c, rule.head.ground values = r.fact a c ∧ ∀ world : Fact → Prop,
      (∀ atom ∈ rule.body, world (atom.ground values)) → world (r.fact a b) ∧ world (r.fact b c) := by
  obtain ⟨x, _, y, _, z, _, _, head, body⟩ := shape
  exact ⟨values x, values y, values z, by simp [head], by simp [body.mem_iff]⟩

theorem Relation.IsTransitivity.holdsIn (shape : r.IsTransitivity rule) :
    rule.HoldsIn world ↔ r.TransitiveIn world := by
  obtain ⟨x, _, y, _, z, _, distinct, head, body⟩ := shape
  simp only [Rule.HoldsIn, head, body.mem_iff]
  refine ⟨fun holds a b c => ?_, fun transitive values => by simpa using transitive _ _ _⟩
  have : y ≠ x ∧ z ≠ x ∧ z ≠ y := by grind
  simpa [this] using holds fun name => if name = x then a else if name = y then b else c

theorem Relation.IsFlip.holdsIn (shape : r.IsFlip source rule) :
    rule.HoldsIn world ↔ ∀ a b, world (source.fact a b) → world (r.fact b a) := by
  obtain ⟨x, _, y, _, distinct, same⟩ := shape
  rw [same]
  refine ⟨fun holds a b => ?_, fun flips values => by simpa using flips _ _⟩
  simpa [distinct] using holds fun name => if name = y then a else b

theorem Program.mem_links : link ∈ program.links r ↔
    ⟨r.atom link.subject link.object, link.body⟩ ∈ program.facts.map (·.rule) ++ program.rules := by
  simp only [Program.links, List.mem_filterMap]
  constructor
  · rintro ⟨⟨⟨predicate, args, negated⟩, body⟩, member, found⟩
    split at found <;> simp at found
    obtain ⟨rfl, rfl⟩ := found
    simp_all [Relation.atom, Atom.relation]
  · exact fun member => ⟨_, member, by simp [Relation.atom, Atom.relation]⟩

theorem Fact.ground_rule (fact : Fact) : fact.rule.head.ground values = fact := by
  simp [Fact.rule, Atom.ground, Function.comp_def, Term.ground]

theorem Program.IsModel.of_link (model : program.IsModel world) (member : link ∈ program.links r)
    (body : ∀ atom ∈ link.body, world (atom.ground values)) :
    world (r.fact (link.subject.ground values) (link.object.ground values)) := by
  rcases List.mem_append.mp (Program.mem_links.mp member) with stated | derived
  · obtain ⟨fact, stated, same⟩ := List.mem_map.mp stated
    have grounds := fact.ground_rule (values := values)
    rw [same, Relation.ground_atom] at grounds
    exact grounds ▸ model.facts fact stated
  · exact model.rules _ derived values body

theorem Program.link_of_fact (stated : r.fact a b ∈ program.facts) : ⟨.const a, .const b, []⟩ ∈ program.links r :=
  Program.mem_links.mpr (List.mem_append_left _ (List.mem_map.mpr ⟨_, stated, rfl⟩))

theorem Program.link_of_rule (member : rule ∈ program.rules) (gives : rule.head.ground values = r.fact a b) :
    ∃ subject object, ⟨subject, object, rule.body⟩ ∈ program.links r ∧
      subject.ground values = a ∧ object.ground values = b := by
  obtain ⟨⟨predicate, args, negated⟩, body⟩ := rule
  simp only [Atom.ground, Relation.fact, Fact.mk.injEq, List.map_eq_cons_iff, List.map_eq_nil_iff] at gives
  obtain ⟨rfl, ⟨subject, _, rfl, first, object, _, rfl, second, rfl⟩, rfl⟩ := gives
  exact ⟨subject, object, Program.mem_links.mpr (List.mem_append_right _ member), first, second⟩

theorem Relation.mem_variables {subject object : Term} {name : String} :
    name ∈ (r.atom subject object).variables ↔ subject = .var name ∨ object = .var name := by
  cases subject <;> cases object <;> simp [Relation.atom, Atom.variables, eq_comm]

theorem Program.Safe.of_link (safe : program.Safe) (member : link ∈ program.links r) {name : String}
    (occurs : link.subject = .var name ∨ link.object = .var name) : ∃ atom ∈ link.body, name ∈ atom.variables := by
  rcases List.mem_append.mp (Program.mem_links.mp member) with stated | derived
  · obtain ⟨fact, _, same⟩ := List.mem_map.mp stated
    have : name ∈ fact.rule.head.variables := same ▸ Relation.mem_variables.mpr occurs
    simp [Fact.rule, Atom.variables] at this
  · exact safe _ derived name (Relation.mem_variables.mpr occurs)

theorem freshName_not_mem (names : List String) : freshName names ∉ names := by
  have longer : 0 < (freshName names).length ∧ ∀ name ∈ names, name.length < (freshName names).length := by
    induction names with
    | nil => decide
    | cons first rest later =>
      simp only [freshName, List.foldr_cons, String.length_append] at later ⊢
      grind
  exact fun member => Nat.lt_irrefl _ (longer.2 _ member)

theorem Link.extended_holdsIn : (link.extended r).HoldsIn world ↔ ∀ values last,
    (∀ atom ∈ link.body, world (atom.ground values)) → world (r.fact (link.object.ground values) last) →
      world (r.fact (link.subject.ground values) last) := by
  have fresh := freshName_not_mem ((r.atom link.subject link.object :: link.body).flatMap (·.variables))
  simp only [Rule.HoldsIn, Link.extended, List.forall_mem_append, List.forall_mem_singleton,
    Relation.ground_atom, Term.ground_var, and_imp]
  generalize freshName _ = spare at fresh
  refine ⟨fun holds values last body => ?_, fun holds values => holds values _⟩
  let longer name := if name = spare then last else values name
  have same : ∀ atom ∈ r.atom link.subject link.object :: link.body, atom.ground longer = atom.ground values :=
    fun atom member => Atom.ground_eq_ground.mpr fun name occurs =>
      if_neg fun (isSpare : name = spare) => fresh (List.mem_flatMap.mpr ⟨atom, member, isSpare ▸ occurs⟩)
  simp only [List.forall_mem_cons, Relation.ground_atom, Relation.fact_eq_fact, true_and] at same
  have := holds longer fun atom member => same.2 atom member ▸ body atom member
  rwa [same.1.1, same.1.2, show longer spare = last from if_pos rfl] at this

end Veritool.Claims
