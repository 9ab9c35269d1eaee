import Spec.Claims.Closure

/-! Self-grounding keeps a model's multi-hop answers only where its own one-hop facts entail them. -/

namespace Veritool.Claims

abbrev Pair := String × String

/-- The one-hop facts entail the pair. -/
def InClosure (facts : List Edge) (relation : String) (pair : Pair) : Prop :=
  Reachable facts (.chain relation) pair.1 pair.2

def Kept (facts : List Edge) (relation : String) (answers : List Pair) (pair : Pair) : Prop :=
  pair ∈ answers ∧ InClosure facts relation pair

open Classical in
/-- The share of the true pairs that are found. -/
noncomputable def recall (truths : List Pair) (found : Pair → Prop) : Rat :=
  (truths.countP (found ·) : Nat) / (truths.length : Nat)

end Veritool.Claims
