import Encode.Analysis.Induction
import Thm.Actions.Encoding.Condition

/-! What it is for an assignment to describe some calls of a trace. No theorem shows that the terms which
Python makes of paths, functions, keys and outcomes allow this: it is their hypothesis. -/

namespace Veritool.Analysis
open Actions (Selector Row)
open Actions.Symbolic (Reading compared statusCode)

/-- A trace, as rules see it. Each call is named by the position of its start. -/
structure Trace where
  isCall : Nat → Prop
  tool : Nat → String
  finish : Nat → Option Nat
  /-- The time at any position. -/
  startTime : Nat → Int
  finishTime : Nat → Int
  inquiry : Monitor → Nat → Inquiry
  length : Nat
  agent : Nat → String
  succeeded : Nat → Bool
  /-- It tells sessions apart, and one that has ended from the next of its name. -/
  session : Nat → Nat

/-- An event that a slot can hold: any but a finish. -/
def Trace.Opens (trace : Trace) (position : Nat) : Prop := position < trace.length ∧ ∀ call, trace.finish call ≠ some position

/-- The events are in order, as those of any history are. Their times need be only if the query is `timed`. -/
structure Trace.Orderly (trace : Trace) (timed : Bool) : Prop where
  opens : ∀ {call}, trace.isCall call → trace.Opens call
  finish : ∀ {call finish}, trace.finish call = some finish → call < finish ∧ finish < trace.length ∧ trace.finishTime call = trace.startTime finish
  once : ∀ {one other finish}, trace.finish one = some finish → trace.finish other = some finish → one = other
  epoch : timed → ∀ position, 0 ≤ trace.startTime position
  clock : timed → ∀ {one other}, one ≤ other → trace.startTime one ≤ trace.startTime other
  message : ∀ {call}, trace.Opens call → trace.tool call = Actions.user →
    trace.finish call = some (call + 1) ∧ trace.startTime (call + 1) = trace.startTime call ∧ trace.agent call = Actions.user ∧ trace.succeeded call
  reset : ∀ {position later}, trace.tool position = reset → position < later → trace.session position ≠ trace.session later

def Trace.plays (trace : Trace) (monitor : Monitor) (call : Nat) (role : Actions.Role) : Bool :=
  (monitor.toolsWith role.actions).contains (trace.tool call)

def Trace.InScope (trace : Trace) (monitor : Monitor) (earlier call : Nat) : Prop :=
  monitor.rule.acrossSessions ∨ trace.session earlier = trace.session call

/-- The rule's inquiry about the call has the earlier calls of the trace, as they stood when it started. -/
structure Trace.Asks (trace : Trace) (monitor : Monitor) (call : Nat) : Prop where
  tidy : (trace.inquiry monitor call).Tidy
  own : (trace.inquiry monitor call).monitor = monitor
  position : (trace.inquiry monitor call).position = call
  tool : (trace.inquiry monitor call).tool = trace.tool
  now : (trace.inquiry monitor call).now = trace.startTime call
  rows : ∀ index key, ∀ row ∈ (trace.inquiry monitor call).rows index key, trace.isCall row.start ∧
    row.finish = (trace.finish row.start).filter (· < call) ∧ row.startTime = trace.startTime row.start ∧
      row.finishTime = row.finish.map fun _ => trace.finishTime row.start
  inScope : ∀ index key, ∀ row ∈ (trace.inquiry monitor call).rows index key,
    monitor.rule.core.selectors ≠ [] ∧ trace.InScope monitor row.start call
  guarded : (trace.inquiry monitor call).guarded = (monitor.toolsWith monitor.rule.guards).contains (trace.tool call)

/-- The call in each slot, if there is one. -/
abbrev Filling := Nat → Option Nat

/-- An empty slot lies past the end of the trace. -/
def Trace.startOf (trace : Trace) (filling : Filling) (slot : Nat) : Nat := (filling slot).getD (trace.length + slot)

