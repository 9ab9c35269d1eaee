import Spec.Actions.Translate

/-! The *support* of a verdict: a few earlier calls, on which it rests. A call is named by the position of
its start. `veritool/analysis/support.py` chooses the same slots. -/

namespace Veritool.Analysis
open Actions

/-- Room for one call, of any of these tools. -/
abbrev Slot := List String

/-- Only a call that is `ok` can enable another. What any other selector picks counts against the pending call. -/
def limits (selector : Selector) : Bool := selector.statuses != [.ok]

/-- A rule, with what its policy and its expressions add to the choice of a support. -/
structure Monitor where
  rule : Rule
  /-- Each tool, with its actions. -/
  tools : List (String × List String)
  /-- For each selector, how many values of `resource=` the rule's expressions look under. -/
  joins : List Nat := []
  /-- An atom reads earlier calls, so it may tell apart any two answers of `latest`. -/
  late : Bool := false
  /-- For provenance, how many expressions its `values` has. Each gives any number of items. -/
  values : Nat := 0

namespace Monitor
variable (monitor : Monitor)

def toolsWith (actions : List String) : Slot :=
  (monitor.tools.filter fun tool => actions.any tool.2.contains).map (·.1)

/-- What a selector is looked at under: 0 is the call's own key, and each `resource=` has a number after it. -/
def keys (index : Nat) : List Nat :=
  if (monitor.rule.lookback index).any (·.byResource) then List.range' 1 (monitor.joins.getD index 0) else [0]

def isQuota : Bool := monitor.rule.kind matches .quota _

def isProvenance : Bool := monitor.rule.kind matches .provenance ..

def lookbackSlots (exact : Bool) : List Slot :=
  (List.range monitor.rule.core.selectors.length).flatMap fun index => (monitor.keys index).flatMap fun _ =>
    match monitor.rule.lookback index with
    | some ⟨.latest, actions, _⟩ => List.replicate (if exact then 2 else 1) (monitor.toolsWith actions)
    | some ⟨.succeeded, actions, _⟩ => [monitor.toolsWith actions]
    | _ => []

def enablingSlots : List Slot :=
  match monitor.rule.kind with
  | .ordering { requires, requireAll, .. } =>
    if requireAll then requires.map (monitor.toolsWith [·]) else [monitor.toolsWith requires]
  | .approval { approvals, quorum, .. } => List.replicate quorum (monitor.toolsWith approvals)
  | .provenance .. => List.replicate monitor.values (monitor.tools.map (·.1))
  | _ => []

/-- The slots of an admission. -/
def admitting : List Slot := monitor.lookbackSlots monitor.late ++ monitor.enablingSlots

/-- How many of the calls that limit have a slot. One total stands for a quota's others. -/
def counted : Nat :=
  match monitor.rule.kind with
  | .quota { value := .constant each, max := limit, .. } =>
    let each := each.toNumber.getD 0
    max 1 (if 0 < each then min (limit / each).floor.toNat 4 else 1)
  | _ => 1

/-- The last call of a reset cancels all that any does, but not itself: that takes the one before. -/
def resetSlots (selector : Selector) (reset : Reset) : List Slot :=
  let slot := monitor.toolsWith reset.role.actions
  match reset.relation with
  | .replaces => []
  | .overlaps => if slot.any (monitor.toolsWith selector.role.actions).contains then [slot, slot] else [slot]
  | _ => [slot]

def selectorSlots (selector : Selector) : List Slot :=
  (if limits selector then List.replicate monitor.counted (monitor.toolsWith selector.role.actions) else []) ++
    selector.resets.flatMap (monitor.resetSlots selector)

/-- The slots of a denial. -/
def denying : List Slot := monitor.lookbackSlots true ++ monitor.rule.kindSelectors.flatMap monitor.selectorSlots

/-- The tools by which an agent takes its approval back. -/
def replacing : Slot :=
  match monitor.rule.kind with
  | .approval options => if monitor.rule.filtered then monitor.toolsWith options.approvals else []
  | _ => []

def readsTerm : Term → Bool
  | .constant _ | .atom _ => true
  | .field index _ => (monitor.rule.lookback index).any fun lookback => lookback.kind == .latest && !lookback.byResource
  | .arithmetic _ left right => readsTerm left && readsTerm right
  | .sum _ | .agents _ => false

/-- The condition reads only the fields of a `latest`, and whether something has `happened`. -/
def reads : Condition → Bool
  | .truth term => monitor.readsTerm term
  | .compare _ left right => monitor.readsTerm left && monitor.readsTerm right
  | .some index => (monitor.rule.lookback index).any fun lookback => lookback.kind != .latest && !lookback.byResource
  | .tops .. => false
  | .not operand => reads operand
  | .and left right | .or left right => reads left && reads right

