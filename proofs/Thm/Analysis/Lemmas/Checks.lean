import Thm.Analysis.Lemmas.Lookback

/-! What each kind's check asks of its own selectors, and the calls on which that rests. -/

namespace Veritool.Analysis
open Actions

def agents (rows : List Row) : List String := (rows.map (·.agent)).eraseDups

def Below (strict : Bool) (value : Rat) (row : Row) : Prop := if strict then row.amount < value else row.amount ≤ value

/-- The kind's check is true. -/
def Met (atoms : List Value) (picked : Nat → List Row) : Kind → Prop
  | .ordering options =>
    if options.requireAll then ∀ index < options.requires.length, picked index ≠ []
    else ∃ index < options.requires.length, picked index ≠ []
  | .approval options => options.quorum ≤ (agents (picked 0)).length
  | .exclusive held => picked 0 = [] ∧ (held → picked 1 = [])
  | .neverAfter _ | .confidential _ => picked 0 = []
  | .monotonic term strict =>
    ∃ value, (term.eval atoms fun _ => []).toNumber = some value ∧ ∀ row ∈ picked 0, Below strict value row
  | .quota options =>
    ∃ value, (options.value.eval atoms fun _ => []).toNumber = some value ∧ 0 ≤ value ∧ total (picked 0) + value ≤ options.max
  | .require that => that.eval atoms picked = some true
  | .provenance .. => picked 0 ≠ []
  | .entailed atom => (atoms.getD atom .none).toBool = some true
  | .obligation _ => True

theorem check_iff {kind : Kind} {atoms picked} (own : kind.value.reads = []) :
    kind.check.eval atoms picked = some true ↔ Met atoms picked kind := by
  have value : kind.value.eval atoms picked = kind.value.eval atoms fun _ => [] := Term.eval_congr (by simp [own])
  cases kind with
  | ordering options => cases all : options.requireAll <;> simp [Kind.check, Met, Condition.eval_someOf, all]
  | approval =>
    simp [Kind.check, Met, Condition.eval, Term.eval, Comparison.apply, Value.toNumber, Comparison.ordered, agents,
      Rat.natCast_le_natCast]
  | exclusive held => cases held <;> cases rows : picked 0 <;> simp [Kind.check, Met, Condition.eval, rows]
  | monotonic _ strict =>
    simp only [Kind.value] at value
    cases strict <;> simp [Kind.check, Met, Condition.eval, Below, value]
  | quota options =>
    simp only [Kind.value] at value
    simp only [Kind.check, Met, Condition.eval, Term.eval, Comparison.apply_number, value, Operation.apply]
    cases (options.value.eval atoms fun _ => []).toNumber <;> simp [Value.toNumber, Comparison.ordered, total]
    split <;> simp [*]
  | _ => simp [Kind.check, Met, Condition.eval, Term.eval, Condition.always, Value.toBool]

theorem agents_le {some all : List Row} (subset : some ⊆ all) : (agents some).length ≤ (agents all).length :=
  length_le_of_nodup (nodup_eraseDups _) fun _ member =>
    List.mem_eraseDups.2 (List.map_subset _ subset (List.mem_eraseDups.1 member))

/-- One row for each agent. -/
theorem exists_representatives {rows : List Row} : ∀ names : List String, (∀ name ∈ names, name ∈ rows.map (·.agent)) →
    ∃ chosen : List Row, chosen ⊆ rows ∧ chosen.map (·.agent) = names
  | [], _ => ⟨[], by simp⟩
  | _ :: names, each =>
    let ⟨row, member, agent⟩ := List.mem_map.1 (each _ List.mem_cons_self)
    let ⟨chosen, subset, same⟩ := exists_representatives names fun _ member => each _ (.tail _ member)
    ⟨row :: chosen, by simp [*]⟩

theorem total_nonneg {rows : List Row} (each : ∀ row ∈ rows, 0 ≤ row.amount) : 0 ≤ total rows := by
  induction rows with
  | nil => exact Rat.le_refl
  | cons row rows ih => rw [List.forall_mem_cons] at each; exact Rat.add_nonneg each.1 (ih each.2)

theorem total_append (first second : List Row) : total (first ++ second) = total first + total second := by
  induction first <;> simp_all [total, Rat.zero_add, Rat.add_assoc]

theorem Monitor.counted_pos (monitor : Monitor) : 0 < monitor.counted := by
  unfold Monitor.counted; split
  · exact Nat.le_max_left ..
  · decide

