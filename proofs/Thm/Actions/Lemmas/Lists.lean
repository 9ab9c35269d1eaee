/-! Facts about lists that core Lean lacks. -/

namespace Veritool.Actions

theorem snoc_induction {α} {motive : List α → Prop} (nil : motive [])
    (snoc : ∀ list last, motive list → motive (list ++ [last])) (list : List α) : motive list := by
  rw [← list.reverse_reverse]
  induction list.reverse with
  | nil => exact nil
  | cons head tail ih => simpa using snoc _ head ih

theorem filterMap_congr {α β} {f g : α → Option β} {list : List α} (same : ∀ a ∈ list, f a = g a) :
    list.filterMap f = list.filterMap g := by
  induction list <;> grind

theorem zip_map_self {α β} (f : α → β) (list : List α) : list.zip (list.map f) = list.map fun a => (a, f a) := by
  induction list <;> simp_all

theorem sum_perm {left right : List Rat} (perm : left.Perm right) : left.sum = right.sum := by
  induction perm <;> grind

theorem perm_of_nodup {α} [DecidableEq α] {left right : List α} (leftNodup : left.Nodup)
    (rightNodup : right.Nodup) (same : ∀ a, a ∈ left ↔ a ∈ right) : left.Perm right :=
  List.perm_iff_count.2 fun a => by simp [leftNodup.count, rightNodup.count, same]

theorem nodup_eraseDups {α} [DecidableEq α] : (list : List α) → list.eraseDups.Nodup
  | [] => by simp
  | head :: tail => by
    have := nodup_eraseDups (tail.filter (!· == head))
    simp [List.eraseDups_cons, this]
termination_by list => list.length
decreasing_by simp; exact Nat.lt_succ_of_le (List.length_filter_le ..)

theorem length_le_of_nodup {α} [DecidableEq α] {left right : List α} (nodup : left.Nodup)
    (subset : ∀ a ∈ left, a ∈ right) : left.length ≤ right.length := by
  induction left generalizing right with
  | nil => simp
  | cons head tail ih =>
    have := @ih (right.erase head) (by grind) (by grind)
    grind [List.length_pos_of_mem]

theorem length_le_one {α} {list : List α} (nodup : list.Nodup)
    (same : ∀ a ∈ list, ∀ b ∈ list, a = b) : list.length ≤ 1 := by
  match list with
  | [] | [_] => simp
  | a :: b :: _ => simp [same a (by simp) b (by simp)] at nodup

theorem lookup_map_self {α β} [DecidableEq α] (f : α → β) (keys : List α) (key : α) :
    (keys.map fun a => (a, f a)).lookup key = if key ∈ keys then some (f key) else none := by
  induction keys <;> grind

theorem lookup_filter_key {α β} [DecidableEq α] (keep : α → Bool) (list : List (α × β)) (key : α) :
    (list.filter (keep ·.1)).lookup key = if keep key then list.lookup key else none := by
  induction list <;> grind

end Veritool.Actions
