import Checker.Actions.Program
import Checker.Analysis.Smt
import Encode.Actions.Query
import Encode.Analysis.Induction

/-! What the checker answers about the queries of `prove` and `diff`. `tests/analysis/lean_tie.py` writes the requests. -/

namespace Veritool.Checker.Analysis
open Lean (Json toJson)
open Veritool.Analysis
open Veritool.Actions.Live (namedValue)
open Veritool.Checker.Actions (strings)

def entries {α β} (key : Reader α) (value : Reader β) : Reader (List (α × β)) :=
  list fun json => return (← key (← json.getArrVal? 0), ← value (← json.getArrVal? 1))

def monitor : Reader Monitor := fun json => do
  let tools ← field json "tools" (entries Json.getStr? strings)
  return {
    rule := ← field json "rule" Actions.policyRule
    tools := tools.map fun (name, actions) => (name, if actions.isEmpty then [Actions.undeclaredAction] else actions)
    joins := ← field json "joins" (list Json.getNat?), late := ← optionalFlag json "late", values := ← field json "values" Json.getNat? }

/-- `{monitor}`: the slots of its supports. -/
def answerSupport (request : Json) : Except String Json := do
  let monitor ← field request "monitor" monitor
  return Json.mkObj [("admitting", toJson monitor.admitting), ("denying", toJson monitor.denying),
    ("well_formed", decide monitor.WellFormed)]

variable (sorts : Sorts)

def formula : Reader Smt.Formula := fun json => do (← tree (← json.getStr?)).formula sorts

def term : Reader Smt.Term := fun json => do (← tree (← json.getStr?)).term sorts

/-- Only the values that the query reads are given. Any other has variables of its own. -/
def values (label : List Nat) : Reader (Nat → Veritool.Actions.Symbolic.Value) := fun json => do
  let given ← entries Json.getNat? (fun json => do
    let flag name := field json name (formula sorts)
    return {
      numeric := ← flag "numeric", isText := ← flag "is_text", isBool := ← flag "is_bool", isCompound := ← flag "is_compound"
      number := ← field json "number" (term sorts), code := ← field json "code" (term sorts) }) json
  return fun index => (given.lookup index).getD (namedValue (label ++ [index]))

def layout : Reader Layout := fun json => do
  let flag name := field json name Json.getBool?
  return ⟨← field json "slots" (list strings), ← field json "required" Json.getNat?, ← flag "sparse", ← flag "timed", ← flag "sessions"⟩

def sight (label : List Nat) : Reader Sight := fun json => do
  let term name := field json name (term sorts)
  let slot ← field json "slot" Json.getNat?
  let resets ← field json "resets" (list (formula sorts))
  return {
    slot, candidate := ← field json "candidate" (formula sorts), resets := (resets.getD · (.bool false))
    agent := ← term "agent", outcome := ← term "outcome", amount := ← term "amount"
    field := ← field json "fields" (values sorts (label ++ [← field json "selector" Json.getNat?, slot])) }

def lookup : Reader Lookup := fun json => do
  let label ← field json "label" (list Json.getNat?)
  return ⟨label, ← field json "index" Json.getNat?, ← field json "key" Json.getNat?, ← field json "sights" (list (sight sorts label))⟩

def judgement : Reader Judgement := fun json => do
  let label ← field json "label" (list Json.getNat?)
  let sights ← field json "sights" (list (list (sight sorts label)))
  let needs ← field json "needs" (list (formula sorts))
  let mentions ← field json "mentions" (list (entries Json.getNat? (formula sorts)))
  return {
    label, sights := (sights.getD · []), monitor := ← field json "monitor" monitor, slot := ← field json "slot" Json.getNat?
    filed := ← field json "filed" (list (formula sorts))
    agent := ← field json "agent" (term sorts), keyed := ← field json "keyed" (formula sorts)
    atom := ← field json "atoms" (values sorts label), lookups := ← field json "lookups" (list (lookup sorts))
    enablers := ← field json "enablers" (list Json.getNat?), rest := ← optionalField json "rest" (term sorts)
    needs := (needs.getD · (.bool false)), mentions := fun part slot => ((mentions.getD part []).lookup slot).getD (.bool false) }

/-- A formula's stand-in is the `that` which the script defines as it, and a term's the `this`. -/
def frame (script : Smt.Script) : Reader Frame := fun json => do
  let codes ← field json "codes" (entries Json.getStr? rational)
  let names : Std.HashMap String Smt.Name := script.foldl (init := {}) fun names => fun
    | .defineBool name value => if name.stem = "that" then names.insert value.render name else names
    | .defineReal name value => if name.stem = "this" then names.insert value.render name else names
    | _ => names
  -- The printer tells apart only what is made of the script's own variables, each of its own sort.
  let declared (variables : List Smt.Variable) := variables.all fun own =>
    name own.name.render == own.name && sorts[own.name.render]? == some (own matches .real _)
  return {
    layout := ← field json "layout" layout, code := fun text => (codes.lookup text).getD 0
    named := fun formula => ((names[formula.render]?.filter fun _ => declared formula.variables).map .var).getD formula
    namedTerm := fun term => ((names[term.render]?.filter fun _ => declared term.variables).map .var).getD term }

/-- `{query, layout, codes, assumed}`, and for a proof by induction `{goal, target, dead}`: the lines of the query as
they were `read`, those that Lean has `written` itself, those of them that are `laid` out for the slots, each verdict, the slots, and whether the theorems apply. -/
def answerJoined (request : Json) : Except String Json := do
  let (query, sorts) ← field request "query" (strings · >>= script)
  let target ← optionalField request "target" strings
  let attempt : Attempt := {
    frame := ← frame sorts query request, target := target.getD [], dead := (← optionalField request "dead" strings).getD []
    goal := ← optionalField request "goal" (judgement sorts), assumed := ← field request "assumed" (list (judgement sorts)) }
  let lines (script : Smt.Script) := toJson (script.map (·.render))
  return Json.mkObj [("read", lines query), ("written", lines (if target.isSome then attempt.script else attempt.frame.script ++ attempt.definitions)),
    ("laid", lines attempt.frame.script),
    ("verdicts", toJson (attempt.judgements.map (·.verdict attempt.frame |>.render))), ("slots", toJson attempt.slots),
    ("valid", if target.isSome then decide attempt.Valid else attempt.frame.layout.Valid && attempt.judgements.all (·.Valid attempt.frame))]

end Veritool.Checker.Analysis