/-- Each `happened` has its two selectors in a row. -/
def paired (index : Nat) : Bool :=
  match monitor.rule.lookback index with
  | some ⟨.succeeded, actions, byResource⟩ =>
    monitor.rule.lookback (index + 1) == some ⟨.attempted, actions, byResource⟩ &&
      monitor.keys (index + 1) == monitor.keys index
  | some ⟨.attempted, _, _⟩ => 0 < index && (monitor.rule.lookback (index - 1)).any (·.kind == .succeeded)
  | _ => true

/-- What lowering makes of any rule that a policy can hold. -/
def WellFormed : Prop :=
  monitor.reads monitor.rule.when ∧ monitor.reads monitor.rule.kind.that ∧ monitor.rule.kind.value.reads = [] ∧
    ∀ index ∈ List.range monitor.rule.core.selectors.length, monitor.paired index
  deriving Decidable

end Monitor

/-- All that a rule's verdict on one call depends on: a `Question`, with the rows behind its late atoms too. -/
structure Inquiry where
  monitor : Monitor
  position : Nat
  /-- The tool of each call. -/
  tool : Nat → String
  /-- The call has the keys that later calls will look for it under. -/
  filed : Bool
  guarded : Bool
  agent : String
  now : Int
  keyed : Bool
  atoms : List Value
  /-- For each selector, and each of its `keys`. -/
  rows : Nat → Nat → List Row
  /-- For provenance, one item stands for each of its `values`, unless that gives none. Which calls have the item? -/
  sought : Nat → Option (Nat → Bool) := fun _ => none

/-- A sub-history: the calls that are `kept`. A selector may be kept from picking those not `shown` to it. -/
structure Excerpt where
  kept : Nat → Bool
  shown : Selector → Nat → Bool := fun _ _ => true

def Excerpt.Holds (excerpt : Excerpt) (support : List Nat) : Prop :=
  ∀ call ∈ support, excerpt.kept call ∧ ∀ selector, excerpt.shown selector call

/-- The calls fill some of the slots, in order. -/
inductive Fits (tool : Nat → String) : List Nat → List Slot → Prop
  | nil : Fits tool [] []
  | skip {support slot slots} : Fits tool support slots → Fits tool support (slot :: slots)
  | fill {call support slot slots} : tool call ∈ slot → Fits tool support slots → Fits tool (call :: support) (slot :: slots)

def total (rows : List Row) : Rat := (rows.map (·.amount)).sum

/-- One row cancels another by this reset. -/
def CancelsBy (selector : Selector) (reset : Reset) (resetter row : Row) : Prop :=
  resetter.start ≠ row.start ∧ (reset, true) ∈ selector.resets.zip resetter.resets ∧
    resetter.status ∈ reset.statuses ∧ reset.relation.holds resetter row

def Replaces (selector : Selector) (resetter row : Row) : Prop :=
  ∃ reset, reset.relation = .replaces ∧ CancelsBy selector reset resetter row

namespace Inquiry
variable (inquiry : Inquiry)

abbrev rule : Rule := inquiry.monitor.rule

def picked (index key : Nat) : List Row :=
  match inquiry.rule.core.selectors[index]? with
  | some selector => selector.picked inquiry.agent inquiry.now (inquiry.rows index key)
  | none => []

/-- What the selector picks when the history is cut down to the excerpt. -/
def pickedIn (excerpt : Excerpt) (index key : Nat) : List Row :=
  match inquiry.rule.core.selectors[index]? with
  | some selector =>
    (selector.picked inquiry.agent inquiry.now ((inquiry.rows index key).filter (excerpt.kept ·.start))).filter
      (excerpt.shown selector ·.start)
  | none => []

/-- Each item that is sought is in one of these calls. -/
def sourced (sources : List Row) : Bool :=
  (List.range inquiry.monitor.values).all fun part => (inquiry.sought part).all fun has => sources.any (has ·.start)

def passes (picked : Nat → List Row) : Bool :=
  if inquiry.monitor.isProvenance then inquiry.sourced (picked 0) else inquiry.rule.kind.check.eval inquiry.atoms picked == some true

/-- `Question.admits`, were the selectors to pick these rows. -/
def verdict (picked : Nat → List Row) : Bool :=
  inquiry.rule.when.eval inquiry.atoms picked == some false ||
    (inquiry.rule.when.eval inquiry.atoms picked == some true && inquiry.keyed && inquiry.passes picked)

