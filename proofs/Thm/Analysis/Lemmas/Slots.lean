import Thm.Analysis.Faithful
import Thm.Analysis.Lemmas.Filling
import Thm.Analysis.Support

/-! A trace that reaches an attempt's target can fill its slots, so that every verdict has its support. -/

namespace Veritool.Analysis
open Actions (Row)

/-- The call at `last` is what the attempt looks for. -/
structure Attempt.ReachedBy (attempt : Attempt) (trace : Trace) (last : Nat) : Prop where
  orderly : trace.Orderly attempt.frame.layout.timed
  isCall : trace.isCall last
  tool : trace.tool last ∈ attempt.target
  asks : ∀ judgement ∈ attempt.judgements, ∀ call, trace.isCall call → trace.Asks judgement.monitor call
  alive : ∀ call < last, trace.isCall call → trace.tool call ∉ attempt.dead
  /-- A rule that is assumed of slot 0 allows the call, and one that is assumed of another slot allows each earlier call. -/
  allowed : ∀ judgement ∈ attempt.assumed, ∀ call, trace.isCall call → (if judgement.slot = 0 then call = last else call < last) →
    (trace.inquiry judgement.monitor call).allows
  denied : ∀ goal ∈ attempt.goal, (trace.inquiry goal.monitor last).allows = false

variable {attempt : Attempt} {trace : Trace} {last call earlier : Nat} {judgement goal : Judgement}

abbrev Attempt.Reaches (attempt : Attempt) (trace : Trace) (last : Nat) : Nat → Prop :=
  trace.Reaches (attempt.judgements.map (·.monitor)) last

theorem Attempt.goal_mem (own : attempt.goal = some goal) : goal ∈ attempt.judgements := by simp [judgements, own]

theorem Attempt.assumed_mem (member : judgement ∈ attempt.assumed) : judgement ∈ attempt.judgements := List.mem_append_right _ member

theorem Trace.Asks.sees {monitor} (asks : trace.Asks monitor call) (seen : (trace.inquiry monitor call).Sees earlier) :
    trace.isCall earlier ∧ earlier < call := by
  obtain ⟨_, _, _, member, rfl⟩ := seen
  exact ⟨(asks.rows _ _ _ member).1, by simpa only [asks.position] using asks.tidy.before _ _ _ member⟩

def Attempt.GoalHas (attempt : Attempt) (trace : Trace) (last : Nat) (support : List Nat) : Prop :=
  ∀ goal, attempt.goal = some goal → (trace.inquiry goal.monitor last).admits = false → ∀ excerpt : Excerpt, excerpt.Holds support →
    let inquiry := trace.inquiry goal.monitor last
    inquiry.LooksBack true excerpt ∧
      (inquiry.monitor.isQuota → (inquiry.picked 0 0).take inquiry.monitor.counted ⊆ inquiry.pickedIn excerpt 0 0) ∧
      (inquiry.Settled excerpt → ∀ picked, inquiry.PicksOrTotals excerpt picked → inquiry.verdict picked = false)

def Attempt.AssumedHas (attempt : Attempt) (trace : Trace) (judgement : Judgement) (call : Nat) (support : List Nat) : Prop :=
  let inquiry := trace.inquiry judgement.monitor call
  (judgement.guarded attempt.frame).isLiteral false = false → inquiry.admits → ∀ excerpt : Excerpt, excerpt.Holds support →
    inquiry.LooksBack inquiry.monitor.late excerpt ∧ ∀ picked, inquiry.Picks excerpt picked → inquiry.verdict picked

/-- For the goal, `other` took back the approval that `call` gave. -/
def Attempt.TakesBack (attempt : Attempt) (trace : Trace) (last other call : Nat) : Prop :=
  ∃ goal, attempt.goal = some goal ∧ ∃ selector, (trace.inquiry goal.monitor last).rule.kindSelectors[0]? = some selector ∧
    ∃ row ∈ (trace.inquiry goal.monitor last).rows 0 0, ∃ resetter ∈ (trace.inquiry goal.monitor last).rows 0 0,
      row.start = call ∧ resetter.start = other ∧ Replaces selector resetter row

