import Encode.Smt.Fold
import Spec.Analysis.Support

/-! The slots of a query: their variables, and what is assumed of their tools, order, times and sessions.
`SymbolicHistory.add_free` in `veritool/analysis/symbolic/events.py` mirrors it. -/

namespace Veritool.Analysis
open Smt (Formula Term Script allOf anyOf negation)

structure Layout where
  slots : List Slot
  /-- So many of the first slots cannot be empty. -/
  required : Nat
  /-- The events come in any order, with any others between them. Else each starts at the number of its slot. -/
  sparse : Bool
  timed : Bool
  sessions : Bool
  deriving DecidableEq

/-- The terms of one slot. -/
structure Event where
  present : Formula
  start : Term
  finish : Term
  startTime : Term
  finishTime : Term
  session : Term

structure Frame where
  layout : Layout
  code : String → Rat
  /-- A short stand-in, so that what is used often is written once. -/
  named : Formula → Formula
  namedTerm : Term → Term

/-- In a slot, this stands for the end of a session. No tool has a blank name. -/
def reset : String := "  "

def real (stem : String) (slot : Nat) : Term := .var ⟨stem, [slot]⟩

def flag (stem : String) (slot : Nat) : Formula := .var ⟨stem, [slot]⟩

def implies (premise conclusion : Formula) : Formula := anyOf [negation premise, conclusion]

def equal : Term → Term → Formula
  | .num one, .num other => .bool (one == other)
  | one, other => .eq one other

def assertions (claims : List Formula) : Script := (claims.filter (!·.isLiteral true)).map .assert

namespace Layout
variable (layout : Layout) (slot : Nat)

def tools : Slot := layout.slots.getD slot []

def event : Event where
  present := if slot < layout.required then .bool true else flag "present" slot
  start := if layout.sparse then real "start" slot else .num slot
  finish := real "finish" slot
  startTime := if layout.timed then real "start_time" slot else .num 0
  finishTime := if layout.timed then real "finish_time" slot else .num 0
  session := if layout.sessions then real "session" slot else .num 0

def does (tool : String) : Formula :=
  if tool ∉ layout.tools slot then .bool false
  else if (layout.tools slot).length = 1 then (layout.event slot).present
  else .var ⟨"does", [slot, (layout.tools slot).idxOf tool]⟩

/-- The slot's event is of one of the tools. -/
def isAny (wanted : Slot) : Formula :=
  let listed := (layout.tools slot).filter wanted.contains
  if listed ≠ [] ∧ listed = layout.tools slot then (layout.event slot).present else anyOf (listed.map (layout.does slot))

def declarations : Script :=
  let stems (wanted : Bool) (own : List String) : List Smt.Name := if wanted then own.map (⟨·, [slot]⟩) else []
  let tools := (layout.tools slot).length
  (stems layout.sparse ["start"] ++ stems true ["finish", "agent"] ++ stems layout.sessions ["session"] ++
    stems layout.timed ["start_time", "finish_time"]).map .declareReal ++
  (stems (layout.required ≤ slot) ["present"] ++ stems true ["returned", "refused"] ++
    (List.range (if tools = 1 then 0 else tools)).map fun index => (⟨"does", [slot, index]⟩ : Smt.Name)).map .declareBool

/-- No slot lists a tool twice, and a session can end only if there is more than one. -/
def Valid : Prop := ∀ tools ∈ layout.slots, tools.Nodup ∧ (reset ∈ tools → layout.sessions)
  deriving Decidable

end Layout

/-- Of two moments, each a position and a time, the first has no later time. `first` says that it is `one`. -/
def inTime (first : Term → Term → Formula) (one other : Term × Term) : List Formula :=
  [implies (first one.1 other.1) (.le one.2 other.2), implies (negation (first one.1 other.1)) (.le other.2 one.2)]

namespace Frame
variable (frame : Frame) (slot : Nat)

def event : Event := frame.layout.event slot

def atMostOne : (seen : Formula) → List Formula → List Formula
  | _, [] => []
  | seen, next :: later => implies seen (negation next) :: atMostOne (frame.named (anyOf [seen, next])) later

/-- An event is of just one of its slot's tools. -/
def oneTool : List Formula :=
  let each := (frame.layout.tools slot).map (frame.layout.does slot)
  if each.length = 1 then [] else frame.atMostOne (.bool false) each ++ [.iff (frame.event slot).present (anyOf each)]

/-- An event finishes after it starts. A user's message takes no time, and succeeds. -/
def lasts : List Formula :=
  let event := frame.event slot
  [.le event.start event.finish,
    implies (frame.layout.does slot Actions.user) <| allOf [allOf [equal event.start event.finish, equal event.startTime event.finishTime],
      flag "returned" slot, .eq (real "agent" slot) (.num (frame.code Actions.user))]] ++
    if frame.layout.timed then [.le (.num 0) event.startTime, .le event.startTime event.finishTime] else []

/-- No two events start or finish together, none is in a session that has ended, and time never runs backwards. -/
def apart (earlier : Nat) : List Formula :=
  let (one, other) := (frame.event earlier, frame.event slot)
  [negation (.eq one.finish other.finish),
    if frame.layout.sparse then negation (.eq one.start other.start)
    else implies (frame.layout.does earlier reset) (negation (equal one.session other.session))] ++
    if frame.layout.timed then
      inTime .lt (one.start, one.startTime) (other.start, other.startTime) ++ inTime .lt (one.finish, one.finishTime) (other.start, other.startTime) ++
      inTime .le (one.start, one.startTime) (other.finish, other.finishTime) ++ inTime .le (one.finish, one.finishTime) (other.finish, other.finishTime)
    else []

def script : Script :=
  (List.range frame.layout.slots.length).flatMap fun slot =>
    frame.layout.declarations slot ++ assertions (frame.oneTool slot ++ frame.lasts slot ++ (List.range slot).flatMap (frame.apart slot))

end Frame
end Veritool.Analysis
