import Encode.Analysis.Totals
import Thm.Analysis.Faithful
import Thm.Analysis.Lemmas.Pieces
import Thm.Analysis.Lemmas.Selectors
import Thm.Actions.Lemmas.Kinds

/-! Why one quota bounds another, on any trace. No solver appears here. -/

namespace Veritool.Analysis
open Actions (Row sum_le_sum)

namespace Inquiry
variable (inquiry : Inquiry)

def applies : Option Bool := inquiry.rule.when.eval inquiry.atoms fun _ => []

def governed : Bool := inquiry.guarded && inquiry.applies != some false

def value : Option Rat := (inquiry.monitor.quota.value.eval inquiry.atoms fun _ => []).toNumber

/-- What the call takes of the quota. -/
def amount : Rat := max (inquiry.value.getD 0) 0

def share : Rat := if inquiry.governed then inquiry.amount else 0

/-- The earlier calls that the quota counts: by its scope, its key, its window, and how they have ended. -/
def counted : List Nat := (inquiry.picked 0 0).map (·.start)

variable {inquiry}

theorem amount_nonneg : 0 ≤ inquiry.amount := by unfold amount; grind only [Rat.max_def]

theorem share_nonneg : 0 ≤ inquiry.share := by
  unfold share; split
  · exact amount_nonneg
  · exact Rat.le_refl

theorem amount_eq {value} (given : inquiry.value = some value) (positive : 0 ≤ value) : inquiry.amount = value := by
  rw [amount, given, Option.getD_some]; grind only [Rat.max_def]

theorem verdict_quota (adds : inquiry.monitor.Adds) (picked) : inquiry.verdict picked ↔ inquiry.applies = some false ∨
    (inquiry.applies = some true ∧ inquiry.keyed) ∧
      ∃ value, inquiry.value = some value ∧ 0 ≤ value ∧ total (picked 0) + value ≤ inquiry.monitor.quota.max := by
  have when : inquiry.rule.when.eval inquiry.atoms picked = inquiry.applies :=
    Actions.Condition.eval_congr (by simp [adds.2.2.1])
  have value : (inquiry.monitor.quota.value.eval inquiry.atoms picked).toNumber = inquiry.value :=
    congrArg _ (Actions.Term.eval_congr (by simp [adds.2.2.2.1]))
  have other : inquiry.monitor.isProvenance = false := by rw [Monitor.isProvenance, adds.1]
  simp only [verdict, passes, other, Bool.false_eq_true, if_false, when, Bool.or_eq_true, Bool.and_eq_true, beq_iff_eq, adds.1, Actions.Kind.check, Actions.and_true_iff]
  simp only [Actions.Condition.eval, Actions.Term.eval, Actions.Comparison.apply_number, Actions.Operation.apply, value]
  cases inquiry.value <;> simp [Actions.Value.toNumber, Actions.Comparison.ordered, total]

theorem fits (adds : inquiry.monitor.Adds) (allowed : inquiry.allows) (governed : inquiry.governed) :
    inquiry.value = some inquiry.amount ∧ total (inquiry.picked 0 0) + inquiry.amount ≤ inquiry.monitor.quota.max := by
  simp only [Inquiry.governed, Bool.and_eq_true, bne_iff_ne] at governed
  simp only [allows, governed.1, admits, Bool.and_eq_true, Bool.not_true, Bool.false_or, verdict_quota adds] at allowed
  obtain ⟨_, value, given, positive, fits⟩ := allowed.2.resolve_left governed.2
  exact amount_eq given positive ▸ ⟨given, fits⟩

end Inquiry

theorem Monitor.Adds.selector {monitor : Monitor} (adds : monitor.Adds) : ∃ selector, monitor.rule.core.selectors[0]? = some selector ∧
    selector.role = { actions := monitor.rule.guards, guarded := true } ∧ selector.window = monitor.quota.within ∧
      selector.resets = [] ∧ .running ∈ selector.statuses :=
  ⟨_, Actions.kind_selector (by rw [Actions.Rule.kindSelectors, adds.1]; rfl), rfl, rfl, rfl, by dsimp only; split <;> decide⟩

/-- Each call that the quota counts was governed by it, and counts for its own amount. -/
structure Trace.Charges (trace : Trace) (monitor : Monitor) (call : Nat) : Prop extends trace.Asks monitor call where
  charged : ∀ row ∈ (trace.inquiry monitor call).picked 0 0,
    (trace.inquiry monitor row.start).governed ∧ row.amount = (trace.inquiry monitor row.start).amount