namespace Attempt.ReachedBy
variable (h : attempt.ReachedBy trace last)
include h

theorem reached (reaches : attempt.Reaches trace last call) : trace.isCall call ∧ call ≤ last := by
  induction reaches with
  | last => exact ⟨h.isCall, Nat.le_refl _⟩
  | back _ listed seen ih =>
    obtain ⟨_, member, rfl⟩ := List.mem_map.1 listed
    have := (h.asks _ member _ ih.1).sees seen
    exact ⟨this.1, by omega⟩

/-- A support of a call that is reached is reached too, and needs no slot of a dead tool. -/
theorem support {slots holds} (member : judgement ∈ attempt.judgements) (reaches : attempt.Reaches trace last call)
    (rests : (trace.inquiry judgement.monitor call).Rests slots holds) :
    ∃ support, Fits trace.tool support (living attempt.dead slots) ∧ (∀ earlier ∈ support, attempt.Reaches trace last earlier) ∧
      ∀ excerpt : Excerpt, excerpt.Holds support → holds excerpt := by
  obtain ⟨support, fits, seen, each⟩ := rests
  have ⟨isCall, before⟩ := h.reached reaches
  have asks := h.asks _ member _ isCall
  exact ⟨support, (asks.tool ▸ fits).living fun _ own => have := asks.sees (seen _ own); h.alive _ (by omega) this.1,
    fun _ own => .back reaches (List.mem_map_of_mem member) (seen _ own), each⟩

theorem goal_support : ∃ support, Fits trace.tool support attempt.goalSlots ∧
    (∀ earlier ∈ support, attempt.Reaches trace last earlier) ∧ attempt.GoalHas trace last support := by
  by_cases some : ∃ goal, attempt.goal = some goal ∧ (trace.inquiry goal.monitor last).admits = false
  case neg => exact ⟨[], .empty _, nofun, fun goal own denied => absurd ⟨goal, own, denied⟩ some⟩
  obtain ⟨goal, own, denied⟩ := some
  have asks := h.asks _ (goal_mem own) _ h.isCall
  obtain ⟨support, fits, reached, each⟩ := h.support (goal_mem own) .last (denial_rests asks.tidy denied)
  exact ⟨support, by simpa [goalSlots, own, asks.own] using fits, reached,
    fun _ same _ => Option.some.inj (own.symm.trans same) ▸ each⟩

theorem assumed_support (member : judgement ∈ attempt.assumed) (reaches : attempt.Reaches trace last call) :
    ∃ support, Fits trace.tool support (attempt.demand judgement).slots ∧
      (∀ earlier ∈ support, attempt.Reaches trace last earlier ∧ True) ∧ attempt.AssumedHas trace judgement call support := by
  by_cases asked : (judgement.guarded attempt.frame).isLiteral false = false ∧ (trace.inquiry judgement.monitor call).admits
  case neg => exact ⟨[], .empty _, nofun, fun guarded admitted => absurd ⟨guarded, admitted⟩ asked⟩
  have asks := h.asks _ (assumed_mem member) _ (h.reached reaches).1
  obtain ⟨support, fits, reached, each⟩ := h.support (assumed_mem member) reaches (admission_rests asks.tidy asked.2)
  exact ⟨support, by simpa [demand, asked.1, asks.own] using fits, by simpa using reached, fun _ _ => each⟩

