import Encode.Claims.Closure
import Thm.Claims.Lemmas.Clauses
import Thm.Claims.Lemmas.Meet

/-! Walks one edge at a time, and how the clauses and the search follow them. -/

namespace Veritool.Claims

variable {edges : List Edge} {wanted : Option String} {subject object : String}

theorem walk_nil : Walk edges subject [] object ↔ object = subject := by
  constructor
  · intro walk
    generalize empty : ([] : List String) = relations at walk
    cases walk <;> simp_all
  · rintro rfl; exact .stay _

theorem walk_concat {relations : List String} {relation : String} :
    Walk edges subject (relations ++ [relation]) object ↔
      ∃ edge ∈ edges, edge.relation = relation ∧ edge.object = object ∧
        Walk edges subject relations edge.subject := by
  constructor
  · intro walk
    generalize longer : relations ++ [relation] = all at walk
    cases walk with
    | stay => simp at longer
    | step walk member => simp at longer; grind
  · rintro ⟨edge, member, rfl, rfl, walk⟩; exact walk.step member

theorem Reachable.extend {edge : Edge} (member : edge ∈ edges) (usable : wanted.all (· == edge.relation))
    (before : edge.subject = subject ∨ Reachable edges (.chain wanted) subject edge.subject) :
    Reachable edges (.chain wanted) subject edge.object := by
  rcases before with rfl | ⟨relations, allowed, walk⟩
  · exact ⟨_, by simpa [Via.Allows] using usable, (Walk.stay _).step member⟩
  · exact ⟨_, ⟨by simp, List.forall_mem_append.mpr ⟨allowed.2, by simpa using usable⟩⟩, walk.step member⟩

/-- A chain stays inside any set that holds the first steps and is closed under the edges. -/
theorem Reachable.inside (Inside : String → Prop)
    (closed : ∀ edge ∈ edges, wanted.all (· == edge.relation) →
      edge.subject = subject ∨ Inside edge.subject → Inside edge.object)
    (reachable : Reachable edges (.chain wanted) subject object) : Inside object := by
  obtain ⟨relations, ⟨some, usable⟩, walk⟩ := reachable
  induction walk with
  | stay => simp at some
  | @step relations edge walk member earlier =>
    refine closed edge member (usable _ (by simp)) ?_
    by_cases empty : relations = []
    · exact .inl (walk_nil.mp (empty ▸ walk))
    · exact .inr (earlier empty (List.forall_mem_append.mp usable).1)

theorem forces_chain :
    Forces (chainClauses edges wanted subject) object ↔ Reachable edges (.chain wanted) subject object := by
  have satisfies : ∀ world, Satisfies world (chainClauses edges wanted subject) ↔
      ∀ edge ∈ edges, wanted.all (· == edge.relation) →
        edge.subject = subject ∨ world edge.subject → world edge.object := by
    intro world
    simp only [Satisfies, chainClauses, List.forall_mem_map, List.forall_mem_filter]
    refine forall_congr' fun edge => ?_
    split <;> simp [*]
  exact ⟨fun forces => forces _ ((satisfies _).mpr fun _ => Reachable.extend),
    fun reachable world holds => reachable.inside world ((satisfies _).mp holds)⟩

theorem reachable_sequence {relations : List String} :
    Reachable edges (.sequence relations) subject object ↔ Walk edges subject relations object := by
  simp [Reachable, Via.Allows]

theorem satisfies_sequence {relations : List String} (world : Nat × String → Prop) :
    Satisfies world (sequenceClauses edges relations subject) ↔
      world (0, subject) ∧ ∀ index, ∀ edge ∈ edges, relations[index]? = some edge.relation →
        world (index, edge.subject) → world (index + 1, edge.object) := by
  simp only [Satisfies, sequenceClauses, List.forall_mem_cons, List.forall_mem_flatMap,
    List.forall_mem_map, List.forall_mem_filter, Prod.forall, List.mem_zipIdx_iff_getElem?]
  grind

