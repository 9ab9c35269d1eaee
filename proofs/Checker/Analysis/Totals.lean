import Checker.Analysis.Requests
import Encode.Analysis.Totals

/-! What the checker answers about a proof that bounds a quota. `tests/analysis/test_totals_tie.py` writes the request. -/

namespace Veritool.Checker.Analysis
open Lean (Json toJson)
open Veritool.Analysis

/-- `{query, layout, codes, goal, assumed, others}`. The query is read only for its names and their sorts. -/
def sequence : Reader Sequence := fun json => do
  let (query, sorts) ← field json "query" (Actions.strings · >>= script)
  return {
    frame := ← frame sorts query json, goal := ← field json "goal" (judgement sorts)
    assumed := ← field json "assumed" (list (judgement sorts)), others := ← field json "others" (list (judgement sorts)) }

def group : Reader Group := fun json =>
  return ⟨← field json "monitor" monitor, ← field json "pair" sequence, ← field json "triple" sequence⟩

/-- `{goal, kept, alone, groups, covers}`: the lines that Lean writes of each query, and whether the theorem applies. -/
def answerTotals (request : Json) : Except String Json := do
  let totals : Totals := ⟨← field request "goal" monitor, ← field request "kept" (list monitor), ← field request "alone" sequence,
    ← field request "groups" (list group), ← field request "covers" sequence⟩
  let lines (script : Smt.Script) := toJson (script.map (·.render))
  let queries := totals.parts.map fun (sequence, claims) =>
    Json.mkObj [("laid", lines sequence.frame.script), ("definitions", lines sequence.definitions), ("assertions", lines (sequence.assertions claims))]
  return Json.mkObj [("queries", toJson queries), ("valid", decide totals.Valid)]

end Veritool.Checker.Analysis
