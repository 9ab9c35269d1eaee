import Thm.Claims.Lemmas.Links

/-! Rewriting transitivity keeps a program safe, and keeps its least model. -/

namespace Veritool.Claims

variable {program : Program} {r source : Relation} {Dropped : Rule → Prop} [DecidablePred Dropped]
  {added : List Rule} {world : Fact → Prop}

def Program.Rewrites (program other : Program) : Prop :=
  (program.Safe → other.Safe) ∧ ∀ fact, other.Entails fact ↔ program.Entails fact

theorem Program.IsModel.without (model : program.IsModel world) : (program.without Dropped).IsModel world :=
  ⟨model.facts, fun rule member => model.rules rule (List.mem_filter.mp member).1⟩

theorem Program.Safe.without (safe : program.Safe) : (program.without Dropped).Safe :=
  fun rule member => safe rule (List.mem_filter.mp member).1

theorem Program.isModel_adding :
    (program.adding added).IsModel world ↔ program.IsModel world ∧ ∀ rule ∈ added, rule.HoldsIn world :=
  ⟨fun ⟨facts, rules⟩ => ⟨⟨facts, (List.forall_mem_append.mp rules).1⟩, (List.forall_mem_append.mp rules).2⟩,
    fun ⟨⟨facts, rules⟩, more⟩ => ⟨facts, List.forall_mem_append.mpr ⟨rules, more⟩⟩⟩

/-- Rules may be exchanged if each side holds in the least model of the other. -/
theorem Program.exchange (safe : program.Safe → Program.Safe ⟨[], added⟩)
    (sound : ∀ rule ∈ added, rule.HoldsIn program.Entails)
    (complete : ∀ rule, Dropped rule → rule.HoldsIn ((program.without Dropped).adding added).Entails) :
    program.Rewrites ((program.without Dropped).adding added) := by
  refine ⟨fun before => List.forall_mem_append.mpr ⟨before.without, safe before⟩, fun fact => ⟨?_, ?_⟩⟩
  · exact fun entails => entails _ (isModel_adding.mpr ⟨program.isModel_entails.without, sound⟩)
  · have model := (isModel_adding.mp ((program.without Dropped).adding added).isModel_entails).1
    refine fun entails => entails _ ⟨model.facts, fun rule member => ?_⟩
    by_cases dropped : Dropped rule
    · exact complete rule dropped
    · exact model.rules rule (List.mem_filter.mpr ⟨member, by simpa⟩)

theorem Program.transitive_of_extended (program : Program) (r : Relation) :
    r.TransitiveIn (program.adding ((program.links r).map (·.extended r))).Entails := by
  have extend := (isModel_adding.mp (program.adding ((program.links r).map (·.extended r))).isModel_entails).2
  simp only [List.forall_mem_map, Link.extended_holdsIn] at extend
  generalize same : program.adding _ = longer at extend
  intro a b c first second
  refine first.induction (fun fact => ∀ a, fact = r.fact a b → longer.Entails (r.fact a c)) ?_ ?_ a rfl
  · rintro _ stated a rfl
    exact extend _ (link_of_fact (by subst same; exact stated)) id c (by simp) second
  · intro rule member values body earlier a gives
    rcases List.mem_append.mp (same ▸ member) with old | new
    · obtain ⟨_, _, link, rfl, rfl⟩ := link_of_rule old gives
      exact extend _ link values c body second
    · obtain ⟨link, isLink, rfl⟩ := List.mem_map.mp new
      simp only [Link.extended, List.forall_mem_append, List.forall_mem_singleton, Relation.ground_atom,
        Relation.fact_eq_fact, true_and] at body earlier gives
      exact gives.1 ▸ extend link isLink values c body.1 (earlier.2 _ ⟨rfl, gives.2⟩)

theorem Program.unroll_rewrites (program : Program) (r : Relation) : program.Rewrites (program.unroll r) := by
  unfold Program.unroll
  split
  case isFalse => exact ⟨id, fun _ => .rfl⟩
  obtain ⟨rule, member, shape⟩ := ‹∃ _, _›
  have model := program.isModel_entails
  have transitive := shape.holdsIn.mp (model.rules rule member)
  refine exchange (fun safe => List.forall_mem_map.mpr fun link isLink name occurs => ?_)
    (List.forall_mem_map.mpr fun link isLink => Link.extended_holdsIn.mpr fun _ _ body =>
      transitive _ _ _ (model.without.of_link isLink body))
    fun _ shape => shape.holdsIn.mpr (transitive_of_extended _ r)
  rcases Relation.mem_variables.mp occurs with first | last
  · obtain ⟨atom, inBody, occurs⟩ := safe.without.of_link isLink (.inl first)
    exact ⟨atom, List.mem_append_left _ inBody, occurs⟩
  · exact ⟨_, List.mem_append_right _ (.head _), Relation.mem_variables.mpr (.inr last)⟩