/-- So does a finish that never comes. A message finishes where it starts. -/
def Trace.finishOf (trace : Trace) (filling : Filling) (slot : Nat) : Nat :=
  match filling slot with
  | some call => if trace.tool call = Actions.user then call else (trace.finish call).getD (trace.length + slot)
  | none => trace.length + slot

/-- Each slot's variables have its event's own values. `place` gives a number for each position. -/
structure Pins (σ : Smt.Assignment) (code : String → Rat) (layout : Layout) (trace : Trace) (filling : Filling) (place : Nat → Rat) : Prop where
  present : ∀ slot, σ.bool ⟨"present", [slot]⟩ = (filling slot).isSome
  does : ∀ slot index, σ.bool ⟨"does", [slot, index]⟩ = (filling slot).any fun call => some (trace.tool call) == (layout.tools slot)[index]?
  start : ∀ slot, σ.real ⟨"start", [slot]⟩ = place (trace.startOf filling slot)
  finish : ∀ slot, σ.real ⟨"finish", [slot]⟩ = place (trace.finishOf filling slot)
  startTime : ∀ slot, σ.real ⟨"start_time", [slot]⟩ = trace.startTime (trace.startOf filling slot)
  finishTime : ∀ slot, σ.real ⟨"finish_time", [slot]⟩ = trace.startTime (trace.finishOf filling slot)
  session : ∀ {slot call}, filling slot = some call → σ.real ⟨"session", [slot]⟩ = trace.session call
  agent : ∀ {slot call}, filling slot = some call → σ.real ⟨"agent", [slot]⟩ = code (trace.agent call)
  /-- A call that returned may still have failed, by its tool's `succeeded`. -/
  returned : ∀ {slot call}, filling slot = some call → trace.succeeded call → σ.bool ⟨"returned", [slot]⟩ = true

variable (ρ : Reading) (frame : Frame) (trace : Trace) (filling : Filling)

/-- The slots have their own values, and each stand-in the value of what it stands for. -/
structure Pinned (place : Nat → Rat) : Prop extends Pins ρ.σ ρ.code frame.layout trace filling place where
  named : ∀ formula, (frame.named formula).eval ρ.σ = formula.eval ρ.σ
  namedTerm : ∀ term, (frame.namedTerm term).eval ρ.σ = term.eval ρ.σ
  userCode : frame.code Actions.user = ρ.code Actions.user

def Timed : Prop := ∀ slot call, filling slot = some call →
  (frame.event slot).startTime.eval ρ.σ = trace.startTime call ∧
    ((trace.finish call).isSome → (frame.event slot).finishTime.eval ρ.σ = trace.finishTime call)

/-- The slots have the order, times, tools and sessions of their calls. `Pinned.placed` proves it. -/
structure Placed : Prop where
  named : ∀ formula, (frame.named formula).eval ρ.σ = formula.eval ρ.σ
  namedTerm : ∀ term, (frame.namedTerm term).eval ρ.σ = term.eval ρ.σ
  present : ∀ slot, (frame.event slot).present.eval ρ.σ = (filling slot).isSome
  starts : ∀ {a b c d}, filling a = some c → filling b = some d →
    ((frame.event a).start.eval ρ.σ < (frame.event b).start.eval ρ.σ ↔ c < d)
  finished : ∀ {a b c d}, filling a = some c → filling b = some d →
    ((frame.event a).finish.eval ρ.σ < (frame.event b).start.eval ρ.σ ↔ (trace.finish c).any (· < d))
  finishes : ∀ {a b c d f g}, filling a = some c → filling b = some d → trace.finish c = some f → trace.finish d = some g →
    ((frame.event a).finish.eval ρ.σ < (frame.event b).finish.eval ρ.σ ↔ f < g)
  timed : frame.layout.timed → Timed ρ frame trace filling
  isAny : ∀ slot tools, (frame.layout.isAny slot tools).eval ρ.σ = (filling slot).any (tools.contains <| trace.tool ·)
  sessions : ∀ {a b c d}, filling a = some c → filling b = some d →
    ((equal (frame.event a).session (frame.event b).session).eval ρ.σ ↔ (frame.layout.sessions → trace.session c = trace.session d))

