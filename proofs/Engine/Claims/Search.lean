import Spec.Claims.Closure

/-! Deciding `Reachable` by breadth-first search from both ends. -/

namespace Veritool.Claims

/-- What one end of the search has found. It has yet to go on from the `frontier`. -/
structure Side where
  next : String → List String
  done : List String
  frontier : List String

def Side.seen (side : Side) : List String := side.done ++ side.frontier

def Side.advance (side : Side) : Side :=
  { side with done := side.seen, frontier := (side.frontier.flatMap side.next).eraseDups.filter (· ∉ side.seen) }

/-- The end with the smaller frontier moves, until the two meet or one runs out. -/
def meet (near far : Side) : (rounds : Nat) → Bool
  | 0 => near.seen.any (· ∈ far.seen)
  | rounds + 1 =>
    if near.seen.any (· ∈ far.seen) then true
    else if near.frontier.isEmpty || far.frontier.isEmpty then false
    else if near.frontier.length ≤ far.frontier.length then meet near.advance far rounds
    else meet far.advance near rounds

def successors (edges : List Edge) (wanted : Option String) (entity : String) : List String :=
  (edges.filter fun edge => edge.subject == entity && wanted.all (· == edge.relation)).map (·.object)

def predecessors (edges : List Edge) (wanted : Option String) (entity : String) : List String :=
  (edges.filter fun edge => edge.object == entity && wanted.all (· == edge.relation)).map (·.subject)

/-- The entities that these relations lead to, one after another. -/
def along (edges : List Edge) (subject : String) (relations : List String) : List String :=
  relations.foldl (init := [subject]) fun layer relation =>
    (layer.flatMap (successors edges (some relation))).eraseDups

/-- A round is done with one more of the entities, so the rounds suffice. -/
def search (edges : List Edge) (via : Via) (subject object : String) : Bool :=
  match via with
  | .sequence relations => object ∈ along edges subject relations
  | .chain wanted =>
    meet ⟨successors edges wanted, [], successors edges wanted subject⟩
      ⟨predecessors edges wanted, [], [object]⟩ (4 * edges.length + 2)

end Veritool.Claims
