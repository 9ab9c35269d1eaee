import Thm.Actions.Lemmas.Picks
import Thm.Actions.Lemmas.Questions

/-! Every rule kind's selectors can be folded, and its conditions read only what the folds keep. -/

namespace Veritool.Actions

variable {rule : Rule} {index : Nat} {selector : Selector} {history : History} {call : Call}
  {value : String} {policy : Policy} {watch : Watch}

theorem fold_latest (late : rule.kindSelectors.length ≤ index) : Watch.fold ⟨rule, index, selector⟩ = .newest := by
  unfold Watch.fold
  split <;> simp_all [Rule.kindSelectors, Kind.selectors]

theorem latest_selector (found : rule.core.selectors[index]? = some selector)
    (late : rule.kindSelectors.length ≤ index) : ∃ actions, selector = latestSelector actions := by
  simp only [Rule.core, List.getElem?_append_right late] at found
  obtain ⟨actions, -, rfl⟩ := List.mem_map.1 (List.mem_of_getElem? found)
  exact ⟨actions, rfl⟩

theorem foldable (found : rule.core.selectors[index]? = some selector) : Watch.Foldable ⟨rule, index, selector⟩ := by
  by_cases late : rule.kindSelectors.length ≤ index
  · obtain ⟨actions, rfl⟩ := latest_selector found late
    exact ⟨by simp [latestSelector], by simp [latestSelector], .inr (.inl rfl), .inl (fold_latest late)⟩
  have own := Nat.lt_of_not_le late
  simp only [Rule.core, List.getElem?_append_left own] at found
  have member := List.mem_of_getElem? found
  clear found late
  cases kind : rule.kind <;> simp [Rule.kindSelectors, kind, Kind.selectors] at member own
  case ordering options =>
    obtain ⟨action, -, rfl⟩ := member
    constructor <;> simp +contextual [OrderingOptions.selector, Watch.fold, kind, mem_staleResets, or_imp]
  case approval options =>
    subst member
    constructor <;> simp +contextual [ApprovalOptions.selector, Watch.fold, kind, mem_staleResets, or_imp,
      Watch.filing, Role.filing]
    split <;> simp
  case exclusive => rcases member with rfl | ⟨-, rfl⟩ <;> constructor <;> simp [Watch.fold, kind]
  case quota options =>
    subst member own
    cases within : options.within <;> constructor <;> simp [Watch.fold, kind, within]
  all_goals subst member; constructor <;> simp

theorem summarise_eq : policy.summarise history =
    (policy.flatMap Rule.watches).map fun watch => (watch, history.foldl (Tracker.step watch) {}) := by
  induction history using snoc_induction with
  | nil => rfl
  | snoc history event ih =>
    rw [Policy.summarise, List.foldl_append, ← Policy.summarise, ih]
    simp [Summary.step]

theorem mem_watches : watch ∈ rule.watches ↔
    watch.rule = rule ∧ rule.core.selectors[watch.index]? = some watch.selector := by
  cases watch
  simp [Rule.watches, List.mk_mem_zipIdx_iff_getElem?]
  grind only

theorem source_eq (member : rule ∈ policy) (found : rule.core.selectors[index]? = some selector) :
    (policy.summarise history).source ⟨rule, index, selector⟩ =
      (history.foldl (Tracker.step ⟨rule, index, selector⟩) {}).rows ⟨rule, index, selector⟩ := by
  rw [Summary.source, summarise_eq, lookup_map_self,
    if_pos (List.mem_flatMap.2 ⟨rule, member, mem_watches.2 ⟨rfl, found⟩⟩)]
  rfl

theorem latest_unique {actions} (found : rule.core.selectors[index]? = some (latestSelector actions)) :
    ((rule.question history.scan call value).picked index).length ≤ 1 := by
  classical
  rw [picked_eq found rfl, List.length_map]
  refine length_le_one (peers_nodup.filter _) fun a left b right => Decidable.byContradiction fun distinct => ?_
  simp only [List.mem_filter, decide_eq_true_eq] at left right
  obtain ⟨peerA, playsA, okA, -, -, sparedA⟩ := left
  obtain ⟨peerB, playsB, okB, -, -, sparedB⟩ := right
  have first := sparedA _ (List.mem_singleton.2 rfl) b peerB (Ne.symm distinct) playsB
    (by rw [List.mem_singleton.1 okB]; simp [Status.notFailed])
  have second := sparedB _ (List.mem_singleton.2 rfl) a peerA distinct playsA
    (by rw [List.mem_singleton.1 okA]; simp [Status.notFailed])
  exact not_both_before (calls_of_peers peerB) (calls_of_peers peerA)
    (Classical.not_not.1 first) (Classical.not_not.1 second)