def admits : Bool := inquiry.verdict (inquiry.picked · 0)

def allows : Bool := inquiry.filed && (!inquiry.guarded || inquiry.admits)

def Sees (call : Nat) : Prop := ∃ index key, ∃ row ∈ inquiry.rows index key, row.start = call

/-- There is a support that fits the slots, such that `holds` is true of every excerpt that has it. -/
def Rests (slots : List Slot) (holds : Excerpt → Prop) : Prop :=
  ∃ support, Fits inquiry.tool support slots ∧ (∀ call ∈ support, inquiry.Sees call) ∧
    ∀ excerpt : Excerpt, excerpt.Holds support → holds excerpt

/-- `latest` finds the same call, and `happened` has the same answer. Unless `exact`, a `latest` that should
find no call may find one. -/
def Finds (kind : LookbackKind) (exact : Bool) (found real : List Row) : Prop :=
  if kind = .latest then found = real ∨ (exact = false ∧ real = []) else (found = [] ↔ real = [])

def LooksBack (exact : Bool) (excerpt : Excerpt) : Prop :=
  ∀ index lookback, inquiry.rule.lookback index = some lookback → ∀ key ∈ inquiry.monitor.keys index,
    Finds lookback.kind exact (inquiry.pickedIn excerpt index key) (inquiry.picked index key)

/-- What each selector picks from the excerpt, in any order. -/
def Picks (excerpt : Excerpt) (picked : Nat → List Row) : Prop :=
  ∀ index, (picked index).Perm (inquiry.pickedIn excerpt index 0)

/-- The same, but that a quota is told the total of all that it counts. -/
def PicksOrTotals (excerpt : Excerpt) (picked : Nat → List Row) : Prop :=
  ∀ index, if inquiry.monitor.isQuota ∧ index = 0 then total (picked 0) = total (inquiry.picked 0 0)
    else (picked index).Perm (inquiry.pickedIn excerpt index 0)

/-- The excerpt has no approval that was taken back, without a call that took it back. -/
def Settled (excerpt : Excerpt) : Prop :=
  ∀ selector, inquiry.rule.kindSelectors[0]? = some selector → ∀ row ∈ inquiry.rows 0 0, excerpt.kept row.start →
    row.candidate → (∃ other ∈ inquiry.rows 0 0, Replaces selector other row) →
      ∃ other ∈ inquiry.rows 0 0, excerpt.kept other.start ∧ Replaces selector other row

/-- The calls that a quota counts, and that the excerpt leaves out. -/
def leftOut (excerpt : Excerpt) : List Row :=
  if inquiry.monitor.isQuota then (inquiry.picked 0 0).filter (· ∉ inquiry.pickedIn excerpt 0 0) else []

/-- The rows are as those of any history are. -/
structure Tidy : Prop where
  wellFormed : inquiry.monitor.WellFormed
  sorted : ∀ index key, (inquiry.rows index key).Pairwise (·.start < ·.start)
  finish : ∀ index key, ∀ row ∈ inquiry.rows index key, ∀ finish, row.finish = some finish →
    row.start < finish ∧ finish < inquiry.position
  before : ∀ index key, ∀ row ∈ inquiry.rows index key, row.start < inquiry.position
  running : ∀ index key, ∀ row ∈ inquiry.rows index key, row.status = .running ↔ row.finish = none
  candidate : ∀ index key selector, inquiry.rule.core.selectors[index]? = some selector →
    ∀ row ∈ inquiry.rows index key, row.candidate → inquiry.tool row.start ∈ inquiry.monitor.toolsWith selector.role.actions
  resetter : ∀ index key selector, inquiry.rule.core.selectors[index]? = some selector →
    ∀ row ∈ inquiry.rows index key, ∀ reset, (reset, true) ∈ selector.resets.zip row.resets →
      inquiry.tool row.start ∈ inquiry.monitor.toolsWith reset.role.actions
  latest : ∀ index key actions byResource, inquiry.rule.lookback index = some ⟨.latest, actions, byResource⟩ →
    ∀ row ∈ inquiry.rows index key, row.resets = [row.candidate]
  paired : ∀ index actions byResource, inquiry.rule.lookback index = some ⟨.succeeded, actions, byResource⟩ →
    ∀ key, ∀ row ∈ inquiry.rows index key, ∃ twin ∈ inquiry.rows (index + 1) key,
      twin.start = row.start ∧ twin.candidate = row.candidate ∧ twin.status = row.status
  amount : inquiry.monitor.isQuota → ∀ row ∈ inquiry.rows 0 0, 0 ≤ row.amount

end Inquiry
end Veritool.Analysis
