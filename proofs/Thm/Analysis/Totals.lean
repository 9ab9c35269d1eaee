import Thm.Analysis.Join
import Thm.Analysis.Order
import Thm.Analysis.Quotas

/-! If the queries of a proof about a sum are unsatisfiable, the goal denies no call that the other rules allow. -/

namespace Veritool.Analysis
open Actions.Symbolic (Reading)

/-- **What is trusted of a query.** Some assignment that gives the slots their own values describes these calls' data,
and makes the definitions and the facts true. -/
def Sequence.Faithful (sequence : Sequence) (trace : Trace) (calls : List Nat) : Prop :=
  ∃ ρ : Reading, Smt.Models ρ.σ (sequence.facts ++ sequence.definitions) ∧ Pinned ρ sequence.frame trace (calls[·]?) (↑·) ∧
    ∀ judgement ∈ sequence.judgements, judgement.Describes ρ sequence.frame trace (calls[·]?)

/-- The first query is faithful to the last call, and each other to any of the calls that the goal adds up, in their order. -/
def Totals.Faithful (totals : Totals) (trace : Trace) (last : Nat) : Prop :=
  totals.alone.Faithful trace [last] ∧ ∀ part ∈ totals.parts.tail, ∀ calls : List Nat, calls.length = part.1.goal.slot + 1 →
    calls.Pairwise (· < ·) → (∀ call ∈ calls, call ∈ trace.added totals.goal last ∧ trace.tool call ∈ totals.slot) →
      part.1.Faithful trace calls

/-- The rules that are kept have allowed each call up to `last`, which is of a tool that the goal guards. -/
structure Totals.KeptBy (totals : Totals) (trace : Trace) (last : Nat) : Prop where
  isCall : trace.isCall last
  tool : trace.tool last ∈ totals.slot
  orderly : trace.Orderly true
  asks : ∀ monitor ∈ totals.goal :: totals.kept, ∀ call, trace.isCall call → trace.Asks monitor call
  charges : ∀ monitor ∈ totals.goal :: totals.others, ∀ call ≤ last, trace.isCall call → trace.Charges monitor call
  allowed : ∀ monitor ∈ totals.kept, ∀ call ≤ last, trace.isCall call → (trace.inquiry monitor call).allows

variable {ρ : Reading} {frame : Frame} {trace : Trace} {filling : Filling} {judgement : Judgement} {call last : Nat}

namespace Judging
variable (h : Judging ρ frame trace filling judgement call) (adds : judgement.monitor.Adds)
include h adds

private theorem own_atoms (guarded : (trace.inquiry judgement.monitor call).guarded) :
    ∀ index, ((judgement.call frame).atom index).Is ρ ((trace.inquiry judgement.monitor call).atoms.getD index .none) :=
  h.atoms guarded (by simp [adds.2.1])

theorem governs_eval : (judgement.governs frame).eval ρ.σ = (trace.inquiry judgement.monitor call).governed := by
  simp only [Judgement.governs, Smt.eval_allOf, List.all_cons, List.all_nil, Bool.and_true, h.guarded_eval,
    Inquiry.governed, Smt.eval_negation, Actions.Symbolic.Answer.eval_isFalse]
  cases guarded : (trace.inquiry judgement.monitor call).guarded
  · rfl
  have is := h.describes.inquiry call h.judged guarded
  have known text (member : text ∈ judgement.monitor.rule.when.texts) := is.known text (List.mem_append_left _ (List.mem_append_left _ member))
  have compares term (member : term ∈ Actions.Symbolic.compared judgement.monitor.rule.when) {text}
      (value : term.eval (trace.inquiry judgement.monitor call).atoms (fun _ => []) = .text text none) :
      (trace.inquiry judgement.monitor call).Compares (.text text none) := by
    rcases source_of_text value with rfl | atom | ⟨_, _, none, _⟩
    · exact .inl (by rw [Inquiry.rule, h.asks.own]; exact List.mem_append_left _ member)
    · exact .inr (.inl atom)
    · cases none
  rw [condition_congr fun _ member => (known _ member).2,
    Actions.Symbolic.condition_eval (picked := fun _ => []) (h.own_atoms adds guarded) (fun _ => .nil) _ (fun _ member => (known _ member).1)
      fun _ one _ two x hx y hy first second => is.ordered _ _ (compares _ one first) (compares _ two second) x hx y hy rfl rfl,
    Inquiry.applies, Inquiry.rule, h.asks.own]
  rfl

