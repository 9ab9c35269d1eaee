import Encode.Analysis.Join

/-! The queries of a proof that one quota is never passed, because others are kept.
`veritool/analysis/totals.py` mirrors them. -/

namespace Veritool.Analysis
open Smt (Formula Term Script allOf anyOf negation)

deriving instance DecidableEq for Monitor

namespace Monitor
variable (monitor : Monitor)

def quota : Actions.QuotaOptions :=
  match monitor.rule.kind with
  | .quota options => options
  | _ => { max := 0 }

/-- It is a quota as a policy can hold one: whether a call counts, and for how much, follows from that call alone. -/
def Adds : Prop :=
  monitor.rule.kind = .quota monitor.quota ∧ monitor.late = false ∧ monitor.rule.when.reads = [] ∧ monitor.quota.value.reads = [] ∧
    0 ≤ monitor.quota.max ∧ ∀ window ∈ monitor.quota.within.toList, 0 < window
  deriving Decidable

/-- How many of the other quota's windows cover this one's; 0 if no number of them does. -/
def pieces (other : Monitor) : Nat :=
  match other.quota.within, monitor.quota.within with
  | none, _ => 1
  | some _, none => 0
  | some piece, some window => ((window + piece - 1) / piece).toNat

/-- What the other quotas allow in this one's window. -/
def allowed (others : List Monitor) : Rat := (others.map fun other => monitor.pieces other * other.quota.max).sum

end Monitor

namespace Judgement
variable (frame : Frame) (judgement : Judgement)

/-- The quota guards the event, and its `when` does not exempt it. -/
def governs : Formula :=
  allOf [judgement.guarded frame,
    negation (Actions.Symbolic.condition frame.code (judgement.call frame) (fun _ => []) judgement.monitor.rule.when).isFalse]

def counts (slot : Nat) : Formula :=
  anyOf ((((judgement.step frame).picks 0).zip (judgement.sights 0)).filter (·.2.slot == slot) |>.map (·.1.picked))

def value : Term :=
  (Actions.Symbolic.term frame.code (judgement.call frame) (fun _ => []) judgement.monitor.quota.value).number

end Judgement

/-- A few calls that the goal guards, in the order of their slots and with any others between them. -/
structure Sequence where
  frame : Frame
  /-- The commands about the events' data, which Lean does not write. -/
  facts : Script := []
  /-- The goal, on the last call. -/
  goal : Judgement
  /-- The verdicts that are assumed. -/
  assumed : List Judgement
  /-- The other quotas that the query asks about. -/
  others : List Judgement

namespace Sequence
variable (sequence : Sequence)

def judgements : List Judgement := sequence.goal :: sequence.others ++ sequence.assumed

def definitions : Script := sequence.judgements.flatMap (·.definitions sequence.frame)

def premises : List Formula :=
  let event := sequence.frame.event
  ((List.range sequence.goal.slot).map fun slot =>
    sequence.frame.named (allOf [(event slot).present, earlier (event slot).start (event (slot + 1)).start])) ++
      sequence.assumed.map (·.verdict sequence.frame)

def assertions (claims : List Formula) : Script := Analysis.assertions (sequence.premises ++ claims)

def query (claims : List Formula) : Script := sequence.frame.script ++ (sequence.facts ++ sequence.definitions) ++ sequence.assertions claims

/-- The goal denies the call with no earlier one in sight. -/
def alone : List Formula := [negation (sequence.goal.verdict sequence.frame)]

/-- The goal adds up all the calls. The first two are in one window of the other quota, which does not add them up. -/
def unseen (other : Monitor) : List Formula :=
  let time slot := (sequence.frame.event slot).startTime
  (List.range sequence.goal.slot).map (sequence.goal.counts sequence.frame) ++ sequence.goal.governs sequence.frame ::
    sequence.others.map (·.governs sequence.frame) ++
    other.quota.within.toList.map (fun piece : Int => .lt (.sub (time 1) (time 0)) (.num piece)) ++
    (sequence.others.drop 1).map fun second => negation (second.counts sequence.frame 0)

/-- The call takes more of the goal's `max` than of what the other quotas allow. -/
def tooLarge : List Formula :=
  let allowed := sequence.goal.monitor.allowed (sequence.others.map (·.monitor))
  let theirs := Term.add (sequence.others.map fun other => .choose (other.governs sequence.frame) (other.value sequence.frame) (.num 0))
  [sequence.goal.governs sequence.frame,
    .lt (.scale sequence.goal.monitor.quota.max theirs) (.scale (if allowed = 0 then 1 else allowed) (sequence.goal.value sequence.frame))]

/-- It has so many calls, and asks about these quotas in these slots. What it assumes needs no support. -/
def Valid (goal : Monitor) (kept : List Monitor) (calls : Nat) (others : List (Monitor × Nat)) : Prop :=
  sequence.goal.monitor = goal ∧ sequence.goal.slot + 1 = calls ∧ sequence.others.map (fun other => (other.monitor, other.slot)) = others ∧
    (∀ judgement ∈ sequence.judgements, judgement.Valid sequence.frame ∧ judgement.rest.isNone) ∧
    (∀ judgement ∈ sequence.assumed, judgement.monitor ∈ kept ∧ judgement.monitor.admitting = []) ∧
    sequence.frame.layout.Valid ∧ sequence.frame.layout = ⟨List.replicate calls (goal.toolsWith goal.rule.guards), calls, true, true, true⟩
  deriving Decidable

end Sequence

/-- Another quota, and its two queries: the later of two calls is the goal's last, or it is not. -/
structure Group where
  monitor : Monitor
  pair : Sequence
  triple : Sequence

/-- A whole proof about a sum. -/
structure Totals where
  goal : Monitor
  /-- The rules that are taken to have allowed every call. -/
  kept : List Monitor
  alone : Sequence
  groups : List Group
  covers : Sequence

namespace Totals
variable (totals : Totals)

/-- The tools that each slot may hold. -/
def slot : Slot := totals.goal.toolsWith totals.goal.rule.guards

def others : List Monitor := totals.groups.map (·.monitor)

/-- Each query, with its claims. -/
def parts : List (Sequence × List Formula) :=
  (totals.alone, totals.alone.alone) ::
    (totals.groups.flatMap fun group => [group.pair, group.triple].map fun sequence => (sequence, sequence.unseen group.monitor)) ++
    [(totals.covers, totals.covers.tooLarge)]

/-- What can be told from the proof alone. The checker decides it of each one. -/
def Valid : Prop :=
  totals.goal.Adds ∧ totals.alone.Valid totals.goal totals.kept 1 [] ∧
  totals.covers.Valid totals.goal totals.kept 1 (totals.others.map (·, 0)) ∧
  (∀ group ∈ totals.groups, group.monitor.Adds ∧ group.monitor ∈ totals.kept ∧ 0 < totals.goal.pieces group.monitor ∧
    group.pair.Valid totals.goal totals.kept 2 [(group.monitor, 0), (group.monitor, 1)] ∧
    group.triple.Valid totals.goal totals.kept 3 [(group.monitor, 0), (group.monitor, 1)]) ∧
  ∀ monitor ∈ totals.goal :: totals.kept, monitor.WellFormed ∧ monitor.rule.kind.obliges = false
  deriving Decidable

end Totals
end Veritool.Analysis
