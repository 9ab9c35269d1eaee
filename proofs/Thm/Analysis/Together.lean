import Thm.Actions.Guard
import Thm.Analysis.Totals
import Thm.Analysis.Verdicts

/-! What the queries show together, of the histories that a guard makes. -/

namespace Veritool.Analysis
open Actions
variable {source : Source} {policy own : Policy} {monitor : Monitor} {last position : Nat} {suspect : String}

def Source.IsCall (source : Source) (position : Nat) : Prop := ∃ call, source.history[position]? = some (.start call)

private theorem Source.IsCall.starts (isCall : source.IsCall position) : source.history[position]? = some (.start (source.call position)) := by
  obtain ⟨_, found⟩ := isCall
  simp only [Source.call, found]

private theorem judged (admitted : policy.Admits (source.past last)) (before : position < last) (isCall : source.IsCall position) :
    policy.judge .enforce (source.past position).scan (.start (source.call position)) = .start (source.call position) := by
  simpa only [Source.past, List.take_take, Nat.min_eq_left (Nat.le_of_lt before)] using
    admitted.judged ((List.getElem?_take_of_lt before).trans isCall.starts)

/-- The attempt's query is `unsat`, and is faithful to the history. It assumes `own` rules of the call, and the policy's of earlier ones. -/
structure Attempt.Settles (attempt : Attempt) (source : Source) (own policy : Policy) (last : Nat) : Prop where
  valid : attempt.Valid
  regular : source.Regular attempt.frame.layout.timed
  tool : source.tool last ∈ attempt.target
  declared : ∀ judgement ∈ attempt.judgements, source.Declared judgement.monitor ∧ ∀ position, source.Itemised judgement.monitor position
  assumes : ∀ judgement ∈ attempt.assumed, judgement.monitor.rule ∈ if judgement.slot = 0 then own else policy
  unsat : ∃ facts, (∀ suspect, attempt.Faithful (source.trace suspect) facts last) ∧ Smt.Unsat (facts ++ attempt.script)

/-- After a history that the policy admits, the goal allows a call that `own` does. If there is no goal, there is no such call. -/
theorem Attempt.Settles.keeps {attempt : Attempt} (h : attempt.Settles source own policy last) (admitted : policy.Admits (source.past last))
    (isCall : source.IsCall last) (allowed : own.allows (source.past last).scan (source.call last))
    (alive : ∀ position < last, source.IsCall position → source.tool position ∉ attempt.dead) :
    ∃ goal ∈ attempt.goal, goal.monitor.rule.allows (source.past last).scan (source.call last) := by
  obtain ⟨_, faithful, unsat⟩ := h.unsat
  refine Classical.byContradiction fun denied => no_history h.valid faithful unsat
    ⟨h.regular, isCall, h.tool, h.declared, alive, fun judgement member position isCall before => ?_,
      fun goal member => Bool.eq_false_iff.2 fun allows => denied ⟨goal, member, allows⟩⟩
  have known := h.assumes _ member
  split at known <;> rename_i slot <;> simp only [slot, if_true, if_false] at before
  · exact before ▸ List.all_eq_true.1 allowed _ known
  · exact (judged_start (judged admitted before isCall) known).1

/-- If the call at `last` is of one of these tools, a query rules it out, which may take it that none of them has run before. -/
def Source.Refutes (source : Source) (policy : Policy) (dead : List String) (last : Nat) : Prop :=
  source.IsCall last → source.tool last ∈ dead →
    ∃ attempt : Attempt, attempt.goal = none ∧ attempt.dead ⊆ dead ∧ attempt.Settles source policy policy last

/-- `never_run`, of a history that the policy admits only up to `last`. -/
theorem never_run_before {dead : List String} (admitted : policy.Admits (source.past last))
    (each : ∀ position < last, source.Refutes policy dead position) : ∀ position < last, source.IsCall position → source.tool position ∉ dead := by
  intro position
  induction position using Nat.strongRecOn with
  | _ position ih =>
    intro before isCall runs
    obtain ⟨attempt, none, subset, settles⟩ := each position before isCall runs
    obtain ⟨_, goal, _⟩ := settles.keeps
      (by simpa only [Source.past, List.take_take, Nat.min_eq_left (Nat.le_of_lt before)] using admits_take admitted position) isCall
      (List.all_eq_true.2 fun _ member => (judged_start (judged admitted before isCall) member).1)
      fun earlier sooner isCall => mt (subset ·) (ih earlier sooner (Nat.lt_trans sooner before) isCall)
    cases none.symm.trans goal