theorem replacer_support (call : Nat) : ∃ support, Fits trace.tool support (living attempt.dead [attempt.replacing]) ∧
    (∀ earlier ∈ support, attempt.Reaches trace last earlier ∧ ∀ other, ¬attempt.TakesBack trace last other earlier) ∧
    ∀ other, attempt.TakesBack trace last other call → ∃ other ∈ support, attempt.TakesBack trace last other call := by
  by_cases some : ∃ other, attempt.TakesBack trace last other call
  case neg => exact ⟨[], .empty _, nofun, fun other takes => absurd ⟨other, takes⟩ some⟩
  obtain ⟨_, goal, own, selector, found, row, isRow, resetter, inRows, start, _, replaces⟩ := some
  have asks := h.asks _ (goal_mem own) _ h.isCall
  obtain ⟨final, member, replaces, stays⟩ := asks.tidy.last_replacer isRow ⟨resetter, inRows, replaces⟩
  have seen : (trace.inquiry goal.monitor last).Sees final.start := ⟨_, _, _, member, rfl⟩
  refine ⟨[final.start], .living (.fill ?_ .nil) ?_, List.forall_mem_singleton.2 ⟨.back .last (List.mem_map_of_mem (goal_mem own)) seen, ?_⟩,
    fun _ _ => ⟨_, List.mem_cons_self, goal, own, selector, found, row, isRow, final, member, start, rfl, replaces⟩⟩
  · obtain ⟨reset, relation, cancels⟩ := replaces
    have tool := asks.tidy.resetter _ _ _ (Inquiry.own_selector found) _ member _ cancels.2.1
    rw [(Inquiry.replaces_selector found (List.of_mem_zip cancels.2.1).1 relation).2.1, asks.tool, asks.own] at tool
    simpa [replacing, own] using tool
  · exact List.forall_mem_singleton.2 (h.alive _ (asks.sees seen).2 (asks.sees seen).1)
  · rintro _ ⟨_, same, _, found', row, isRow, resetter, inRows, start, _, replaces⟩
    obtain rfl := Option.some.inj (own.symm.trans same)
    obtain rfl := Option.some.inj (found.symm.trans found')
    exact stays resetter inRows (asks.tidy.eq_of_start isRow member start ▸ replaces)

/-- The slots can be filled so that each verdict has its support, and the goal's excerpt is settled. -/
theorem fill (valid : attempt.Valid) : ∃ filling : Filling, attempt.Admits trace filling last ∧
    (∃ support, attempt.GoalHas trace last support ∧
      ∀ earlier ∈ support, ∃ slot ≤ attempt.goalSlots.length, filling slot = some earlier) ∧
    (∀ judgement ∈ attempt.assumed, ∀ call, filling judgement.slot = some call → ∃ support, attempt.AssumedHas trace judgement call support ∧
      ∀ earlier ∈ support, ∃ slot ∈ judgement.enablers, filling slot = some earlier) ∧
    ∀ goal, attempt.goal = some goal → (trace.inquiry goal.monitor last).Settled (goal.excerpt filling) := by
  obtain ⟨support, fits, reached, has⟩ := h.goal_support
  obtain ⟨first, firstSlots, proper, _, holds⟩ := fits.extend reached [(attempt.target, some last)]
    ⟨by simp [Filled.calls], by simpa using ⟨h.tool, .last⟩⟩
  have length : ([(attempt.target, some last)] ++ first : Filled).length = attempt.goalSlots.length + 1 := by simp [← firstSlots]
  obtain ⟨second, secondSlots, proper', _, met⟩ := meet_demands attempt.demand (attempt.AssumedHas trace) attempt.assumed _ proper
    (length ▸ valid.2.2.2.1) fun _ member _ => h.assumed_support member
  generalize supportsAre : ([(attempt.target, some last)] ++ first ++ second : Filled) = supports at proper' met
  have slots : supports.map (·.1) = attempt.supportSlots := by simp [← supportsAre, supportSlots, firstSlots, secondSlots]
  obtain ⟨third, thirdSlots, proper'', stay, replaced⟩ := meet_demands attempt.replacement
    (fun _ call support => ∀ other, attempt.TakesBack trace last other call → ∃ other ∈ support, attempt.TakesBack trace last other call)
    attempt.approvals supports proper' (by simpa [← slots] using valid.2.2.2.2.1) fun _ _ call _ => h.replacer_support call
  have early {slot} (short : slot ≤ attempt.goalSlots.length) :
      Filled.at (supports ++ third) slot = Filled.at ([(attempt.target, some last)] ++ first) slot := by
    rw [← supportsAre, List.append_assoc _ second, Filled.at_append (by omega)]
  have head : Filled.at (supports ++ third) 0 = some last := early (Nat.zero_le _)
  refine ⟨Filled.at (supports ++ third), ⟨head, Filled.distinct proper''.nodup, fun _ _ own => ?_, fun _ _ own => (proper''.at own).2⟩,
    ⟨support, has, fun _ member => ?_⟩,
    fun judgement member call own => ?_, fun goal own selector found row isRow kept candidate ⟨other, inRows, replaces⟩ => ?_⟩
  · simpa only [List.map_append, slots, thirdSlots, Attempt.slots] using (proper''.at own).1
  · obtain ⟨slot, short, own⟩ := Filled.mem_calls.1 (holds member)
    exact ⟨slot, by omega, (early (by omega)).trans own⟩
  · obtain ⟨support, has, each⟩ := (met judgement member).2 call ((Filled.at_append (met judgement member).1).symm.trans own)
    exact ⟨support, has, fun _ member => (each _ member).imp fun _ ⟨enables, own⟩ =>
      ⟨by simpa [demand] using enables, (Filled.at_append (Filled.lt_of_at own)).trans own⟩⟩
  have asks := h.asks _ (goal_mem own) _ h.isCall
  have takes : attempt.TakesBack trace last other.start row.start := ⟨goal, own, selector, found, row, isRow, other, inRows, rfl, rfl, replaces⟩
  obtain ⟨slot, stands⟩ : ∃ slot, Filled.at (supports ++ third) slot = some row.start := by simpa [Judgement.excerpt] using kept
  have member := Filled.mem_calls.2 ⟨slot, Filled.lt_of_at stands, stands⟩
  rw [Filled.calls_append, List.mem_append] at member
  obtain ⟨slot, short, stands⟩ := Filled.mem_calls.1 (member.resolve_right fun late => stay _ late _ takes)
  have approves : slot ∈ attempt.approvals := by
    obtain ⟨tools, listed, typed⟩ := (proper'.at stands).1
    obtain ⟨reset, relation, cancels⟩ := replaces
    have tool := asks.tidy.candidate _ _ _ (Inquiry.own_selector found) _ isRow candidate
    rw [(Inquiry.replaces_selector found (List.of_mem_zip cancels.2.1).1 relation).2.2, asks.tool, asks.own] at tool
    have later : 0 < slot := Nat.pos_of_ne_zero fun first => by
      have before := (asks.sees ⟨_, _, _, isRow, rfl⟩).2
      rw [← Filled.at_append (more := third) short, first, head, Option.some.injEq] at stands
      omega
    exact List.mem_map.2 ⟨(tools, slot), List.mem_filter.2 ⟨List.mk_mem_zipIdx_iff_getElem?.2 (slots ▸ listed),
      by simpa [later, replacing, own] using ⟨_, typed, tool⟩⟩, rfl⟩
  obtain ⟨support, has, each⟩ := (replaced slot approves).2 _ ((Filled.at_append short).trans stands)
  obtain ⟨_, member, _, same, _, found', twin, twinRow, resetter, inRows, start, rfl, replaces⟩ := has _ takes
  obtain rfl := Option.some.inj (own.symm.trans same)
  obtain rfl := Option.some.inj (found.symm.trans found')
  obtain ⟨slot, _, stands⟩ := each _ member
  exact ⟨resetter, inRows, by simpa [Judgement.excerpt] using ⟨slot, stands⟩, asks.tidy.eq_of_start twinRow isRow start ▸ replaces⟩

end Attempt.ReachedBy
end Veritool.Analysis