theorem Monitor.kind_of_isProvenance {monitor : Monitor} (provenance : monitor.isProvenance) :
    ∃ sources echoes, monitor.rule.kind = .provenance sources echoes := by
  unfold Monitor.isProvenance at provenance
  split at provenance
  · exact ⟨_, _, ‹_›⟩
  · contradiction

namespace Inquiry
variable {inquiry : Inquiry} {excerpt : Excerpt} {index : Nat} {selector : Selector}

theorem sourced_mono {some all : List Row} (subset : some ⊆ all) (sourced : inquiry.sourced some) : inquiry.sourced all := by
  simp only [Inquiry.sourced, List.all_eq_true, Option.all_eq_true, List.any_eq_true] at sourced ⊢
  exact fun part member has own => (sourced part member has own).imp fun _ => .imp_left (@subset _)

theorem own_selector (found : inquiry.rule.kindSelectors[index]? = some selector) :
    inquiry.rule.core.selectors[index]? = some selector := kind_selector found

/-- The kinds whose own selectors pick what counts against a call, and have no resets. -/
def Limiting : Kind → Prop
  | .exclusive _ | .neverAfter _ | .confidential _ | .monotonic .. | .quota _ => True
  | _ => False

theorem limiting_selector (limiting : Limiting inquiry.rule.kind) (member : selector ∈ inquiry.rule.kindSelectors) :
    selector.resets = [] ∧ limits selector := by
  unfold Rule.kindSelectors at member
  unfold limits
  cases kind : inquiry.monitor.rule.kind <;> simp [kind, Limiting, Kind.selectors] at limiting member ⊢ <;>
    grind [Status.notFailed, Status.any]

theorem of_isQuota (quota : inquiry.monitor.isQuota) : Limiting inquiry.rule.kind ∧ 0 < inquiry.rule.kindSelectors.length := by
  cases kind : inquiry.monitor.rule.kind <;> simp [Monitor.isQuota, kind] at quota
  simp [kind, Limiting, Rule.kindSelectors, Kind.selectors]

theorem limiting_subset (limiting : Limiting inquiry.rule.kind) (own : index < inquiry.rule.kindSelectors.length) :
    inquiry.pickedIn excerpt index 0 ⊆ inquiry.picked index 0 :=
  subset_of_no_resets (own_selector (List.getElem?_eq_getElem own)) (limiting_selector limiting (List.getElem_mem own)).1

theorem replaces_selector {reset : Reset} (found : inquiry.rule.kindSelectors[index]? = some selector)
    (member : reset ∈ selector.resets) (relation : reset.relation = .replaces) :
    index = 0 ∧ inquiry.monitor.toolsWith reset.role.actions = inquiry.monitor.replacing ∧
      inquiry.monitor.toolsWith selector.role.actions = inquiry.monitor.replacing := by
  have own := List.mem_of_getElem? found
  have short := (List.getElem?_eq_some_iff.1 found).1
  unfold Rule.kindSelectors at own short
  unfold Monitor.replacing
  cases kind : inquiry.monitor.rule.kind <;> simp [kind, Kind.selectors] at own short
  case ordering => obtain ⟨_, _, rfl⟩ := own; simp [OrderingOptions.selector, mem_staleResets] at member; grind
  case approval => subst own; simp [ApprovalOptions.selector, mem_staleResets] at member ⊢; grind
  case obligation => subst own; simp [owedSelector] at member; grind
  all_goals grind

namespace Tidy
variable (tidy : inquiry.Tidy)
include tidy

theorem total_split (quota : inquiry.monitor.isQuota) {rows : List Row} (perm : rows.Perm (inquiry.pickedIn excerpt 0 0)) :
    total (inquiry.leftOut excerpt) + total rows = total (inquiry.picked 0 0) ∧ 0 ≤ total (inquiry.leftOut excerpt) := by
  have subset : inquiry.pickedIn excerpt 0 0 ⊆ inquiry.picked 0 0 :=
    limiting_subset (of_isQuota quota).1 (of_isQuota quota).2
  rw [leftOut, if_pos quota, ← total_append]
  refine ⟨sum_perm (.map _ (perm_of_nodup ?_ tidy.nodup_picked ?_)), total_nonneg fun row member => ?_⟩
  · exact List.nodup_append.2 ⟨tidy.nodup_picked.filter _, perm.nodup_iff.2 tidy.nodup_pickedIn, by grind [perm.mem_iff]⟩
  · grind [perm.mem_iff]
  · have member := (List.mem_filter.1 member).1
    obtain ⟨_, found⟩ := selector_of_picked member
    exact tidy.amount quota _ (tidy.of_picked found member).1

