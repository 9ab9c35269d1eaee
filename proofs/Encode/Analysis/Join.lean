import Encode.Actions.Step
import Encode.Analysis.Layout

/-! Joining steps: each rule's verdict on each of some free events, with the other events for its rows.
What the events' data say is given as terms. `veritool/analysis/symbolic/history_encoder.py` mirrors it. -/

namespace Veritool.Analysis
open Actions (Selector CoreRule Condition Symbolic.Row Symbolic.Value Symbolic.Call Symbolic.Step Symbolic.Pick)
open Smt (Formula Term Script allOf anyOf negation)

/-- What the data of the event in `slot` say to one selector, supposing that it came earlier, is in the rule's scope, and is of a
tool that has the role. -/
structure Sight where
  slot : Nat
  /-- It is filed under the key that the selector looks under, and `when` and `where` leave it the selector's role. -/
  candidate : Formula
  resets : Nat → Formula
  agent : Term
  /-- The code of its status, once it has finished. -/
  outcome : Term
  amount : Term
  field : Nat → Symbolic.Value

/-- A `latest` or `happened` inside an atom: the selector at `index`, under one of its keys. -/
structure Lookup where
  label : List Nat
  index : Nat
  key : Nat
  sights : List Sight

/-- One rule's verdict on the event in `slot`. -/
structure Judgement where
  monitor : Monitor
  slot : Nat
  /-- The event has the keys that later calls need. -/
  filed : List Formula
  label : List Nat
  agent : Term
  keyed : Formula
  atom : Nat → Symbolic.Value
  /-- For each selector. -/
  sights : Nat → List Sight
  lookups : List Lookup
  /-- The slots whose events may enable this one. -/
  enablers : List Nat
  /-- For a quota, the total of the calls that it counts and that are in no slot. -/
  rest : Option Term := none
  /-- For each of a provenance rule's `values`: it gives an item, and the event in a slot has that item. -/
  needs : Nat → Formula := fun _ => .bool false
  mentions : Nat → Nat → Formula := fun _ _ => .bool false

def earlier : Term → Term → Formula
  | .num one, .num other => .bool (one < other)
  | one, other => .lt one other

namespace Judgement
variable (frame : Frame) (judgement : Judgement)

def call : Symbolic.Call :=
  { agent := judgement.agent, now := (frame.event judgement.slot).startTime, keyed := judgement.keyed, atom := judgement.atom }

def guarded : Formula := frame.layout.isAny judgement.slot (judgement.monitor.toolsWith judgement.monitor.rule.guards)

def plays (slot : Nat) (role : Actions.Role) : Formula := frame.named (frame.layout.isAny slot (judgement.monitor.toolsWith role.actions))

/-- The event in the slot came earlier, and in the same session unless the rule sees all. -/
def inScope (slot : Nat) : Formula :=
  let (event, own) := (frame.event slot, frame.event judgement.slot)
  frame.named <| allOf [frame.named (allOf [event.present, earlier event.start own.start]),
    if judgement.monitor.rule.acrossSessions then .bool true else equal event.session own.session]

def row (selector : Selector) (sight : Sight) : Symbolic.Row :=
  let event := frame.event sight.slot
  let seen := judgement.inScope frame sight.slot
  let finished := frame.named (.lt event.finish (frame.event judgement.slot).start)
  { candidate := if limits selector || judgement.enablers.contains sight.slot
      then frame.named (allOf [seen, judgement.plays frame sight.slot selector.role, sight.candidate]) else .bool false
    resets := fun index => frame.named <|
      allOf [seen, (selector.resets[index]?.map (judgement.plays frame sight.slot ·.role)).getD (.bool true), sight.resets index]
    status := frame.namedTerm (.choose (negation finished) (.num 0) sight.outcome)
    agent := sight.agent, amount := sight.amount, field := sight.field, finished, timed := finished
    start := event.start, startTime := event.startTime, finish := event.finish, finishTime := event.finishTime }

def stepOf (label : List Nat) (rule : CoreRule) (sights : Nat → List Sight) : Symbolic.Step :=
  { label, rule, code := frame.code, call := judgement.call frame
    rows := fun index => (rule.selectors[index]?.map fun selector => (sights index).map (judgement.row frame selector)).getD [] }

def reads : List Nat := judgement.monitor.rule.when.reads ++ judgement.monitor.rule.kind.check.reads

def step : Symbolic.Step :=
  judgement.stepOf frame judgement.label judgement.monitor.rule.core fun index =>
    if index ∈ judgement.reads then judgement.sights index else []

def lookupStep (lookup : Lookup) : Symbolic.Step :=
  judgement.stepOf frame lookup.label
    { guards := [], when := .always, check := .always, selectors := judgement.monitor.rule.core.selectors[lookup.index]?.toList }
    fun _ => lookup.sights

def definitions : Script :=
  (judgement.step frame).definitions ++ judgement.lookups.flatMap fun lookup => (judgement.lookupStep frame lookup).definitions

/-- A row that stands for many calls, and has only their total. -/
def restRow (total : Term) : Symbolic.Row :=
  { candidate := .bool true, resets := fun _ => .bool false, agent := judgement.agent, amount := total, field := fun _ => {}
    status := .num 1, finished := .bool true, timed := .bool true
    start := .num (-1), finish := .num (-1), startTime := .num 0, finishTime := .num 0 }

def picks (index : Nat) : List Symbolic.Pick :=
  (if index = 0 then judgement.rest.toList.map (⟨.bool true, judgement.restRow ·⟩) else []) ++ (judgement.step frame).picks index

def sourced : Formula :=
  allOf <| (List.range judgement.monitor.values).map fun part => anyOf <| negation (judgement.needs part) ::
    List.zipWith (fun pick sight => allOf [pick.picked, judgement.mentions part sight.slot]) ((judgement.step frame).picks 0) (judgement.sights 0)

def admitted : Formula :=
  let answer := Actions.Symbolic.condition frame.code (judgement.call frame) (judgement.picks frame)
  let when := answer judgement.monitor.rule.when
  let passes := if judgement.monitor.isProvenance then judgement.sourced frame else (answer judgement.monitor.rule.kind.check).isTrue
  anyOf [when.isFalse, allOf [when.isTrue, judgement.keyed, passes]]

/-- The rule allows the event. -/
def verdict : Formula :=
  frame.named (allOf (judgement.filed ++ [anyOf [negation (judgement.guarded frame), judgement.admitted frame]]))

/-- The rule is one that can deny, it has times if it needs them, and each look-up is one that the support has room for. -/
def Valid : Prop :=
  (judgement.monitor.WellFormed ∧ judgement.monitor.rule.kind.obliges = false) ∧ (judgement.monitor.isProvenance → judgement.rest.isNone) ∧
    (∀ lookup ∈ judgement.lookups, judgement.monitor.late ∧ lookup.key ∈ judgement.monitor.keys lookup.index) ∧
    ((judgement.guarded frame).isLiteral false ∨ ∀ selector ∈ judgement.monitor.rule.core.selectors, selector.window.isSome → frame.layout.timed)
  deriving Decidable

end Judgement
end Veritool.Analysis