theorem value_eval (governed : (trace.inquiry judgement.monitor call).governed) {value}
    (given : (trace.inquiry judgement.monitor call).value = some value) : (judgement.value frame).eval ρ.σ = value := by
  have guarded := (Bool.and_eq_true_iff.1 governed).1
  have same (term : Actions.Term) : (Actions.Symbolic.term frame.code (judgement.call frame) (fun _ => []) term).number =
      (Actions.Symbolic.term ρ.code (judgement.call frame) (fun _ => []) term).number := by
    induction term with
    | constant value => cases value <;> rfl
    | arithmetic _ _ _ left right => simp only [Actions.Symbolic.term, Actions.Symbolic.Value.arithmetic, left, right]
    | _ => rfl
  rw [Inquiry.value, h.asks.own] at given
  rw [Judgement.value, same]
  refine (Actions.Symbolic.term_is (picked := fun _ => []) (h.own_atoms adds guarded) (fun _ => .nil) _ fun text member => ?_).number _ given
  refine ((h.describes.inquiry call h.judged guarded).known text (List.mem_append_left _ (List.mem_append_right _ ?_))).1
  rw [Actions.Rule.core, adds.1]
  exact List.mem_append_left _ (List.mem_append_left _ member)

omit h in
private theorem reads_first : 0 ∈ judgement.reads := by
  rw [Judgement.reads, adds.1]
  simp [Actions.Kind.check, Actions.Condition.reads, Actions.Term.reads]

/-- Nothing cancels a call that a quota counts, so it is counted whichever others are in the slots. -/
theorem counts_eval (governed : (trace.inquiry judgement.monitor call).governed) {slot earlier} (filled : filling slot = some earlier) :
    (judgement.counts frame slot).eval ρ.σ ↔ earlier ∈ (trace.inquiry judgement.monitor call).counted := by
  have guarded := (Bool.and_eq_true_iff.1 governed).1
  have ⟨selector, found, _, _, plain, running⟩ := adds.selector
  have looking := h.looking guarded found ((h.describes.inquiry call h.judged guarded).sights 0 (reads_first adds) _ found)
  have step := congrArg (fun picks => (picks.map (·.1)).zip (judgement.sights 0)) <|
    looking.step (fun _ own => h.defined _ (List.mem_append_left _ own)) found (if_pos (reads_first adds))
  have formula : (judgement.counts frame slot).eval ρ.σ = (judgement.sights 0).any fun sight => sight.slot == slot && (looking.real sight).isSome := by
    replace step := congrArg (List.any · fun pair => pair.2.slot == slot && pair.1) step
    simpa [Judgement.counts, Judgement.step, List.zip_map_left, List.zip_eq_zipWith (l₁ := judgement.sights 0), List.any_filter,
      Function.comp_def, -List.any_eq_true] using step
  simp only [formula, List.any_eq_true, Bool.and_eq_true, beq_iff_eq, Option.isSome_iff_exists, looking.real_eq, Inquiry.counted, List.mem_map]
  constructor
  · rintro ⟨_, _, rfl, row, picked, same⟩
    have ⟨isRow, eligible, _⟩ := (Inquiry.mem_pickedIn looking.core).1 picked
    exact ⟨row, (Inquiry.mem_picked looking.core).2 ⟨isRow, eligible, by simp [Actions.Selector.cancels, plain]⟩,
      Option.some.inj (same.symm.trans filled)⟩
  · rintro ⟨row, picked, rfl⟩
    have ⟨isRow, eligible, free⟩ := (Inquiry.mem_picked looking.core).1 picked
    have limiting : limits selector := bne_iff_ne.2 fun same => by simp [same] at running
    have shown : row ∈ (trace.inquiry judgement.monitor call).pickedIn (judgement.excerpt filling) 0 0 :=
      (Inquiry.mem_pickedIn looking.core).2 ⟨isRow, eligible, by simpa [Judgement.excerpt] using ⟨slot, filled⟩,
        by simp [Judgement.excerpt, limiting], by simp [Actions.Selector.cancels, plain]⟩
    have ⟨sight, member, own⟩ := looking.covers shown
    exact ⟨sight, member, h.distinct own filled, row, shown, own⟩

end Judging

variable {totals : Totals} {sequence : Sequence} {calls : List Nat}

