import Thm.Analysis.Lemmas.Rows
import Thm.Analysis.Support

/-! The formula for a verdict on one of several joined events says what the rule does. -/

namespace Veritool.Analysis
open Actions (Selector Row)
open Actions.Symbolic (Reading Selects compared)

/-- The assignment describes a judgement, whose slot holds `call`. -/
structure Judging (ρ : Reading) (frame : Frame) (trace : Trace) (filling : Filling) (judgement : Judgement) (call : Nat) : Prop where
  valid : judgement.Valid frame
  placed : Placed ρ frame trace filling
  inScope : judgement.Scoped frame trace filling call
  distinct : filling.Distinct
  asks : trace.Asks judgement.monitor call
  judged : filling judgement.slot = some call
  defined : Smt.Models ρ.σ (judgement.definitions frame)
  describes : judgement.Describes ρ frame trace filling

variable {ρ : Reading} {frame : Frame} {trace : Trace} {filling : Filling} {judgement : Judgement} {call : Nat}

set_option hygiene false in
local notation "inquiry" => trace.inquiry judgement.monitor call
set_option hygiene false in
local notation "excerpt" => judgement.excerpt filling

theorem Judgement.verdict_empty (placed : Placed ρ frame trace filling) (describes : judgement.Describes ρ frame trace filling)
    (empty : filling judgement.slot = none) : (judgement.verdict frame).eval ρ.σ = true := by
  simp only [Judgement.verdict, placed.named, Smt.eval_allOf, List.all_append, describes.filed, List.all_cons, Smt.eval_anyOf,
    List.any_cons, Smt.eval_negation, Judgement.guarded, placed.isAny, empty]
  rfl

/-- A text comes from a constant, an atom or a field. -/
theorem source_of_text {term : Actions.Term} {atoms picked text} (value : term.eval atoms picked = .text text none) :
    term = .constant (.text text none) ∨ .text text none ∈ atoms ∨ ∃ index, ∃ row ∈ picked index, .text text none ∈ row.fields := by
  have listed {values : List Actions.Value} {index} (own : values.getD index .none = .text text none) : .text text none ∈ values :=
    List.mem_of_getElem? (i := index) (by cases found : values[index]? <;> simp_all)
  cases term <;> simp only [Actions.Term.eval, Actions.Operation.apply, reduceCtorEq] at value
  · exact .inl (congrArg _ value)
  · exact .inr (.inl (listed value))
  · split at value
    next => contradiction
    next rows => exact .inr (.inr ⟨_, _, rows ▸ List.mem_cons_self, listed value⟩)
  · split at value <;> contradiction

private theorem any_zipWith {σ} {real : Sight → Bool} {further : Sight → Smt.Formula} : ∀ {picks : List Actions.Symbolic.Pick} {sights : List Sight},
    picks.map (·.picked.eval σ) = sights.map real →
    (List.zipWith (fun pick sight => Smt.allOf [pick.picked, further sight]) picks sights).any (·.eval σ) =
      sights.any fun sight => real sight && (further sight).eval σ
  | [], [], _ => rfl
  | _ :: _, _ :: _, same => by
    rw [List.map_cons, List.map_cons, List.cons.injEq] at same
    simp only [List.zipWith_cons_cons, List.any_cons, any_zipWith same.2, Smt.eval_allOf, List.all_cons, List.all_nil, Bool.and_true, same.1]

namespace Judging
variable (h : Judging ρ frame trace filling judgement call)
include h

theorem guarded_eval : (judgement.guarded frame).eval ρ.σ = (inquiry).guarded := by
  rw [Judgement.guarded, h.placed.isAny, h.judged, h.asks.guarded]; rfl

theorem verdict_eval : (judgement.verdict frame).eval ρ.σ = ((inquiry).filed && (!(inquiry).guarded || (judgement.admitted frame).eval ρ.σ)) := by
  simp only [Judgement.verdict, h.placed.named, Smt.eval_allOf, List.all_append, h.describes.filed, List.all_cons, Smt.eval_anyOf, List.any_cons,
    Smt.eval_negation, h.guarded_eval, h.judged, Option.all_some, List.any_nil, List.all_nil, Bool.or_false, Bool.and_true]

theorem may_guard (guarded : (inquiry).guarded) : ¬(judgement.guarded frame).isLiteral false := fun never =>
  Bool.false_ne_true ((Smt.Formula.eval_of_isLiteral _ never).symm.trans (h.guarded_eval.trans guarded))

