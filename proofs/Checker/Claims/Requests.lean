import Checker.Claims.Read
import Encode.Claims.Closure
import Encode.Claims.Conformal
import Encode.Claims.Horn
import Engine.Claims.Search
import Engine.Claims.SemiNaive
import Spec.Smt.Print

/-! The verdict on a claim, from the algorithms that are proved equal to the specs, and its query. -/

namespace Veritool.Checker.Claims
open Lean (Json toJson)
open Veritool.Claims

def closure (request : Json) : Except String Json := do
  let edges ← field request "edges" (list readEdge)
  let via ← field request "via" readVia
  let subject ← field request "subject" Json.getStr?
  let object ← field request "object" Json.getStr?
  return .mkObj [
    ("holds", search edges via subject object),
    ("query", (encodeClosure edges via subject object).render)]

def factJson (fact : Fact) : Json :=
  let parts := toJson (fact.predicate :: fact.args)
  if fact.negated then .mkObj [("not", parts)] else parts

def groundingDepth : Nat := 1000000

def horn (request : Json) : Except String Json := do
  let program ← readProgram request
  let claim ← field request "claim" readFact
  let some script := encodeHorn program claim groundingDepth | throw "the rules are too deep to ground"
  let model := program.evaluate
  return .mkObj [
    ("holds", decide (claim ∈ model)), ("model", toJson (model.map factJson)), ("query", script.render)]

def thresholdJson : Threshold → Json
  | .belowAll => "-inf"
  | .at score => .arr #[toJson score.num, toJson score.den]
  | .aboveAll => "inf"

def conformal (request : Json) : Except String Json := do
  let calibration ← readCalibration request
  let score ← field request "score" rational
  return .mkObj [
    ("holds", calibration.accepts score),
    ("threshold", thresholdJson calibration.threshold),
    ("query", (encodeAccept calibration score).render),
    ("threshold_query", (encodeThreshold calibration score).render)]

end Veritool.Checker.Claims
