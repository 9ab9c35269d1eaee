import Checker.Json
import Spec.Smt.Print

/-! The commented queries of `encodings/`. -/

namespace Veritool.Checker
open Lean (Json)

structure Example where
  check : String
  comment : List String
  satisfiable : Bool
  script : Smt.Script

def Example.status (query : Example) : String :=
  if query.satisfiable then "sat" else "unsat"

def Example.text (query : Example) : String :=
  let comment := query.comment ++
    ["", s!"Expected: {query.status}. Exported from Lean by `python -m tools.verify --write`."]
  String.join (comment.map fun line => if line.isEmpty then ";\n" else s!"; {line}\n") ++
    query.script.render

def exampleFiles (examples : List Example) : Json :=
  .arr <| examples.toArray.map fun query =>
    Json.mkObj [("name", s!"{query.check}.{query.status}.smt2"), ("text", query.text)]

end Veritool.Checker
