import Thm.Analysis.Lemmas.Checks

/-! A verdict survives restriction to any sub-history that holds its support. -/

namespace Veritool.Analysis
open Actions
variable {inquiry : Inquiry}

private theorem passes_iff (tidy : inquiry.Tidy) (plain : inquiry.monitor.isProvenance = false) {picked} :
    inquiry.passes picked ↔ Met inquiry.atoms picked inquiry.rule.kind := by
  simp [Inquiry.passes, plain, check_iff tidy.wellFormed.2.2.1]

private theorem passes_rests (tidy : inquiry.Tidy) (passes : inquiry.passes (inquiry.picked · 0)) :
    inquiry.Rests inquiry.monitor.enablingSlots fun excerpt => ∀ picked, inquiry.Picks excerpt picked →
      inquiry.LooksBack inquiry.monitor.late excerpt → inquiry.passes picked := by
  cases provenance : inquiry.monitor.isProvenance
  · simp only [passes_iff tidy provenance] at passes ⊢
    exact tidy.met_rests provenance passes
  · simp only [Inquiry.passes, provenance, if_true] at passes ⊢
    exact (tidy.sourced_rests provenance passes).imp fun _ sourced _ picks _ => Inquiry.sourced_mono (picks 0).symm.subset sourced

private theorem verdict_iff {picked} : inquiry.verdict picked ↔
    inquiry.rule.when.eval inquiry.atoms picked = some false ∨
      (inquiry.rule.when.eval inquiry.atoms picked = some true ∧ inquiry.keyed ∧ inquiry.passes picked) := by
  simp [Inquiry.verdict, and_assoc]

/-- A call that the rule admits is admitted on every excerpt that holds its support. -/
theorem admission_rests (tidy : inquiry.Tidy) (admitted : inquiry.admits) :
    inquiry.Rests inquiry.monitor.admitting fun excerpt => inquiry.LooksBack inquiry.monitor.late excerpt ∧
      ∀ picked, inquiry.Picks excerpt picked → inquiry.verdict picked := by
  have when {excerpt picked} (looks : inquiry.LooksBack inquiry.monitor.late excerpt) (picks : inquiry.Picks excerpt picked) :=
    tidy.condition_eval looks (fun index _ _ => picks index) tidy.wellFormed.1
  rcases verdict_iff.1 admitted with exempt | ⟨applies, keyed, met⟩
  · exact ((tidy.lookbacks_rest _).and (.always fun _ => trivial)).imp fun _ ⟨looks, _⟩ =>
      ⟨looks, fun _ picks => verdict_iff.2 (.inl (by simpa [exempt] using when looks picks))⟩
  · exact ((tidy.lookbacks_rest _).and (passes_rests tidy met)).imp fun _ ⟨looks, still⟩ =>
      ⟨looks, fun _ picks => verdict_iff.2 (.inr ⟨by simpa [applies] using when looks picks, keyed, still _ picks looks⟩)⟩

/-- The picked calls that stand in the pending call's way. -/
private def offends (inquiry : Inquiry) (row : Row) : Bool :=
  match inquiry.rule.kind with
  | .monotonic term strict =>
    (term.eval inquiry.atoms fun _ => []).toNumber.all fun value => !if strict then row.amount < value else row.amount ≤ value
  | _ => true

private theorem met_of_excerpt (tidy : inquiry.Tidy) {excerpt picked} (picks : inquiry.PicksOrTotals excerpt picked)
    (looks : inquiry.LooksBack true excerpt)
    (subset : ∀ index < inquiry.rule.kindSelectors.length, inquiry.pickedIn excerpt index 0 ⊆ inquiry.picked index 0)
    (shows : Inquiry.Limiting inquiry.rule.kind → ∀ index < inquiry.rule.kindSelectors.length,
      ∀ row ∈ inquiry.picked index 0, offends inquiry row → ∃ row ∈ inquiry.pickedIn excerpt index 0, offends inquiry row)
    (met : Met inquiry.atoms picked inquiry.rule.kind) : Met inquiry.atoms (inquiry.picked · 0) inquiry.rule.kind := by
  have reads := tidy.wellFormed.2.1
  simp only [Inquiry.PicksOrTotals, Monitor.isQuota, Rule.kindSelectors, offends] at picks subset shows
  cases kind : inquiry.monitor.rule.kind <;>
    simp only [kind, Met, Kind.selectors, Inquiry.Limiting, Bool.false_eq_true, false_and, if_false, and_true, true_imp_iff]
      at met picks subset shows reads ⊢
  case quota => rwa [← show total _ = _ from picks 0]
  case require => simpa [Kind.that, met, eq_comm] using tidy.condition_eval looks (fun index _ _ => picks index) reads
  case entailed => exact met
  case approval => exact Nat.le_trans met (agents_le fun _ member => subset 0 (by simp) ((picks 0).mem_iff.1 member))
  case monotonic term strict =>
    obtain ⟨value, number, below⟩ := met
    refine ⟨value, number, fun row member => ?_⟩
    have := shows 0 (by simp) row member
    have := @(picks 0).mem_iff
    cases strict <;> simp_all only [Below, Option.all_some] <;> grind
  case ordering | provenance =>
    have some index short (some : picked index ≠ []) : inquiry.picked index 0 ≠ [] := fun none =>
      some (List.perm_nil.1 (List.subset_nil.1 (none ▸ subset index short) ▸ picks index))
    simp only [List.length_map, List.length_singleton] at some
    grind
  case exclusive | neverAfter | confidential =>
    have none index short (none : picked index = []) : inquiry.picked index 0 = [] :=
      List.eq_nil_iff_forall_not_mem.2 fun row member =>
        let ⟨_, member⟩ := shows index short row member
        List.not_mem_nil (none ▸ (picks index).mem_iff.2 member)
    first | exact none 0 (by simp) met | exact ⟨none 0 (by simp) met.1, fun held => none 1 (by simp [held]) (met.2 held)⟩

