import Encode.Claims.Closure
import Encode.Claims.Linear
import Engine.Certificates.Index
import Spec.Certificates.Claims
import Std.Data.HashSet

/-! Checking the evidence for a verdict on a claim. A check gives its first objection, or none. -/

namespace Veritool.Certificates
open Claims Std

/-- The objection of the first requirement that is not met. -/
def firstUnmet (requirements : List (Bool × String)) : Option String :=
  (requirements.find? (!·.1)).map (·.2)

/-- What is known after the steps, or the number of the first step that does not follow. -/
def derive (rules : Array Rule) (known : HashSet Fact) (number : Nat) : List Inference → Except Nat (HashSet Fact)
  | [] => .ok known
  | step :: rest =>
    let values := Binding.values step.values
    match rules[step.rule]? with
    | none => .error number
    | some rule =>
      if rule.body.all (known.contains <| ·.ground values) then
        derive rules (known.insert (rule.head.ground values)) (number + 1) rest
      else .error number

/-- The model holds the head wherever it holds the body. -/
def closedUnder (index : Index) (model : HashSet Fact) (rule : Rule) : Bool :=
  if rule.body.all (·.variables.isEmpty) then
    !rule.body.all (model.contains <| ·.ground id) || model.contains (rule.head.ground id)
  else index.allMatches (model.contains <| rule.head.ground ·.values) rule.body.length [] rule.body

def RulesCertificate.objection (certificate : RulesCertificate) : Option String :=
  let { program, claim, supported, evidence } := certificate
  match evidence with
  | .derivation steps =>
    match derive program.rules.toArray (.ofList program.facts) 1 steps with
    | .error number => s!"step {number} of the derivation does not follow from the facts and the steps before it"
    | .ok known => firstUnmet [
      (supported, "a derivation cannot show that a claim is unsupported"),
      (known.contains claim, "the derivation does not reach the claim")]
  | .closedModel facts =>
    let model := HashSet.ofList facts
    -- The linear rules have the same least model, and take far fewer joins.
    let linear := program.linear
    firstUnmet [
      (!supported, "a model cannot show that a claim is supported"),
      (program.Safe, "a rule's head has a variable that its body lacks"),
      (!model.contains claim, "the model holds the claim"),
      (linear.facts.all model.contains, "the model lacks a stated fact"),
      (linear.rules.all (closedUnder (.of facts) model), "the model is not closed under the rules")]

/-- Where the path leads from `start`, if each edge begins where the last one ended. -/
def follow (start : String) : List Edge → Option String
  | [] => start
  | edge :: rest => if edge.subject = start then follow edge.object rest else none

instance (via : Via) (relations : List String) : Decidable (via.Allows relations) := by
  cases via <;> unfold Via.Allows <;> infer_instance

def refutation {α} [BEq α] [Hashable α] (atoms : List α) (clauses : List (Clause α)) (goal : α) :
    List (Bool × String) :=
  let model := HashSet.ofList atoms
  [(!model.contains goal, "the model holds the object"),
    (clauses.all fun clause => !clause.body.all model.contains || model.contains clause.head,
      "the model is not closed under the edges")]

def ChainCertificate.objection (certificate : ChainCertificate) : Option String :=
  let { edges, via, subject, object, supported, evidence } := certificate
  match evidence with
  | .path path => firstUnmet [
    (supported, "a path cannot show that a claim is unsupported"),
    (path.all (HashSet.ofList edges).contains, "the path has an edge that is not a fact"),
    (follow subject path = object, "the path does not lead from the subject to the object"),
    (via.Allows (path.map (·.relation)), "the path's relations are not those asked for")]
  | .closedModel layers => firstUnmet <|
    (!supported, "a model cannot show that a claim is supported") ::
      match via with
      | .chain wanted => refutation layers.flatten (chainClauses edges wanted subject) object
      | .sequence relations =>
        refutation (layers.zipIdx.flatMap fun (layer, steps) => layer.map (steps, ·))
          (sequenceClauses edges relations subject) (relations.length, object)

def ConformalCertificate.objection (certificate : ConformalCertificate) : Option String :=
  firstUnmet [
    (certificate.threshold = certificate.calibration.threshold, "the scores give another threshold"),
    (certificate.accepted = certificate.calibration.accepts certificate.score,
      "the score is on the other side of the threshold")]

end Veritool.Certificates
