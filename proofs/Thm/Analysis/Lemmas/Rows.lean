import Thm.Analysis.Faithful
import Thm.Analysis.Lemmas.Selectors

/-! The rows that are made of slots are picked as their calls are in the excerpt. -/

namespace Veritool.Analysis
open Actions (Selector Row Status Relation)
open Actions.Symbolic (Reading statusCode statusCode_inj Step Selects Pick)

@[simp] theorem earlier_eval (σ) (one other : Smt.Term) : (earlier one other).eval σ = decide (one.eval σ < other.eval σ) := by
  unfold earlier; split <;> simp

theorem acceptsAgent_congr {code other : String → Rat} {selector : Selector}
    (same : ∀ text ∈ selector.among.getD [], code text = other text) :
    Actions.Symbolic.acceptsAgent code selector = Actions.Symbolic.acceptsAgent other selector := by
  funext caller agent
  unfold Actions.Symbolic.acceptsAgent
  cases among : selector.among
  · rfl
  · dsimp only
    rw [List.map_congr_left fun name member => by rw [same name (among ▸ member)]]

open Actions.Symbolic (term condition) in
/-- Only the codes of the texts that a condition mentions matter. -/
theorem condition_congr {code other : String → Rat} {call picks} {test : Actions.Condition}
    (same : ∀ text ∈ test.texts, code text = other text) : condition code call picks test = condition other call picks test := by
  have terms (operand : Actions.Term) (same : ∀ text ∈ operand.texts, code text = other text) :
      term code call picks operand = term other call picks operand := by
    induction operand with
    | constant value => cases value <;> first | rfl | simp only [term, Actions.Symbolic.Value.constant, same _ List.mem_cons_self]
    | arithmetic _ _ _ left right => rw [term, term, left (List.forall_mem_append.1 same).1, right (List.forall_mem_append.1 same).2]
    | _ => rfl
  induction test with
  | some => rfl
  | truth | tops => simp only [condition, terms _ same]
  | compare => simp only [condition, terms _ (List.forall_mem_append.1 same).1, terms _ (List.forall_mem_append.1 same).2]
  | not _ ih => simp only [condition, ih same]
  | and _ _ left right | or _ _ left right =>
    simp only [condition, left (List.forall_mem_append.1 same).1, right (List.forall_mem_append.1 same).2]

/-- Each `picked` variable says what its definition does, which may compare a row with itself too. -/
theorem step_picks {σ} {step : Step} {index selector} (defined : Smt.Models σ step.definitions)
    (found : step.rule.selectors[index]? = some selector) :
    (step.picks index).map (fun pick => (pick.picked.eval σ, pick.row)) = (step.rows index).map fun row =>
      ((Actions.Symbolic.picks step.code selector step.call (step.rows index) row).eval σ, row) := by
  rw [Step.picks, if_pos (List.getElem?_eq_some_iff.1 found).1]
  refine List.ext_getElem (by simp) fun r _ short => ?_
  rw [List.length_map] at short
  have holds := defined _ (List.mem_flatMap.2 ⟨(selector, index), List.mk_mem_zipIdx_iff_getElem?.2 found,
    List.mem_map_of_mem (List.mk_mem_zipIdx_iff_getElem?.2 (List.getElem?_eq_getElem short))⟩)
  have same : ((step.rows index).eraseIdx r).any (fun other => (Actions.Symbolic.cancels selector other (step.rows index)[r]).eval σ) =
      (step.rows index).any fun other => (Actions.Symbolic.cancels selector other (step.rows index)[r]).eval σ := by
    rw [Bool.eq_iff_iff, List.any_eq_true, List.any_eq_true]
    refine ⟨fun ⟨_, member, cancels⟩ => ⟨_, List.mem_of_mem_eraseIdx member, cancels⟩, fun ⟨_, member, cancels⟩ => ⟨_, ?_, cancels⟩⟩
    obtain ⟨k, _, rfl⟩ := List.getElem_of_mem member
    exact List.mem_eraseIdx_iff_getElem.2 ⟨k, _, by rintro rfl; simp [Actions.Symbolic.cancels] at cancels, rfl⟩
  simp only [Smt.Command.Holds] at holds
  simp only [List.getElem_map, List.getElem_zipIdx, Nat.zero_add, Smt.Formula.eval, holds, Actions.Symbolic.picks,
    Smt.eval_allOf, List.all_cons, Smt.eval_negation, Smt.eval_anyOf, List.any_map, Function.comp_def, same]

