import Thm.Actions.Guard
import Thm.Actions.Lemmas.Kinds

/-! From a query about one call to a claim about whole policies: it is enough to look for the first call on which they part. -/

namespace Veritool.Actions
variable {policy own other : Policy} {rule : Rule} {history trace : History} {call : Call}

/-- The call as these rules alone would have stamped it. -/
private def Call.under (rules : Policy) (call : Call) : Call := { call with exempt := rules.filter call.exempt.contains }

private def Event.under (rules : Policy) : Event → Event
  | .start call => .start (call.under rules)
  | event => event

private def Record.under (rules : Policy) (record : Record) : Record := { record with call := record.call.under rules }

private theorem calls_under : History.calls (history.map (Event.under own)) = history.calls.map (Record.under own) := by
  have finish start : History.finishOf (history.map (Event.under own)) start = history.finishOf start := by
    simp only [History.finishOf, List.zipIdx_map, List.findSome?_map]
    exact congrArg (List.findSome? · _) (funext fun ⟨event, _⟩ => by cases event <;> rfl)
  simp only [History.calls, List.zipIdx_map, List.filterMap_map, List.map_filterMap, finish]
  exact filterMap_congr fun ⟨event, _⟩ _ => by cases event <;> rfl

/-- A rule sees nothing of what the other rules noted. -/
private theorem question_under (member : rule ∈ own) (value) :
    rule.question (History.scan (history.map (Event.under own))) call value = rule.question history.scan call value := by
  have governs call : rule.governs (Call.under own call) = rule.governs call := by simp [Rule.governs, Call.under, Call.does, member]
  have scan index selector : History.scan (history.map (Event.under own)) ⟨rule, index, selector⟩ = history.scan ⟨rule, index, selector⟩ := by
    funext address
    have plays call : rule.plays (Call.under own call) = rule.plays call := by unfold Rule.plays Rule.counts; rw [governs]; rfl
    have row record : Watch.row ⟨rule, index, selector⟩ (Record.under own record) = Watch.row ⟨rule, index, selector⟩ record := by
      unfold Watch.row Watch.candidate Rule.resetter; simp only [Record.under, plays]; rfl
    have filed record : Watch.addresses ⟨rule, index, selector⟩ (Record.under own record) = Watch.addresses ⟨rule, index, selector⟩ record := by
      simp only [Watch.addresses, Record.key, Record.under, governs]; rfl
    have forgets owner event : Watch.forgets ⟨rule, index, selector⟩ owner (Event.under own event) = Watch.forgets ⟨rule, index, selector⟩ owner event := by
      cases event <;> rfl
    simp only [History.scan, Watch.seen, Watch.remembered, calls_under, List.filter_map, List.map_map, Function.comp_def, row, filed,
      ← List.map_drop, List.any_map, forgets]
    rfl
  simp only [Rule.question, Rule.watches, List.map_map, Function.comp_def, scan]

private theorem allows_under : own.allows (History.scan (history.map (Event.under own))) call = own.allows history.scan call := by
  rw [Bool.eq_iff_iff, Policy.allows, Policy.allows, List.all_eq_true, List.all_eq_true]
  exact forall₂_congr fun _ member => by simp only [Rule.allows, Rule.applies, Rule.questions, question_under member]

private theorem stamp_under (subset : own ⊆ policy) :
    own.stamp (History.scan (history.map (Event.under own))) call = (policy.stamp history.scan call).under own := by
  simp only [Policy.stamp, Call.under, Call.mk.injEq, true_and]
  exact List.filter_congr fun _ member => by simp [Rule.applies, question_under member, subset member, Bool.beq_eq_decide_eq]

/-- A part of a policy makes the same history as the whole, if it denies whatever the whole does on the way. -/
private theorem run_under (subset : own ⊆ policy) (same : ∀ before call, before ++ [.start call] <+: trace →
    own.allows (policy.run before).scan call → policy.allows (policy.run before).scan call) :
    own.run trace = (policy.run trace).map (Event.under own) := by
  induction trace using snoc_induction with
  | nil => rfl
  | snoc trace event ih =>
    rw [run_snoc, run_snoc, ih fun _ _ begins => same _ _ (begins.trans (List.prefix_append ..)), List.map_append]
    cases event <;> try rfl
    next call =>
    have : own.allows (policy.run trace).scan call = policy.allows (policy.run trace).scan call :=
      Bool.eq_iff_iff.2 ⟨same _ _ (List.prefix_refl _), fun all => List.all_eq_true.2 fun _ member => List.all_eq_true.1 all _ (subset member)⟩
    simp only [Policy.judge, allows_under, this, stamp_under subset]
    split <;> rfl

private theorem denials_under (same : own.run trace = (policy.run trace).map (Event.under own)) : own.denials trace = policy.denials trace := by
  simp only [Policy.denials, same, List.zipIdx_map, List.filterMap_map]
  exact filterMap_congr fun ⟨event, _⟩ _ => by cases event <;> simp [Event.under]