theorem enabled {slot} (found : inquiry.rule.kindSelectors[index]? = some selector) (some : inquiry.picked index 0 ≠ [])
    (tools : inquiry.monitor.toolsWith selector.role.actions ⊆ slot) :
    inquiry.Rests [slot] fun excerpt => ∀ picked, inquiry.Picks excerpt picked → picked index ≠ [] :=
  let ⟨_, member⟩ := List.exists_mem_of_ne_nil _ some
  have row := tidy.of_picked (own_selector found) member
  (Rests.one (count := 0) row.1 (tools row.2)).imp fun _ has _ picks =>
    List.ne_nil_of_mem ((picks index).mem_iff.2 (still_picked member has))

/-- A check that is met rests on the calls that enable. To leave out one that limits only makes it easier. -/
theorem met_rests (plain : inquiry.monitor.isProvenance = false) (met : Met inquiry.atoms (inquiry.picked · 0) inquiry.rule.kind) :
    inquiry.Rests inquiry.monitor.enablingSlots fun excerpt => ∀ picked, inquiry.Picks excerpt picked →
      inquiry.LooksBack inquiry.monitor.late excerpt → Met inquiry.atoms picked inquiry.rule.kind := by
  have subset {excerpt picked} index (picks : inquiry.Picks excerpt picked) limiting own : picked index ⊆ inquiry.picked index 0 :=
    fun _ member => limiting_subset limiting own ((picks index).mem_iff.1 member)
  have enabled := @tidy.enabled
  have split := @tidy.total_split
  have reads := tidy.wellFormed.2.1
  simp only [Monitor.enablingSlots, Rule.kindSelectors, Monitor.isQuota] at subset enabled split ⊢
  cases kind : inquiry.monitor.rule.kind <;> simp only [kind, Met, Kind.selectors, Limiting] at met subset enabled split reads ⊢
  case ordering options =>
    have each {index slot} (short : index < options.requires.length) := enabled (index := index) (slot := slot)
      (selector := options.selector inquiry.rule.filtered options.requires[index]) (by simp [short])
    split <;> simp only [*, if_true, Bool.false_eq_true, if_false] at met
    · rw [show options.requires.map (inquiry.monitor.toolsWith [·]) =
        options.requires.zipIdx.flatMap fun pair => [inquiry.monitor.toolsWith [pair.1]] by
          rw [← List.map_eq_flatMap, ← List.zipIdx_map_fst 0 options.requires, List.map_map]; simp [Function.comp_def]]
      refine (Rests.all (P := fun pair excerpt => ∀ picked, inquiry.Picks excerpt picked → picked pair.2 ≠ []) ?_).imp
        fun _ all picked picks _ index short => all (options.requires[index], index) (by simp [List.mk_mem_zipIdx_iff_getElem?]) _ picks
      rintro ⟨_, index⟩ member
      obtain ⟨short, rfl⟩ := List.getElem?_eq_some_iff.1 (List.mk_mem_zipIdx_iff_getElem?.1 member)
      exact each short (met index short) (List.Subset.refl _)
    · obtain ⟨index, short, some⟩ := met
      refine (each short some fun tool => ?_).imp fun _ still picked picks _ => ⟨index, short, still picked picks⟩
      simp only [Monitor.toolsWith, OrderingOptions.selector, List.mem_map, List.mem_filter, List.any_eq_true, List.mem_singleton]
      exact fun ⟨pair, ⟨member, _, same, has⟩, name⟩ => ⟨pair, ⟨member, _, same ▸ List.getElem_mem short, has⟩, name⟩
  case approval options =>
    have found : inquiry.rule.core.selectors[0]? = some _ := own_selector (by simp only [Rule.kindSelectors, kind]; rfl)
    obtain ⟨chosen, real, names⟩ := exists_representatives (rows := inquiry.picked 0 0) ((agents (inquiry.picked 0 0)).take options.quorum)
      fun _ member => List.mem_eraseDups.1 (List.mem_of_mem_take member)
    have length : chosen.length = options.quorum := by simpa [Nat.min_eq_left met] using congrArg List.length names
    refine (Rests.rows chosen (Nat.le_of_eq length) fun _ member => tidy.of_picked found (real member)).imp
      fun _ has picked picks _ => ?_
    rw [← length, ← List.length_map (·.agent)]
    exact length_le_of_nodup (names ▸ (nodup_eraseDups _).sublist (List.take_sublist ..)) <| List.forall_mem_map.2 fun row member =>
      List.mem_eraseDups.2 (List.mem_map_of_mem ((picks 0).mem_iff.2 (still_picked (real member) (has row member))))
  case provenance => simp [Monitor.isProvenance, kind] at plain
  all_goals refine .always fun excerpt picked picks looks => ?_
  case exclusive =>
    exact ⟨List.subset_nil.1 (met.1 ▸ subset 0 picks trivial (by simp)),
      fun held => List.subset_nil.1 (met.2 held ▸ subset 1 picks trivial (by simp [held]))⟩
  case neverAfter | confidential => exact List.subset_nil.1 (met ▸ subset 0 picks trivial (by simp))
  case monotonic => exact met.imp fun _ met => ⟨met.1, fun row member => met.2 row (subset 0 picks trivial (by simp) member)⟩
  case quota => have := @split excerpt trivial _ (picks 0); exact met.imp fun _ met => by grind
  case require that =>
    simpa [Kind.that, met] using tidy.condition_eval looks (fun index _ _ => picks index) reads
  case entailed | obligation => exact met

