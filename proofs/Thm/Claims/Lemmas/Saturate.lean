import Engine.Claims.Saturate

/-! What `saturate` keeps true, and when its rounds suffice. -/

namespace Veritool.Claims

variable {α : Type} [DecidableEq α] {step : List α → List α → List α}

/-- What every round keeps true holds at the end, when nothing is fresh. -/
theorem saturate_invariant (Invariant : List α → List α → Prop)
    (kept : ∀ known fresh found, Invariant known fresh →
      (∀ item, item ∈ found ↔ item ∈ step known fresh ∧ item ∉ known ++ fresh) →
      Invariant (known ++ fresh) found)
    {rounds : Nat} {known fresh result : List α} (first : Invariant known fresh)
    (ends : saturate step rounds known fresh = some result) : Invariant result [] := by
  fun_induction saturate step rounds known fresh with
  | case1 => simp_all
  | case2 => simp at ends
  | case3 rounds known fresh _ all next =>
    exact next (kept _ _ _ first (by simp [all])) ends

theorem countP_lt_countP {β} {weak strong : β → Bool} {items : List β}
    (implies : ∀ item, strong item → weak item) {witness : β} (member : witness ∈ items)
    (differs : weak witness ∧ ¬ strong witness) : items.countP strong < items.countP weak := by
  obtain ⟨before, after, rfl⟩ := List.append_of_mem member
  have := List.countP_mono_left (l := before) fun item _ => implies item
  have := List.countP_mono_left (l := after) fun item _ => implies item
  simp [differs]
  omega

/-- If all items come from `pool`, as many rounds as it has unknown items suffice. -/
theorem saturate_ends (pool : List α) (Good : α → Prop) (pooled : ∀ item, Good item → item ∈ pool)
    (closed : ∀ known fresh, (∀ item ∈ known ++ fresh, Good item) → ∀ item ∈ step known fresh, Good item)
    {rounds : Nat} {known fresh : List α} (good : ∀ item ∈ known ++ fresh, Good item)
    (new : ∀ item ∈ fresh, item ∉ known) (enough : pool.countP (· ∉ known) ≤ rounds) :
    (saturate step rounds known fresh).isSome := by
  have progress : ∀ known fresh : List α, fresh ≠ [] → (∀ item ∈ known ++ fresh, Good item) →
      (∀ item ∈ fresh, item ∉ known) →
      pool.countP (· ∉ known ++ fresh) < pool.countP (· ∉ known) := by
    intro known fresh some good new
    obtain ⟨item, member⟩ := List.exists_mem_of_ne_nil _ some
    exact countP_lt_countP (by grind) (pooled item (by grind)) (by grind)
  fun_induction saturate step rounds known fresh with
  | case1 => rfl
  | case2 known fresh some => have := progress known fresh some good new; omega
  | case3 rounds known fresh some all next =>
    have := progress known fresh some good new
    have := closed known fresh good
    exact next (by grind [List.mem_eraseDups]) (by grind) (by simp only [all]; omega)

variable {next : α → List α} {rounds : Nat} {start result : List α}

theorem explore_closed (ends : explore next rounds start = some result) :
    (∀ item ∈ start, item ∈ result) ∧ ∀ item ∈ result, ∀ other ∈ next item, other ∈ result := by
  simpa using saturate_invariant (fun known fresh =>
    (∀ item ∈ start, item ∈ known ++ fresh) ∧ ∀ item ∈ known, ∀ other ∈ next item, other ∈ known ++ fresh)
    (by grind) (by simp) ends

theorem explore_ends (pool : List α) (first : ∀ item ∈ start, item ∈ pool)
    (closed : ∀ item ∈ pool, ∀ other ∈ next item, other ∈ pool) (enough : pool.length ≤ rounds) :
    (explore next rounds start).isSome :=
  saturate_ends pool (· ∈ pool) (fun _ => id) (by grind) (by simpa using first) (by simp)
    (Nat.le_trans List.countP_le_length enough)

end Veritool.Claims