/-- Calls that were allowed meet the premises of a query. So after `unsat`, an assignment that describes them makes a claim false. -/
private theorem refuted {others claims} (valid : sequence.Valid totals.goal totals.kept calls.length others)
    (known : ∀ other ∈ others, other.1 ∈ totals.kept) (kept : totals.KeptBy trace last) (sorted : calls.Pairwise (· < ·))
    (real : ∀ call ∈ calls, (call ≤ last ∧ trace.isCall call) ∧ trace.tool call ∈ totals.slot)
    (faithful : sequence.Faithful trace calls) (unsat : Smt.Unsat (sequence.query claims)) :
    ∃ ρ : Reading, ¬claims.all (·.eval ρ.σ) ∧ ∀ judgement ∈ sequence.judgements, ∀ call, calls[judgement.slot]? = some call →
      Judging ρ sequence.frame trace (calls[·]?) judgement call := by
  obtain ⟨own, length, listed, each, assumed, fits, layout⟩ := valid
  obtain ⟨ρ, models, pinned, describes⟩ := faithful
  have distinct : Filling.Distinct (calls[·]?) := fun one two =>
    (List.getElem?_inj (List.getElem?_eq_some_iff.1 one).1 (sorted.imp Nat.ne_of_lt)).1 (one.trans two.symm)
  have seated : Seated sequence.frame.layout trace (calls[·]?) := by
    refine ⟨fits, layout ▸ kept.orderly, distinct, fun filled => (real _ (List.mem_of_getElem? filled)).imp (kept.orderly.opens ·.2) fun tool => ?_,
      fun _ short => by rw [List.getElem?_eq_getElem (by rwa [layout] at short)]; rfl⟩
    rwa [layout, Layout.tools, List.getD, List.getElem?_replicate, if_pos (List.getElem?_eq_some_iff.1 filled).1]
  have scales : sequence.frame.layout.Scales (calls[·]?) (↑·) := Layout.scales_of_sparse (by rw [layout])
  have placed := pinned.placed seated scales
  have judging judgement (member : judgement ∈ sequence.judgements) call (judged : calls[judgement.slot]? = some call) :
      Judging ρ sequence.frame trace (calls[·]?) judgement call := by
    refine ⟨(each _ member).1, placed, fun one => (by rw [layout] at one; cases one), distinct,
      kept.asks _ ?_ _ (real _ (List.mem_of_getElem? judged)).1.2, judged,
      fun _ own => models _ (List.mem_append_right _ (List.mem_flatMap.2 ⟨_, member, own⟩)), describes _ member⟩
    simp only [Sequence.judgements, List.mem_append, List.mem_cons] at member ⊢
    rcases member with (rfl | other) | member
    · exact .inl own
    · exact .inr (known _ (listed ▸ List.mem_map_of_mem other))
    · exact .inr (assumed _ member).1
  refine ⟨ρ, fun claimed => unsat ⟨ρ.σ, ?_⟩, judging⟩
  rw [Sequence.query, Smt.models_append, Smt.models_append, Sequence.assertions, models_assertions]
  refine ⟨⟨pinned.models seated scales, models⟩, ?_⟩
  simp only [Sequence.premises, List.forall_mem_append, List.forall_mem_map, List.mem_range]
  refine ⟨⟨fun slot short => ?_, fun judgement member => ?_⟩, List.all_eq_true.1 claimed⟩
  · have one := List.getElem?_eq_getElem (l := calls) (i := slot) (by omega)
    have two := List.getElem?_eq_getElem (l := calls) (i := slot + 1) (by omega)
    simpa [placed.named, placed.present, one, earlier_eval, placed.starts one two] using List.pairwise_iff_getElem.1 sorted slot (slot + 1) _ _ (by omega)
  have all : judgement ∈ sequence.judgements := List.mem_append_right _ member
  cases judged : calls[judgement.slot]? with
  | none => exact Judgement.verdict_empty placed (describes _ all) judged
  | some call =>
    have h := judging _ all _ judged
    have ⟨⟨before, isCall⟩, _⟩ := real _ (List.mem_of_getElem? judged)
    refine h.of_admission (Option.isNone_iff_eq_none.1 (each _ all).2) (kept.allowed _ (assumed _ member).1 _ before isCall) fun _ admitted => ?_
    obtain ⟨_, fits, _, holds⟩ := admission_rests h.asks.tidy admitted
    rw [h.asks.own, (assumed _ member).2] at fits
    cases fits
    exact holds _ (List.forall_mem_nil _)

