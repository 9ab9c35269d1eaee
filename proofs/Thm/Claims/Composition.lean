import Spec.Claims.Composition

/-! Learning from true examples of an associative operation finds that operation. -/

namespace Veritool.Claims

variable {α : Type} {operation : α → α → α} [Std.Associative operation] {examples : List (List α × α)}

private theorem product_append {left right : List α} {a b : α} (first : product operation left = some a)
    (second : product operation right = some b) : product operation (left ++ right) = operation a b := by
  cases left <;> cases right <;> simp_all [product, List.foldl_assoc]

private theorem Composes.product {table : Table α} (truthful : ∀ a b c, table a b c → operation a b = c)
    {chain : List α} {relation : α} (composes : Composes table chain relation) :
    product operation chain = relation := by
  induction composes with
  | single => rfl
  | pair _ _ entry left right => rw [product_append left right, truthful _ _ _ entry]

/-- If the examples are true, so is every entry that is learned. -/
theorem learned_sound (truthful : ∀ pair ∈ examples, product operation pair.1 = pair.2) (a b c : α)
    (entry : learned examples a b c) : operation a b = c := by
  refine entry (operation · · = ·) fun left right a b c member first second => ?_
  have := product_append (first.product fun _ _ _ => id) (second.product fun _ _ _ => id)
  exact Option.some.inj (this.symm.trans (truthful _ member))

/-- Whatever the learned table composes a chain to, under any bracketing, is right. -/
theorem composition_sound (truthful : ∀ pair ∈ examples, product operation pair.1 = pair.2)
    {chain : List α} {relation : α} (composes : Composes (learned examples) chain relation) :
    product operation chain = relation := composes.product (learned_sound truthful)

/-- If the examples give an entry for every pair, every chain composes to the right relation. -/
theorem composition_complete (truthful : ∀ pair ∈ examples, product operation pair.1 = pair.2)
    (covered : ∀ a b, ∃ c, learned examples a b c) (first : α) (rest : List α) :
    Composes (learned examples) (first :: rest) (rest.foldl operation first) := by
  induction rest generalizing first with
  | nil => exact .single first
  | cons second rest later =>
    obtain ⟨c, entry⟩ := covered first (rest.foldl operation second)
    rw [List.foldl_cons, List.foldl_assoc, learned_sound truthful _ _ _ entry]
    exact .pair (.single first) (later second) entry

/-- A long example teaches an entry that no short one has. -/
example : learned [(["son", "son"], "grandson"), (["son", "son", "sister"], "granddaughter")]
    "grandson" "sister" "granddaughter" := fun _ closed =>
  closed ["son", "son"] ["sister"] _ _ _ (by simp)
    (.pair (.single _) (.single _) (closed ["son"] ["son"] _ _ _ (by simp) (.single _) (.single _))) (.single _)

end Veritool.Claims
