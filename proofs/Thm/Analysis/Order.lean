import Thm.Analysis.Faithful

/-! However a trace's events are put in the slots, what a query assumes of their tools, order, times and sessions is true. -/

namespace Veritool.Analysis
open Actions (user)
open Actions.Symbolic (Reading)
open Smt (Formula Term)

@[simp] theorem implies_eval (σ) (premise conclusion : Formula) : (implies premise conclusion).eval σ = (!premise.eval σ || conclusion.eval σ) := by
  simp only [implies, Smt.eval_anyOf, List.any_cons, List.any_nil, Smt.eval_negation, Bool.or_false]

@[simp] theorem equal_eval (σ) (one other : Term) : (equal one other).eval σ = (one.eval σ == other.eval σ) := by
  unfold equal; split <;> simp only [Formula.eval, Term.eval]

theorem models_assertions {σ} {claims : List Formula} : Smt.Models σ (assertions claims) ↔ ∀ claim ∈ claims, claim.eval σ = true := by
  rw [assertions, Smt.models_map]
  refine ⟨fun each claim member => ?_, fun each _ member => each _ (List.mem_filter.1 member).1⟩
  cases literal : claim.isLiteral true
  · exact each claim (List.mem_filter.2 ⟨member, by rw [literal]; rfl⟩)
  · exact Formula.eval_of_isLiteral _ literal

/-- Events of the trace stand in slots of their tools, each at most once. -/
structure Seated (layout : Layout) (trace : Trace) (filling : Filling) : Prop where
  valid : layout.Valid
  orderly : trace.Orderly layout.timed
  distinct : filling.Distinct
  typed : ∀ {slot position}, filling slot = some position → trace.Opens position ∧ trace.tool position ∈ layout.tools slot
  required : ∀ slot < layout.required, (filling slot).isSome

/-- `place` keeps the order of positions. Unless the layout is sparse, no slot is empty, and it takes each event to its slot's number. -/
structure Layout.Scales (layout : Layout) (filling : Filling) (place : Nat → Rat) : Prop where
  mono : ∀ {one other}, one < other → place one < place other
  dense : layout.sparse = false → ∀ slot < layout.slots.length, ∃ position, filling slot = some position ∧ place position = slot

variable {ρ : Reading} {frame : Frame} {layout : Layout} {trace : Trace} {filling : Filling} {place : Nat → Rat} {slot a b position : Nat}

theorem Layout.scales_of_sparse (sparse : layout.sparse) : layout.Scales filling (↑·) :=
  ⟨Rat.natCast_lt_natCast.2, fun dense => absurd sparse (Bool.eq_false_iff.1 dense)⟩

/-- It rises from -1, and stays below 0. -/
private def creep : Nat → Rat
  | 0 => -1
  | steps + 1 => creep steps / 2

private theorem creep_bounds : ∀ steps, -1 ≤ creep steps ∧ creep steps < 0 ∧ ∀ fewer < steps, creep fewer < creep steps
  | 0 => ⟨Rat.le_refl, by decide, fun _ less => by cases less⟩
  | steps + 1 => by
    have ⟨low, high, rises⟩ := creep_bounds steps
    have next : creep steps < creep (steps + 1) ∧ creep (steps + 1) < 0 := by rw [creep]; clear rises; grind
    exact ⟨Rat.le_trans low (Rat.le_of_lt next.1), next.2, fun fewer less =>
      (Nat.lt_succ_iff_lt_or_eq.1 less).elim (fun less => Std.lt_trans (rises _ less) next.1) (· ▸ next.1)⟩

