/-! The loop behind semi-naive evaluation and grounding. -/

namespace Veritool.Claims

/-- Each round, `step known fresh` proposes items from those that the last round found, and the new
ones are added. The answer is `none` if the rounds run out before one finds nothing. -/
def saturate {α} [DecidableEq α] (step : (known fresh : List α) → List α) :
    (rounds : Nat) → (known fresh : List α) → Option (List α)
  | _, known, [] => some known
  | 0, _, _ => none
  | rounds + 1, known, fresh =>
    let all := known ++ fresh
    saturate step rounds all ((step known fresh).eraseDups.filter (· ∉ all))

/-- All that `next` leads to from `start`, in breadth-first order. -/
def explore {α} [DecidableEq α] (next : α → List α) (rounds : Nat) (start : List α) : Option (List α) :=
  saturate (fun _ fresh => fresh.flatMap next) rounds [] start

end Veritool.Claims
