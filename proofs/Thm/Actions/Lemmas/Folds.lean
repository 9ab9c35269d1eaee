import Engine.Actions.Cell
import Thm.Actions.Lemmas.Lists

/-! Each fold keeps enough of the calls that it was given. -/

namespace Veritool.Actions

/-- What a selector must be like for its cells to work. Every rule kind's selectors are. -/
structure Watch.Foldable (watch : Watch) : Prop where
  resets : watch.selector.resets = [] ∨
    (.running ∉ watch.selector.statuses ∧ watch.selector.releasable = false)
  uses : ∀ reset ∈ watch.selector.resets, reset.relation = .uses →
    reset.statuses = Status.any ∧ reset.role.guarded ∧ ∀ echoes, watch.filing ≠ .byValue echoes
  window : watch.fold = .queue ∨ watch.selector.window = none ∨
    (watch.fold = .newest ∧ .running ∉ watch.selector.statuses)
  owners : watch.fold = .newest ∨ (watch.selector.others = false ∧ watch.selector.among = none ∧
    watch.selector.releasable = false)

def amountOf (rows : List Row) : Rat :=
  (rows.map (·.amount)).sum

def Fold.Covers (selector : Selector) (now : Int) (kept all : List Kept) : Fold → Prop
  | .newest => kept.Sublist all ∧ ∀ a ∈ all, ∃ k ∈ kept,
      selector.slot k.owner = selector.slot a.owner ∧
        (selector.inWindow now a.row → selector.inWindow now k.row)
  | .largest => kept.Sublist all ∧ ∀ a ∈ all, ∃ k ∈ kept, a.row.amount ≤ k.row.amount
  | .total | .queue => amountOf ((kept.map (·.row)).filter (selector.inWindow now)) =
      amountOf ((all.map (·.row)).filter (selector.inWindow now))

/-- `kept` can stand in for `all` in a question asked at `now`. -/
structure Covers (watch : Watch) (now : Int) (kept all : List Kept) : Prop where
  real : ∀ k ∈ kept, ∃ a ∈ all, ∃ amount, k.row = { a.row with amount }
  enough : watch.fold.Covers watch.selector now kept all

variable {watch : Watch} {now : Int} {kept all : List Kept}

theorem Covers.nil : Covers watch now [] [] :=
  ⟨by simp, by cases watch.fold <;> simp [Fold.Covers]⟩

theorem inWindow_of_none {selector : Selector} (none : selector.window = none) :
    selector.inWindow now = fun _ => true := by
  funext; simp [Selector.inWindow, none]

theorem filter_true {α} (list : List α) : list.filter (fun _ => true) = list := by simp

theorem Fold.mem_add {fold : Fold} {selector} {new k : Kept} (member : k ∈ fold.add selector kept new) :
    k ∈ kept ∨ ∃ amount, k.row = { new.row with amount } := by
  have fresh {last : Kept} (member : k ∈ [last]) : k.row = last.row := by simp_all
  cases fold <;> simp only [Fold.add, List.mem_append] at member
  · exact member.imp (fun old => (List.mem_filter.1 old).1) (⟨_, fresh ·⟩)
  · split at member
    · exact .inl member
    · exact .inr ⟨_, fresh member⟩
  · exact .inr ⟨_, by rw [fresh member]⟩
  · exact member.imp id (⟨_, fresh ·⟩)

theorem Covers.add {new : Kept} (foldable : watch.Foldable) (covers : Covers watch now kept all)
    (newest : watch.fold = .newest → ∀ a ∈ all,
      watch.selector.inWindow now a.row → watch.selector.inWindow now new.row) :
    Covers watch now (watch.fold.add watch.selector kept new) (all ++ [new]) := by
  obtain ⟨real, enough⟩ := covers
  constructor
  · intro k member
    have : k ∈ kept ∨ ∃ amount, k.row = { new.row with amount } :=
      Fold.mem_add member
    rcases this with old | ⟨amount, row⟩
    · obtain ⟨a, member, row⟩ := real k old
      exact ⟨a, by simp [member], row⟩
    · exact ⟨new, by simp, amount, row⟩
  · clear real
    cases fold : watch.fold <;> simp only [fold, Fold.Covers, Fold.add] at enough ⊢
    case newest =>
      refine ⟨(List.filter_sublist.trans enough.1).append_right _, ?_⟩
      refine List.forall_mem_append.2 ⟨fun a member => ?_, by simp⟩
      by_cases slot : watch.selector.slot new.owner = watch.selector.slot a.owner
      · exact ⟨new, by simp, slot, newest fold a member⟩
      · obtain ⟨k, stays, same, window⟩ := enough.2 a member
        exact ⟨k, by simp [stays, same, Ne.symm slot], same, window⟩
    case largest =>
      split <;> rename_i larger
      · exact ⟨enough.1.trans (by simp), List.forall_mem_append.2 ⟨enough.2, by simpa using larger⟩⟩
      · refine ⟨by simp, List.forall_mem_append.2 ⟨fun a member => ⟨new, by simp, ?_⟩, by simp⟩⟩
        obtain ⟨k, stays, above⟩ := enough.2 a member
        have below : ¬new.row.amount ≤ k.row.amount := fun le => larger (by simpa using ⟨k, stays, le⟩)
        exact Rat.le_trans above (Rat.le_total.resolve_left below)
    case total =>
      have none : watch.selector.window = none := by simpa [fold] using foldable.window
      simp only [inWindow_of_none none, filter_true, amountOf, List.map_map, Function.comp_def] at *
      simp [enough, Rat.add_zero]
    case queue => simp_all [amountOf]

theorem Covers.prune {time : Int} (covers : Covers watch now kept all) (queue : watch.fold = .queue)
    (earlier : time ≤ now) :
    Covers watch now (kept.filter (watch.selector.inWindow time ·.row)) all := by
  refine ⟨fun k member => covers.real k (List.mem_filter.1 member).1, ?_⟩
  have enough := covers.enough
  simp only [queue, Fold.Covers, List.filter_map, List.filter_filter] at enough ⊢
  rw [← enough]
  congr 2
  refine List.filter_congr fun k _ => ?_
  simp only [Function.comp, Selector.inWindow]
  cases watch.selector.window <;> simp
  grind [Option.any_eq_true]

theorem Covers.release (foldable : watch.Foldable) (covers : Covers watch now kept all)
    (releasable : watch.selector.releasable) (stays : Owner → Bool) :
    Covers watch now (kept.filter (stays ·.owner)) (all.filter (stays ·.owner)) := by
  have fold : watch.fold = .newest := by simpa [releasable] using foldable.owners
  have enough := covers.enough
  simp only [fold, Fold.Covers, Selector.slot, releasable, if_true] at enough
  refine ⟨fun k member => ⟨k, (enough.1.filter _).subset member, _, rfl⟩, ?_⟩
  simp only [fold, Fold.Covers, Selector.slot, releasable, if_true]
  refine ⟨enough.1.filter _, fun a member => ?_⟩
  obtain ⟨k, old, same, window⟩ := enough.2 a (List.mem_filter.1 member).1
  exact ⟨k, List.mem_filter.2 ⟨old, same ▸ (List.mem_filter.1 member).2⟩, same, window⟩

end Veritool.Actions
