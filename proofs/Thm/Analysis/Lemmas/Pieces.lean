import Thm.Actions.Lemmas.Prefix

/-! Sums over a window that is cut into pieces. -/

namespace Veritool.Analysis
open Actions (sum_le_sum sum_filter)
variable {α β : Type} {list : List α} {f g : α → Rat}

theorem sum_zero : (list.map fun _ => (0 : Rat)).sum = 0 := by
  induction list <;> simp [*, Rat.add_zero]

theorem sum_add : (list.map fun a => f a + g a).sum = (list.map f).sum + (list.map g).sum := by
  induction list with
  | nil => exact (Rat.add_zero 0).symm
  | cons _ _ ih => simp only [List.map_cons, List.sum_cons, ih]; grind only

theorem sum_scale (factor : Rat) : (list.map fun a => factor * f a).sum = factor * (list.map f).sum := by
  induction list <;> simp [*, Rat.mul_add]

theorem sum_nonneg (each : ∀ a ∈ list, 0 ≤ f a) : 0 ≤ (list.map f).sum :=
  sum_zero (list := list) ▸ sum_le_sum each

theorem sum_swap (others : List β) (f : α → β → Rat) :
    (list.map fun a => (others.map (f a)).sum).sum = (others.map fun b => (list.map (f · b)).sum).sum := by
  induction list with
  | nil => exact sum_zero.symm
  | cons _ _ ih => simp only [List.map_cons, List.sum_cons, ih, sum_add]

theorem sum_split (keep : α → Bool) : (list.map f).sum = ((list.filter keep).map f).sum + ((list.filter (!keep ·)).map f).sum := by
  rw [← List.sum_append, ← List.map_append]
  exact Actions.sum_perm ((List.filter_append_perm keep list).symm.map f)

theorem sum_le_of_subset {part whole : List Nat} {f : Nat → Rat} (few : part.Nodup) (all : whole.Nodup) (subset : part ⊆ whole)
    (positive : ∀ a, 0 ≤ f a) : (part.map f).sum ≤ (whole.map f).sum := by
  have same := Actions.sum_perm <| (Actions.perm_of_nodup few (all.filter (· ∈ part)) fun _ => by simpa using (subset ·)).map f
  have rest := sum_nonneg (list := whole.filter fun a => !decide (a ∈ part)) fun a _ => positive a
  rw [sum_split (list := whole) (· ∈ part), same]
  grind only

/-- If no part that spans less than `piece` holds more than `most`, then `count` pieces hold at most so many times that. -/
theorem sum_le_pieces {age : α → Int} {piece : Int} {most : Rat} (count : Nat)
    (within : ∀ a ∈ list, 0 ≤ age a ∧ age a < count * piece)
    (each : ∀ part : List α, part.Sublist list → (∀ a ∈ part, ∀ b ∈ part, age a - age b < piece) → (part.map f).sum ≤ most) :
    (list.map f).sum ≤ count * most := by
  induction count generalizing list with
  | zero =>
    obtain rfl : list = [] := List.eq_nil_iff_forall_not_mem.2 fun a member => by have := within a member; omega
    simp
  | succ count ih =>
    have young := ih (list := list.filter (age · < count * piece))
      (fun a member => ⟨(within a (List.mem_filter.1 member).1).1, of_decide_eq_true (List.mem_filter.1 member).2⟩)
      fun part own => each part (own.trans List.filter_sublist)
    have old := each (list.filter fun a => !decide (age a < count * piece)) List.filter_sublist fun a one b two => by
      simp only [List.mem_filter, Bool.not_eq_true', decide_eq_false_iff_not] at one two
      have := (within a one.1).2
      rw [Int.natCast_succ, Int.add_mul] at this
      omega
    rw [sum_split (age · < count * piece), Rat.natCast_add]
    grind only

end Veritool.Analysis