/-- The calls that the goal adds up when it judges `last`, with that one at the end. -/
def Trace.added (trace : Trace) (goal : Monitor) (last : Nat) : List Nat := (trace.inquiry goal last).counted ++ [last]

/-- Of any two of these calls that the quota governs in one of its windows, the later counts the earlier. -/
def Trace.Groups (trace : Trace) (other : Monitor) (calls : List Nat) : Prop :=
  ∀ first ∈ calls, ∀ second ∈ calls, first < second → (trace.inquiry other first).governed → (trace.inquiry other second).governed →
    (∀ piece ∈ other.quota.within, trace.startTime second - trace.startTime first < piece) → first ∈ (trace.inquiry other second).counted

variable {trace : Trace} {monitor goal other : Monitor} {call last earlier : Nat} {calls : List Nat}

theorem Trace.Asks.of_counted (asks : trace.Asks monitor call) (adds : monitor.Adds) (member : earlier ∈ (trace.inquiry monitor call).counted) :
    earlier < call ∧ trace.isCall earlier ∧ trace.tool earlier ∈ monitor.toolsWith monitor.rule.guards ∧
      ∀ window ∈ monitor.quota.within, trace.startTime call - trace.startTime earlier < window := by
  obtain ⟨row, picked, rfl⟩ := List.mem_map.1 member
  obtain ⟨selector, found, role, window, _, running⟩ := adds.selector
  replace found : (trace.inquiry monitor call).rule.core.selectors[0]? = some selector := by rwa [Inquiry.rule, asks.own]
  have ⟨isRow, tool⟩ := asks.tidy.of_picked found picked
  have recent := ((Inquiry.mem_picked found).1 picked).2.1.2.2.2
  rw [asks.tool, asks.own, role] at tool
  refine ⟨asks.position ▸ asks.tidy.before _ _ _ isRow, (asks.rows _ _ _ isRow).1, tool, fun _ given => ?_⟩
  simpa [Actions.Selector.inWindow, window, Option.mem_def.1 given, running, asks.now, (asks.rows _ _ _ isRow).2.2.1] using recent

theorem Trace.Asks.sorted_added (asks : trace.Asks goal last) (adds : goal.Adds) : (trace.added goal last).Pairwise (· < ·) :=
  List.pairwise_append.2 ⟨List.pairwise_map.2 asks.tidy.sorted_picked, List.pairwise_singleton ..,
    fun _ member _ same => List.mem_singleton.1 same ▸ (asks.of_counted adds member).1⟩

theorem Trace.Charges.total_eq (charges : trace.Charges monitor call) :
    total ((trace.inquiry monitor call).picked 0 0) = ((trace.inquiry monitor call).counted.map (trace.inquiry monitor · |>.amount)).sum := by
  rw [Inquiry.counted, List.map_map]
  exact congrArg _ (List.map_congr_left fun row member => (charges.charged row member).2)

/-- The last call of a piece counted all the others, and fitted. -/
theorem piece_bounded (adds : other.Adds) (sorted : calls.Pairwise (· < ·)) (groups : trace.Groups other calls)
    (kept : ∀ call ∈ calls, trace.Charges other call ∧ (trace.inquiry other call).allows)
    (near : ∀ first ∈ calls, ∀ second ∈ calls, ∀ piece ∈ other.quota.within, trace.startTime second - trace.startTime first < piece) :
    (calls.map (trace.inquiry other · |>.share)).sum ≤ other.quota.max := by
  simp only [Inquiry.share, ← Actions.sum_filter]
  have each call := (List.mem_filter (p := (trace.inquiry other · |>.governed)) (as := calls) (x := call)).1
  replace sorted := sorted.filter (trace.inquiry other · |>.governed)
  generalize calls.filter _ = governed at each sorted
  obtain rfl | ⟨before, last, rfl⟩ := governed.eq_nil_or_concat
  · exact adds.2.2.2.2.1
  simp only [List.concat_eq_append, List.forall_mem_append, List.forall_mem_singleton, List.pairwise_append] at each sorted ⊢
  have ⟨charges, allowed⟩ := kept last each.2.1
  have fits := (Inquiry.fits (charges.own.symm ▸ adds) allowed each.2.2).2
  rw [charges.total_eq, charges.own] at fits
  rw [List.map_append, List.sum_append, List.map_singleton, List.sum_singleton]
  refine Rat.le_trans (Rat.add_le_add_right.2 (sum_le_of_subset (sorted.1.imp Nat.ne_of_lt)
    (List.pairwise_map.2 (charges.tidy.sorted_picked.imp Nat.ne_of_lt)) (fun first member => ?_) fun _ => Inquiry.amount_nonneg)) fits
  have ⟨own, governed⟩ := each.1 first member
  exact groups _ own _ each.2.1 (sorted.2.2 _ member) governed each.2.2 (near _ own _ each.2.1)