/-- A bounded search numbers its events from 0. The finishes, and whatever it leaves out, fit between those numbers. -/
theorem Layout.exists_scale (call : Nat → Nat) (filled : ∀ slot < layout.slots.length, filling slot = some (call slot))
    (sorted : ∀ {a b}, a < b → b < layout.slots.length → call a < call b) : ∃ place, layout.Scales filling place := by
  suffices ∀ count ≤ layout.slots.length, ∃ place : Nat → Rat, (∀ one other, one < other → place one < place other) ∧
      (∀ position, place position < count) ∧ ∀ slot < count, place (call slot) = slot from
    have ⟨place, mono, _, exact⟩ := this _ (Nat.le_refl _)
    ⟨place, mono _ _, fun _ slot short => ⟨_, filled slot short, exact slot short⟩⟩
  intro count
  induction count with
  | zero => exact fun _ => ⟨creep, fun _ other => (creep_bounds other).2.2 _, fun _ => (creep_bounds _).2.1, fun _ less => by cases less⟩
  | succ count ih =>
    intro short
    obtain ⟨place, mono, below, exact⟩ := ih (Nat.le_of_lt short)
    have top (steps) : (count : Rat) ≤ count + 1 + creep steps ∧ count + 1 + creep steps < (count + 1 : Nat) := by
      have ⟨_, _, _⟩ := creep_bounds steps
      rw [Rat.natCast_add]
      generalize creep steps = value, (count : Rat) = number at *
      clear ih mono below exact filled sorted
      grind
    refine ⟨fun position => if position < call count then place position else count + 1 + creep (position - call count),
      fun one other less => ?_, fun position => ?_, fun slot less => ?_⟩ <;> dsimp only
    · split <;> split
      · exact mono _ _ less
      · exact Std.lt_of_lt_of_le (below _) (top _).1
      · omega
      · exact Rat.add_lt_add_left.2 ((creep_bounds _).2.2 _ (by omega))
    · split
      · exact Std.lt_trans (below _) (Rat.natCast_lt_natCast.2 (Nat.lt_succ_self _))
      · exact (top _).2
    · rcases Nat.lt_succ_iff_lt_or_eq.1 less with less | rfl
      · rw [if_pos (sorted less short), exact slot less]
      · rw [if_neg (Nat.lt_irrefl _), Nat.sub_self, creep, Rat.add_assoc, Rat.add_neg_cancel, Rat.add_zero]

namespace Layout.Scales
variable (scales : layout.Scales filling place) {one other : Nat}
include scales

theorem le (before : one ≤ other) : place one ≤ place other :=
  (Nat.lt_or_eq_of_le before).elim (fun less => Rat.le_of_lt (scales.mono less)) (· ▸ Rat.le_refl)

theorem lt_iff : place one < place other ↔ one < other :=
  ⟨fun less => Nat.lt_of_not_le fun after => Rat.not_lt.2 (scales.le after) less, scales.mono⟩

theorem ne (differ : one ≠ other) : place one ≠ place other := fun same =>
  (Nat.lt_or_gt_of_ne differ).elim (fun less => Rat.lt_irrefl (same ▸ scales.mono less)) fun less => Rat.lt_irrefl (same ▸ scales.mono less)

end Layout.Scales

namespace Seated
variable (seated : Seated layout trace filling)
include seated

theorem short (filled : filling slot = some position) : slot < layout.slots.length :=
  Nat.lt_of_not_le fun long => by simpa only [Layout.tools, List.getD, List.getElem?_eq_none long, Option.getD_none, List.not_mem_nil] using (seated.typed filled).2

theorem tools_valid (short : slot < layout.slots.length) : (layout.tools slot).Nodup ∧ (reset ∈ layout.tools slot → layout.sessions) :=
  seated.valid _ (by rw [Layout.tools, List.getD, List.getElem?_eq_getElem short]; exact List.getElem_mem short)

