import Engine.Claims.Saturate
import Spec.Claims.Closure

/-! Deciding `Reachable` by breadth-first search. -/

namespace Veritool.Claims

def successors (edges : List Edge) (wanted : Option String) (entity : String) : List String :=
  (edges.filter fun edge => edge.subject == entity && wanted.all (· == edge.relation)).map (·.object)

/-- The entities that `via` leads to. A round finds a new object of an edge, so the rounds suffice. -/
def reached (edges : List Edge) (subject : String) : Via → List String
  | .chain wanted =>
    (explore (successors edges wanted) edges.length (successors edges wanted subject)).getD []
  | .sequence relations =>
    relations.foldl (init := [subject]) fun layer relation =>
      (layer.flatMap (successors edges (some relation))).eraseDups

def search (edges : List Edge) (via : Via) (subject object : String) : Bool :=
  object ∈ reached edges subject via

end Veritool.Claims
