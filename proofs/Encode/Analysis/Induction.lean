import Encode.Analysis.Join

/-! The query of a proof by induction: a call, its support, and theirs, each in a slot.
`veritool/analysis/induction.py` mirrors it. -/

namespace Veritool.Analysis
open Smt (Formula Script allOf anyOf negation)

/-- The slots without the tools that have never run. -/
def living (dead : List String) (slots : List Slot) : List Slot :=
  (slots.map (·.filter (· ∉ dead))).filter (!·.isEmpty)

/-- One try at a proof. The call that is looked for is in slot 0. -/
structure Attempt where
  frame : Frame
  target : Slot
  dead : List String
  /-- The rule that is to deny it, if there is one. -/
  goal : Option Judgement
  /-- The verdicts that are assumed. -/
  assumed : List Judgement

/-- The call in `slot` needs these further slots. The calls that it needs must be among its `enablers`. -/
structure Demand where
  slot : Nat
  slots : List Slot
  enablers : Nat → Bool

/-- Each demand is of an earlier slot, and may be met by any slot up to the last of its own. -/
def inOrder : Nat → List Demand → Bool
  | _, [] => true
  | count, demand :: later =>
    demand.slot < count && (List.range (count + demand.slots.length)).all demand.enablers &&
      inOrder (count + demand.slots.length) later

namespace Attempt
variable (attempt : Attempt)

def judgements : List Judgement := attempt.goal.toList ++ attempt.assumed

def goalSlots : List Slot := living attempt.dead ((attempt.goal.map (·.monitor.denying)).getD [])

def demand (judgement : Judgement) : Demand :=
  { slot := judgement.slot, enablers := judgement.enablers.contains
    slots := if (judgement.guarded attempt.frame).isLiteral false then [] else living attempt.dead judgement.monitor.admitting }

def supportSlots : List Slot :=
  attempt.target :: attempt.goalSlots ++ attempt.assumed.flatMap fun judgement => (attempt.demand judgement).slots

def replacing : Slot := (attempt.goal.map (·.monitor.replacing)).getD []

/-- The earlier slots that may hold an approval which the goal has as taken back. -/
def approvals : List Nat :=
  (attempt.supportSlots.zipIdx.filter fun (slot, index) => 0 < index && slot.any attempt.replacing.contains).map (·.2)

def replacement (slot : Nat) : Demand := { slot, slots := living attempt.dead [attempt.replacing], enablers := fun _ => true }

def slots : List Slot := attempt.supportSlots ++ attempt.approvals.flatMap fun slot => (attempt.replacement slot).slots

/-- A quota's own slots are filled first, so there is a rest only if it counts them all. -/
def restClaims (goal : Judgement) : List Formula :=
  goal.rest.toList.flatMap fun total =>
    let own := (((goal.step attempt.frame).picks 0).zip (goal.sights 0)).filter fun (_, sight) =>
      0 < sight.slot && sight.slot ≤ attempt.goalSlots.length
    [.le (.num 0) total, anyOf [.eq total (.num 0), allOf (.bool (!attempt.goalSlots.isEmpty) :: own.map (·.1.picked))]]

/-- The call that is looked for starts last. -/
def last : List Formula :=
  (List.range' 1 (attempt.slots.length - 1)).map fun slot =>
    implies (attempt.frame.event slot).present (.lt (attempt.frame.event slot).start (attempt.frame.event 0).start)

def claims : List Formula :=
  attempt.assumed.map (·.verdict attempt.frame) ++
    attempt.goal.toList.flatMap fun goal => negation (goal.verdict attempt.frame) :: attempt.restClaims goal

def definitions : Script := attempt.judgements.flatMap (·.definitions attempt.frame)

/-- The query is these commands, and the facts about the events' data. -/
def script : Script := attempt.frame.script ++ assertions attempt.last ++ attempt.definitions ++ assertions attempt.claims

/-- It tells sessions apart, unless all the rules that look back see every session, or none does. -/
def Scoped : Prop :=
  attempt.frame.layout.sessions ∨ ∃ across, ∀ judgement ∈ attempt.judgements,
    judgement.monitor.rule.core.selectors ≠ [] → judgement.monitor.rule.acrossSessions = across
  deriving Decidable

/-- What can be told from the attempt alone. The checker decides it of each query. -/
def Valid : Prop :=
  (∀ judgement ∈ attempt.judgements, judgement.Valid attempt.frame) ∧
  (∀ judgement ∈ attempt.assumed, judgement.rest.isNone) ∧
  (∀ goal ∈ attempt.goal.toList, goal.slot = 0 ∧ (List.range (attempt.goalSlots.length + 1)).all goal.enablers.contains ∧
    goal.rest.isSome = goal.monitor.isQuota ∧
    (goal.rest.isSome → attempt.goalSlots.length ≤ goal.monitor.counted ∧ goal.filed.isEmpty ∧ 0 ∈ goal.reads)) ∧
  inOrder (attempt.goalSlots.length + 1) (attempt.assumed.map attempt.demand) ∧
  inOrder attempt.supportSlots.length (attempt.approvals.map attempt.replacement) ∧
  attempt.frame.layout.Valid ∧ attempt.frame.layout.slots = attempt.slots ∧ attempt.frame.layout.required = 1 ∧
  attempt.frame.layout.sparse ∧ attempt.Scoped
  deriving Decidable

end Attempt
end Veritool.Analysis
