import Checker.Claims.Requests
import Checker.Example

/-! The claims queries of `encodings/`. -/

namespace Veritool.Checker.Claims
open Veritool.Claims

private def clauseExample {α} [DecidableEq α] (check : String) (comment : List String) (follows : Bool)
    (describe : α → String) (clauses : List (Clause α)) (goal : α) (script : Smt.Script) : Example :=
  let atoms := atomsOf clauses goal
  let legend := atoms.map fun atom => s!"{(nameOf atoms atom).render}: {describe atom}"
  let outcome := if follows then "No world fits the facts and denies the claim, so it follows."
    else "Some world fits the facts and denies the claim, so it does not follow."
  { check, comment := comment ++ outcome :: "" :: legend, satisfiable := !follows, script }

private def edges : List Edge :=
  [⟨"ann", "parent", "bob"⟩, ⟨"bob", "parent", "cy"⟩, ⟨"cy", "employer", "acme"⟩]

private def edgesInWords := "Facts: ann -parent-> bob, bob -parent-> cy, cy -employer-> acme."

private def chainExample (subject object : String) (follows : Bool) : Example :=
  clauseExample "closure" [edgesInWords, s!"Claim: a chain of parent leads from {subject} to {object}."]
    follows (s!"such a chain leads to {·}") (chainClauses edges "parent" subject) object
    (encodeClosure edges (.chain "parent") subject object)

private def sequenceExample (subject : String) (follows : Bool) : Example :=
  let relations := ["parent", "employer"]
  clauseExample "sequence" [edgesInWords, s!"Claim: parent, then employer, leads from {subject} to acme."]
    follows (fun (steps, entity) => s!"step {steps} ends at {entity}")
    (sequenceClauses edges relations subject) (2, "acme")
    (encodeClosure edges (.sequence relations) subject "acme")

private def family : Program where
  facts := [⟨"parent", ["ann", "bob"], false⟩, ⟨"parent", ["bob", "cy"], false⟩]
  rules := [
    ⟨⟨"ancestor", [.var "X", .var "Y"], false⟩, [⟨"parent", [.var "X", .var "Y"], false⟩]⟩,
    ⟨⟨"ancestor", [.var "X", .var "Z"], false⟩,
      [⟨"parent", [.var "X", .var "Y"], false⟩, ⟨"ancestor", [.var "Y", .var "Z"], false⟩]⟩]

private def hornExample (older younger : String) (follows : Bool) : Example :=
  let claim : Fact := ⟨"ancestor", [older, younger], false⟩
  let describe (fact : Fact) := s!"{fact.predicate}({", ".intercalate fact.args})"
  clauseExample "horn" [
      "parent(ann, bob). parent(bob, cy).",
      "ancestor(X, Y) :- parent(X, Y).",
      "ancestor(X, Z) :- parent(X, Y), ancestor(Y, Z).",
      s!"Claim: {describe claim}. The rules are grounded backwards from it."]
    follows describe ((family.linear.ground claim groundingDepth).getD []) claim
    ((encodeHorn family claim groundingDepth).getD [])

private def scores : List Rat := [7, 2, 9, 4]

private def conformalExample (check : String) (guarantee : Guarantee) (encode : Calibration → Rat → Smt.Script)
    (score : Rat) (holds : Bool) (outcome : String) : Example :=
  let rule := match guarantee with
    | .coverage => [
      "Four true claims scored 7, 2, 9 and 4, and alpha is 2/5.",
      "The threshold for coverage has the rank floor(2/5 * 5) = 2, so it is 4."]
    | .falseAccepts => [
      "Four false claims scored 7, 2, 9 and 4, and alpha is 2/5.",
      "The threshold for false accepts has the rank ceil(3/5 * 5) = 3, so it is 7."]
  { check, comment := rule ++ ["The solver finds a score's rank by counting.", outcome],
    satisfiable := !holds, script := encode ⟨guarantee, 2 / 5, scores⟩ score }

def examples : List Example := [
  chainExample "ann" "cy" true, chainExample "bob" "ann" false,
  sequenceExample "bob" true, sequenceExample "ann" false,
  hornExample "ann" "cy" true, hornExample "bob" "ann" false,
  conformalExample "conformal_coverage" .coverage encodeAccept 4 true "A score of 4 cannot be rejected.",
  conformalExample "conformal_coverage" .coverage encodeAccept 3 false "A score of 3 is rejected.",
  conformalExample "conformal_false_accepts" .falseAccepts encodeAccept 8 true "A score of 8 cannot be rejected.",
  conformalExample "conformal_false_accepts" .falseAccepts encodeAccept 7 false "A score of 7 ties, and is rejected.",
  conformalExample "conformal_threshold" .coverage encodeThreshold 4 true "The threshold cannot differ from 4.",
  conformalExample "conformal_threshold" .coverage encodeThreshold 7 false "The threshold differs from 7."]

end Veritool.Checker.Claims
