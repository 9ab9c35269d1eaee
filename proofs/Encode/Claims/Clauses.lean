import Spec.Smt

/-! The query behind closure and Horn entailment: can these implications hold while the goal fails?
`veritool/claims/encode/clauses.py` writes the same text. -/

namespace Veritool.Claims
open Smt

structure Clause (α : Type) where
  head : α
  body : List α

variable {α : Type} [DecidableEq α]

/-- Each atom once, in the order of first use. -/
def atomsOf (clauses : List (Clause α)) (goal : α) : List α :=
  (goal :: clauses.flatMap fun clause => clause.head :: clause.body).eraseDups

/-- Atoms are numbered, so that no text of a user's enters a query. -/
def nameOf (atoms : List α) (atom : α) : Name := ⟨"holds", [atoms.idxOf atom]⟩

def Clause.formula (name : α → Name) (clause : Clause α) : Formula :=
  if clause.body.isEmpty then .var (name clause.head)
  else .implies (.and (clause.body.map (.var <| name ·))) (.var (name clause.head))

def encodeClauses (clauses : List (Clause α)) (goal : α) : Script :=
  let atoms := atomsOf clauses goal
  atoms.map (.declareBool <| nameOf atoms ·) ++
    clauses.map (.assert <| ·.formula (nameOf atoms)) ++
    [.assert (.not (.var (nameOf atoms goal)))]

end Veritool.Claims
