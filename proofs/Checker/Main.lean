import Checker.Actions.Examples
import Checker.Actions.Requests
import Checker.Analysis.Requests
import Checker.Analysis.Totals
import Checker.Certificates.Request
import Checker.Claims.Examples
import Checker.Example
import Checker.Expressions.Examples
import Checker.Expressions.Requests
import Checker.Json

/-! `veritool-check` runs the specs and the encoders. It reads one JSON request a line, and writes one
JSON answer a line: `{"error": cause}` if it cannot read the request. -/

open Lean (Json)
open Veritool.Checker

def examples : List Example := Actions.actionExamples ++ Actions.expressionExamples ++ Claims.examples

def answer (request : Json) : Except String Json := do
  match ← field request "request" Json.getStr? with
  | "encodings" => pure (exampleFiles examples)
  | "questions" => Actions.answerQuestions request
  | "evaluate" => Actions.answerEvaluate request
  | "translation" => Actions.answerTranslation request
  | "trace" => Actions.answerTrace request
  | "program" => Actions.answerProgram request
  | "support" => Analysis.answerSupport request
  | "joined" => Analysis.answerJoined request
  | "totals" => Analysis.answerTotals request
  | "closure" => Claims.closure request
  | "horn" => Claims.horn request
  | "conformal" => Claims.conformal request
  | "chance" => Claims.chance request
  | "self_grounding" => Claims.selfGrounding request
  | "composition" => Claims.composition request
  | "operators" => Claims.operators request
  | "diffusion" => Claims.diffusion request
  | "certify" => Certificates.certify request
  | "certify_log" => Certificates.certifyLog request
  | other => throw s!"unknown request '{other}'"

def main : IO Unit := do
  let input ← IO.getStdin
  let output ← IO.getStdout
  repeat
    let line ← input.getLine
    if line.isEmpty then break
    let reply := match Json.parse line >>= answer with
      | .ok reply => reply
      | .error cause => Json.mkObj [("error", cause)]
    output.putStrLn reply.compress
    output.flush
