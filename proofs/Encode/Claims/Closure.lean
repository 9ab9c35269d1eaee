import Encode.Claims.Clauses
import Spec.Claims.Closure

/-! Reachability as a query, with one implication for each edge that `via` can use. -/

namespace Veritool.Claims

/-- An atom is an entity, and says that a chain leads to it. -/
def chainClauses (edges : List Edge) (wanted : Option String) (subject : String) :
    List (Clause String) :=
  (edges.filter fun edge => wanted.all (· == edge.relation)).map fun edge =>
    ⟨edge.object, if edge.subject = subject then [] else [edge.subject]⟩

/-- The atom `(i, entity)` says that the first `i` relations lead to the entity. -/
def sequenceClauses (edges : List Edge) (relations : List String) (subject : String) :
    List (Clause (Nat × String)) :=
  ⟨(0, subject), []⟩ :: relations.zipIdx.flatMap fun (relation, index) =>
    (edges.filter (·.relation == relation)).map fun edge =>
      ⟨(index + 1, edge.object), [(index, edge.subject)]⟩

def encodeClosure (edges : List Edge) (via : Via) (subject object : String) : Smt.Script :=
  match via with
  | .chain wanted => encodeClauses (chainClauses edges wanted subject) object
  | .sequence relations =>
    encodeClauses (sequenceClauses edges relations subject) (relations.length, object)

end Veritool.Claims