theorem looking (guarded : (inquiry).guarded) {index key selector sights}
    (found : judgement.monitor.rule.core.selectors[index]? = some selector)
    (sighted : Sighted ρ trace filling judgement.monitor sights selector (inquiry).position ((inquiry).rows index key)) :
    Looking ρ frame trace filling judgement call index key selector sights :=
  have is := h.describes.inquiry call h.judged guarded
  ⟨h.placed, h.valid.2.2.2.resolve_left (h.may_guard guarded) _ (List.mem_of_getElem? found), h.inScope, h.distinct, h.asks, h.judged, found,
    fun _ member => is.known _ (List.mem_append_right _ (List.mem_flatMap.2 ⟨_, List.mem_of_getElem? found, member⟩)),
    is.agent, by rwa [h.asks.position] at sighted⟩

theorem atoms (guarded : (inquiry).guarded) (looks : judgement.monitor.late → (inquiry).LooksBack true excerpt) (index : Nat) :
    (judgement.atom index).Is ρ ((inquiry).atoms.getD index .none) := by
  have is := h.describes.inquiry call h.judged guarded
  refine is.atoms (fun lookup member lookback found => ?_) index
  have ⟨late, key⟩ := h.valid.2.2.1 lookup member
  have selector := (Actions.lookback_selector found).2
  have looking := h.looking guarded selector (is.lookups lookup member _ selector)
  refine ⟨_, ⟨?_, fun _ => looking.covers⟩, looks late _ _ (by rwa [Inquiry.rule, h.asks.own]) _ (by rwa [h.asks.own])⟩
  have step := congrArg (List.map (·.1)) <| looking.step (place := 0)
    (fun _ own => h.defined _ (List.mem_append_right _ (List.mem_flatMap.2 ⟨lookup, member, own⟩))) (by simp [selector]) rfl
  simpa only [List.map_map, Function.comp_def, Looking.real, List.isSome_find?, Judgement.lookupStep] using step

theorem selects (guarded : (inquiry).guarded) (index : Nat) : ∃ rows, Selects ρ ((judgement.step frame).picks index) rows ∧
    (index ∈ judgement.reads → rows.Perm ((inquiry).pickedIn excerpt index 0)) ∧ rows ⊆ (inquiry).rows index 0 := by
  cases found : judgement.monitor.rule.core.selectors[index]? with
  | none =>
    exact ⟨[], by simpa [Actions.Symbolic.Step.picks, Judgement.step, Judgement.stepOf, found] using .nil,
      by simp [Inquiry.pickedIn, Inquiry.rule, h.asks.own, found]⟩
  | some selector =>
    by_cases read : index ∈ judgement.reads
    · have looking := h.looking guarded found ((h.describes.inquiry call h.judged guarded).sights index read _ found)
      exact ⟨_, looking.selects (fun _ own => h.defined _ (List.mem_append_left _ own)) found (if_pos read), fun _ => looking.perm,
        fun _ member => ((Inquiry.mem_pickedIn looking.core).1 (looking.perm.mem_iff.1 member)).1⟩
    · exact ⟨[], by simpa [Actions.Symbolic.Step.picks, Judgement.step, Judgement.stepOf, found, read] using .nil, (absurd · read), List.nil_subset _⟩

theorem sourced_eval (guarded : (inquiry).guarded) (provenance : judgement.monitor.isProvenance) :
    (judgement.sourced frame).eval ρ.σ = (inquiry).sourced ((inquiry).pickedIn excerpt 0 0) := by
  have is := h.describes.inquiry call h.judged guarded
  obtain ⟨_, _, kind⟩ := Monitor.kind_of_isProvenance provenance
  have read : 0 ∈ judgement.reads := List.mem_append_right _ (by rw [kind]; exact List.mem_cons_self)
  have found : judgement.monitor.rule.core.selectors[0]? = some _ := Actions.kind_selector (by rw [Actions.Rule.kindSelectors, kind]; rfl)
  have looking := h.looking guarded found (is.sights 0 read _ found)
  have step : ((judgement.step frame).picks 0).map (·.picked.eval ρ.σ) = (judgement.sights 0).map fun sight => (looking.real sight).isSome := by
    simpa only [List.map_map, Function.comp_def, Judgement.step] using
      congrArg (List.map (·.1)) (looking.step (fun _ own => h.defined _ (List.mem_append_left _ own)) found (if_pos read))
  rw [Judgement.sourced, Inquiry.sourced, Smt.eval_allOf, List.all_map, h.asks.own, Bool.eq_iff_iff, List.all_eq_true, List.all_eq_true]
  refine forall₂_congr fun part member => ?_
  rw [Function.comp, Smt.eval_anyOf, List.any_cons, Smt.eval_negation, is.needs part (List.mem_range.1 member), any_zipWith step]
  cases sought : (inquiry).sought part with
  | none => rfl
  | some has =>
    have mentions := is.mentions part (List.mem_range.1 member) has sought
    simp only [Option.isSome_some, Bool.not_true, Bool.false_or, Option.all_some, List.any_eq_true, Bool.and_eq_true,
      Option.isSome_iff_exists, looking.real_eq]
    exact ⟨fun ⟨_, _, ⟨row, picked, filled⟩, holds⟩ => ⟨row, picked, mentions row picked _ filled ▸ holds⟩, fun ⟨row, picked, holds⟩ =>
      (looking.covers picked).imp fun _ ⟨member, filled⟩ => ⟨member, ⟨row, picked, filled⟩, (mentions row picked _ filled).trans holds⟩⟩