/-- Tools that need each other never run. -/
theorem never_run {dead : List String} (admitted : policy.Admits source.history) (each : ∀ last, source.Refutes policy dead last) :
    ∀ position, source.IsCall position → source.tool position ∉ dead :=
  fun position => never_run_before (admits_take admitted (position + 1)) (fun _ _ => each _) position (Nat.lt_succ_self _)

/-- In an admitted history, what a quota counts is what it governed, each call for its own amount. -/
theorem history_charges (admitted : policy.Admits (source.past last)) (member : monitor.rule ∈ policy) (wellFormed : monitor.WellFormed)
    (adds : monitor.Adds) (declared : source.Declared monitor) (before : position ≤ last) : (source.trace suspect).Charges monitor position := by
  refine ⟨history_asks wellFormed declared, fun row picked => ?_⟩
  have ⟨selector, found, role, _⟩ := adds.selector
  have ⟨isRow, eligible, _⟩ := (Inquiry.mem_picked (inquiry := source.inquiry suspect monitor position) found).1 picked
  obtain ⟨_, same, record, remembered, _, rfl⟩ := mem_rows.1 isRow
  obtain rfl := Option.some.inj (found.symm.trans same)
  have ⟨sooner, starts⟩ := of_record (calls_of_remembered remembered)
  have call : source.call record.start = record.call := by simp only [Source.call, starts]
  have governs : monitor.rule.governs record.call := by
    have plays := (Bool.and_eq_true_iff.1 eligible.1).1
    rw [Rule.plays, Rule.counts, role, adds.1] at plays
    exact (Bool.and_eq_true_iff.1 plays).2
  have ⟨guarded, applies⟩ := (judged_start (judged admitted (Nat.lt_of_lt_of_le sooner before) ⟨_, starts⟩) member).2.1 (call ▸ governs)
  constructor
  · refine Bool.and_eq_true_iff.2 ⟨guarded, bne_iff_ne.2 (mt (Eq.trans ?_) applies)⟩
    exact Condition.eval_congr (by simp [adds.2.2.1])
  · simp only [Watch.row, role, if_true, Inquiry.amount, Inquiry.value, Source.trace, Source.inquiry, call]
    rw [Rule.amount, Rule.value, adds.1]
    rfl

/-- `totals_sound`, by the guard's own verdicts: after any history that the policy admits, the goal allows each call that the kept rules do. -/
theorem quota_implied {totals : Totals} (valid : totals.Valid) (unsat : ∀ part ∈ totals.parts, Smt.Unsat (part.1.query part.2))
    (faithful : ∀ suspect, totals.Faithful (source.trace suspect) last)
    (rules : ∀ monitor ∈ totals.goal :: totals.kept, monitor.rule ∈ policy ∧ source.Declared monitor ∧ ∀ position, source.Itemised monitor position)
    (admitted : policy.Admits (source.past last)) (regular : source.Regular true)
    (isCall : source.IsCall last) (tool : source.tool last ∈ totals.slot)
    (allowed : ∀ monitor ∈ totals.kept, monitor.rule.allows (source.past last).scan (source.call last)) :
    totals.goal.rule.allows (source.past last).scan (source.call last) := by
  have formed := valid.2.2.2.2
  have verdict {monitor} (member : monitor ∈ totals.goal :: totals.kept) position :=
    inquiry_allows (formed _ member).1 (formed _ member).2 ((rules _ member).2.2 position)
  refine (verdict List.mem_cons_self last).2 fun suspect => totals_sound valid (faithful suspect) unsat
    ⟨isCall, tool, history_orderly regular, fun _ member _ _ => history_asks (formed _ member).1 (rules _ member).2.1,
      fun monitor member _ before _ => ?_, fun monitor member position before isCall => ?_⟩
  · obtain ⟨adds, known⟩ : monitor.Adds ∧ monitor ∈ totals.goal :: totals.kept := by
      obtain rfl | other := List.mem_cons.1 member
      · exact ⟨valid.1, List.mem_cons_self⟩
      · obtain ⟨group, listed, rfl⟩ := List.mem_map.1 other
        exact (valid.2.2.2.1 group listed).imp_right (List.mem_cons_of_mem _ ·.1)
    exact history_charges admitted (rules _ known).1 (formed _ known).1 adds (rules _ known).2.1 before
  refine (verdict (List.mem_cons_of_mem _ member) position).1 ?_ suspect
  obtain sooner | rfl := Nat.lt_or_eq_of_le before
  · exact (judged_start (judged admitted sooner isCall) (rules _ (List.mem_cons_of_mem _ member)).1).1
  · exact allowed _ member

end Veritool.Analysis