/-- `rule` allows each call of the trace that `own` does, after the history that `policy` has made of the events before it.
It is said of one trace, since two rules' views of an arbitrary call need not agree. -/
def Policy.Implies (own policy : Policy) (rule : Rule) (trace : History) : Prop :=
  ∀ before call, before ++ [.start call] <+: trace → own.allows (policy.run before).scan call → rule.allows (policy.run before).scan call

/-- A rule that the policy has needs no query. -/
theorem implies_of_mem (member : rule ∈ own) : own.Implies policy rule trace :=
  fun _ _ _ allowed => List.all_eq_true.1 allowed _ member

/-- Nor does one of its quotas with a higher `max`. -/
theorem implies_of_le {lax : Rule} {options : QuotaOptions} {most : Rat} (member : rule ∈ own) (both : rule ∈ policy ∧ lax ∈ policy)
    (kind : rule.kind = .quota options) (wellFormed : rule.WellFormed) (plain : rule.when.reads = [])
    (same : lax = { rule with kind := .quota { options with max := most } }) (higher : options.max ≤ most) : own.Implies policy lax trace := by
  intro before call _ allowed
  have admitted : policy.Admits (policy.run before) := ⟨_, rfl⟩
  generalize policy.run before = past at admitted allowed ⊢
  replace allowed := List.all_eq_true.1 allowed _ member
  have applies source call : lax.applies source call = rule.applies source call := by
    subst same; exact Condition.eval_congr (by simp [plain])
  obtain ⟨laxKind, guarded, laxFormed, filed⟩ : lax.kind = .quota { options with max := most } ∧ lax.guards = rule.guards ∧
      lax.WellFormed ∧ lax.unfileable call = rule.unfileable call := by
    subst same; cases rule; cases kind
    refine ⟨rfl, rfl, wellFormed, ?_⟩
    simp only [Rule.unfileable, Rule.watches, List.any_map]
    rfl
  have governs record (member : record ∈ past.calls) : lax.governs record.call = rule.governs record.call := by
    have judged := admitted.judged (mem_calls_iff.1 member).1
    rw [Bool.eq_iff_iff, (judged_start judged both.1).2, (judged_start judged both.2).2, applies, guarded]
  have spent : lax.spent { options with max := most } (lax.peers past call) call.time = rule.spent options (rule.peers past call) call.time := by
    have amount : lax.amount = rule.amount := by unfold Rule.amount Rule.value; rw [kind, same]; rfl
    simp only [Rule.spent, amount]
    subst same
    simp only [Rule.peers, Call.view]
    split
    · simp only [Rule.withKey, Rule.inScope, List.filter_filter]
      exact congrArg (fun list => (List.map _ list).sum) (List.filter_congr fun _ member => by simp only [Record.key, governs _ member]; rfl)
    · rfl
  by_cases does : call.does rule.guards
  case neg => simpa [Rule.allows, guarded, does, filed] using allowed
  rw [allows_iff wellFormed does (by rw [kind]; rfl), passes_quota kind wellFormed] at allowed
  rw [allows_iff laxFormed (guarded ▸ does) (by rw [laxKind]; rfl), passes_quota laxKind laxFormed, filed, applies, Rule.WithinQuota, spent]
  have value : lax.value call = rule.value call := by rw [Rule.value, Rule.value, kind, same]; rfl
  rw [value, same]
  exact allowed.imp_right <| Or.imp_right <| And.imp_right <| And.imp_right fun ⟨value, given, positive, fits⟩ =>
    ⟨value, given, positive, Rat.le_trans fits higher⟩

/-- Each of the other rules need only be shown to allow a call after a history that keeps them all. Then to enforce
them as well changes no verdict on the trace. -/
theorem first_breach (each : ∀ rule ∈ other, own.Implies (own ++ other) rule trace) :
    (own ++ other).denials trace = own.denials trace := by
  refine (denials_under (run_under (List.subset_append_left ..) fun before call begins allowed => ?_)).symm
  refine (List.all_append ..).trans (Bool.and_eq_true_iff.2 ⟨allowed, List.all_eq_true.2 fun rule member => ?_⟩)
  exact each rule member _ _ begins allowed

/-- So a trace of which one policy denies nothing passes the other too, on a history of that one's own. -/
theorem no_looser (each : ∀ rule ∈ other, own.Implies (own ++ other) rule trace)
    (passes : own.denials trace = []) : other.denials trace = [] := by
  rw [← first_breach each] at passes
  refine (denials_under (run_under (List.subset_append_right own _) fun before call ⟨rest, whole⟩ _ => ?_)).trans passes
  refine Classical.byContradiction fun denied => ?_
  have stays (rest : History) : .denied ∈ (own ++ other).run (before ++ [.start call] ++ rest) := by
    induction rest using snoc_induction with
    | nil => simp [run_snoc, Policy.judge, denied]
    | snoc _ _ ih => rw [← List.append_assoc, run_snoc]; exact List.mem_append_left _ ih
  obtain ⟨position, found⟩ := List.mem_iff_getElem?.1 (whole ▸ stays rest)
  simpa using List.filterMap_eq_nil_iff.1 passes (_, position) (List.mem_zipIdx_iff_getElem?.2 found)

end Veritool.Actions