/-- The sight says of a call what its row does. Of a call that is still running, it may say what its result will be. -/
structure Sight.Is (sight : Sight) (selector : Selector) (plays : Actions.Role → Bool) (row : Row) : Prop where
  candidate : plays selector.role → row.status ∈ selector.statuses → sight.candidate.eval ρ.σ = row.candidate
  resets : ∀ index, selector.resets[index]?.all (plays ·.role) → (sight.resets index).eval ρ.σ = row.resets.getD index false
  agent : ρ.Text sight.agent row.agent
  outcome : row.finish.isSome → sight.outcome.eval ρ.σ = statusCode row.status
  data : row.candidate → row.status ∈ selector.statuses →
    sight.amount.eval ρ.σ = row.amount ∧ ∀ index, (sight.field index).Is ρ (row.fields.getD index .none)

/-- The sights are those of the slots' calls, to a selector that has these rows at this position. -/
structure Sighted (monitor : Monitor) (sights : List Sight) (selector : Selector) (position : Nat) (rows : List Row) : Prop where
  nodup : (sights.map (·.slot)).Nodup
  complete : ∀ row ∈ rows, ∀ slot, filling slot = some row.start → row.candidate ∨ true ∈ row.resets →
    ∃ sight ∈ sights, sight.slot = slot
  filed : ∀ sight ∈ sights, ∀ row ∈ rows, filling sight.slot = some row.start → sight.Is ρ selector (trace.plays monitor row.start) row
  unfiled : ∀ sight ∈ sights, ∀ call < position, filling sight.slot = some call → trace.InScope monitor call position →
    (∀ row ∈ rows, row.start ≠ call) → (trace.plays monitor call selector.role → sight.candidate.eval ρ.σ = false) ∧
      ∀ index, selector.resets[index]?.all (trace.plays monitor call ·.role) → (sight.resets index).eval ρ.σ = false

open Classical in
/-- The calls in the slots, as the judgement may use them. -/
noncomputable def Judgement.excerpt (judgement : Judgement) : Excerpt where
  kept call := ∃ slot, filling slot = some call
  shown selector call := limits selector || judgement.enablers.any (filling · == some call)

/-- The look-up's formulas say which slots hold these rows. -/
def Lookup.Picks (lookup : Lookup) (judgement : Judgement) (found : List Row) : Prop :=
  ((judgement.lookupStep frame lookup).picks 0).map (·.picked.eval ρ.σ) =
      lookup.sights.map (fun sight => found.any (filling sight.slot == some ·.start)) ∧
    ∀ row ∈ found, ∃ sight ∈ lookup.sights, filling sight.slot = some row.start

/-- A constant that the rule compares, a value of the call, or one of an earlier call. -/
def Inquiry.Compares (inquiry : Inquiry) (value : Actions.Value) : Prop :=
  .constant value ∈ compared inquiry.rule.when ++ compared inquiry.rule.kind.check ∨ value ∈ inquiry.atoms ∨
    ∃ index, ∃ row ∈ inquiry.rows index 0, value ∈ row.fields