/-- A slot finishes past the end, or with its message, or with its call. -/
private theorem finish_cases (slot) :
    (trace.finishOf filling slot = trace.length + slot ∧ ∀ call, filling slot = some call → trace.finish call = none) ∨
    ∃ call finish, filling slot = some call ∧ trace.finish call = some finish ∧ call < finish ∧ finish < trace.length ∧
      (trace.finishOf filling slot = finish ∨
        trace.finishOf filling slot = call ∧ finish = call + 1 ∧ trace.startTime finish = trace.startTime call) := by
  unfold Trace.finishOf
  cases filled : filling slot with
  | none => exact .inl ⟨rfl, fun _ none => by cases none⟩
  | some call =>
    dsimp only
    split
    next message =>
      have ⟨finish, time, _⟩ := seated.orderly.message (seated.typed filled).1 message
      exact .inr ⟨_, _, rfl, finish, Nat.lt_succ_self _, (seated.orderly.finish finish).2.1, .inr ⟨rfl, rfl, time⟩⟩
    cases finish : trace.finish call with
    | none => exact .inl ⟨rfl, fun _ same => Option.some.inj same ▸ finish⟩
    | some _ => exact .inr ⟨_, _, rfl, finish, (seated.orderly.finish finish).1, (seated.orderly.finish finish).2.1, .inl rfl⟩

private theorem start_le (slot) : trace.startOf filling slot ≤ trace.finishOf filling slot := by
  unfold Trace.startOf
  rcases seated.finish_cases slot with ⟨past, _⟩ | ⟨_, _, filled, _, _, _, _⟩
  · cases filled : filling slot
    · exact Nat.le_of_eq past.symm
    · exact Nat.le_trans (Nat.le_add_right_of_le (Nat.le_of_lt (seated.typed filled).1.1)) (Nat.le_of_eq past.symm)
  · rw [filled, Option.getD_some]; omega

private theorem start_ne (differ : a ≠ b) : trace.startOf filling a ≠ trace.startOf filling b := by
  unfold Trace.startOf
  cases one : filling a <;> cases two : filling b <;> simp only [Option.getD_none, Option.getD_some]
  · omega
  · have := (seated.typed two).1.1; omega
  · have := (seated.typed one).1.1; omega
  · exact fun same => differ (seated.distinct one (same ▸ two))

/-- The ends of two calls are in the order of their slots' ends, and one is at a start of neither. -/
private theorem finish_lt {c d f g} (one : filling a = some c) (two : filling b = some d) (first : trace.finish c = some f)
    (second : trace.finish d = some g) : trace.finishOf filling a < trace.finishOf filling b ↔ f < g := by
  rcases seated.finish_cases a with ⟨_, none⟩ | ⟨_, _, filled, finish, _, _, ends⟩
  · cases (none _ one).symm.trans first
  cases one.symm.trans filled; cases first.symm.trans finish
  rcases seated.finish_cases b with ⟨_, none⟩ | ⟨_, _, filled, finish, _, _, other⟩
  · cases (none _ two).symm.trans second
  cases two.symm.trans filled; cases second.symm.trans finish
  by_cases same : f = g
  · rw [seated.distinct one (seated.orderly.once first (same ▸ second) ▸ two), same]; omega
  have : g ≠ c := fun same => (seated.typed one).1.2 _ (same ▸ second)
  have : f ≠ d := fun same => (seated.typed two).1.2 _ (same ▸ first)
  omega

private theorem finish_ne (differ : a ≠ b) : trace.finishOf filling a ≠ trace.finishOf filling b := by
  rcases seated.finish_cases a with ⟨_, _⟩ | ⟨_, f, one, first, _, _, _⟩ <;> rcases seated.finish_cases b with ⟨_, _⟩ | ⟨_, g, two, second, _, _, _⟩
  iterate 3 omega
  have := seated.finish_lt one two first second
  have := seated.finish_lt two one second first
  exact fun _ => differ (seated.distinct one (seated.orderly.once first ((by omega : g = f) ▸ second) ▸ two))

end Seated

namespace Pinned
variable (pinned : Pinned ρ frame trace filling place) (seated : Seated frame.layout trace filling) (scales : frame.layout.Scales filling place)
include pinned

theorem finish_eval : (frame.event slot).finish.eval ρ.σ = place (trace.finishOf filling slot) := by
  simp only [Frame.event, Layout.event, real, Term.eval, pinned.finish]

theorem time_eval (timed : frame.layout.timed) : (frame.event slot).startTime.eval ρ.σ = trace.startTime (trace.startOf filling slot) ∧
    (frame.event slot).finishTime.eval ρ.σ = trace.startTime (trace.finishOf filling slot) := by
  simp only [Frame.event, Layout.event, timed, if_true, real, Term.eval, pinned.startTime, pinned.finishTime, and_self]