theorem selects_of_map {α} {ρ : Reading} (row : α → Actions.Symbolic.Row) (real : α → Option Row) :
    ∀ (items : List α) (picks : List Pick),
      picks.map (fun pick => (pick.picked.eval ρ.σ, pick.row)) = items.map (fun item => ((real item).isSome, row item)) →
      (∀ item ∈ items, ∀ own, real item = some own → (row item).Carries ρ own) → Selects ρ picks (items.filterMap real)
  | [], [], _, _ => .nil
  | item :: items, pick :: picks, same, carries => by
    simp only [List.map_cons, List.cons.injEq, Prod.mk.injEq] at same
    have later := selects_of_map row real items picks same.2 fun _ member => carries _ (.tail _ member)
    cases found : real item <;> simp only [List.filterMap_cons, found] at same ⊢
    · exact .drop same.1.1 later
    · exact .keep same.1.1 (same.1.2 ▸ carries item List.mem_cons_self _ found) later

/-- One selector of one judgement, under one key. -/
structure Looking (ρ : Reading) (frame : Frame) (trace : Trace) (filling : Filling) (judgement : Judgement)
    (call index key : Nat) (selector : Selector) (sights : List Sight) : Prop where
  placed : Placed ρ frame trace filling
  timed : selector.window.isSome → frame.layout.timed
  inScope : judgement.Scoped frame trace filling call
  distinct : filling.Distinct
  asks : trace.Asks judgement.monitor call
  judged : filling judgement.slot = some call
  found : judgement.monitor.rule.core.selectors[index]? = some selector
  known : ∀ text ∈ selector.among.getD [], text ∈ ρ.known ∧ frame.code text = ρ.code text
  agent : ρ.Text judgement.agent (trace.inquiry judgement.monitor call).agent
  sighted : Sighted ρ trace filling judgement.monitor sights selector call ((trace.inquiry judgement.monitor call).rows index key)

namespace Looking
variable {ρ : Reading} {frame : Frame} {trace : Trace} {filling : Filling} {judgement : Judgement} {call index key : Nat}
  {selector : Selector} {sights : List Sight} {sight other : Sight} {row resetter : Row}
  (h : Looking ρ frame trace filling judgement call index key selector sights)

set_option hygiene false in
local notation "inquiry" => trace.inquiry judgement.monitor call
set_option hygiene false in
local notation "symbolic" => judgement.row frame selector

/-- The sight is of the row's call. -/
def Of (_ : Looking ρ frame trace filling judgement call index key selector sights) (sight : Sight) (row : Row) : Prop :=
  sight ∈ sights ∧ row ∈ (trace.inquiry judgement.monitor call).rows index key ∧ filling sight.slot = some row.start

include h

theorem core : (inquiry).rule.core.selectors[index]? = some selector := by rw [Inquiry.rule, h.asks.own, h.found]

