import Thm.Analysis.History
import Thm.Analysis.Induction

/-! The inquiries about a history have the guard's verdicts, though one item stands for each list of values. -/

namespace Veritool.Analysis
open Actions

/-- A provenance rule's `items` are the values that need a source. It has no `same`, so only a call that cannot be filed has no key. -/
def Source.Itemised (source : Source) (monitor : Monitor) (position : Nat) : Prop :=
  monitor.isProvenance →
    (∀ item, item ∈ ((source.call position).view monitor.rule).values ↔ ∃ part < monitor.values, item ∈ source.items monitor position part) ∧
    ((source.call position).does monitor.rule.guards → monitor.rule.unfileable (source.call position) = false →
      ((source.call position).view monitor.rule).key.isSome)

variable {source : Source} {suspect value : String} {monitor : Monitor} {position index : Nat} {selector : Selector} {row : Row}

set_option hygiene false in
local notation "question" sought:max => monitor.rule.question (source.past position).scan (source.call position) sought
set_option hygiene false in
local notation "inquiry" chosen:max => source.inquiry chosen monitor position

theorem representative_mem {items item} (chosen : representative suspect items = some item) : item ∈ items := by
  unfold representative at chosen
  split at chosen
  · cases chosen; assumption
  · exact List.mem_of_mem_head? chosen

/-- Only a selector that files by value depends on the value. -/
private theorem picked_same (other : ∀ selector echoes, Watch.filing ⟨monitor.rule, index, selector⟩ ≠ .byValue echoes) :
    (inquiry suspect).picked index 0 = (question value).picked index := by
  cases found : monitor.rule.core.selectors[index]? with
  | none => simp only [Inquiry.picked, Question.picked, Source.inquiry, Rule.question, found]
  | some selector =>
    have lookup : Watch.lookup ⟨monitor.rule, index, selector⟩ (source.call position) value =
        source.address monitor position ⟨monitor.rule, index, selector⟩ 0 := by
      unfold Source.address Watch.lookup
      split <;> first | rfl | exact absurd ‹_› (other _ _)
    simp only [question_picked found, lookup, Inquiry.picked, Source.inquiry, found, Source.rows,
      Source.sees_eq (watch := ⟨monitor.rule, index, selector⟩) (fun _ => other _) rfl]
    cases source.address monitor position ⟨monitor.rule, index, selector⟩ 0
    · simp only [Option.any_none, List.filter_eq_nil_iff.2 fun _ _ => Bool.false_ne_true]; rfl
    · rfl

private theorem late_of_reads {condition : Condition} (reads : monitor.reads condition) :
    ∀ index ∈ condition.reads, monitor.rule.kindSelectors.length ≤ index := by
  have late {index test} (found : (monitor.rule.lookback index).any test) : ∀ own ∈ [index], monitor.rule.kindSelectors.length ≤ own :=
    have ⟨_, found, _⟩ := (Option.any_eq_true ..).1 found
    List.forall_mem_singleton.2 (lookback_selector found).1
  have terms (term : Term) (reads : monitor.readsTerm term) : ∀ index ∈ term.reads, monitor.rule.kindSelectors.length ≤ index := by
    induction term with
    | constant | atom => nofun
    | sum | agents => cases reads
    | field => exact late reads
    | arithmetic _ _ _ left right => exact List.forall_mem_append.2 ((Bool.and_eq_true_iff.1 reads).imp left right)
  induction condition with
  | tops => cases reads
  | truth => exact terms _ reads
  | compare => exact List.forall_mem_append.2 ((Bool.and_eq_true_iff.1 reads).imp (terms _) (terms _))
  | some => exact late reads
  | not _ ih => exact ih reads
  | and _ _ left right | or _ _ left right => exact List.forall_mem_append.2 ((Bool.and_eq_true_iff.1 reads).imp left right)

private theorem when_same (wellFormed : monitor.WellFormed) (suspect value) :
    (question value).eval (question value).rule.when = (inquiry suspect).rule.when.eval (inquiry suspect).atoms ((inquiry suspect).picked · 0) :=
  Condition.eval_congr fun index read => (picked_same fun _ => filing_late_ne (late_of_reads wellFormed.1 index read)).symm