include scales in
theorem start_eval (short : slot < frame.layout.slots.length) : (frame.event slot).start.eval ρ.σ = place (trace.startOf filling slot) := by
  cases sparse : frame.layout.sparse <;> simp only [Frame.event, Layout.event, sparse, if_true, Bool.false_eq_true, if_false, real, Term.eval]
  · obtain ⟨_, filled, number⟩ := scales.dense sparse slot short
    rw [Trace.startOf, filled, ← number]; rfl
  · exact pinned.start slot

include seated

theorem present_eval : (frame.event slot).present.eval ρ.σ = (filling slot).isSome := by
  simp only [Frame.event, Layout.event]
  split
  · rw [Formula.eval, seated.required slot ‹_›]
  · rw [flag, Formula.eval, pinned.present]

theorem does_eval (tool) : (frame.layout.does slot tool).eval ρ.σ = (filling slot).any (trace.tool · == tool) := by
  unfold Layout.does
  split
  next other =>
    rw [Formula.eval, eq_comm, Option.any_eq_false]
    exact fun _ filled => beq_eq_false_iff_ne.2 fun same => other (same ▸ (seated.typed filled).2)
  next listed =>
  have listed := Classical.not_not.1 listed
  split
  next single =>
    obtain ⟨_, only⟩ := List.length_eq_one_iff.1 single
    refine (pinned.present_eval seated).trans ?_
    cases filled : filling slot
    · rfl
    · exact (beq_iff_eq.2 ((List.mem_singleton.1 (only ▸ (seated.typed filled).2)).trans (List.mem_singleton.1 (only ▸ listed)).symm)).symm
  · rw [Formula.eval, pinned.does, List.getElem?_eq_getElem (List.idxOf_lt_length_iff.2 listed), List.getElem_idxOf]; rfl

theorem isAny_eval (tools) : (frame.layout.isAny slot tools).eval ρ.σ = (filling slot).any (tools.contains <| trace.tool ·) := by
  simp only [Layout.isAny]
  split
  next all =>
    refine (pinned.present_eval seated).trans ?_
    cases filled : filling slot
    · rfl
    · exact (List.filter_eq_self.1 all.2 _ (seated.typed filled).2).symm
  simp only [Smt.eval_anyOf, List.any_map, Function.comp_def, pinned.does_eval seated]
  cases filled : filling slot
  · exact List.any_eq_false.2 fun _ _ => Bool.false_ne_true
  · rw [Bool.eq_iff_iff, List.any_eq_true]
    exact ⟨fun ⟨_, member, same⟩ => (congrArg tools.contains (beq_iff_eq.1 same)).trans (List.mem_filter.1 member).2,
      fun listed => ⟨_, List.mem_filter.2 ⟨(seated.typed filled).2, listed⟩, beq_self_eq_true _⟩⟩

omit seated in
theorem sessions_eval {c d} (one : filling a = some c) (two : filling b = some d) :
    (equal (frame.event a).session (frame.event b).session).eval ρ.σ ↔ (frame.layout.sessions → trace.session c = trace.session d) := by
  cases sessions : frame.layout.sessions <;>
    simp only [equal_eval, Frame.event, Layout.event, sessions, if_true, Bool.false_eq_true, if_false, real, Term.eval, pinned.session one,
      pinned.session two, beq_iff_eq, Rat.natCast_inj, true_imp_iff, false_imp_iff]

