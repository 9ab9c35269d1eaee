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
  startTime : Nat → Int
  finishTime : Nat → Int
  inquiry : Monitor → Nat → Inquiry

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

/-- The call in each slot, if there is one. -/
abbrev Filling := Nat → Option Nat

variable (ρ : Reading) (frame : Frame) (trace : Trace) (filling : Filling)

/-- The slots' starts and finishes are in the order of their calls'. -/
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

def Timed : Prop := ∀ slot call, filling slot = some call →
  (frame.event slot).startTime.eval ρ.σ = trace.startTime call ∧
    ((trace.finish call).isSome → (frame.event slot).finishTime.eval ρ.σ = trace.finishTime call)

/-- The sight says of a call what its row does. Of a call that is still running, it may say what its result will be. -/
structure Sight.Is (sight : Sight) (selector : Selector) (row : Row) : Prop where
  candidate : row.status ∈ selector.statuses → sight.candidate.eval ρ.σ = row.candidate
  resets : ∀ index, (sight.resets index).eval ρ.σ = row.resets.getD index false
  agent : ρ.Text sight.agent row.agent
  outcome : row.finish.isSome → sight.outcome.eval ρ.σ = statusCode row.status
  data : row.candidate → row.status ∈ selector.statuses →
    sight.amount.eval ρ.σ = row.amount ∧ ∀ index, (sight.field index).Is ρ (row.fields.getD index .none)

/-- The sights are those of the slots' calls, to a selector that has these rows at this position. -/
structure Sighted (sights : List Sight) (selector : Selector) (position : Nat) (rows : List Row) : Prop where
  timed : selector.window.isSome → Timed ρ frame trace filling
  nodup : (sights.map (·.slot)).Nodup
  complete : ∀ row ∈ rows, ∀ slot, filling slot = some row.start → row.candidate ∨ true ∈ row.resets →
    ∃ sight ∈ sights, sight.slot = slot
  filed : ∀ sight ∈ sights, ∀ row ∈ rows, filling sight.slot = some row.start → sight.Is ρ selector row
  unfiled : ∀ sight ∈ sights, ∀ call < position, filling sight.slot = some call → (∀ row ∈ rows, row.start ≠ call) →
    sight.candidate.eval ρ.σ = false ∧ ∀ index, (sight.resets index).eval ρ.σ = false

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
    Sighted ρ frame trace filling (judgement.sights index) selector inquiry.position (inquiry.rows index 0)
  lookups : ∀ lookup ∈ judgement.lookups, ∀ selector, judgement.monitor.rule.core.selectors[lookup.index]? = some selector →
    Sighted ρ frame trace filling lookup.sights selector inquiry.position (inquiry.rows lookup.index lookup.key)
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
  guarded : judgement.guarded.eval ρ.σ = (filling judgement.slot).any (trace.inquiry judgement.monitor · |>.guarded)
  inquiry : ∀ call, filling judgement.slot = some call → (trace.inquiry judgement.monitor call).guarded →
    judgement.Is ρ frame trace filling (trace.inquiry judgement.monitor call)

/-- The calls that these rules look back at from the last, at any remove. -/
inductive Trace.Reaches (monitors : List Monitor) (last : Nat) : Nat → Prop
  | last : Reaches monitors last last
  | back {monitor call earlier} : Reaches monitors last call → monitor ∈ monitors →
    (trace.inquiry monitor call).Sees earlier → Reaches monitors last earlier

def Filling.Distinct : Prop := ∀ {a b call}, filling a = some call → filling b = some call → a = b

/-- The last call is in slot 0, and other calls that bear on it are in slots of their tools. -/
structure Attempt.Admits (attempt : Attempt) (last : Nat) : Prop where
  first : filling 0 = some last
  distinct : filling.Distinct
  typed : ∀ slot call, filling slot = some call → ∃ tools, attempt.slots[slot]? = some tools ∧ trace.tool call ∈ tools
  reached : ∀ slot call, filling slot = some call → trace.Reaches (attempt.judgements.map (·.monitor)) last call

/-- **What is trusted of a query.** However calls of the trace are put in its slots, some assignment describes
them, and makes the definitions and the `facts` true. The facts are the commands that Lean does not write. -/
def Attempt.Faithful (attempt : Attempt) (facts : Smt.Script) (last : Nat) : Prop :=
  ∀ filling, attempt.Admits trace filling last → ∃ ρ : Reading, Smt.Models ρ.σ (facts ++ attempt.definitions) ∧
    Placed ρ attempt.frame trace filling ∧ ∀ judgement ∈ attempt.judgements, judgement.Describes ρ attempt.frame trace filling

end Veritool.Analysis