/-- The formula is the verdict on the excerpt, with the rest of a quota's total if there is one. -/
theorem admitted_eval (guarded : (inquiry).guarded) (looks : judgement.monitor.late → (inquiry).LooksBack true excerpt) :
    ∃ picked, (inquiry).Picks excerpt picked ∧ (judgement.admitted frame).eval ρ.σ = (inquiry).verdict fun index =>
      (if index = 0 then judgement.rest.toList.map fun rest =>
        { (default : Row) with agent := (inquiry).agent, amount := rest.eval ρ.σ, fields := [] } else []) ++ picked index := by
  have is := h.describes.inquiry call h.judged guarded
  obtain ⟨rows, each⟩ := Classical.axiomOfChoice (h.selects guarded)
  refine ⟨fun index => if index ∈ judgement.reads then rows index else (inquiry).pickedIn excerpt index 0,
    fun index => by dsimp only; split; exact (each index).2.1 ‹_›; rfl, ?_⟩
  have all index : Selects ρ (judgement.picks frame index) ((if index = 0 then judgement.rest.toList.map fun rest =>
      { (default : Row) with agent := (inquiry).agent, amount := rest.eval ρ.σ, fields := [] } else []) ++ rows index) := by
    unfold Judgement.picks
    split
    · cases judgement.rest
      · exact (each index).1
      · exact .keep (by simp) ⟨is.agent, rfl, fun _ => Actions.Symbolic.Value.none_is⟩ (each index).1
    · exact (each index).1
  have value test known (own : compared test ⊆ compared judgement.monitor.rule.when ++ compared judgement.monitor.rule.kind.check) :=
    Actions.Symbolic.condition_eval (call := judgement.call frame) (h.atoms guarded looks) all test known <| by
      refine fun left one right two x hx y hy first second => is.ordered _ _ ?_ ?_ x hx y hy rfl rfl
      case' refine_1 => have source := source_of_text first
      case' refine_2 => have source := source_of_text second
      all_goals
        rcases source with same | atom | ⟨index, row, member, field⟩
        · exact .inl (by rw [Inquiry.rule, h.asks.own, ← same]; exact own ‹_›)
        · exact .inr (.inl atom)
        · refine .inr (.inr ⟨index, row, (each index).2.2 ((List.mem_append.1 member).resolve_left fun rest => ?_), field⟩)
          obtain ⟨_, _, rfl⟩ := List.mem_map.1 (List.mem_ite_nil_right.1 rest).2
          cases field
  have known := is.known
  simp only [Actions.CoreRule.texts, List.forall_mem_append, Actions.Rule.core] at known
  simp only [Judgement.admitted, Smt.eval_anyOf, Smt.eval_allOf, List.any_cons, List.all_cons, List.any_nil, List.all_nil,
    Actions.Symbolic.Answer.eval_isTrue, Actions.Symbolic.Answer.eval_isFalse,
    condition_congr fun _ member => (known.1.1 _ member).2, condition_congr fun _ member => (known.1.2 _ member).2,
    value _ (fun _ member => (known.1.1 _ member).1) (List.subset_append_left ..),
    value _ (fun _ member => (known.1.2 _ member).1) (List.subset_append_right ..),
    apply_ite (Smt.Formula.eval ρ.σ), is.keyed, Inquiry.verdict, Inquiry.passes, Inquiry.rule, h.asks.own, Bool.or_false, Bool.and_true, Bool.and_assoc]
  have same (condition : Actions.Condition) (read : condition.reads ⊆ judgement.reads) (atoms) (first : Nat → List Row) :
      condition.eval atoms (fun index => first index ++
        if index ∈ judgement.reads then rows index else (inquiry).pickedIn excerpt index 0) =
      condition.eval atoms fun index => first index ++ rows index :=
    Actions.Condition.eval_congr fun _ own => by rw [if_pos (read own)]
  rw [same _ (List.subset_append_left ..), same _ (List.subset_append_right ..)]
  by_cases provenance : judgement.monitor.isProvenance
  case neg => rw [if_neg provenance, if_neg provenance]
  rw [if_pos provenance, if_pos provenance, h.sourced_eval guarded provenance, Option.isNone_iff_eq_none.1 (h.valid.2.1 provenance)]
  congr 3
  show _ = (inquiry).sourced (if 0 ∈ judgement.reads then _ else _)
  split
  next read =>
    have perm := (each 0).2.1 read
    exact Bool.eq_iff_iff.2 ⟨Inquiry.sourced_mono perm.symm.subset, Inquiry.sourced_mono perm.subset⟩
  next => rfl