/-- With no resets, whether a call is picked does not depend on the others. -/
private theorem mem_first (found : monitor.rule.core.selectors[0]? = some selector) (plain : selector.resets = []) {echoes}
    (filing : Watch.filing ⟨monitor.rule, 0, selector⟩ = .byValue echoes) :
    let watch : Watch := ⟨monitor.rule, 0, selector⟩
    let Picked (sees : Record → Prop) (row : Row) := (∃ record ∈ watch.remembered (source.past position), sees record ∧ watch.row record = row) ∧
      selector.picks (monitor.rule.caller (source.call position)) (source.call position).time [] row
    (∀ suspect row, row ∈ (inquiry suspect).picked 0 0 ↔ Picked (source.sees monitor position watch 0 ·) row) ∧
    ∀ value row, row ∈ (question value).picked 0 ↔ Picked (monitor.rule.address (source.call position) value ∈ watch.addresses ·) row := by
  have alone caller now rows : selector.picks caller now rows = selector.picks caller now [] := by
    funext row
    simp only [Selector.picks, Selector.cancels, plain, List.zip_nil_left, List.any_nil, Bool.and_false, List.any_eq_false.2 fun _ _ => Bool.false_ne_true]
  constructor <;> intro _ _
  · simp only [Inquiry.picked, Source.inquiry, found, Selector.picked, alone _ _ (source.rows ..)]
    simp only [Source.rows, found, List.mem_filter, List.mem_map, and_assoc]
  · simp only [question_picked found, Watch.lookup, filing, Option.map_some, Option.getD_some, Selector.picked, alone _ _ (History.scan ..)]
    simp only [History.scan, mem_seen, List.mem_filter, List.mem_map, and_assoc]

/-- `confidential` finds a call among those that have any of the values, just if it finds one for some value. -/
private theorem leaks_iff {sources} (kind : monitor.rule.kind = .confidential sources) :
    (inquiry suspect).picked 0 0 = [] ↔ ∀ value ∈ (source.call position).held monitor.rule, (question value).picked 0 = [] := by
  have found : monitor.rule.core.selectors[0]? = some _ := kind_selector (by rw [Rule.kindSelectors, kind]; rfl)
  have ⟨all, each⟩ := mem_first (source := source) (position := position) found rfl (by rw [Watch.filing, kind]; rfl)
  simp only [List.eq_nil_iff_forall_not_mem, all, each, Source.sees, kind, List.any_eq_true, decide_eq_true_eq]
  exact ⟨fun none value held row ⟨⟨record, kept, filed, same⟩, picks⟩ => none row ⟨⟨record, kept, ⟨value, held, filed⟩, same⟩, picks⟩,
    fun none row ⟨⟨record, kept, ⟨value, held, filed⟩, same⟩, picks⟩ => none value held row ⟨⟨record, kept, filed, same⟩, picks⟩⟩

/-- Provenance finds a source for an item, just if one of all the sources has it. -/
private theorem found_iff {sources echoes} (kind : monitor.rule.kind = .provenance sources echoes) :
    ((inquiry suspect).picked 0 0).any (source.has monitor position value ·.start) ↔ (question value).picked 0 ≠ [] := by
  have found : monitor.rule.core.selectors[0]? = some _ := kind_selector (by rw [Rule.kindSelectors, kind]; rfl)
  have ⟨all, each⟩ := mem_first (source := source) (position := position) found rfl (by rw [Watch.filing, kind]; rfl)
  simp only [Source.has, List.any_eq_true]
  refine ⟨fun ⟨_, _, _, member, _⟩ => List.ne_nil_of_mem member, fun some => ?_⟩
  obtain ⟨row, member⟩ := List.exists_mem_of_ne_nil _ some
  obtain ⟨⟨record, kept, filed, same⟩, picks⟩ := (each ..).1 member
  refine ⟨row, (all ..).2 ⟨⟨record, kept, ?_, same⟩, picks⟩, row, member, beq_self_eq_true _⟩
  simp only [Source.sees, kind, decide_eq_true_eq]
  exact congrArg ({ · with key := "" }) (mem_map_address.1 filed).2

/-- A list is sourced just if, whichever item is suspected, the one that stands for it is. -/
private theorem sourced_iff {sources echoes} (kind : monitor.rule.kind = .provenance sources echoes) :
    (∀ suspect, (inquiry suspect).sourced ((inquiry suspect).picked 0 0)) ↔
      ∀ item, (∃ part < monitor.values, item ∈ source.items monitor position part) → (question item).picked 0 ≠ [] := by
  have each suspect : (inquiry suspect).sourced ((inquiry suspect).picked 0 0) ↔ ∀ part < monitor.values, ∀ item,
      representative suspect (source.items monitor position part) = some item → (question item).picked 0 ≠ [] := by
    simp only [← found_iff (suspect := suspect) kind, Inquiry.sourced, List.all_eq_true, List.mem_range]
    exact forall₂_congr fun _ _ => (Bool.eq_iff_iff.1 Option.all_map).trans (Option.all_eq_true ..)
  simp only [each]
  exact ⟨fun all item ⟨part, short, member⟩ => all item part short item (if_pos member),
    fun all _ part short item chosen => all item ⟨part, short, representative_mem chosen⟩⟩

