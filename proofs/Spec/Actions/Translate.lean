import Spec.Actions.Rule

/-! The translation of each rule kind to the core form. -/

namespace Veritool.Actions

def staleResets (staleAfter : List String) : List Reset :=
  if staleAfter.isEmpty then [] else [{ relation := .overlaps, role := { actions := staleAfter } }]

def OrderingOptions.selector (options : OrderingOptions) (action : String) : Selector :=
  let role : Role := { actions := [action] }
  { role, statuses := [.ok], window := options.within
    resets := (if options.lastOnly then [{ relation := .supersedes, role }] else []) ++
      staleResets options.staleAfter }

def ApprovalOptions.selector (options : ApprovalOptions) (guarded : Role) : Selector :=
  { role := { actions := options.approvals }, statuses := [.ok], others := true
    among := options.approvers, window := options.within
    resets := staleResets options.staleAfter ++
      (if options.once then [{ relation := .uses, role := guarded }] else []) }

def latestSelector (actions : List String) : Selector :=
  { role := { actions }, statuses := [.ok]
    resets := [{ relation := .overlaps, role := { actions }, statuses := Status.notFailed }] }

def Kind.selectors (guarded : Role) : Kind → List Selector
  | .ordering options => options.requires.map options.selector
  | .approval options => [options.selector guarded]
  | .exclusive holdUntilRelease =>
    { role := guarded, statuses := [.running], others := true } ::
      if holdUntilRelease then
        [{ role := guarded, statuses := Status.notFailed, others := true, releasable := true }]
      else []
  | .monotonic .. => [{ role := guarded, statuses := Status.notFailed }]
  | .quota options =>
    [{ role := guarded, window := options.within
       statuses := if options.countFailed then Status.any else Status.notFailed }]
  | .neverAfter after => [{ role := { actions := after }, statuses := Status.any }]
  | .provenance sources _ => [{ role := { actions := sources }, statuses := [.ok] }]
  | .require _ | .entailed _ => []

/-- All (or any) of the first `count` selectors pick a call. -/
def Condition.someOf (all : Bool) : (count : Nat) → Condition
  | 0 => .truth (.constant (.bool all))
  | 1 => .some 0
  | last + 1 => (if all then Condition.and else .or) (someOf all last) (.some last)

def Kind.check : Kind → Condition
  | .ordering options => .someOf options.requireAll options.requires.length
  | .approval options => .compare .ge (.agents 0) (.constant (.number options.quorum))
  | .exclusive true => .and (.not (.some 0)) (.not (.some 1))
  | .exclusive false | .neverAfter _ => .not (.some 0)
  | .monotonic value strict => .tops 0 value strict
  | .quota { value, max, .. } =>
    .and (.compare .ge value (.constant (.number 0)))
      (.compare .le (.arithmetic .add (.sum 0) value) (.constant (.number max)))
  | .require that => that
  | .provenance .. => .some 0
  | .entailed atom => .truth (.atom atom)

def Rule.kindSelectors (rule : Rule) : List Selector :=
  rule.kind.selectors { actions := rule.guards, guarded := true }

/-- The kind's own selectors come first, then one for each `latest`. -/
def Rule.core (rule : Rule) : CoreRule :=
  { guards := rule.guards, when := rule.when, check := rule.kind.check
    selectors := rule.kindSelectors ++ rule.latests.map latestSelector }

/-- The selectors that a term reads. -/
def Term.reads : Term → List Nat
  | .constant _ | .atom _ => []
  | .field selector _ | .sum selector | .agents selector => [selector]
  | .arithmetic _ left right => left.reads ++ right.reads

def Condition.reads : Condition → List Nat
  | .truth term => term.reads
  | .compare _ left right => left.reads ++ right.reads
  | .some selector => [selector]
  | .tops selector term _ => selector :: term.reads
  | .not operand => operand.reads
  | .and left right | .or left right => left.reads ++ right.reads

/-- The option `value`, of the kinds that have it. -/
def Kind.value : Kind → Term
  | .monotonic value _ | .quota { value, .. } => value
  | _ => .constant (.number 0)

/-- `when` reads the history only through `latest`, and `value` reads only the call. -/
def Rule.WellFormed (rule : Rule) : Prop :=
  (∀ index ∈ rule.when.reads, rule.kindSelectors.length ≤ index) ∧ rule.kind.value.reads = []
  deriving Decidable

end Veritool.Actions