/-- An allowed call has a support, with which the formula is true. -/
theorem of_admission (whole : judgement.rest = none) (allowed : (inquiry).allows)
    (rests : (inquiry).guarded → (inquiry).admits → (inquiry).LooksBack (inquiry).monitor.late excerpt ∧
      ∀ picked, (inquiry).Picks excerpt picked → (inquiry).verdict picked) : (judgement.verdict frame).eval ρ.σ = true := by
  rw [h.verdict_eval]
  rw [Inquiry.allows] at allowed
  cases guarded : (inquiry).guarded <;> simp only [guarded, Bool.and_eq_true, Bool.not_true, Bool.false_or] at allowed
  · simp [allowed.1]
  obtain ⟨looks, still⟩ := rests guarded allowed.2
  obtain ⟨picked, picks, value⟩ := h.admitted_eval guarded fun late => by rwa [h.asks.own, late] at looks
  simp [allowed.1, value, whole, still picked picks]

/-- A denied call has a support, with which the formula is false. A quota needs the total of any calls left out. -/
theorem of_denial (only : judgement.rest.isSome → judgement.monitor.isQuota)
    (whole : judgement.rest = none → (inquiry).leftOut excerpt = []) (denied : (inquiry).allows = false)
    (rests : (inquiry).guarded → (inquiry).admits = false → (inquiry).LooksBack true excerpt ∧
      ∀ picked, (inquiry).PicksOrTotals excerpt picked → (inquiry).verdict picked = false) :
    (judgement.verdict frame).eval ρ.σ = false := by
  rw [h.verdict_eval]
  cases filed : (inquiry).filed
  · rfl
  obtain ⟨guarded, denied⟩ : (inquiry).guarded ∧ (inquiry).admits = false := by simpa [Inquiry.allows, filed] using denied
  obtain ⟨looks, still⟩ := rests guarded denied
  obtain ⟨picked, picks, value⟩ := h.admitted_eval guarded fun _ => looks
  rw [guarded, value, still]
  · rfl
  intro index
  split
  next quota =>
    rw [← (h.asks.tidy.total_split quota.1 (picks 0)).1]
    simp only [if_true, total_append]
    cases rest : judgement.rest with
    | none => rw [whole rest]; rfl
    | some _ => rw [← (h.describes.inquiry call h.judged guarded).rest _ rest]; simp [total, Rat.add_zero]
  next other =>
    cases rest : judgement.rest with
    | none => simpa using picks index
    | some _ =>
      have : index ≠ 0 := fun first => other ⟨by rw [h.asks.own]; exact only (by simp [rest]), first⟩
      simpa [this] using picks index

end Judging

/-- If every call that a rule sees is in a slot, as in a bounded search, the formula is exactly its verdict. So
`unsat` leaves no such trace, and a model that describes a trace has that trace's verdicts. -/
theorem joined_exact (h : Judging ρ frame trace filling judgement call) (whole : judgement.rest = none)
    (all : ∀ earlier, (inquiry).Sees earlier → ∃ slot ∈ judgement.enablers, filling slot = some earlier) :
    (judgement.verdict frame).eval ρ.σ = (inquiry).allows := by
  have has {earlier} (seen : (inquiry).Sees earlier) : (excerpt).kept earlier ∧ ∀ selector, (excerpt).shown selector earlier := by
    obtain ⟨slot, member, filled⟩ := all earlier seen
    simpa [Judgement.excerpt] using ⟨⟨slot, filled⟩, fun _ => .inr ⟨slot, member, filled⟩⟩
  have rests {slots holds} : (inquiry).Rests slots holds → holds excerpt :=
    fun ⟨_, _, seen, each⟩ => each _ fun _ member => has (seen _ member)
  cases allowed : (inquiry).allows
  · refine h.of_denial (by simp [whole]) (fun _ => ?_) allowed fun _ denied => ?_
    · refine ite_eq_right_iff.2 fun _ => List.filter_eq_nil_iff.2 fun row member => ?_
      obtain ⟨_, found⟩ := Inquiry.selector_of_picked member
      simpa using Inquiry.still_picked member (has ⟨_, _, row, (h.asks.tidy.of_picked found member).1, rfl⟩)
    · have ⟨looks, _, still⟩ := rests (denial_rests h.asks.tidy denied)
      exact ⟨looks, still fun _ _ _ _ _ _ ⟨other, member, replaces⟩ => ⟨other, member, (has ⟨_, _, other, member, rfl⟩).1, replaces⟩⟩
  · exact h.of_admission whole allowed fun _ admitted => rests (admission_rests h.asks.tidy admitted)

end Veritool.Analysis
