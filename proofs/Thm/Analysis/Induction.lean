import Thm.Analysis.Join
import Thm.Analysis.Lemmas.Slots
import Thm.Analysis.Order

/-! If the query of a proof by induction is unsatisfiable, no trace of any length reaches its target. -/

namespace Veritool.Analysis
open Actions.Symbolic (Reading)
variable {attempt : Attempt} {trace : Trace} {last : Nat} {ρ : Reading} {filling : Filling} {goal : Judgement}

private theorem holds_of {judgement : Judgement} {support : List Nat}
    (each : ∀ earlier ∈ support, ∃ slot ∈ judgement.enablers, filling slot = some earlier) :
    (judgement.excerpt filling).Holds support := fun earlier member => by
  obtain ⟨slot, member, filled⟩ := each earlier member
  simpa [Judgement.excerpt] using ⟨⟨slot, filled⟩, fun _ => .inr ⟨slot, member, filled⟩⟩

/-- If `count` different calls stand in the slots from 1 to at most `count`, each of those slots has one of them. -/
private theorem full {calls : List Nat} {count slot : Nat} (nodup : calls.Nodup) (many : count ≤ calls.length)
    (each : ∀ call ∈ calls, ∃ slot, 0 < slot ∧ slot ≤ count ∧ filling slot = some call) (within : 0 < slot ∧ slot ≤ count) :
    ∃ call ∈ calls, filling slot = some call := by
  refine Classical.byContradiction fun none => ?_
  have := Actions.length_le_of_nodup (left := filling slot :: calls.map some) (right := (List.range' 1 count).map filling)
    (List.nodup_cons.2 ⟨by simpa [eq_comm] using none, List.pairwise_map.2 (nodup.imp (by simp))⟩) <| by
      simp only [List.forall_mem_cons, List.forall_mem_map]
      simp only [List.mem_map, List.mem_range'_1]
      exact ⟨⟨slot, by omega, rfl⟩, fun call member => (each call member).imp fun _ own => ⟨by omega, own.2.2⟩⟩
  simp at this
  omega

private theorem rest_claims (h : Judging ρ attempt.frame trace filling goal last) (first : filling 0 = some last)
    (quota : goal.monitor.isQuota) (guarded : (trace.inquiry goal.monitor last).guarded) (read : 0 ∈ goal.reads)
    (few : attempt.goalSlots.length ≤ goal.monitor.counted)
    (own : ∀ row ∈ ((trace.inquiry goal.monitor last).picked 0 0).take goal.monitor.counted,
      row ∈ (trace.inquiry goal.monitor last).pickedIn (goal.excerpt filling) 0 0 ∧
        ∃ slot ≤ attempt.goalSlots.length, filling slot = some row.start) :
    ∀ claim ∈ attempt.restClaims goal, claim.eval ρ.σ = true := by
  have is := h.describes.inquiry last h.judged guarded
  have tidy := h.asks.tidy
  simp only [Attempt.restClaims, List.forall_mem_flatMap, Option.mem_toList, List.forall_mem_cons]
  intro rest given
  have value := is.rest rest given
  refine ⟨by simpa [value] using (tidy.total_split (by rwa [h.asks.own]) (.refl _)).2, ?_, nofun⟩
  simp only [Smt.eval_anyOf, List.any_cons, List.any_nil, Bool.or_false, Bool.or_eq_true, Smt.eval_allOf, List.all_cons, Bool.and_eq_true]
  by_cases none : (trace.inquiry goal.monitor last).leftOut (goal.excerpt filling) = []
  · exact .inl (by simp [value, none, total])
  obtain ⟨missing, member⟩ := List.exists_mem_of_ne_nil _ none
  rw [Inquiry.leftOut, h.asks.own, if_pos quota, List.mem_filter, decide_eq_true_eq] at member
  obtain ⟨selector, found⟩ := Inquiry.selector_of_picked member.1
  have long : goal.monitor.counted ≤ ((trace.inquiry goal.monitor last).picked 0 0).length :=
    Nat.le_of_not_lt fun short => member.2 (own _ (by rw [List.take_of_length_le (by omega)]; exact member.1)).1
  have stands (row : Actions.Row) (member : row ∈ ((trace.inquiry goal.monitor last).picked 0 0).take goal.monitor.counted) :
      ∃ slot, 0 < slot ∧ slot ≤ attempt.goalSlots.length ∧ filling slot = some row.start :=
    (own row member).2.imp fun slot filled => ⟨Nat.pos_of_ne_zero fun zero => by
      have := (h.asks.sees ⟨_, _, _, (tidy.of_picked found (List.mem_of_mem_take member)).1, rfl⟩).2
      rw [zero, first, Option.some.injEq] at filled
      omega, filled⟩
  refine .inr ⟨?_, ?_⟩
  · obtain ⟨row, member⟩ := List.exists_mem_of_length_pos (l := ((trace.inquiry goal.monitor last).picked 0 0).take goal.monitor.counted)
      (by have := goal.monitor.counted_pos; rw [List.length_take]; omega)
    obtain ⟨_, _, _, _⟩ := stands row member
    simpa using List.ne_nil_of_length_pos (l := attempt.goalSlots) (by omega)
  rw [Inquiry.rule, h.asks.own] at found
  have looking := h.looking guarded found (is.sights 0 read _ found)
  have step := looking.step (fun _ own => h.defined _ (List.mem_append_left _ own)) found (if_pos read)
  simp only [List.all_map, List.all_eq_true, List.mem_filter, Bool.and_eq_true, decide_eq_true_eq]
  rintro ⟨pick, sight⟩ ⟨paired, within⟩
  obtain ⟨place, paired⟩ := List.mem_iff_getElem?.1 paired
  have ⟨one, two⟩ := List.getElem?_zip_eq_some.1 paired
  have same := congrArg (·[place]?.map (·.1)) step
  simp only [List.getElem?_map, show ((goal.stepOf attempt.frame _ _ _).picks 0)[place]? = _ from one, two, Option.map_some,
    Option.some.injEq] at same
  obtain ⟨_, listed, filled⟩ := full (calls := (((trace.inquiry goal.monitor last).picked 0 0).take goal.monitor.counted).map (·.start))
    (List.pairwise_map.2 ((tidy.sorted_picked.sublist (List.take_sublist ..)).imp Nat.ne_of_lt))
    (by rw [List.length_map, List.length_take]; omega) (List.forall_mem_map.2 stands) within
  obtain ⟨row, member, rfl⟩ := List.mem_map.1 listed
  exact same.trans (by rw [looking.real_eq.2 ⟨(own row member).1, filled⟩]; rfl)

private theorem seated (valid : attempt.Valid) (reached : attempt.ReachedBy trace last) (admits : attempt.Admits trace filling last) :
    Seated attempt.frame.layout trace filling := by
  have ⟨layout, slots, required, _⟩ := valid.2.2.2.2.2
  refine ⟨layout, reached.orderly, admits.distinct, fun filled => ⟨reached.orderly.opens (reached.reached (admits.reached _ _ filled)).1, ?_⟩,
    fun slot first => by rw [(by omega : slot = 0), admits.first]; rfl⟩
  obtain ⟨_, listed, member⟩ := admits.typed _ _ filled
  rwa [Layout.tools, List.getD, slots, listed]

/-- Rules that see one session reach no call of another. -/
private theorem inScope (valid : attempt.Valid) (reached : attempt.ReachedBy trace last) (admits : attempt.Admits trace filling last)
    {judgement call} (member : judgement ∈ attempt.judgements) (judged : filling judgement.slot = some call) :
    judgement.Scoped attempt.frame trace filling call := by
  intro one looks _ earlier filled
  obtain ⟨_ | _, alike⟩ := valid.2.2.2.2.2.2.2.2.2.resolve_left (Bool.eq_false_iff.1 one)
  case true => exact .inl (alike _ member looks)
  have same {call} (reaches : attempt.Reaches trace last call) : trace.session call = trace.session last := by
    induction reaches with
    | last => rfl
    | back reaches listed seen ih =>
      obtain ⟨_, member, rfl⟩ := List.mem_map.1 listed
      obtain ⟨_, _, _, isRow, rfl⟩ := seen
      have ⟨looks, inScope⟩ := (reached.asks _ member _ (reached.reached reaches).1).inScope _ _ _ isRow
      exact (inScope.resolve_left (Bool.eq_false_iff.1 (alike _ member looks))).trans ih
  exact .inr ((same (admits.reached _ _ filled)).trans (same (admits.reached _ _ judged)).symm)

private theorem last_claims (reached : attempt.ReachedBy trace last) (admits : attempt.Admits trace filling last)
    (placed : Placed ρ attempt.frame trace filling) : ∀ claim ∈ attempt.last, claim.eval ρ.σ = true :=
  List.forall_mem_map.2 fun slot member => by
    rw [implies_eval, placed.present, Smt.Formula.eval]
    cases filled : filling slot with
    | none => rfl
    | some call =>
      refine decide_eq_true ((placed.starts filled admits.first).2 (Nat.lt_of_le_of_ne (reached.reached (admits.reached _ _ filled)).2 ?_))
      exact fun same => Nat.ne_of_gt (List.mem_range'_1.1 member).1 (admits.distinct filled (same ▸ admits.first))

/-- A trace that reaches the target gives a model of the query. So after `unsat` there is none, of any length. -/
theorem induction_sound {facts : Smt.Script} (valid : attempt.Valid) (faithful : attempt.Faithful trace facts last)
    (unsat : Smt.Unsat (facts ++ attempt.script)) : ¬attempt.ReachedBy trace last := by
  intro reached
  obtain ⟨filling, admits, ⟨support, goalHas, stands⟩, assumed, settled⟩ := reached.fill valid
  obtain ⟨ρ, models, pinned, describes⟩ := faithful filling admits
  have scales := Layout.scales_of_sparse (filling := filling) valid.2.2.2.2.2.2.2.2.1
  have placed := pinned.placed (seated valid reached admits) scales
  have judging {judgement call} (member : judgement ∈ attempt.judgements) (judged : filling judgement.slot = some call) :
      Judging ρ attempt.frame trace filling judgement call :=
    ⟨valid.1 _ member, placed, inScope valid reached admits member judged, admits.distinct,
      reached.asks _ member _ (reached.reached (admits.reached _ _ judged)).1, judged,
      fun _ own => models _ (List.mem_append_right _ (List.mem_flatMap.2 ⟨_, member, own⟩)), describes _ member⟩
  refine unsat ⟨ρ.σ, ?_⟩
  simp only [Attempt.script, Smt.models_append, models_assertions] at models ⊢
  refine ⟨models.1, ⟨⟨pinned.models (seated valid reached admits) scales, last_claims reached admits placed⟩, models.2⟩, ?_⟩
  simp only [Attempt.claims, List.forall_mem_append, List.forall_mem_map, List.forall_mem_flatMap, List.forall_mem_cons]
  refine ⟨fun judgement member => ?_, fun goal member => ?_⟩
  · have describes := describes _ (Attempt.assumed_mem member)
    cases judged : filling judgement.slot with
    | none => exact Judgement.verdict_empty placed describes judged
    | some call =>
      obtain ⟨support, has, each⟩ := assumed judgement member call judged
      have ⟨isCall, before⟩ := reached.reached (admits.reached _ _ judged)
      refine (judging (Attempt.assumed_mem member) judged).of_admission (Option.isNone_iff_eq_none.1 (valid.2.1 _ member))
        (reached.allowed _ member _ isCall ?_) fun guarded admitted => has ?_ admitted _ (holds_of each)
      · split
        next zero => exact Option.some.inj (judged.symm.trans (zero ▸ admits.first))
        next other => exact Nat.lt_of_le_of_ne before fun same => other (admits.distinct judged (same ▸ admits.first))
      · exact Bool.eq_false_iff.2 ((judging (Attempt.assumed_mem member) judged).may_guard guarded)
  have ⟨slot, enables, rest, ofQuota⟩ := valid.2.2.1 goal member
  rw [Option.mem_toList] at member
  have h := judging (Attempt.goal_mem member) (slot ▸ admits.first)
  have denied := reached.denied goal member
  have holds : (goal.excerpt filling).Holds support := holds_of fun _ own => (stands _ own).imp fun slot ⟨short, filled⟩ =>
    ⟨by simpa using List.all_eq_true.1 enables slot (List.mem_range.2 (by omega)), filled⟩
  constructor
  · rw [Smt.eval_negation, h.of_denial (rest ▸ id) (fun none => ?_) denied fun _ denied => ?_]
    · rfl
    · simp [Inquiry.leftOut, h.asks.own, ← rest, none]
    · exact have ⟨looks, _, still⟩ := goalHas goal member denied _ holds; ⟨looks, still (settled goal member)⟩
  by_cases given : goal.rest.isSome
  case neg => simp [Attempt.restClaims, Option.not_isSome_iff_eq_none.1 given]
  have ⟨few, unfiled, read⟩ := ofQuota given
  have filed : (trace.inquiry goal.monitor last).filed := by
    simpa [List.isEmpty_iff.1 unfiled, h.judged] using h.describes.filed.symm
  obtain ⟨guarded, denied⟩ : (trace.inquiry goal.monitor last).guarded ∧ (trace.inquiry goal.monitor last).admits = false := by
    simpa [Inquiry.allows, filed] using denied
  have first excerpt holds := (goalHas goal member denied excerpt holds).2.1
  simp only [h.asks.own, ← rest, given, true_imp_iff] at first
  refine rest_claims h admits.first (rest ▸ given) guarded read few fun row own => ⟨first _ holds own, stands _ ?_⟩
  obtain ⟨_, found⟩ := Inquiry.selector_of_picked (List.mem_of_mem_take own)
  simpa using ((Inquiry.mem_pickedIn found).1 (first { kept := support.contains } (by simp [Excerpt.Holds]) own)).2.2.1

end Veritool.Analysis