theorem inScope_eval {slot} : (judgement.inScope frame slot).eval ρ.σ ↔
    ∃ earlier, filling slot = some earlier ∧ earlier < call ∧ trace.InScope judgement.monitor earlier call := by
  simp only [Judgement.inScope, h.placed.named, Smt.eval_allOf, List.all_cons, List.all_nil, Bool.and_true, h.placed.present, earlier_eval,
    Bool.and_eq_true, decide_eq_true_eq]
  cases filled : filling slot with
  | none => exact ⟨fun ⟨⟨there, _⟩, _⟩ => (by cases there), fun ⟨_, there, _⟩ => by cases there⟩
  | some earlier =>
    simp only [h.placed.starts filled h.judged, Option.isSome_some, true_and, Option.some.injEq, exists_eq_left']
    refine and_congr_right fun _ => ?_
    split
    next across => exact iff_of_true (by rw [Smt.Formula.eval]) (.inl across)
    next own =>
      rw [h.placed.sessions filled h.judged]
      refine ⟨fun same => ?_, fun same _ => same.resolve_left own⟩
      cases sessions : frame.layout.sessions
      · exact h.inScope sessions (List.ne_nil_of_mem (List.mem_of_getElem? h.found)) _ _ filled
      · exact .inr (same sessions)

/-- What a row says of an earlier call in the rule's scope. -/
theorem seen {earlier} (filled : filling sight.slot = some earlier) (scope : (judgement.inScope frame sight.slot).eval ρ.σ) :
    (symbolic sight).candidate.eval ρ.σ = ((limits selector || judgement.enablers.contains sight.slot) &&
      (trace.plays judgement.monitor earlier selector.role && sight.candidate.eval ρ.σ)) ∧
    ∀ index, ((symbolic sight).resets index).eval ρ.σ =
      (selector.resets[index]?.all (trace.plays judgement.monitor earlier ·.role) && (sight.resets index).eval ρ.σ) := by
  have plays role : (judgement.plays frame sight.slot role).eval ρ.σ = trace.plays judgement.monitor earlier role := by
    rw [Judgement.plays, h.placed.named, h.placed.isAny, filled]; rfl
  simp only [Judgement.row, apply_ite (Smt.Formula.eval ρ.σ), h.placed.named, Smt.eval_allOf, List.all_cons, List.all_nil, Bool.and_true, scope,
    Bool.true_and, plays, Smt.Formula.eval]
  refine ⟨by cases limits selector || judgement.enablers.contains sight.slot <;> rfl, fun index => congrArg (· && _) ?_⟩
  cases selector.resets[index]?
  · exact Smt.Formula.eval.eq_1 ..
  · exact plays _

theorem inert (member : sight ∈ sights) (none : ¬∃ row, h.Of sight row) :
    (symbolic sight).candidate.eval ρ.σ = false ∧ ∀ index, ((symbolic sight).resets index).eval ρ.σ = false := by
  cases scope : (judgement.inScope frame sight.slot).eval ρ.σ
  · simp only [Judgement.row, apply_ite (Smt.Formula.eval ρ.σ), h.placed.named, Smt.eval_allOf, List.all_cons, scope, Bool.false_and,
      Smt.Formula.eval, ite_self, implies_true, and_self]
  obtain ⟨other, filled, before, inScope⟩ := h.inScope_eval.1 scope
  have ⟨candidate, resets⟩ := h.sighted.unfiled sight member other before filled inScope fun row isRow same => none ⟨row, member, isRow, same ▸ filled⟩
  exact ⟨by rw [(h.seen filled scope).1, Bool.and_eq_false_imp.2 candidate, Bool.and_false],
    fun index => ((h.seen filled scope).2 index).trans (Bool.and_eq_false_imp.2 (resets index))⟩

theorem roles (of : h.Of sight row) :
    (row.status ∈ selector.statuses → (symbolic sight).candidate.eval ρ.σ = ((judgement.excerpt filling).shown selector row.start && row.candidate)) ∧
      ∀ index, ((symbolic sight).resets index).eval ρ.σ = row.resets.getD index false := by
  have before := h.asks.position ▸ h.asks.tidy.before _ _ _ of.2.1
  have shown : judgement.enablers.any (filling · == some row.start) = judgement.enablers.contains sight.slot := by
    rw [Bool.eq_iff_iff, List.any_eq_true, List.contains_iff_mem]
    exact ⟨fun ⟨_, member, same⟩ => h.distinct (beq_iff_eq.1 same) of.2.2 ▸ member, fun member => ⟨_, member, beq_iff_eq.2 of.2.2⟩⟩
  have is := h.sighted.filed _ of.1 _ of.2.1 of.2.2
  have ⟨candidate, resets⟩ := h.seen of.2.2 (h.inScope_eval.2 ⟨_, of.2.2, before, (h.asks.inScope _ _ _ of.2.1).2⟩)
  have both : ∀ {plays said real : Bool}, (plays → said = real) → (real → plays) → (plays && said) = real := by decide
  have plays {role : Actions.Role} (tool : (inquiry).tool row.start ∈ (inquiry).monitor.toolsWith role.actions) :
      trace.plays judgement.monitor row.start role := List.contains_iff_mem.2 (by rwa [h.asks.own, h.asks.tool] at tool)
  refine ⟨fun status => ?_, fun place => (resets place).trans (both (is.resets place) fun own => (Option.all_eq_true ..).2 fun reset found => ?_)⟩
  · rw [candidate, both (is.candidate · status) fun own => plays (h.asks.tidy.candidate _ _ _ h.core _ of.2.1 own), ← shown]; rfl
  · refine plays (h.asks.tidy.resetter _ _ _ h.core _ of.2.1 reset (List.mem_of_getElem? (List.getElem?_zip_eq_some.2 ⟨found, ?_⟩)))
    rw [List.getD] at own
    cases listed : row.resets[place]? <;> rw [listed] at own <;> cases own
    rfl

theorem finish (of : h.Of sight row) : row.finish = (trace.finish row.start).filter (· < call) :=
  (h.asks.rows _ _ _ of.2.1).2.1

theorem finished (of : h.Of sight row) : (symbolic sight).finished.eval ρ.σ = row.finish.isSome := by
  simp only [Judgement.row, h.placed.named, Smt.Formula.eval, h.placed.finished of.2.2 h.judged, h.finish of]
  simp [Option.isSome_filter]

theorem status (of : h.Of sight row) (statuses : List Status) :
    ((symbolic sight).hasStatus statuses).eval ρ.σ = statuses.contains row.status := by
  have code : (symbolic sight).status.eval ρ.σ = statusCode row.status := by
    have finished := h.finished of
    simp only [Judgement.row] at finished
    simp only [Judgement.row, h.placed.namedTerm, Smt.Term.eval_choose, Smt.eval_negation, finished]
    cases finish : row.finish
    · simp [(h.asks.tidy.running _ _ _ of.2.1).2 finish, statusCode]
    · simpa using (h.sighted.filed _ of.1 _ of.2.1 of.2.2).outcome (by simp [finish])
  have listed := Actions.mem_status_any row.status
  rw [Actions.Symbolic.Row.hasStatus, Bool.eq_iff_iff]
  split
  next all => simpa using List.all_eq_true.1 all _ listed
  next => simp [code, statusCode_inj, listed]

theorem finishedBefore (one : h.Of sight row) (two : h.Of other resetter) :
    ((symbolic sight).finishedBefore (symbolic other).start).eval ρ.σ = row.finishedBefore resetter.start := by
  simp only [Actions.Symbolic.Row.finishedBefore, Smt.eval_allOf, List.all_cons, h.finished one]
  simp only [Judgement.row, Smt.Formula.eval, h.placed.finished one.2.2 two.2.2, Row.finishedBefore, h.finish one]
  simp [Option.isSome_filter, Option.any_filter]
  cases trace.finish row.start <;> simp

theorem finishedFirst (one : h.Of sight row) (two : h.Of other resetter) :
    ((symbolic other).finished.eval ρ.σ && ((symbolic sight).finishedBefore (symbolic other).finish).eval ρ.σ) =
      resetter.finish.any row.finishedBefore := by
  simp only [Actions.Symbolic.Row.finishedBefore, Smt.eval_allOf, List.all_cons, h.finished one, h.finished two]
  cases first : row.finish <;> cases second : resetter.finish <;> simp [Row.finishedBefore, first]
  exact h.placed.finishes one.2.2 two.2.2 (Option.filter_eq_some_iff.1 (h.finish one ▸ first)).1
    (Option.filter_eq_some_iff.1 (h.finish two ▸ second)).1

theorem cancels (one : h.Of sight row) (two : h.Of other resetter) :
    (Actions.Symbolic.cancels selector (symbolic other) (symbolic sight)).eval ρ.σ = selector.cancels resetter row := by
  have related relation : (Actions.Symbolic.related relation (symbolic other) (symbolic sight)).eval ρ.σ =
      Relation.holds relation resetter row := by
    have agent : ((symbolic other).agent.eval ρ.σ == (symbolic sight).agent.eval ρ.σ) = (resetter.agent == row.agent) := by
      rw [Bool.eq_iff_iff, beq_iff_eq, beq_iff_eq]
      exact (h.sighted.filed _ two.1 _ two.2.1 two.2.2).agent.eq_iff (h.sighted.filed _ one.1 _ one.2.1 one.2.2).agent
    cases relation <;> simp [Actions.Symbolic.related, Relation.holds, h.finishedBefore one two, h.finishedBefore two one,
      ← h.finishedFirst one two, agent, Bool.and_assoc]
  have same : ((symbolic other).start.eval ρ.σ == (symbolic sight).start.eval ρ.σ) = (resetter.start == row.start) := by
    have := h.placed.starts one.2.2 two.2.2
    have := h.placed.starts two.2.2 one.2.2
    simp only [Judgement.row]
    grind
  have flags := Actions.Symbolic.any_zip_flags (fun reset : Actions.Reset =>
    reset.statuses.contains resetter.status && reset.relation.holds resetter row) selector.resets resetter.resets
  simp only [Selector.cancels, Bool.and_assoc, flags]
  simp [Actions.Symbolic.cancels, Function.comp_def, (h.roles two).2, h.status two, related, same, bne]

theorem inWindow (of : h.Of sight row) :
    (Actions.Symbolic.inWindow selector (judgement.call frame).now (symbolic sight)).eval ρ.σ =
      selector.inWindow (inquiry).now row := by
  have cast (now time window : Int) : (now : Rat) - time < window ↔ now - time < window := by
    rw [← Rat.intCast_sub, Rat.intCast_lt_intCast]
  rw [Actions.Symbolic.inWindow, Selector.inWindow]
  cases window : selector.window with
  | none => simp
  | some _ =>
    have timed := h.placed.timed (h.timed (by simp [window]))
    have ⟨_, finish, started, ended⟩ := h.asks.rows _ _ _ of.2.1
    have finished : (symbolic sight).timed.eval ρ.σ = _ := h.finished of
    have now : (judgement.call frame).now.eval ρ.σ = _ := (timed _ _ h.judged).1
    have ⟨(start : (symbolic sight).startTime.eval ρ.σ = _), (stop : _ → (symbolic sight).finishTime.eval ρ.σ = _)⟩ := timed _ _ of.2.2
    by_cases running : Status.running ∈ selector.statuses
    · simp [running, now, start, started, cast, h.asks.now]
    · cases own : row.finish with
      | none => simp [running, finished, ended, own]
      | some _ =>
        simp [running, finished, ended, own, now, cast, h.asks.now,
          stop (by simp [(Option.filter_eq_some_iff.1 (finish ▸ own)).1])]

theorem cancelled (of : h.Of sight row) :
    (∃ other ∈ sights, (Actions.Symbolic.cancels selector (symbolic other) (symbolic sight)).eval ρ.σ) ↔
      ∃ resetter ∈ (inquiry).rows index key, (judgement.excerpt filling).kept resetter.start ∧ selector.cancels resetter row := by
  simp only [Judgement.excerpt, decide_eq_true_eq]
  constructor
  · rintro ⟨other, member, cancels⟩
    by_cases real : ∃ resetter, h.Of other resetter
    · obtain ⟨resetter, two⟩ := real
      exact ⟨resetter, two.2.1, ⟨_, two.2.2⟩, h.cancels of two ▸ cancels⟩
    · simp [Actions.Symbolic.cancels, Function.comp_def, (h.inert member real).2] at cancels
  · rintro ⟨resetter, isRow, ⟨slot, filled⟩, cancels⟩
    obtain ⟨_, by_⟩ := Inquiry.cancels_iff.1 cancels
    obtain ⟨other, member, rfl⟩ := h.sighted.complete _ isRow _ filled (.inr (List.of_mem_zip by_.2.1).2)
    exact ⟨other, member, (h.cancels of ⟨member, isRow, filled⟩).trans cancels⟩

/-- The row that the selector picks from the excerpt, in that sight's slot. -/
noncomputable def real (_ : Looking ρ frame trace filling judgement call index key selector sights) (sight : Sight) : Option Row :=
  ((trace.inquiry judgement.monitor call).pickedIn (judgement.excerpt filling) index key).find? (filling sight.slot == some ·.start)

theorem real_eq : h.real sight = some row ↔
    row ∈ (inquiry).pickedIn (judgement.excerpt filling) index key ∧ filling sight.slot = some row.start := by
  have sound {row} (found : h.real sight = some row) :=
    And.intro (List.mem_of_find?_eq_some found) (beq_iff_eq.1 (List.find?_some found :))
  refine ⟨sound, fun ⟨member, filled⟩ => ?_⟩
  obtain ⟨other, found⟩ := Option.isSome_iff_exists.1 (show (h.real sight).isSome from List.find?_isSome.2 ⟨row, member, beq_iff_eq.2 filled⟩)
  rw [found, h.asks.tidy.eq_of_start ((Inquiry.mem_pickedIn h.core).1 (sound found).1).1 ((Inquiry.mem_pickedIn h.core).1 member).1
    (Option.some.inj ((sound found).2.symm.trans filled))]

theorem picks (member : sight ∈ sights) :
    (Actions.Symbolic.picks frame.code selector (judgement.call frame) (sights.map symbolic) (symbolic sight)).eval ρ.σ =
      (h.real sight).isSome := by
  rw [Bool.eq_iff_iff, Option.isSome_iff_exists]
  simp only [h.real_eq, Inquiry.mem_pickedIn h.core, Actions.Symbolic.picks, Smt.eval_allOf, List.all_cons, List.all_nil, Bool.and_true,
    Bool.and_eq_true, Smt.eval_negation, Smt.eval_anyOf, List.any_map, Function.comp_def, Bool.not_eq_true', ← Bool.not_eq_true, List.any_eq_true]
  by_cases real : ∃ row, h.Of sight row
  case neg =>
    exact iff_of_false (by simp [(h.inert member real).1]) fun ⟨row, picked, filled⟩ => real ⟨row, member, picked.1, filled⟩
  obtain ⟨row, of⟩ := real
  have is := h.sighted.filed _ of.1 _ of.2.1 of.2.2
  have kept : (judgement.excerpt filling).kept row.start := by simpa [Judgement.excerpt] using ⟨_, of.2.2⟩
  have accepts : (Actions.Symbolic.acceptsAgent frame.code selector (judgement.call frame).agent (symbolic sight).agent).eval ρ.σ = _ :=
    acceptsAgent_congr (fun _ member => (h.known _ member).2) ▸
      Actions.Symbolic.acceptsAgent_eval h.agent is.agent fun _ member => (h.known _ member).1
  rw [h.status of, h.inWindow of, h.cancelled of, accepts, List.contains_iff_mem]
  constructor
  · rintro ⟨role, status, agent, window, free⟩
    have ⟨shown, candidate⟩ := Bool.and_eq_true_iff.1 (((h.roles of).1 status).symm.trans role)
    exact ⟨row, ⟨of.2.1, ⟨candidate, status, agent, window⟩, kept, shown,
      fun _ isRow kept cancels => free ⟨_, isRow, kept, cancels⟩⟩, of.2.2⟩
  · rintro ⟨own, ⟨isRow, ⟨candidate, status, agent, window⟩, _, shown, free⟩, filled⟩
    obtain rfl := h.asks.tidy.eq_of_start isRow of.2.1 (Option.some.inj (filled.symm.trans of.2.2))
    exact ⟨((h.roles of).1 status).trans (Bool.and_eq_true_iff.2 ⟨shown, candidate⟩), status, agent, window,
      fun ⟨_, isRow, kept, cancels⟩ => free _ isRow kept cancels⟩

theorem covers (picked : row ∈ (inquiry).pickedIn (judgement.excerpt filling) index key) :
    ∃ sight ∈ sights, filling sight.slot = some row.start := by
  obtain ⟨isRow, eligible, kept, _⟩ := (Inquiry.mem_pickedIn h.core).1 picked
  obtain ⟨slot, filled⟩ : ∃ slot, filling slot = some row.start := by simpa [Judgement.excerpt] using kept
  obtain ⟨sight, member, rfl⟩ := h.sighted.complete _ isRow _ filled (.inl eligible.1)
  exact ⟨sight, member, filled⟩

theorem perm : (sights.filterMap h.real).Perm ((inquiry).pickedIn (judgement.excerpt filling) index key) := by
  refine Actions.perm_of_nodup ?_ h.asks.tidy.nodup_pickedIn fun row => ?_
  · refine (List.pairwise_map.1 h.sighted.nodup).filterMap _ fun _ _ differ _ one _ two same => ?_
    exact differ (h.distinct (h.real_eq.1 one).2 (same ▸ (h.real_eq.1 two).2))
  · simp only [List.mem_filterMap, h.real_eq]
    exact ⟨fun ⟨_, _, picked, _⟩ => picked, fun picked => (h.covers picked).imp fun _ ⟨member, filled⟩ => ⟨member, picked, filled⟩⟩

variable {label : List Nat} {rule : Actions.CoreRule} {all : Nat → List Sight} {place : Nat}
  (defined : Smt.Models ρ.σ (judgement.stepOf frame label rule all).definitions)
  (found : rule.selectors[place]? = some selector) (own : all place = sights)
include defined found own

theorem step : ((judgement.stepOf frame label rule all).picks place).map (fun pick => (pick.picked.eval ρ.σ, pick.row)) =
    sights.map fun sight => ((h.real sight).isSome, symbolic sight) := by
  rw [step_picks defined found]
  simp only [Judgement.stepOf, found, own, Option.map_some, Option.getD_some, List.map_map]
  exact List.map_congr_left fun _ member => by simp only [Function.comp, h.picks member]

theorem selects : Selects ρ ((judgement.stepOf frame label rule all).picks place) (sights.filterMap h.real) :=
  selects_of_map _ _ _ _ (h.step defined found own) fun _ member _ real =>
    have ⟨picked, filled⟩ := h.real_eq.1 real
    have ⟨isRow, eligible, _⟩ := (Inquiry.mem_pickedIn h.core).1 picked
    have is := h.sighted.filed _ member _ isRow filled
    ⟨is.agent, (is.data eligible.1 eligible.2.1).1, (is.data eligible.1 eligible.2.1).2⟩

end Looking
end Veritool.Analysis