/-- A call that the rule denies is denied on every settled excerpt that holds its support. The support of a
quota has the first of the calls that it counts. -/
theorem denial_rests (tidy : inquiry.Tidy) (denied : inquiry.admits = false) :
    inquiry.Rests inquiry.monitor.denying fun excerpt => inquiry.LooksBack true excerpt ∧
      (inquiry.monitor.isQuota → (inquiry.picked 0 0).take inquiry.monitor.counted ⊆ inquiry.pickedIn excerpt 0 0) ∧
      (inquiry.Settled excerpt → ∀ picked, inquiry.PicksOrTotals excerpt picked → inquiry.verdict picked = false) := by
  have own := Inquiry.Rests.all (list := inquiry.rule.kindSelectors.zipIdx) fun pair member =>
    tidy.selector_rests (List.mk_mem_zipIdx_iff_getElem?.1 member) (offends inquiry)
  rw [← List.flatMap_map Prod.fst inquiry.monitor.selectorSlots, List.zipIdx_map_fst] at own
  refine ((tidy.lookbacks_rest true).and own).imp fun excerpt ⟨looks, each⟩ => ?_
  have each index (short : index < inquiry.rule.kindSelectors.length) :=
    each (inquiry.rule.kindSelectors[index], index) (by simp [List.mk_mem_zipIdx_iff_getElem?])
  have first limiting index short := (each index short).1 (Inquiry.limiting_selector limiting (List.getElem_mem short)).2
  refine ⟨looks, fun quota => ?_, fun settled picked picks => ?_⟩
  · have ⟨limiting, short⟩ := Inquiry.of_isQuota quota
    have all : (inquiry.picked 0 0).filter (offends inquiry) = inquiry.picked 0 0 := List.filter_eq_self.2 fun _ _ => by
      unfold offends; split <;> simp_all [Monitor.isQuota]
    exact fun row member => first limiting 0 short row (all.symm ▸ member)
  have when := tidy.condition_eval (picked := picked) looks (fun index _ found => by
    have late := (lookback_selector found).1
    have := picks index
    rwa [if_neg fun ⟨quota, _⟩ => by have := (Inquiry.of_isQuota quota).2; omega] at this) tidy.wellFormed.1
  simp only [Bool.true_eq_false, false_and, or_false] at when
  rw [← Bool.not_eq_true] at denied ⊢
  refine fun admitted => denied (verdict_iff.2 ?_)
  rw [verdict_iff, when] at admitted
  refine admitted.imp id (.imp id (.imp id ?_))
  by_cases provenance : inquiry.monitor.isProvenance
  · obtain ⟨_, _, kind⟩ := Monitor.kind_of_isProvenance provenance
    have picks := picks 0
    rw [if_neg (by simp [Monitor.isQuota, kind])] at picks
    simp only [Inquiry.passes, provenance, if_true]
    exact Inquiry.sourced_mono (picks.subset.trans ((each 0 (by simp [Rule.kindSelectors, kind, Kind.selectors])).2 settled))
  simp only [passes_iff tidy (Bool.eq_false_iff.2 provenance)]
  refine met_of_excerpt tidy picks looks (fun index short => (each index short).2 settled) ?_
  intro limiting index short row member offending
  have first := first limiting index short
  obtain ⟨count, positive⟩ : ∃ count, inquiry.monitor.counted = count + 1 :=
    Nat.exists_eq_add_one.2 inquiry.monitor.counted_pos
  obtain ⟨head, _, all⟩ := List.exists_cons_of_ne_nil (List.ne_nil_of_mem (List.mem_filter.2 ⟨member, offending⟩))
  exact ⟨head, first head (by simp [all, positive]), (List.mem_filter.1 (all ▸ List.mem_cons_self)).2⟩

end Veritool.Analysis
