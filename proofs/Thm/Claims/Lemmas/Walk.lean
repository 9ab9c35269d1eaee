import Encode.Claims.Closure
import Engine.Claims.Search
import Thm.Claims.Lemmas.Clauses
import Thm.Claims.Lemmas.Saturate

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

theorem mem_reached_chain :
    object ∈ reached edges subject (.chain wanted) ↔ Reachable edges (.chain wanted) subject object := by
  have ends := explore_ends (next := successors edges wanted) (start := successors edges wanted subject)
    (rounds := edges.length) (edges.map (·.object))
    (by grind [mem_successors]) (by grind [mem_successors]) (by simp)
  obtain ⟨result, ends⟩ := Option.isSome_iff_exists.mp ends
  simp only [reached, ends, Option.getD_some]
  constructor
  · refine explore_least ends _ ?_ ?_ object <;> grind [mem_successors, Reachable.extend]
  · have ⟨first, closed⟩ := explore_closed ends
    refine Reachable.inside (· ∈ result) fun edge member usable before => ?_
    have follows : edge.object ∈ successors edges wanted edge.subject :=
      mem_successors.mpr ⟨edge, member, rfl, usable, rfl⟩
    grind

theorem mem_reached_sequence {relations : List String} :
    object ∈ reached edges subject (.sequence relations) ↔ Walk edges subject relations object := by
  rw [← relations.reverse_reverse]
  induction relations.reverse generalizing object with
  | nil => simp [reached, walk_nil]
  | cons relation before earlier =>
    simp only [reached] at earlier
    simp only [reached, List.reverse_cons, List.foldl_append, List.foldl_cons, List.foldl_nil,
      List.mem_eraseDups, List.mem_flatMap, earlier, walk_concat, mem_successors]
    grind

end Veritool.Claims