section
variable (valid : totals.Valid) (faithful : totals.Faithful trace last) (unsat : ∀ part ∈ totals.parts, Smt.Unsat (part.1.query part.2))
  (kept : totals.KeptBy trace last)
include valid kept

private theorem of_added (member : call ∈ trace.added totals.goal last) : (call ≤ last ∧ trace.isCall call) ∧ trace.tool call ∈ totals.slot := by
  obtain member | same := List.mem_append.1 member
  · have ⟨before, isCall, tool, _⟩ := (kept.asks _ List.mem_cons_self _ kept.isCall).of_counted valid.1 member
    exact ⟨⟨Nat.le_of_lt before, isCall⟩, tool⟩
  · rw [List.mem_singleton.1 same]
    exact ⟨⟨Nat.le_refl _, kept.isCall⟩, kept.tool⟩

include faithful unsat

private theorem refuted_part {others claims} (part : (sequence, claims) ∈ totals.parts.tail)
    (own : sequence.Valid totals.goal totals.kept calls.length others) (known : ∀ other ∈ others, other.1 ∈ totals.kept)
    (sorted : calls.Pairwise (· < ·)) (added : ∀ call ∈ calls, call ∈ trace.added totals.goal last) :
    ∃ ρ : Reading, ¬claims.all (·.eval ρ.σ) ∧ ∀ judgement ∈ sequence.judgements, ∀ call, calls[judgement.slot]? = some call →
      Judging ρ sequence.frame trace (calls[·]?) judgement call :=
  refuted own known kept sorted (fun _ member => of_added valid kept (added _ member))
    (faithful.2 _ part calls own.2.1.symm sorted fun _ member => ⟨added _ member, (of_added valid kept (added _ member)).2⟩)
    (unsat (sequence, claims) (List.mem_of_mem_tail part))

/-- The first query leaves only the sum as a reason to deny. -/
private theorem passes_alone : (trace.inquiry totals.goal last).filed ∧
    ((trace.inquiry totals.goal last).guarded → ∃ picked, (trace.inquiry totals.goal last).verdict picked) := by
  obtain ⟨ρ, fails, judging⟩ := refuted (calls := [last]) valid.2.1 (List.forall_mem_nil _) kept (List.pairwise_singleton ..)
    (List.forall_mem_singleton.2 ⟨⟨Nat.le_refl _, kept.isCall⟩, kept.tool⟩) faithful.1
    (unsat (totals.alone, totals.alone.alone) List.mem_cons_self)
  have ⟨own, slot, _⟩ := valid.2.1
  have h := judging totals.alone.goal List.mem_cons_self last (by rw [Nat.succ.inj slot]; rfl)
  simp only [Sequence.alone, List.all_cons, List.all_nil, Bool.and_true, Smt.eval_negation, Bool.not_eq_true, Bool.not_eq_false',
    h.verdict_eval, Bool.and_eq_true] at fails
  rw [← own]
  refine ⟨fails.1, fun guarded => ?_⟩
  obtain ⟨_, _, value⟩ := h.admitted_eval guarded (by simp [own, valid.1.2.1])
  exact ⟨_, value.symm.trans (by simpa [guarded] using fails.2)⟩

