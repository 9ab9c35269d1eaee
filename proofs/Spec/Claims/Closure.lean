/-! When a chain of facts leads from one entity to another. -/

namespace Veritool.Claims

structure Edge where
  subject : String
  relation : String
  object : String
  deriving DecidableEq, Repr, Hashable

/-- `Walk edges a relations b`: following edges with these relations, in order, leads from `a` to `b`. -/
inductive Walk (edges : List Edge) : String → List String → String → Prop where
  | stay (entity : String) : Walk edges entity [] entity
  | step {start : String} {relations : List String} {edge : Edge} :
    Walk edges start relations edge.subject → edge ∈ edges →
      Walk edges start (relations ++ [edge.relation]) edge.object

inductive Via where
  /-- One edge or more, all of this relation if one is given. -/
  | chain (relation : Option String)
  /-- Exactly these relations, in this order. -/
  | sequence (relations : List String)
  deriving DecidableEq, Repr

def Via.Allows : Via → List String → Prop
  | .chain wanted, relations => relations ≠ [] ∧ ∀ relation ∈ relations, wanted.all (· == relation)
  | .sequence wanted, relations => relations = wanted

def Reachable (edges : List Edge) (via : Via) (subject object : String) : Prop :=
  ∃ relations, via.Allows relations ∧ Walk edges subject relations object

end Veritool.Claims
