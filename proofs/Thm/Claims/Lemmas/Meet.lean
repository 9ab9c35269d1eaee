import Engine.Claims.Search
import Thm.Claims.Lemmas.Saturate

/-! The two ends of a search meet exactly when some entity can be reached from both. -/

namespace Veritool.Claims

inductive Leads (next : String → List String) (start : List String) : String → Prop where
  | start {entity} : entity ∈ start → Leads next start entity
  | step {entity other} : Leads next start entity → other ∈ next entity → Leads next start other

/-- The side is a stage of a search from `start` that stays inside `pool`. -/
structure Side.Searches (side : Side) (start pool : List String) : Prop where
  sound : ∀ entity ∈ side.seen, Leads side.next start entity
  began : ∀ entity ∈ start, entity ∈ side.seen
  closed : ∀ entity ∈ side.done, ∀ other ∈ side.next entity, other ∈ side.seen
  new : ∀ entity ∈ side.frontier, entity ∉ side.done
  pooled : ∀ entity, Leads side.next start entity → entity ∈ pool

variable {near far : Side} {start goal pool : List String}

theorem Side.Searches.advance (searches : near.Searches start pool) : near.advance.Searches start pool := by
  have ⟨sound, began, closed, _, pooled⟩ := searches
  have seen : ∀ other, other ∈ near.advance.seen ↔
      other ∈ near.seen ∨ ∃ entity ∈ near.frontier, other ∈ near.next entity := by
    simp only [Side.advance, Side.seen, List.mem_append, List.mem_filter, List.mem_eraseDups, List.mem_flatMap]
    grind
  refine ⟨fun other member => ?_, by grind, fun entity done other follows => ?_, by simp [Side.advance], pooled⟩
  · rcases (seen other).mp member with old | ⟨entity, inFrontier, follows⟩
    · exact sound other old
    · exact (sound entity (List.mem_append_right _ inFrontier)).step follows
  · exact (seen other).mpr <| (List.mem_append.mp done).imp (closed entity · other follows) (⟨entity, ·, follows⟩)

def Side.left (side : Side) (pool : List String) : Nat := pool.countP (· ∉ side.done)

theorem Side.Searches.progress (searches : near.Searches start pool) (some : near.frontier ≠ []) :
    near.advance.left pool < near.left pool := by
  obtain ⟨entity, member⟩ := List.exists_mem_of_ne_nil _ some
  refine countP_lt_countP (by simp +contextual [Side.advance, Side.seen])
    (searches.pooled _ (searches.sound entity (List.mem_append_right _ member))) ?_
  simp [Side.advance, Side.seen, member, searches.new entity member]

/-- A side that has run out has seen where the other began, if any entity joins them. -/
theorem Side.Searches.exhausted (first : near.Searches start pool) (second : far.Searches goal pool)
    (converse : ∀ a b, b ∈ near.next a ↔ a ∈ far.next b) (empty : near.frontier = []) {entity : String}
    (ahead : Leads near.next start entity) (behind : Leads far.next goal entity) :
    ∃ common ∈ near.seen, common ∈ far.seen := by
  induction behind with
  | step _ follows earlier => exact earlier (ahead.step ((converse _ _).mpr follows))
  | @start entity member =>
    refine ⟨entity, ?_, second.began _ member⟩
    clear member
    induction ahead with
    | start member => exact first.began _ member
    | step _ follows earlier => exact first.closed _ (by simpa [Side.seen, empty] using earlier) _ follows

theorem meet_correct {rounds : Nat} (first : near.Searches start pool) (second : far.Searches goal pool)
    (converse : ∀ a b, b ∈ near.next a ↔ a ∈ far.next b) (enough : near.left pool + far.left pool ≤ rounds) :
    meet near far rounds ↔ ∃ entity, Leads near.next start entity ∧ Leads far.next goal entity := by
  induction rounds using Nat.strongRecOn generalizing near far start goal with | _ rounds later
  have flipped a b := (converse b a).symm
  by_cases met : ∃ common ∈ near.seen, common ∈ far.seen
  · have ⟨common, ahead, behind⟩ := met
    exact iff_of_true (by cases rounds <;> simp [meet, met]) ⟨common, first.sound _ ahead, second.sound _ behind⟩
  by_cases over : near.frontier = [] ∨ far.frontier = []
  · refine iff_of_false (by cases rounds <;> simp [meet, met, over]) fun ⟨_, ahead, behind⟩ => met ?_
    rcases over with empty | empty
    · exact first.exhausted second converse empty ahead behind
    · have ⟨common, one, other⟩ := second.exhausted first flipped empty behind ahead
      exact ⟨common, other, one⟩
  have := first.progress (over ∘ .inl)
  have := second.progress (over ∘ .inr)
  obtain ⟨rounds, rfl⟩ : ∃ fewer, rounds = fewer + 1 := ⟨rounds - 1, by omega⟩
  rw [meet, if_neg (by simpa using met), if_neg (by simpa using over)]
  split
  · exact later rounds (by omega) first.advance second converse (by omega)
  · exact (later rounds (by omega) second.advance first flipped (by omega)).trans (exists_congr fun _ => And.comm)

theorem Side.searches_start {next : String → List String} (began : ∀ entity ∈ start, entity ∈ pool)
    (stays : ∀ entity, ∀ other ∈ next entity, other ∈ pool) : Side.Searches ⟨next, [], start⟩ start pool :=
  ⟨fun _ => .start, fun _ => id, by simp, by simp, fun _ leads => by cases leads <;> grind⟩

end Veritool.Claims