/-- Time does not run backwards up to the call at `last`. -/
def Trace.Timely (trace : Trace) (last : Nat) : Prop := ∀ call < last, trace.isCall call → trace.startTime call ≤ trace.startTime last

/-- What the other quota governs in the goal's window is at most its `max` for each piece. -/
theorem window_bounded (asks : trace.Asks goal last) (timely : trace.Timely last) (own : goal.Adds) (adds : other.Adds)
    (covered : 0 < goal.pieces other) (groups : trace.Groups other (trace.added goal last))
    (kept : ∀ call ∈ trace.added goal last, trace.Charges other call ∧ (trace.inquiry other call).allows) :
    ((trace.added goal last).map (trace.inquiry other · |>.share)).sum ≤ goal.pieces other * other.quota.max := by
  have piece (part : List Nat) (sub : part.Sublist (trace.added goal last)) :=
    piece_bounded adds ((asks.sorted_added own).sublist sub) (fun _ one _ two => groups _ (sub.subset one) _ (sub.subset two))
      fun _ member => kept _ (sub.subset member)
  cases length : other.quota.within with
  | none => simpa [Monitor.pieces, length] using piece _ (.refl _) (by simp [length])
  | some size =>
    cases window : goal.quota.within with
    | none => simp [Monitor.pieces, length, window] at covered
    | some whole =>
      have positive : 0 < size := adds.2.2.2.2.2 _ (by simp [length])
      have long : 0 < whole := own.2.2.2.2.2 _ (by simp [window])
      have enough : whole ≤ goal.pieces other * size := by
        simp only [Monitor.pieces, length, window] at covered ⊢
        have := Int.lt_ediv_add_one_mul_self (whole + size - 1) positive
        rw [Int.add_mul] at this
        rw [Int.toNat_of_nonneg (by omega)]
        omega
      refine sum_le_pieces (age := (trace.startTime last - trace.startTime ·)) (piece := size) _ (fun call member => ?_)
        fun part sub near => piece part sub fun first one second two _ given => ?_
      · obtain member | same := List.mem_append.1 member
        · have ⟨before, isCall, _, recent⟩ := asks.of_counted own member
          have := timely call before isCall
          have := recent _ window
          omega
        · rw [List.mem_singleton.1 same]; omega
      · obtain rfl := Option.some.inj (length.symm.trans given)
        have := near first one second two
        omega

/-- **The argument.** Suppose that each of the other quotas has allowed the calls that the goal adds up, and groups them. If
no call takes more of the goal's `max` than of what those allow, the calls come to at most that `max`. -/
theorem sum_bounded {others : List Monitor} (asks : trace.Asks goal last) (timely : trace.Timely last) (own : goal.Adds)
    (each : ∀ other ∈ others, other.Adds ∧ 0 < goal.pieces other ∧ trace.Groups other (trace.added goal last) ∧
      ∀ call ∈ trace.added goal last, trace.Charges other call ∧ (trace.inquiry other call).allows)
    (small : ∀ call ∈ trace.added goal last,
      (if goal.allowed others = 0 then 1 else goal.allowed others) * (trace.inquiry goal call).amount ≤
        goal.quota.max * (others.map (trace.inquiry · call |>.share)).sum) :
    ((trace.added goal last).map (trace.inquiry goal · |>.amount)).sum ≤ goal.quota.max := by
  have all := sum_le_sum small
  rw [sum_scale, sum_scale, sum_swap] at all
  have theirs : _ ≤ goal.allowed others := sum_le_sum fun other member =>
    have ⟨adds, covered, groups, kept⟩ := each other member
    window_bounded asks timely own adds covered groups kept
  have positive : 0 ≤ goal.allowed others :=
    sum_nonneg fun other member => Rat.mul_nonneg Rat.natCast_nonneg (each other member).1.2.2.2.2.1
  replace all := Rat.le_trans all (Rat.mul_le_mul_of_nonneg_left theirs own.2.2.2.2.1)
  split at all
  next none => exact Rat.le_trans (by simpa [none] using all) own.2.2.2.2.1
  next some => exact Rat.le_of_mul_le_mul_left (Rat.mul_comm goal.quota.max _ ▸ all) (Rat.lt_of_le_of_ne positive (Ne.symm some))

end Veritool.Analysis