/-- Each selector picks alike in the two questions, and a `latest` picks one call at most. -/
structure Agree (rule : Rule) (summary scan : Nat → List Row) : Prop where
  alike : ∀ index selector, rule.core.selectors[index]? = some selector →
    (Watch.fold ⟨rule, index, selector⟩).Alike selector (summary index) (scan index)
  beyond : ∀ index, rule.core.selectors[index]? = none → summary index = scan index
  unique : ∀ index actions, rule.core.selectors[index]? = some (latestSelector actions) → (scan index).length ≤ 1

theorem agree (member : rule ∈ policy) (ordered : Chronological (history ++ [.start call])) :
    Agree rule (rule.question (policy.summarise history).source call value).picked
      (rule.question history.scan call value).picked where
  alike index selector found := by
    rw [question_picked found, question_picked found, source_eq member found]
    cases Watch.lookup ..
    · exact .nil
    · exact (tracks_history (foldable found) ordered.init (ordered.before rfl)).alike (foldable found)
  beyond index none := by simp [Question.picked, Rule.question, none]
  unique _ _ := latest_unique

variable {summary scan : Nat → List Row} {atoms : List Value}

theorem Agree.latest (agree : Agree rule summary scan) (late : rule.kindSelectors.length ≤ index) :
    summary index = scan index := by
  cases found : rule.core.selectors[index]? with
  | none => exact agree.beyond _ found
  | some selector =>
    have alike := agree.alike _ _ found
    rw [fold_latest late] at alike
    obtain ⟨actions, rfl⟩ := latest_selector found late
    have unique := agree.unique _ _ found
    generalize summary index = left, scan index = right at alike unique
    rcases right with _ | ⟨_, _ | _⟩ <;> rcases left with _ | ⟨_, _ | _⟩ <;> simp_all [Fold.Alike]

theorem Agree.isEmpty (agree : Agree rule summary scan)
    (newest : ∀ selector, Watch.fold ⟨rule, index, selector⟩ = .newest) :
    (summary index).isEmpty = (scan index).isEmpty := by
  cases found : rule.core.selectors[index]? with
  | none => rw [agree.beyond _ found]
  | some selector =>
    have alike := agree.alike _ _ found
    rw [newest] at alike
    generalize summary index = left, scan index = right at alike
    match left, right with
    | [], [] | _ :: _, _ :: _ => rfl
    | [], row :: _ => simpa using alike.2.2 row (by simp)
    | _ :: _, [] => simpa using alike.1

theorem Agree.when (agree : Agree rule summary scan) (wellFormed : rule.WellFormed) :
    rule.when.eval atoms summary = rule.when.eval atoms scan :=
  Condition.eval_congr fun index reads => agree.latest (wellFormed.1 index reads)

theorem Agree.check (agree : Agree rule summary scan) (wellFormed : rule.WellFormed) :
    rule.kind.check.eval atoms summary = rule.kind.check.eval atoms scan := by
  have same : rule.kind.value.eval atoms summary = rule.kind.value.eval atoms scan :=
    Term.eval_congr (by simp [wellFormed.2])
  have first {selector} (found : rule.kindSelectors[0]? = some selector) := agree.alike 0 _ (kind_selector found)
  have empty := @agree.isEmpty
  cases kind : rule.kind <;>
    simp [kind, Rule.kindSelectors, Kind.selectors, Watch.fold, Kind.value] at same first empty
  case ordering => simp only [Kind.check, Condition.eval_someOf, empty]
  case exclusive hold => cases hold <;> simp only [Kind.check, Condition.eval, empty]
  case neverAfter | provenance => simp only [Kind.check, Condition.eval, empty]
  case entailed => rfl
  case require =>
    exact Condition.eval_congr fun _ _ => agree.latest (by simp [Rule.kindSelectors, kind, Kind.selectors])
  case approval =>
    have agents : ((summary 0).map (·.agent)).eraseDups.Perm ((scan 0).map (·.agent)).eraseDups := by
      refine perm_of_nodup (nodup_eraseDups _) (nodup_eraseDups _) fun agent => ?_
      simp only [List.mem_eraseDups, List.mem_map]
      exact ⟨fun ⟨k, member, made⟩ => ⟨k, first.2.1 member, made⟩, fun ⟨a, member, made⟩ =>
        let ⟨k, member, same⟩ := first.2.2 a member; ⟨k, member, (same rfl).trans made⟩⟩
    simp only [Kind.check, Condition.eval, Term.eval, agents.length_eq]
  case monotonic term strict =>
    simp only [Kind.check, Condition.eval, same]
    congr 1
    funext bound
    rw [Bool.eq_iff_iff, List.all_eq_true, List.all_eq_true]
    refine ⟨fun tops a member => ?_, fun tops k member => tops k (first.1 member)⟩
    obtain ⟨k, member, above⟩ := first.2 a member
    have := tops k member
    clear tops first empty
    grind
  case quota options =>
    have total : amountOf (summary 0) = amountOf (scan 0) := by
      generalize options.within.isSome = windowed at first
      cases windowed <;> exact first
    simp only [amountOf] at total
    simp only [Kind.check, Condition.eval, Term.eval, same, total]

end Veritool.Actions