/-- Provenance rests on one source for each item that is sought. -/
theorem sourced_rests (provenance : inquiry.monitor.isProvenance) (sourced : inquiry.sourced (inquiry.picked 0 0)) :
    inquiry.Rests inquiry.monitor.enablingSlots fun excerpt => inquiry.sourced (inquiry.pickedIn excerpt 0 0) := by
  have slots : inquiry.monitor.enablingSlots = (List.range inquiry.monitor.values).flatMap fun _ => [inquiry.monitor.tools.map (·.1)] := by
    obtain ⟨_, _, kind⟩ := Monitor.kind_of_isProvenance provenance
    rw [Monitor.enablingSlots, kind, ← List.map_eq_flatMap, List.map_const', List.length_range]
  simp only [Inquiry.sourced, List.all_eq_true, slots] at sourced ⊢
  refine Rests.all fun part member => ?_
  have sourced := sourced part member
  generalize inquiry.sought part = sought at sourced ⊢
  cases sought
  · exact .always fun _ => rfl
  obtain ⟨row, member, has⟩ := List.any_eq_true.1 sourced
  obtain ⟨_, found⟩ := selector_of_picked member
  have real := tidy.of_picked found member
  exact (Rests.one (count := 0) real.1 (List.map_subset _ List.filter_sublist.subset real.2)).imp
    fun _ kept => List.any_eq_true.2 ⟨row, still_picked member kept, has⟩

/-- With these calls, a selector picks no more than it should. If it limits, it picks all the rows that have
some property, or as many as it has slots for. -/
theorem selector_rests (found : inquiry.rule.kindSelectors[index]? = some selector) (property : Row → Bool) :
    inquiry.Rests (inquiry.monitor.selectorSlots selector) fun excerpt =>
      (limits selector → ∀ row ∈ ((inquiry.picked index 0).filter property).take inquiry.monitor.counted,
        row ∈ inquiry.pickedIn excerpt index 0) ∧
      (inquiry.Settled excerpt → inquiry.pickedIn excerpt index 0 ⊆ inquiry.picked index 0) := by
  have core := own_selector found
  refine .and ?_ ((Rests.all fun reset _ => tidy.reset_rests (key := 0) core reset).imp fun excerpt covers settled row member => ?_)
  · split
    · have real {row count} (member : row ∈ ((inquiry.picked index 0).filter property).take count) :=
        (List.mem_filter.1 (List.mem_of_mem_take member)).1
      exact (Rests.rows _ (List.length_take_le ..) fun _ member => tidy.of_picked core (real member)).imp
        fun _ has _ row member => still_picked (real member) (has row member)
    · exact .always fun _ _ => by contradiction
  obtain ⟨member, eligible, kept, _, free⟩ := (mem_pickedIn core).1 member
  refine (mem_picked core).2 ⟨member, eligible, fun other isRow cancels => ?_⟩
  obtain ⟨reset, cancels⟩ := cancels_iff.1 cancels
  have own := (List.of_mem_zip cancels.2.1).1
  by_cases relation : reset.relation = .replaces
  · obtain rfl := (replaces_selector found own relation).1
    obtain ⟨other, isRow, kept, _, _, cancels⟩ := settled _ found row member kept eligible.1 ⟨other, isRow, reset, relation, cancels⟩
    exact free other isRow kept (cancels_iff.2 ⟨_, cancels⟩)
  · obtain ⟨other, isRow, kept, cancels⟩ := covers reset own relation row member eligible.1 other isRow cancels
    exact free other isRow kept (cancels_iff.2 ⟨_, cancels⟩)

end Tidy
end Inquiry
end Veritool.Analysis
