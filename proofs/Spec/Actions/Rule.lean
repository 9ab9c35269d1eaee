import Spec.Actions.Core

/-! The rule kinds of a policy file, with their options. Durations are nanoseconds. -/

namespace Veritool.Actions

structure OrderingOptions where
  requires : List String
  requireAll : Bool := true
  within : Option Int := none
  staleAfter : List String := []
  lastOnly : Bool := true
  deriving DecidableEq, Repr

structure ApprovalOptions where
  /-- The option `by`: the actions that approve. -/
  approvals : List String
  within : Option Int := none
  staleAfter : List String := []
  quorum : Nat := 1
  approvers : Option (List String) := none
  once : Bool := false
  deriving DecidableEq, Repr

structure QuotaOptions where
  max : Rat
  value : Term := .constant (.number 1)
  within : Option Int := none
  countFailed : Bool := false
  deriving DecidableEq, Repr

inductive Kind where
  | ordering (options : OrderingOptions)
  | approval (options : ApprovalOptions)
  | exclusive (holdUntilRelease : Bool)
  | monotonic (value : Term) (strict : Bool)
  | quota (options : QuotaOptions)
  | neverAfter (after : List String)
  | require (that : Condition)
  /-- `sources` are the actions whose results can be a source, `USER` among them. -/
  | provenance (sources : List String) (echoes : Bool)
  /-- `atom` holds the answer of the claims engine, which has its own proofs. -/
  | entailed (atom : Nat)
  deriving DecidableEq, Repr

/-- The option `same` does not appear: extraction has turned it into each call's key. -/
structure Rule where
  /-- Which of an event's views was extracted for this rule. -/
  view : Nat := 0
  guards : List String
  kind : Kind
  when : Condition := .always
  acrossSessions : Bool := false
  /-- The actions of each distinct `latest(...)` in the rule's conditions. -/
  latests : List (List String) := []
  deriving DecidableEq, Repr

abbrev Policy := List Rule

/-- The reserved action of a user's message, which is a call that starts and finishes `ok`. -/
def user : String := "USER"

end Veritool.Actions