private theorem atMostOne : ∀ (tools : List String) (seen : Formula), tools.Nodup →
    (seen.eval ρ.σ → ∃ call, filling slot = some call ∧ trace.tool call ∉ tools) →
    ∀ claim ∈ frame.atMostOne seen (tools.map (frame.layout.does slot)), claim.eval ρ.σ = true
  | [], _, _, _ => fun _ none => by cases none
  | tool :: later, seen, nodup, other => by
    have does : (frame.layout.does slot tool).eval ρ.σ → ∃ call, filling slot = some call ∧ trace.tool call = tool := by
      simp only [pinned.does_eval seated, Option.any_eq_true, beq_iff_eq, imp_self]
    refine List.forall_mem_cons.2 ⟨?_, atMostOne later _ (List.nodup_cons.1 nodup).2 fun holds => ?_⟩
    · rw [implies_eval, Smt.eval_negation, ← Bool.not_and, Bool.not_eq_true', Bool.and_eq_false_imp]
      exact fun holds => Bool.eq_false_iff.2 fun own =>
        have ⟨_, one, unlisted⟩ := other holds
        have ⟨_, two, same⟩ := does own
        unlisted (Option.some.inj (two.symm.trans one) ▸ same ▸ List.mem_cons_self)
    · simp only [pinned.named, Smt.eval_anyOf, List.any_cons, List.any_nil, Bool.or_false, Bool.or_eq_true] at holds
      exact holds.elim (fun holds => (other holds).imp fun _ => .imp_right (mt (.tail _)))
        fun own => have ⟨_, filled, same⟩ := does own; ⟨_, filled, same ▸ (List.nodup_cons.1 nodup).1⟩

private theorem oneTool (short : slot < frame.layout.slots.length) : ∀ claim ∈ frame.oneTool slot, claim.eval ρ.σ = true := by
  simp only [Frame.oneTool]
  split
  · exact fun _ none => by cases none
  refine List.forall_mem_append.2 ⟨pinned.atMostOne seated _ _ (seated.tools_valid short).1 fun holds => ?_, List.forall_mem_singleton.2 ?_⟩
  · rw [Formula.eval] at holds; cases holds
  simp only [Formula.eval, pinned.present_eval seated, Smt.eval_anyOf, List.any_map, Function.comp_def, pinned.does_eval seated, beq_iff_eq]
  cases filled : filling slot
  · exact (List.any_eq_false.2 fun _ _ => Bool.false_ne_true).symm
  · exact (List.any_eq_true.2 ⟨_, (seated.typed filled).2, beq_self_eq_true _⟩).symm

include scales

private theorem lasts (short : slot < frame.layout.slots.length) : ∀ claim ∈ frame.lasts slot, claim.eval ρ.σ = true := by
  refine List.forall_mem_append.2 ⟨List.forall_mem_cons.2 ⟨?_, List.forall_mem_singleton.2 ?_⟩, ?_⟩
  · rw [Formula.eval, pinned.start_eval scales short, pinned.finish_eval]
    exact decide_eq_true (scales.le (seated.start_le slot))
  · rw [implies_eval, pinned.does_eval seated]
    cases message : (filling slot).any (trace.tool · == user)
    · rfl
    obtain ⟨call, filled, message⟩ := (Option.any_eq_true ..).1 message
    have ⟨_, _, agent, succeeded⟩ := seated.orderly.message (seated.typed filled).1 (beq_iff_eq.1 message)
    have instant : trace.finishOf filling slot = trace.startOf filling slot := by
      simp only [Trace.finishOf, Trace.startOf, filled, if_pos (beq_iff_eq.1 message), Option.getD_some]
    have time : (frame.event slot).startTime.eval ρ.σ = (frame.event slot).finishTime.eval ρ.σ := by
      by_cases timed : frame.layout.timed
      · rw [(pinned.time_eval timed).1, (pinned.time_eval timed).2, instant]
      · simp only [Frame.event, Layout.event, if_neg timed]
    simp only [Smt.eval_allOf, List.all_cons, List.all_nil, equal_eval, pinned.start_eval scales short, pinned.finish_eval, instant, time, flag, real,
      Formula.eval, Term.eval, pinned.returned filled succeeded, pinned.agent filled, agent, pinned.userCode, beq_self_eq_true, Bool.and_self, Bool.or_true]
  split
  next timed =>
    simp only [List.forall_mem_cons, Formula.eval, Term.eval, pinned.time_eval timed, decide_eq_true_eq]
    exact ⟨Rat.intCast_le_intCast.2 (seated.orderly.epoch timed _), Rat.intCast_le_intCast.2 (seated.orderly.clock timed (seated.start_le slot)), fun _ none => by cases none⟩
  · exact fun _ none => by cases none

omit pinned in
private theorem inTime (timed : frame.layout.timed) {start time otherStart otherTime : Term} {one other : Nat} (first : start.eval ρ.σ = place one)
    (firstTime : time.eval ρ.σ = trace.startTime one) (second : otherStart.eval ρ.σ = place other) (secondTime : otherTime.eval ρ.σ = trace.startTime other) :
    (∀ claim ∈ inTime .lt (start, time) (otherStart, otherTime), claim.eval ρ.σ = true) ∧
      ∀ claim ∈ inTime .le (start, time) (otherStart, otherTime), claim.eval ρ.σ = true := by
  have clock {one other} (before : one ≤ other) := Rat.intCast_le_intCast.2 (seated.orderly.clock timed before)
  have le : place one ≤ place other ↔ one ≤ other := by rw [← Rat.not_lt, scales.lt_iff, Nat.not_lt]
  simp only [Analysis.inTime, List.forall_mem_cons, implies_eval, Smt.eval_negation, Formula.eval, first, firstTime, second, secondTime, scales.lt_iff, le,
    Bool.not_not, Bool.or_eq_true, Bool.not_eq_true', decide_eq_true_eq, decide_eq_false_iff_not, List.not_mem_nil, false_imp_iff, implies_true, and_true]
  refine ⟨⟨?_, ?_⟩, ?_, ?_⟩ <;> refine .imp_right clock (by omega)

private theorem apart (before : a < b) (short : b < frame.layout.slots.length) : ∀ claim ∈ frame.apart b a, claim.eval ρ.σ = true := by
  have start := pinned.start_eval scales (Nat.lt_trans before short)
  have otherStart := pinned.start_eval scales short
  refine List.forall_mem_append.2 ⟨List.forall_mem_cons.2 ⟨?_, List.forall_mem_singleton.2 ?_⟩, ?_⟩
  · rw [Smt.eval_negation, Formula.eval, pinned.finish_eval, pinned.finish_eval, beq_eq_false_iff_ne.2 (scales.ne (seated.finish_ne (Nat.ne_of_lt before)))]; rfl
  · split
    · rw [Smt.eval_negation, Formula.eval, start, otherStart, beq_eq_false_iff_ne.2 (scales.ne (seated.start_ne (Nat.ne_of_lt before)))]; rfl
    next dense =>
    obtain ⟨c, one, first⟩ := scales.dense (Bool.eq_false_iff.2 dense) a (Nat.lt_trans before short)
    obtain ⟨d, two, second⟩ := scales.dense (Bool.eq_false_iff.2 dense) b short
    rw [implies_eval, pinned.does_eval seated, one, Option.any_some]
    cases ends : trace.tool c == reset
    · rfl
    have ends := beq_iff_eq.1 ends
    have sessions := (seated.tools_valid (seated.short one)).2 (ends ▸ (seated.typed one).2)
    have differ := seated.orderly.reset (later := d) ends (scales.lt_iff.1 (first ▸ second ▸ Rat.natCast_lt_natCast.2 before))
    rw [Smt.eval_negation, Bool.eq_false_iff.2 fun same => differ ((pinned.sessions_eval one two).1 same sessions)]; rfl
  split
  next timed =>
    have one := pinned.time_eval (slot := a) timed
    have two := pinned.time_eval (slot := b) timed
    simp only [List.forall_mem_append]
    exact ⟨⟨⟨(inTime seated scales timed start one.1 otherStart two.1).1, (inTime seated scales timed pinned.finish_eval one.2 otherStart two.1).1⟩,
      (inTime seated scales timed start one.1 pinned.finish_eval two.2).2⟩, (inTime seated scales timed pinned.finish_eval one.2 pinned.finish_eval two.2).2⟩
  · exact fun _ none => by cases none

/-- The slots' own values make every line about their tools, order, times and sessions true. -/
theorem models : Smt.Models ρ.σ frame.script :=
  List.forall_mem_flatMap.2 fun slot member => by
    have short := List.mem_range.1 member
    refine List.forall_mem_append.2 ⟨fun command member => ?_, models_assertions.2 ?_⟩
    · obtain ⟨_, _, rfl⟩ | ⟨_, _, rfl⟩ := (List.mem_append.1 member).imp List.mem_map.1 List.mem_map.1 <;> trivial
    · exact List.forall_mem_append.2 ⟨List.forall_mem_append.2 ⟨pinned.oneTool seated short, pinned.lasts seated scales short⟩,
        List.forall_mem_flatMap.2 fun _ before => pinned.apart seated scales (List.mem_range.1 before) short⟩

/-- With them the slots have the order, times, tools and sessions of their events. -/
theorem placed : Placed ρ frame trace filling := by
  have start {slot call} (filled : filling slot = some call) : (frame.event slot).start.eval ρ.σ = place call := by
    rw [pinned.start_eval scales (seated.short filled), Trace.startOf, filled]; rfl
  refine ⟨pinned.named, pinned.namedTerm, fun _ => pinned.present_eval seated, fun one two => ?_, fun {a _ c d} one two => ?_,
    fun one two first second => ?_, fun timed slot call filled => ⟨?_, fun finished => ?_⟩, fun _ => pinned.isAny_eval seated, pinned.sessions_eval⟩
  · rw [start one, start two, scales.lt_iff]
  · rw [pinned.finish_eval, start two, scales.lt_iff]
    have ⟨_, opens⟩ := (seated.typed two).1
    rcases seated.finish_cases a with ⟨_, none⟩ | ⟨_, f, filled, finish, _, _, _⟩
    · rw [none _ one]; exact iff_of_false (by omega) Bool.false_ne_true
    · have : f ≠ d := fun same => opens _ (same ▸ finish)
      cases one.symm.trans filled
      rw [finish, Option.any_some, decide_eq_true_eq]; omega
  · rw [pinned.finish_eval, pinned.finish_eval, scales.lt_iff, seated.finish_lt one two first second]
  · rw [(pinned.time_eval timed).1, Trace.startOf, filled]; rfl
  rw [(pinned.time_eval timed).2]
  rcases seated.finish_cases slot with ⟨_, none⟩ | ⟨_, _, own, finish, _, _, same | ⟨same, _, time⟩⟩
  · rw [none _ filled] at finished; cases finished
  · cases filled.symm.trans own; rw [same, (seated.orderly.finish finish).2.2]
  · cases filled.symm.trans own; rw [same, (seated.orderly.finish finish).2.2, time]

end Pinned

/-- `σ`, with the slots' own values in place of whatever it gives those variables. -/
def withSlots (layout : Layout) (trace : Trace) (filling : Filling) (place : Nat → Rat) (code : String → Rat) (σ : Smt.Assignment) : Smt.Assignment where
  real name :=
    let slot := name.indices.headD 0
    if name.stem = "start" then place (trace.startOf filling slot)
    else if name.stem = "finish" then place (trace.finishOf filling slot)
    else if name.stem = "start_time" then trace.startTime (trace.startOf filling slot)
    else if name.stem = "finish_time" then trace.startTime (trace.finishOf filling slot)
    else if name.stem = "session" then trace.session (trace.startOf filling slot)
    else if name.stem = "agent" then code (trace.agent (trace.startOf filling slot))
    else σ.real name
  bool name :=
    let own := filling (name.indices.headD 0)
    if name.stem = "present" then own.isSome
    else if name.stem = "does" then own.any fun call => some (trace.tool call) == ((layout.tools (name.indices.headD 0))[name.indices.getD 1 0]?)
    else if name.stem = "returned" then own.any trace.succeeded
    else σ.bool name

/-- Those values can always be given, whatever the other variables are. -/
theorem pins_withSlots (σ : Smt.Assignment) (code : String → Rat) : Pins (withSlots layout trace filling place code σ) code layout trace filling place := by
  constructor <;> intros <;> simp [withSlots, Trace.startOf, *]

end Veritool.Analysis