/-- The terms of a judgement stand for the inquiry about a guarded call. -/
structure Judgement.Is (judgement : Judgement) (inquiry : Inquiry) : Prop where
  known : ∀ text ∈ judgement.monitor.rule.core.texts, text ∈ ρ.known ∧ frame.code text = ρ.code text
  ordered : ∀ a b, inquiry.Compares a → inquiry.Compares b → ρ.Orders a b
  agent : ρ.Text judgement.agent inquiry.agent
  keyed : judgement.keyed.eval ρ.σ = inquiry.keyed
  sights : ∀ index ∈ judgement.reads, ∀ selector, judgement.monitor.rule.core.selectors[index]? = some selector →
    Sighted ρ trace filling judgement.monitor (judgement.sights index) selector inquiry.position (inquiry.rows index 0)
  lookups : ∀ lookup ∈ judgement.lookups, ∀ selector, judgement.monitor.rule.core.selectors[lookup.index]? = some selector →
    Sighted ρ trace filling judgement.monitor lookup.sights selector inquiry.position (inquiry.rows lookup.index lookup.key)
  /-- The atoms need be right only if each `latest` and `happened` in them finds what it does in the whole trace. -/
  atoms : (∀ lookup ∈ judgement.lookups, ∀ lookback, judgement.monitor.rule.lookback lookup.index = some lookback →
      ∃ found, lookup.Picks ρ frame filling judgement found ∧
        Inquiry.Finds lookback.kind true found (inquiry.picked lookup.index lookup.key)) →
    ∀ index, (judgement.atom index).Is ρ (inquiry.atoms.getD index .none)
  rest : ∀ term, judgement.rest = some term → term.eval ρ.σ = total (inquiry.leftOut (judgement.excerpt filling))
  needs : ∀ part < judgement.monitor.values, (judgement.needs part).eval ρ.σ = (inquiry.sought part).isSome
  mentions : ∀ part < judgement.monitor.values, ∀ has ∈ inquiry.sought part, ∀ row ∈ inquiry.pickedIn (judgement.excerpt filling) 0 0,
    ∀ slot, filling slot = some row.start → (judgement.mentions part slot).eval ρ.σ = has row.start

/-- What the judgement's terms must say, whether its slot is empty or not. -/
structure Judgement.Describes (judgement : Judgement) : Prop where
  filed : judgement.filed.all (·.eval ρ.σ) = (filling judgement.slot).all (trace.inquiry judgement.monitor · |>.filed)
  inquiry : ∀ call, filling judgement.slot = some call → (trace.inquiry judgement.monitor call).guarded →
    judgement.Is ρ frame trace filling (trace.inquiry judgement.monitor call)

/-- The calls that these rules look back at from the last, at any remove. -/
inductive Trace.Reaches (monitors : List Monitor) (last : Nat) : Nat → Prop
  | last : Reaches monitors last last
  | back {monitor call earlier} : Reaches monitors last call → monitor ∈ monitors →
    (trace.inquiry monitor call).Sees earlier → Reaches monitors last earlier

/-- If the query does not tell sessions apart, each call in a slot is in the rule's scope. -/
def Judgement.Scoped (judgement : Judgement) (call : Nat) : Prop :=
  frame.layout.sessions = false → judgement.monitor.rule.core.selectors ≠ [] →
    ∀ slot earlier, filling slot = some earlier → trace.InScope judgement.monitor earlier call

def Filling.Distinct : Prop := ∀ {a b call}, filling a = some call → filling b = some call → a = b

/-- The last call is in slot 0, and other calls that bear on it are in slots of their tools. -/
structure Attempt.Admits (attempt : Attempt) (last : Nat) : Prop where
  first : filling 0 = some last
  distinct : filling.Distinct
  typed : ∀ slot call, filling slot = some call → ∃ tools, attempt.slots[slot]? = some tools ∧ trace.tool call ∈ tools
  reached : ∀ slot call, filling slot = some call → trace.Reaches (attempt.judgements.map (·.monitor)) last call

/-- **What is trusted of a query.** However calls of the trace are put in its slots, some assignment that gives the slots
their own values describes the calls' data, and makes the definitions and the `facts` true. The facts are the commands that Lean does not write. -/
def Attempt.Faithful (attempt : Attempt) (facts : Smt.Script) (last : Nat) : Prop :=
  ∀ filling, attempt.Admits trace filling last → ∃ ρ : Reading, Smt.Models ρ.σ (facts ++ attempt.definitions) ∧
    Pinned ρ attempt.frame trace filling (↑·) ∧ ∀ judgement ∈ attempt.judgements, judgement.Describes ρ attempt.frame trace filling

end Veritool.Analysis