private theorem groups (governed : (trace.inquiry totals.goal last).governed) {group : Group} (member : group ∈ totals.groups) :
    trace.Groups group.monitor (trace.added totals.goal last) := by
  intro first one second two before governsFirst governsSecond near
  have ⟨adds, known, _, pair, triple⟩ := valid.2.2.2.1 group member
  have counted {call} (member : call ∈ trace.added totals.goal last) (other : call < last) : call ∈ (trace.inquiry totals.goal last).counted :=
    (List.mem_append.1 member).resolve_right (by simp; omega)
  have seen {sequence : Sequence} {calls : List Nat} (part : sequence ∈ [group.pair, group.triple])
      (own : sequence.Valid totals.goal totals.kept (calls ++ [last]).length [(group.monitor, 0), (group.monitor, 1)])
      (sorted : (calls ++ [last]).Pairwise (· < ·)) (added : ∀ call ∈ calls, call ∈ (trace.inquiry totals.goal last).counted)
      (zero : (calls ++ [last])[0]? = some first) (next : (calls ++ [last])[1]? = some second) :
      first ∈ (trace.inquiry group.monitor second).counted := by
    obtain ⟨ρ, fails, judging⟩ := refuted_part valid faithful unsat kept (claims := sequence.unseen group.monitor)
      (List.mem_append_left _ (List.mem_flatMap.2 ⟨group, member, List.mem_map.2 ⟨_, part, rfl⟩⟩)) own (by simpa using known) sorted
      fun _ member => (List.mem_append.1 member).elim (List.mem_append_left _ <| added _ ·) (List.mem_append_right _)
    obtain ⟨goal, length, listed, _, _, _, layout⟩ := own
    replace length : sequence.goal.slot = calls.length := by simpa using length
    simp only [List.map_eq_cons_iff, List.map_eq_nil_iff, Prod.mk.injEq] at listed
    obtain ⟨a, _, others, ⟨aOwn, aSlot⟩, b, _, rfl, ⟨bOwn, bSlot⟩, rfl⟩ := listed
    have hg := judging sequence.goal List.mem_cons_self last (by simp [length])
    have ha := judging a (by simp [Sequence.judgements, others]) first (aSlot ▸ zero)
    have hb := judging b (by simp [Sequence.judgements, others]) second (bSlot ▸ next)
    refine Classical.byContradiction fun unseen => fails ?_
    simp only [Sequence.unseen, others, List.all_eq_true, List.forall_mem_append, List.forall_mem_cons, List.forall_mem_map,
      hg.governs_eval (goal ▸ valid.1), ha.governs_eval (aOwn ▸ adds), hb.governs_eval (bOwn ▸ adds), goal, aOwn, bOwn,
      List.drop_succ_cons, List.drop_zero, List.mem_range, length, Smt.eval_negation, Bool.not_eq_true', Option.mem_toList]
    refine ⟨⟨⟨fun slot short => ?_, governed, governsFirst, governsSecond, List.forall_mem_nil _⟩, fun piece given => ?_⟩, ?_,
      List.forall_mem_nil _⟩
    · exact (hg.counts_eval (goal ▸ valid.1) (goal ▸ governed) ((List.getElem?_append_left short).trans (List.getElem?_eq_getElem short))).2
        (goal ▸ added _ (List.getElem_mem _))
    · have timed := hb.placed.timed (by rw [layout])
      simpa [(timed 0 _ zero).1, (timed 1 _ next).1, ← Rat.intCast_sub, Rat.intCast_lt_intCast] using near piece given
    · exact Bool.eq_false_iff.2 fun counts => unseen (bOwn ▸ (hb.counts_eval (bOwn ▸ adds) (bOwn ▸ governsSecond) zero).1 counts)
  obtain sooner | rfl := Nat.lt_or_eq_of_le (of_added valid kept two).1.1
  · exact seen (calls := [first, second]) (by simp) triple (by simp; omega) (by simpa using ⟨counted one (by omega), counted two sooner⟩) rfl rfl
  · exact seen (calls := [first]) List.mem_cons_self pair (by simpa) (by simpa using counted one before) rfl rfl

private theorem small (member : call ∈ trace.added totals.goal last) (governed : (trace.inquiry totals.goal call).governed) :
    (if totals.goal.allowed totals.others = 0 then 1 else totals.goal.allowed totals.others) * (trace.inquiry totals.goal call).amount ≤
      totals.goal.quota.max * (totals.others.map (trace.inquiry · call |>.share)).sum := by
  have ⟨⟨before, isCall⟩, _⟩ := of_added valid kept member
  have quotas : ∀ other ∈ totals.others, other.Adds ∧ other ∈ totals.kept :=
    List.forall_mem_map.2 fun group member => (valid.2.2.2.1 group member).imp_right And.left
  obtain none | ⟨value, given, same⟩ : (trace.inquiry totals.goal call).amount = 0 ∨
      ∃ value, (trace.inquiry totals.goal call).value = some value ∧ (trace.inquiry totals.goal call).amount = value := by
    unfold Inquiry.amount
    cases (trace.inquiry totals.goal call).value <;> simp <;> grind only [Rat.max_def]
  · rw [none, Rat.mul_zero]
    exact Rat.mul_nonneg valid.1.2.2.2.2.1 (sum_nonneg fun _ _ => Inquiry.share_nonneg)
  obtain ⟨ρ, fails, judging⟩ := refuted_part valid faithful unsat kept (calls := [call]) (List.mem_append_right _ List.mem_cons_self) valid.2.2.1
    (List.forall_mem_map.2 fun _ member => (quotas _ member).2) (List.pairwise_singleton ..) (List.forall_mem_singleton.2 member)
  have ⟨goal, slot, listed, _⟩ := valid.2.2.1
  have monitors : totals.covers.others.map (·.monitor) = totals.others := by simpa [Function.comp_def] using congrArg (List.map (·.1)) listed
  have hg := judging totals.covers.goal List.mem_cons_self call (by rw [Nat.succ.inj slot]; rfl)
  have shares : (totals.covers.others.map fun other => (Smt.Term.choose (other.governs totals.covers.frame) (other.value totals.covers.frame) (.num 0)).eval ρ.σ) =
      totals.others.map (trace.inquiry · call |>.share) := by
    rw [← monitors, List.map_map]
    refine List.map_congr_left fun other member => ?_
    obtain ⟨_, _, first⟩ := List.mem_map.1 (listed ▸ List.mem_map_of_mem member)
    have ⟨adds, known⟩ := quotas _ (monitors ▸ List.mem_map_of_mem member)
    have h := judging other (List.mem_append_left _ (List.mem_cons_of_mem _ member)) call (by rw [← (Prod.mk.inj first).2]; rfl)
    simp only [Smt.Term.eval_choose, h.governs_eval adds, Function.comp, Inquiry.share, Smt.Term.eval]
    exact ite_congr rfl (fun governed => h.value_eval adds governed
      (Inquiry.fits (h.asks.own.symm ▸ adds) (kept.allowed _ known _ before isCall) governed).1) fun _ => rfl
  simpa only [Sequence.tooLarge, List.all_cons, List.all_nil, hg.governs_eval (goal ▸ valid.1), goal, governed, Bool.true_and, Bool.and_true,
    Smt.Formula.eval, Smt.Term.eval, List.map_map, Function.comp_def, shares, monitors, decide_eq_true_eq, Rat.not_lt, same,
    hg.value_eval (goal ▸ valid.1) (goal ▸ governed) (goal ▸ given)] using fails

/-- After `unsat` to each query, the goal allows any call that the other rules do, in a trace of any length that keeps them. -/
theorem totals_sound : (trace.inquiry totals.goal last).allows := by
  have ⟨filed, passes⟩ := passes_alone valid faithful unsat kept
  have charges := kept.charges _ List.mem_cons_self _ (Nat.le_refl _) kept.isCall
  cases guarded : (trace.inquiry totals.goal last).guarded <;> simp only [Inquiry.allows, filed, guarded, Bool.true_and, Bool.not_true, Bool.false_or]
  · rfl
  obtain ⟨_, passes⟩ := passes guarded
  rw [Inquiry.admits]
  rw [Inquiry.verdict_quota (charges.own.symm ▸ valid.1)] at passes ⊢
  refine passes.imp_right fun ⟨applies, value, given, positive, _⟩ => ⟨applies, value, given, positive, ?_⟩
  have governed : (trace.inquiry totals.goal last).governed := by simp [Inquiry.governed, guarded, applies.1]
  have := sum_bounded (others := totals.others) charges.toAsks (fun _ before _ => kept.orderly.clock rfl (Nat.le_of_lt before)) valid.1
    (List.forall_mem_map.2 fun group member =>
      have ⟨adds, known, covered, _⟩ := valid.2.2.2.1 group member
      ⟨adds, covered, groups valid faithful unsat kept governed member, fun _ added =>
        have ⟨⟨before, isCall⟩, _⟩ := of_added valid kept added
        ⟨kept.charges _ (List.mem_cons_of_mem _ (List.mem_map_of_mem member)) _ before isCall, kept.allowed _ known _ before isCall⟩⟩)
    fun _ member => small valid faithful unsat kept member <| (List.mem_append.1 member).elim
      (fun member => have ⟨row, member, same⟩ := List.mem_map.1 member; same ▸ (charges.charged row member).1)
      fun same => List.mem_singleton.1 same ▸ governed
  rwa [Trace.added, List.map_append, List.sum_append, List.map_singleton, List.sum_singleton, ← charges.total_eq,
    Inquiry.amount_eq given positive, ← congrArg (·.quota.max) charges.own] at this

end
end Veritool.Analysis
