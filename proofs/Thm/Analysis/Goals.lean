import Thm.Analysis.Policies
import Thm.Analysis.Together

/-! From `unsat` to whole policies: what `prove` and `diff` conclude from their queries. -/

namespace Veritool.Analysis
open Actions
variable {own policy goals : Policy} {goal : Rule} {past trace : History} {call : Call}

/-- The queries about a sum are `unsat`, and are faithful to the history. They assume only `own` rules. -/
structure Totals.Settles (totals : Totals) (source : Source) (own policy : Policy) (last : Nat) : Prop where
  valid : totals.Valid
  regular : source.Regular true
  tool : source.tool last ∈ totals.slot
  rules : ∀ monitor ∈ totals.goal :: totals.kept, monitor.rule ∈ policy ∧ source.Declared monitor ∧ ∀ position, source.Itemised monitor position
  assumes : ∀ monitor ∈ totals.kept, monitor.rule ∈ own
  faithful : ∀ suspect, totals.Faithful (source.trace suspect) last
  unsat : ∀ part ∈ totals.parts, Smt.Unsat (part.1.query part.2)

/-- A proof of the goal has a query for this call after this history, or needs none. No case says what any rule's verdict is. -/
inductive Covered (own policy : Policy) (goal : Rule) (past : History) (call : Call) : Prop
  /-- The goal does not guard the call, which is a user's message or has no action that the goal files by key or resource. -/
  | unrelated (unguarded : call.does goal.guards = false)
    (unseen : call.does [user] ∨ ∀ watch ∈ goal.watches, watch.filing = .byKey ∨ watch.filing = .byResource →
      ∀ role ∈ watch.selector.role :: watch.selector.resets.map (·.role), call.does role.actions = false)
  /-- The goal does not guard the call, which has its keys. -/
  | keyed (unguarded : call.does goal.guards = false) (keyed : goal.Keyed call)
  /-- The query may leave out tools that other queries show never to run. -/
  | induction {source : Source} {attempt : Attempt} {dead : List String} (history : source.history = past ++ [.start call])
    (settles : attempt.Settles source own policy past.length) (about : ∀ judgement ∈ attempt.goal, judgement.monitor.rule = goal)
    (among : attempt.dead ⊆ dead) (refutes : ∀ position < past.length, source.Refutes policy dead position)
  | sums {source : Source} {totals : Totals} (history : source.history = past ++ [.start call])
    (settles : totals.Settles source own policy past.length) (about : totals.goal.rule = goal)

private theorem pending {source : Source} (history : source.history = past ++ [.start call]) :
    source.past past.length = past ∧ source.call past.length = call ∧ source.IsCall past.length := by
  simp [Source.past, Source.call, Source.IsCall, history]

theorem Covered.allows (covered : Covered own policy goal past call) (admitted : policy.Admits past) (allowed : own.allows past.scan call) :
    goal.allows past.scan call := by
  cases covered with
  | unrelated unguarded unseen =>
    obtain message | unseen := unseen
    · simp [Rule.allows, Rule.unfileable, unguarded, message]
    have filed : goal.watches.any (·.unfileable call) = false := List.any_eq_false.2 fun watch member lacks => by
      have ⟨missing, plays⟩ := Bool.and_eq_true_iff.1 lacks
      obtain ⟨role, listed, plays⟩ := List.any_eq_true.1 plays
      simp [unseen watch member (by split at missing <;> simp_all) role listed] at plays
    simp [Rule.allows, Rule.unfileable, unguarded, filed]
  | keyed unguarded keyed => simp [Rule.allows, keyed.filed, unguarded]
  | induction history settles about among refutes =>
    have ⟨before, last, isCall⟩ := pending history
    rw [← before] at admitted
    rw [← before, ← last] at allowed ⊢
    obtain ⟨judgement, member, allows⟩ := settles.keeps admitted isCall allowed
      fun position sooner isCall => mt (among ·) (never_run_before admitted refutes position sooner isCall)
    exact about judgement member ▸ allows
  | sums history settles about =>
    have ⟨before, last, isCall⟩ := pending history
    rw [← before] at admitted
    rw [← before, ← last] at allowed ⊢
    exact about ▸ quota_implied settles.valid settles.unsat settles.faithful settles.rules admitted settles.regular isCall settles.tool
      fun _ member => List.all_eq_true.1 allowed _ (settles.assumes _ member)

/-- The ways in which `prove` and `diff` show that a goal follows from the `own` rules. `policy` has those and the goals. -/
inductive Proved (own policy : Policy) (goal : Rule) (trace : History) : Prop
  | member (member : goal ∈ own)
  /-- It is one of their quotas with a higher `max`. -/
  | higher {rule : Rule} {options : QuotaOptions} {most : Rat} (member : rule ∈ own) (both : rule ∈ policy ∧ goal ∈ policy)
    (kind : rule.kind = .quota options) (wellFormed : rule.WellFormed) (plain : rule.when.reads = [])
    (same : goal = { rule with kind := .quota { options with max := most } }) (higher : options.max ≤ most)
  | queries (each : ∀ before call, before ++ [.start call] <+: trace → Covered own policy goal (policy.run before) call)

theorem Proved.implies : Proved own policy goal trace → own.Implies policy goal trace
  | .member listed => implies_of_mem listed
  | .higher listed both kind wellFormed plain same more => implies_of_le listed both kind wellFormed plain same more
  | .queries each => fun before call begins => (each before call begins).allows ⟨_, rfl⟩

/-- If each goal needs no query, or its queries are `unsat` and faithful, then to enforce the goals beside the policy changes no
verdict on the trace. And if the policy denies nothing in it, neither do the goals, enforced by themselves. -/
theorem goals_kept (each : ∀ goal ∈ goals, Proved own (own ++ goals) goal trace) :
    (own ++ goals).denials trace = own.denials trace ∧ (own.denials trace = [] → goals.denials trace = []) :=
  have implied goal member := (each goal member).implies
  ⟨first_breach implied, no_looser implied⟩

end Veritool.Analysis
