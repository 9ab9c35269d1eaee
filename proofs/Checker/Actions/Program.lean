import Checker.Actions.Trace
import Checker.Expressions.Read
import Spec.Actions.Consent
import Spec.Actions.Program

/-! Reading policies with their expressions, and real calls. `veritool/certificates/` writes them. -/

namespace Veritool.Checker.Actions
open Lean (Json toJson)
open Veritool.Actions

def readMapping {α} (read : Reader α) : Reader (List (String × α)) := fun json => do
  (← json.getObj?).toList.mapM fun (name, value) => do return (name, ← read value)

/-- `{source, form}`, or `{stated}` for one whose values the events give. `unchecked` must declare it. -/
def expression (unchecked : List String) : Reader Expr := fun json => do
  let some place ← optionalField json "stated" Json.getStr? | field json "form" expr
  unless place ∈ unchecked do throw s!"{place} is stated, and `unchecked` does not say so"
  return .oracle place (.listOf [])

def tool (read : Reader Expr) : Reader Tool := fun json => do
  return {
    actions := ← field json "actions" strings
    resource := (← optionalField json "resource" read).getD (.data (.text ""))
    resourceFromResult := ← optionalFlag json "resource_from_result"
    succeeded := ← optionalField json "succeeded" read }

def keySpec (read : Reader Expr) : Reader KeySpec := fun json => do
  return {
    same := ← field json "same" (list read), readsResource := ← optionalFlag json "reads_resource"
    needed := ← field json "needed" (list fun need => return (← field need "of" strings, ← field need "value" read)) }

def extraction (read : Reader Expr) : Reader Extraction := fun json => do
  return {
    key := ← field json "key" (keySpec read), resource := (← optionalField json "joined" (keySpec read)).getD {}
    atoms := ← field json "atoms" (list read), fields := ← field json "fields" (list (list read))
    filter := ← optionalField json "where" read, values := ← optionalField json "values" read }

/-- The one action of a tool that the policy does not declare. No declared action has a blank name. -/
def undeclaredAction : String := ""

/-- With no `sources`, any tool's result is a source for provenance, whether or not the policy declares the tool. -/
def withUndeclaredSources (rule : Rule) : Rule :=
  match rule.kind with
  | .provenance sources echoes => { rule with kind := .provenance (undeclaredAction :: sources) echoes }
  | _ => rule

def policyRule : Reader Rule := fun json => do
  let own ← rule json
  let listed := (← optionalField json "lists_sources" Json.getBool?).getD false
  return if listed then own else withUndeclaredSources own

def program (read : Reader Expr) : Reader Program := list fun json => do
  return (← policyRule json, ← field json "extracts" (extraction read))

def effects : Reader (List Effect) := list fun json =>
  (·.getD .deny) <$> optionalField json "effect" (choice [("deny", .deny), ("ask", .ask), ("observe", .observe)])

structure Tools where
  declared : List (String × Tool)
  undeclared : Tool

def tools (read : Reader Expr) : Reader Tools := fun json => do
  let succeeded ← optionalField json "succeeded" read
  let declared ← field json "tools" (readMapping (tool read))
  return {
    declared := (user, { actions := [user] }) ::
      declared.map fun (name, own) => (name, { own with succeeded := own.succeeded.or succeeded })
    undeclared := { actions := [undeclaredAction], succeeded } }

/-- An event's `oracle`, and its `stated` values as the answers to questions with no operands. -/
def answers : Reader OracleTable := fun json => do
  let stated := (← optionalField json "stated" (readMapping data)).getD []
  return stated.map (fun (place, value) => (place, [], value)) ++ (← optionalField json "oracle" oracleTable).getD []

/-- For each rule, what the search of provenance found. -/
def searched (json : Json) (name : String) : Except String (List (List String)) :=
  field json "views" (list fun view => (·.getD []) <$> optionalField view name strings)

def input (tools : Tools) : Reader Input := fun json => do
  let text name := field json name Json.getStr?
  let given name default := (·.getD default) <$> optionalField json name data
  match ← text "event" with
  | "start" => return .request {
      tool := (tools.declared.lookup (← text "tool")).getD tools.undeclared
      agent := ← text "agent", session := ← text "session", time := ← field json "time" Json.getInt?
      holder := (← optionalField json "holder" Json.getStr?).getD (← text "agent")
      args := ← given "args" (.mapping []), context := ← given "context" (.mapping [])
      oracle := (← answers json).oracle, arguments := ← searched json "arguments" }
  | "finish" => return .response {
      start := ← field json "start" Json.getNat?, time := ← field json "time" Json.getInt?
      outcome := ← field json "outcome"
        (choice [("returned", none), ("ok", some .ok), ("failed", some .failed), ("unknown", some .unknown)])
      result := ← given "result" .absent, oracle := (← answers json).oracle, mentions := ← searched json "mentions" }
  | "release" => return .event (.release (← text "agent") ((← given "resource" .absent).toKey.getD "") (← text "session"))
  | "reset" => return .event (.reset (← text "session"))
  | "request" | "answer" | "spent" => return .event .denied
  | other => throw s!"event: unknown '{other}'"

def answer : Reader Answer := fun json => do
  return {
    request := ← field json "request" Json.getNat?, person := ← field json "by" Json.getStr?
    consents := ← field json "answer" (choice [("consented", true), ("refused", false)])
    time := ← field json "time" Json.getInt? }

def ruling : Reader Ruling := choice [("allowed", .allow), ("asked", .ask), ("denied", .deny)]

def rulingName : Ruling → String
  | .allow => "allowed"
  | .ask => "asked"
  | .deny => "denied"

end Veritool.Checker.Actions