theorem forces_sequence {relations : List String} :
    Forces (sequenceClauses edges relations subject) (relations.length, object) ↔
      Walk edges subject relations object := by
  constructor
  · intro forces
    have := forces (fun atom => Walk edges subject (relations.take atom.1) atom.2) <|
      (satisfies_sequence _).mpr ⟨.stay _, fun index edge member next walk => by
        simpa [List.take_add_one, next] using walk.step member⟩
    simpa using this
  · intro walk world holds
    have ⟨first, next⟩ := (satisfies_sequence _).mp holds
    suffices ∀ done entity, Walk edges subject done entity → done <+: relations →
        world (done.length, entity) from this _ _ walk (List.prefix_refl _)
    intro done entity walk
    induction walk with
    | stay => exact fun _ => first
    | @step done edge _ member earlier =>
      rintro ⟨rest, rfl⟩
      simpa using next done.length edge member (by simp) (earlier (by simp))

theorem mem_successors {entity : String} : object ∈ successors edges wanted entity ↔
    ∃ edge ∈ edges, edge.subject = entity ∧ wanted.all (· == edge.relation) ∧ edge.object = object := by
  simp only [successors, List.mem_map, List.mem_filter]
  grind

theorem mem_predecessors {entity : String} :
    object ∈ successors edges wanted entity ↔ entity ∈ predecessors edges wanted object := by
  simp only [successors, predecessors, List.mem_map, List.mem_filter, Bool.and_eq_true, beq_iff_eq]
  exact exists_congr fun _ => by constructor <;> simp +contextual

theorem leads_successors : Leads (successors edges wanted) (successors edges wanted subject) object ↔
    Reachable edges (.chain wanted) subject object := by
  constructor
  · intro leads
    induction leads with
    | start first =>
      obtain ⟨edge, member, start, usable, rfl⟩ := mem_successors.mp first
      exact .extend member usable (.inl start)
    | step _ follows earlier =>
      obtain ⟨edge, member, rfl, usable, rfl⟩ := mem_successors.mp follows
      exact .extend member usable (.inr earlier)
  · refine Reachable.inside _ fun edge member usable before => ?_
    have follows := mem_successors.mpr ⟨edge, member, rfl, usable, rfl⟩
    exact before.elim (fun start => .start (start ▸ follows)) (·.step follows)

theorem search_chain :
    search edges (.chain wanted) subject object ↔ Reachable edges (.chain wanted) subject object := by
  let pool := object :: (edges.map (·.subject) ++ edges.map (·.object))
  have ahead entity : ∀ other ∈ successors edges wanted entity, other ∈ pool := fun _ member =>
    .tail _ (List.mem_append_right _ ((List.filter_sublist.map _).subset member))
  have behind entity : ∀ other ∈ predecessors edges wanted entity, other ∈ pool := fun _ member =>
    .tail _ (List.mem_append_left _ ((List.filter_sublist.map _).subset member))
  rw [search, meet_correct (Side.searches_start (ahead subject) ahead)
    (Side.searches_start (by simp [pool]) behind) (fun _ _ => mem_predecessors)
    (by simp [Side.left, pool]; omega), ← leads_successors]
  refine ⟨fun ⟨entity, reached, leads⟩ => ?_, fun reached => ⟨object, reached, .start (.head _)⟩⟩
  induction leads with
  | start member => exact List.mem_singleton.mp member ▸ reached
  | step _ follows earlier => exact earlier (reached.step (mem_predecessors.mpr follows))

theorem mem_along {relations : List String} :
    object ∈ along edges subject relations ↔ Walk edges subject relations object := by
  rw [← relations.reverse_reverse]
  induction relations.reverse generalizing object with
  | nil => simp [along, walk_nil]
  | cons relation before earlier =>
    simp only [along] at earlier
    simp only [along, List.reverse_cons, List.foldl_append, List.foldl_cons, List.foldl_nil,
      List.mem_eraseDups, List.mem_flatMap, earlier, walk_concat, mem_successors]
    grind

end Veritool.Claims