private theorem passes_iff (checks : monitor.rule.kind.obliges = false) (itemised : source.Itemised monitor position) :
    (∀ own ∈ monitor.rule.questions (source.past position).scan (source.call position), own.eval own.rule.check = some true) ↔
      ∀ suspect, (inquiry suspect).passes ((inquiry suspect).picked · 0) := by
  have check value : (question value).eval (question value).rule.check =
    monitor.rule.kind.check.eval ((source.call position).view monitor.rule).atoms (question value).picked := rfl
  have passes suspect picked : (inquiry suspect).passes picked = if monitor.isProvenance then (inquiry suspect).sourced (picked 0)
    else monitor.rule.kind.check.eval ((source.call position).view monitor.rule).atoms picked == some true := rfl
  simp only [passes, Rule.questions]
  split
  next kind =>
    have provenance : monitor.isProvenance := by rw [Monitor.isProvenance, kind]
    simp only [provenance, if_true, sourced_iff kind, List.forall_mem_map, check, kind, (itemised provenance).1, Kind.check, Condition.eval,
      Option.some.injEq, Bool.not_eq_true', List.isEmpty_eq_false_iff]
  next kind =>
    simp only [Monitor.isProvenance, kind, Bool.false_eq_true, if_false, List.forall_mem_map, check, Kind.check, Condition.eval, Option.map_some,
      beq_iff_eq, Option.some.injEq, Bool.not_not, List.isEmpty_iff, leaks_iff kind, forall_const]
  next kind => rw [kind] at checks; cases checks
  next one two _ =>
    have same suspect : ((inquiry suspect).picked · 0) = (question "").picked := funext fun _ => picked_same fun _ _ => by
      unfold Watch.filing
      split
      · exact (one _ _ ‹_›).elim
      · exact (two _ ‹_›).elim
      · nofun
      · exact filing_ne
    have plain : ¬monitor.isProvenance := fun provenance => have ⟨_, _, kind⟩ := Monitor.kind_of_isProvenance provenance; one _ _ kind
    simp only [if_neg plain, same, List.forall_mem_singleton, check, beq_iff_eq, forall_const]

/-- The guard allows a call exactly if its inquiry does whichever item is suspected. So an allowed call is allowed with any
suspect, and a denied one is denied with some. -/
theorem inquiry_allows (wellFormed : monitor.WellFormed) (checks : monitor.rule.kind.obliges = false) (itemised : source.Itemised monitor position) :
    monitor.rule.allows (source.past position).scan (source.call position) ↔ ∀ suspect, (inquiry suspect).allows := by
  let applies := monitor.rule.applies (source.past position).scan (source.call position)
  have when suspect : (inquiry suspect).rule.when.eval (inquiry suspect).atoms ((inquiry suspect).picked · 0) = applies := (when_same wellFormed suspect "").symm
  have asked own (member : own ∈ monitor.rule.questions (source.past position).scan (source.call position)) : own.admits =
      (applies == some false || (applies == some true && (inquiry "").keyed && own.eval own.rule.check == some true)) := by
    obtain ⟨value, rfl⟩ : ∃ value, question value = own := by
      unfold Rule.questions at member
      split at member
      iterate 2 exact (List.mem_map.1 member).imp fun _ => And.right
      · cases member
      · exact ⟨_, (List.mem_singleton.1 member).symm⟩
    rw [Question.admits, when_same wellFormed "", when]
    rfl
  have keyed (guarded : (source.call position).does monitor.rule.guards) (filed : monitor.rule.unfileable (source.call position) = false) :
      (inquiry "").keyed ∨ ∃ own, own ∈ monitor.rule.questions (source.past position).scan (source.call position) := by
    unfold Rule.questions
    split
    next kind => exact .inl ((itemised (by rw [Monitor.isProvenance, kind])).2 guarded filed)
    next => exact .inr ⟨_, List.mem_cons_self⟩
    next kind => rw [kind] at checks; cases checks
    next => exact .inr ⟨_, List.mem_cons_self⟩
  have allows suspect : (inquiry suspect).allows = (!monitor.rule.unfileable (source.call position) && (!(source.call position).does monitor.rule.guards ||
      (applies == some false || (applies == some true && (inquiry "").keyed && (inquiry suspect).passes ((inquiry suspect).picked · 0))))) := by
    rw [← when suspect]; rfl
  have passes := passes_iff checks itemised
  simp only [allows, Rule.allows, checks]
  change (_ && (_ || _ || (applies.isSome && _))) = true ↔ _
  generalize monitor.rule.questions _ _ = questions at asked keyed passes ⊢
  generalize (inquiry "").keyed = hasKey at asked keyed ⊢
  generalize applies = applies at asked ⊢
  cases filed : monitor.rule.unfileable (source.call position)
  case true => exact ⟨nofun, (· "")⟩
  cases guarded : (source.call position).does monitor.rule.guards
  · exact ⟨fun _ _ => rfl, fun _ => rfl⟩
  rcases applies with _ | _ | _
  · exact ⟨nofun, (· "")⟩
  · exact ⟨fun _ _ => rfl, fun _ => List.all_eq_true.2 asked⟩
  change questions.all _ = true ↔ _
  rw [List.all_eq_true]
  cases hasKey
  · obtain ⟨own, member⟩ := (keyed guarded filed).resolve_left nofun
    exact ⟨fun all _ => (asked own member).symm.trans (all own member), fun all => nomatch all ""⟩
  · exact (forall₂_congr fun own member => by rw [asked own member]; exact beq_iff_eq).trans passes

/-- In the history, the call at `last` is what the attempt looks for. The verdicts are the guard's. -/
structure Attempt.OccursIn (attempt : Attempt) (source : Source) (last : Nat) : Prop where
  regular : source.Regular attempt.frame.layout.timed
  isCall : ∃ call, source.history[last]? = some (.start call)
  tool : source.tool last ∈ attempt.target
  declared : ∀ judgement ∈ attempt.judgements, source.Declared judgement.monitor ∧ ∀ position, source.Itemised judgement.monitor position
  alive : ∀ position < last, (∃ call, source.history[position]? = some (.start call)) → source.tool position ∉ attempt.dead
  /-- A rule that is assumed of slot 0 allows the call, and one that is assumed of another slot allows each earlier call. -/
  allowed : ∀ judgement ∈ attempt.assumed, ∀ position, (∃ call, source.history[position]? = some (.start call)) →
    (if judgement.slot = 0 then position = last else position < last) →
    judgement.monitor.rule.allows (source.past position).scan (source.call position)
  denied : ∀ goal ∈ attempt.goal, goal.monitor.rule.allows (source.past last).scan (source.call last) = false

/-- One suspect serves all the verdicts at once, since only the goal denies. -/
theorem Attempt.OccursIn.reachedBy {attempt : Attempt} {last : Nat} (h : attempt.OccursIn source last) (valid : attempt.Valid) :
    ∃ suspect, attempt.ReachedBy (source.trace suspect) last := by
  have verdict {judgement} (member : judgement ∈ attempt.judgements) position :=
    inquiry_allows (valid.1 _ member).1.1 (valid.1 _ member).1.2 ((h.declared _ member).2 position)
  obtain ⟨suspect, denied⟩ : ∃ suspect, ∀ goal ∈ attempt.goal, (source.inquiry suspect goal.monitor last).allows = false := by
    cases own : attempt.goal with
    | none => exact ⟨"", fun _ none => by cases none⟩
    | some goal =>
      obtain ⟨suspect, denied⟩ := Classical.not_forall.1 (mt (verdict (goal_mem own) last).2 (Bool.eq_false_iff.1 (h.denied goal own)))
      exact ⟨suspect, fun _ same => Option.some.inj same ▸ Bool.eq_false_iff.2 denied⟩
  exact ⟨suspect, history_orderly h.regular, h.isCall, h.tool, fun _ member _ _ => history_asks (valid.1 _ member).1.1 (h.declared _ member).1, h.alive,
    fun _ member position isCall before => (verdict (assumed_mem member) position).1 (h.allowed _ member position isCall before) suspect, denied⟩

/-- After `unsat`, no history has the call that is looked for, however long it is and however many items its lists have. -/
theorem no_history {attempt : Attempt} {facts : Smt.Script} {last : Nat} (valid : attempt.Valid)
    (faithful : ∀ suspect, attempt.Faithful (source.trace suspect) facts last) (unsat : Smt.Unsat (facts ++ attempt.script)) :
    ¬attempt.OccursIn source last := fun occurs =>
  have ⟨suspect, reached⟩ := occurs.reachedBy valid
  induction_sound valid (faithful suspect) unsat reached

end Veritool.Analysis