theorem Program.flips_of_mirrored {steps longer : Program}
    (isSteps : steps = program.without fun rule => source.IsFlip r rule ∨ source.IsTransitivity rule)
    (isLonger : longer = program.adding ((steps.links source).map (·.mirrored r)))
    (hasTransitivity : ∃ rule ∈ program.rules, r.IsTransitivity rule) (a b : String)
    (entails : longer.Entails (source.fact a b)) : longer.Entails (r.fact b a) := by
  have ⟨model, mirror⟩ := isModel_adding.mp (isLonger ▸ longer.isModel_entails :
    (program.adding ((steps.links source).map (·.mirrored r))).IsModel longer.Entails)
  replace mirror := List.forall_mem_map.mp mirror
  refine entails.induction (fun fact => ∀ a b, fact = source.fact a b → longer.Entails (r.fact b a)) ?_ ?_ a b rfl
  · rintro _ stated a b rfl
    exact mirror _ (link_of_fact (by subst isLonger isSteps; exact stated)) id (by simp [Link.mirrored])
  intro rule member values body earlier a b gives
  rcases List.mem_append.mp (isLonger ▸ member) with old | new
  · by_cases skipped : source.IsFlip r rule ∨ source.IsTransitivity rule
    · rcases skipped with ⟨x, _, y, _, _, same⟩ | shape
      · rw [same] at body gives
        simp at body gives
        exact gives.1 ▸ gives.2 ▸ body
      · obtain ⟨transitivity, isRule, transitive⟩ := hasTransitivity
        obtain ⟨a, middle, b, head, premises⟩ := shape.instance values
        obtain ⟨-, rfl, rfl⟩ := Relation.fact_eq_fact.mp (head ▸ gives)
        have ⟨first, second⟩ :=
          premises (fun fact => ∀ a b, fact = source.fact a b → longer.Entails (r.fact b a)) earlier
        exact transitive.holdsIn.mp (model.rules _ isRule) _ _ _ (second _ _ rfl) (first _ _ rfl)
    · have isStep : rule ∈ steps.rules := isSteps ▸ List.mem_filter.mpr ⟨old, decide_eq_true skipped⟩
      obtain ⟨_, _, link, rfl, rfl⟩ := link_of_rule isStep gives
      exact mirror _ link values body
  · obtain ⟨link, isLink, rfl⟩ := List.mem_map.mp new
    obtain ⟨rfl, rfl, rfl⟩ := Relation.fact_eq_fact.mp gives
    exact (isSteps ▸ model.without : steps.IsModel _).of_link isLink body

theorem Program.unflip_rewrites (program : Program) (r source : Relation) :
    program.Rewrites (program.unflip r source) := by
  simp only [Program.unflip]
  split
  case isFalse => exact ⟨id, fun _ => .rfl⟩
  obtain ⟨⟨rule, member, shape⟩, hasTransitivity⟩ := ‹_ ∧ _›
  have model := program.isModel_entails
  have flips := shape.holdsIn.mp (model.rules rule member)
  exact exchange
    (fun safe => List.forall_mem_map.mpr fun link isLink _ occurs =>
      safe.without.without.of_link isLink (Relation.mem_variables.mp occurs).symm)
    (List.forall_mem_map.mpr fun link isLink _ body => flips _ _ (model.without.without.of_link isLink body))
    fun _ shape => shape.holdsIn.mpr (flips_of_mirrored rfl rfl hasTransitivity)

theorem Program.Rewrites.foldl {α} {first : Program} {rewrite : Program → α → Program} (items : List α)
    (before : first.Rewrites program) (each : ∀ (program : Program) item, program.Rewrites (rewrite program item)) :
    first.Rewrites (items.foldl rewrite program) := by
  induction items generalizing program with
  | nil => exact before
  | cons item rest later =>
    have ⟨safe, same⟩ := each program item
    exact later ⟨safe ∘ before.1, fun fact => (same fact).trans (before.2 fact)⟩

theorem Program.linear_rewrites (program : Program) : program.Rewrites program.linear :=
  .foldl _ (.foldl _ ⟨id, fun _ => .rfl⟩ fun _ _ => unflip_rewrites ..) fun _ _ => unroll_rewrites ..

end Veritool.Claims
