import Thm.Analysis.Faithful
import Thm.Actions.Lemmas.Questions

/-! Every history of the spec is a `Trace`, whose inquiries are tidy. -/

namespace Veritool.Analysis
open Actions

/-- A history, with what the spec leaves to expressions. -/
structure Source where
  history : History
  /-- The tool of the call at each position. -/
  tool : Nat → String
  /-- The value of each `resource=`: by the rule, the call, the actions that it looks for, and its number. -/
  resource : Monitor → Nat → List String → Nat → Option String
  /-- For provenance, what each of its `values` gives: by the rule, the call, and the expression's number. -/
  items : Monitor → Nat → Nat → List String

/-- The item that stands for a list. Equal lists have the same one, so rules may share what they learn of it. -/
def representative (suspect : String) (items : List String) : Option String :=
  if suspect ∈ items then some suspect else items.head?

namespace Source
variable (source : Source) (suspect : String) (monitor : Monitor) (position : Nat)

/-- The time of the last event so far that has one. -/
def clock : Nat → Int
  | 0 => (source.history[0]?.bind (·.time)).getD 0
  | position + 1 => (source.history[position + 1]?.bind (·.time)).getD (clock position)

/-- Any other event stands as a call with no action. -/
def call : Call :=
  match source.history[position]? with
  | some (.start call) => call
  | some (.release agent _ session) => { actions := [], time := source.clock position, agent, session }
  | some (.reset session) => { actions := [], time := source.clock position, session }
  | _ => { actions := [], time := source.clock position }

def past : History := source.history.take position

def address (watch : Watch) : Nat → Option Address
  | 0 => watch.lookup (source.call position) ""
  | key + 1 => (source.resource monitor position watch.selector.role.actions key).map (monitor.rule.address (source.call position))

/-- Provenance sees every call in its scope, and `confidential` each that has any of the values which the call holds. -/
def sees (watch : Watch) (key : Nat) (record : Record) : Bool :=
  let own := monitor.rule.address (source.call position)
  match monitor.rule.kind, watch.index with
  | .provenance .., 0 => monitor.rule.address record.call "" = own ""
  | .confidential _, 0 => ((source.call position).held monitor.rule).any (own · ∈ watch.addresses record)
  | _, _ => (source.address monitor position watch key).any (· ∈ watch.addresses record)

def rows (index key : Nat) : List Row :=
  match monitor.rule.core.selectors[index]? with
  | some selector =>
    let watch : Watch := ⟨monitor.rule, index, selector⟩
    ((watch.remembered (source.past position)).filter (source.sees monitor position watch key)).map watch.row
  | none => []

/-- The guard, looking for the item, finds the call that started at `start`. -/
def has (item : String) (start : Nat) : Bool :=
  ((monitor.rule.question (source.past position).scan (source.call position) item).picked 0).any (·.start == start)

def inquiry : Inquiry :=
  let call := source.call position
  { monitor, position, tool := source.tool, rows := source.rows monitor position
    filed := !monitor.rule.unfileable call, guarded := call.does monitor.rule.guards
    agent := monitor.rule.caller call, now := call.time
    keyed := (call.view monitor.rule).key.isSome, atoms := (call.view monitor.rule).atoms
    sought := fun part => (representative suspect (source.items monitor position part)).map (source.has monitor position) }

/-- The earlier event is in a session of the same name, which has not ended since. -/
def Together (earlier : Nat) : Prop :=
  (source.call earlier).session = (source.call position).session ∧
    ∀ between ∈ List.range position, earlier ≤ between → source.history[between]? ≠ some (.reset (source.call position).session)
  deriving Decidable

/-- A session goes by the position of its first event. -/
def session : Nat := ((List.range position).find? (source.Together position ·)).getD position

/-- The history, with `suspect` standing for each list that has it. -/
def trace : Trace where
  isCall position := ∃ call, source.history[position]? = some (.start call)
  tool := source.tool
  finish start := (source.history.finishOf start).map (·.1)
  startTime position := (source.call position).time
  finishTime start := ((source.history.finishOf start).map (·.2.time)).getD 0
  inquiry := source.inquiry suspect
  length := source.history.length
  agent position := (source.call position).agent
  succeeded start := (source.history.finishOf start).any (·.2.outcome == .ok)
  session := source.session

/-- Messages and the ends of sessions are as the guard records them. If times matter, they start from 0 and never run backwards. -/
structure Regular (timed : Bool) : Prop where
  times : timed → Chronological source.history ∧ ∀ event ∈ source.history, ∀ time ∈ event.time, 0 ≤ time
  message : ∀ position, source.tool position = user → (source.call position).agent = user ∧
    ∃ report, source.history.finishOf position = some (position + 1, report) ∧ report.outcome = .ok ∧ report.time = (source.call position).time
  reset : ∀ position, source.tool position = reset → ∃ session, source.history[position]? = some (.reset session)

/-- Each call has the actions that the rule's policy gives its tool, and no other event is of a tool. -/
def Declared : Prop :=
  ∀ position actions, (source.tool position, actions) ∈ monitor.tools ↔ ∃ call, source.history[position]? = some (.start call) ∧ call.actions = actions

end Source

variable {source : Source} {suspect : String} {monitor : Monitor} {position index key : Nat} {row : Row}

theorem Source.sees_eq {watch : Watch} (other : watch.index = 0 → ∀ echoes, watch.filing ≠ .byValue echoes) (own : watch.rule = monitor.rule) :
    source.sees monitor position watch key = fun record => (source.address monitor position watch key).any (· ∈ watch.addresses record) := by
  funext record
  unfold Source.sees
  split
  iterate 2 next kind first => exact (other first _ (by rw [Watch.filing, own, kind, first]; rfl)).elim
  rfl

theorem finishOf_take (history : History) (start : Nat) :
    History.finishOf (history.take position) start = (history.finishOf start).filter (·.1 < position) := by
  induction history using snoc_induction with
  | nil => simp [History.finishOf]
  | snoc history event ih =>
    by_cases short : position ≤ history.length
    · rw [List.take_append_of_le_length short, ih, finishOf_snoc]
      cases History.finishOf history start
      · cases event <;> simp [eq_comm (a := none), Option.filter_eq_none_iff]
        omega
      · rfl
    · rw [List.take_of_length_le (by simp; omega)]
      cases found : History.finishOf (history ++ [event]) start with
      | none => rfl
      | some finish =>
        have := (List.getElem?_eq_some_iff.1 (finishOf_some (position := finish.1) (report := finish.2) found).1).1
        rw [Option.filter_some, if_pos (by simp at this ⊢; omega)]

theorem mem_rows : row ∈ source.rows monitor position index key ↔
    ∃ selector, monitor.rule.core.selectors[index]? = some selector ∧
      ∃ record ∈ Watch.remembered ⟨monitor.rule, index, selector⟩ (source.past position),
        source.sees monitor position ⟨monitor.rule, index, selector⟩ key record ∧ Watch.row ⟨monitor.rule, index, selector⟩ record = row := by
  unfold Source.rows
  split <;> simp only [*, List.mem_map, List.mem_filter, and_assoc, Option.some.injEq, exists_eq_left', List.not_mem_nil, reduceCtorEq,
    false_and, exists_false]

private theorem of_row (member : row ∈ source.rows monitor position index key) :
    ∃ selector record, monitor.rule.core.selectors[index]? = some selector ∧ record ∈ (source.past position).calls ∧
      Watch.row ⟨monitor.rule, index, selector⟩ record = row :=
  let ⟨selector, found, record, kept, _, same⟩ := mem_rows.1 member
  ⟨selector, record, found, calls_of_remembered kept, same⟩

theorem of_record {record : Record} (member : record ∈ (source.past position).calls) :
    record.start < position ∧ source.history[record.start]? = some (.start record.call) := by
  simpa [Source.past, List.getElem?_take] using (mem_calls_iff.1 member).1

private theorem tool_mem {record : Record} {role : Role} (declared : source.Declared monitor)
    (member : record ∈ (source.past position).calls) (plays : monitor.rule.plays record.call role) :
    source.tool record.start ∈ monitor.toolsWith role.actions :=
  List.mem_map.2 ⟨_, List.mem_filter.2 ⟨(declared ..).2 ⟨_, (of_record member).2, rfl⟩, (Bool.and_eq_true_iff.1 plays).1⟩, rfl⟩

theorem filing_ne {selector : Selector} {echoes} : selector.filing ≠ .byValue echoes := by
  unfold Selector.filing
  split
  · nofun
  · split <;> nofun

theorem filing_late_ne {rule : Rule} {selector} (late : rule.kindSelectors.length ≤ index) (echoes) :
    Watch.filing ⟨rule, index, selector⟩ ≠ .byValue echoes := filing_late late ▸ filing_ne

private theorem paired {actions byResource} (wellFormed : monitor.WellFormed)
    (found : monitor.rule.lookback index = some ⟨.succeeded, actions, byResource⟩) (member : row ∈ source.rows monitor position index key) :
    ∃ twin ∈ source.rows monitor position (index + 1) key, twin.start = row.start ∧ twin.candidate = row.candidate ∧ twin.status = row.status := by
  have ⟨late, first⟩ := lookback_selector found
  have next := wellFormed.2.2.2 index (List.mem_range.2 (List.getElem?_eq_some_iff.1 first).1)
  simp only [Monitor.paired, found, Bool.and_eq_true, beq_iff_eq] at next
  have ⟨later, second⟩ := lookback_selector next.1
  obtain ⟨_, own, record, kept, seen, rfl⟩ := mem_rows.1 member
  obtain rfl := Option.some.inj (first.symm.trans own)
  have filing : Watch.filing ⟨monitor.rule, index + 1, Lookback.selector ⟨.attempted, actions, byResource⟩⟩ =
      Watch.filing ⟨monitor.rule, index, Lookback.selector ⟨.succeeded, actions, byResource⟩⟩ := by
    rw [filing_late late, filing_late later]; rfl
  refine ⟨_, mem_rows.2 ⟨_, second, record, kept, ?_, rfl⟩, rfl, rfl, rfl⟩
  rw [Source.sees_eq (fun _ => filing_late_ne ‹_›) rfl] at seen ⊢
  cases key <;> simp only [Source.address, Watch.lookup, Watch.addresses, filing] at seen ⊢ <;> exact seen

private theorem session_spec (source : Source) (position) : source.session position ≤ position ∧
    source.Together position (source.session position) ∧ ∀ earlier < source.session position, ¬source.Together position earlier := by
  unfold Source.session
  cases found : (List.range position).find? (source.Together position ·)
  · exact ⟨Nat.le_refl _, ⟨rfl, fun _ before after => absurd (List.mem_range.1 before) (Nat.not_lt.2 after)⟩,
      fun _ before => mt decide_eq_true (List.find?_eq_none.1 found _ (List.mem_range.2 before))⟩
  · have ⟨own, before, first⟩ := List.find?_range_eq_some.1 found
    exact ⟨Nat.le_of_lt (List.mem_range.1 before), of_decide_eq_true own, fun _ before => of_decide_eq_false (Bool.not_eq_true' _ ▸ first _ before)⟩

private theorem session_eq {earlier} (before : earlier ≤ position) (together : source.Together position earlier) :
    source.session earlier = source.session position := by
  have ⟨_, own, first⟩ := session_spec source earlier
  have ⟨_, other, least⟩ := session_spec source position
  refine Nat.le_antisymm (Nat.le_of_not_lt fun less => first _ less ⟨other.1.trans together.1.symm, fun _ member => ?_⟩)
    (Nat.le_of_not_lt fun less => least _ less ⟨own.1.trans together.1, fun between member after => ?_⟩)
  · exact together.1 ▸ other.2 _ (List.mem_range.2 (Nat.lt_of_lt_of_le (List.mem_range.1 member) before))
  · exact (Nat.lt_or_ge between earlier).elim (fun less => together.1 ▸ own.2 _ (List.mem_range.2 less) after) (together.2 _ member)

/-- A rule that is per session sees the calls of this one, since it last ended. -/
private theorem in_scope (member : row ∈ source.rows monitor position index key) (own : monitor.rule.acrossSessions = false) :
    source.session row.start = source.session position := by
  obtain ⟨selector, _, record, kept, seen, rfl⟩ := mem_rows.1 member
  have ⟨before, starts⟩ := of_record (calls_of_remembered kept)
  have name : record.call.session = (source.call position).session := by
    obtain ⟨key, same⟩ : ∃ key, monitor.rule.address record.call key = monitor.rule.address (source.call position) key := by
      unfold Source.sees at seen
      split at seen
      · exact ⟨_, of_decide_eq_true seen⟩
      · obtain ⟨_, _, filed⟩ := List.any_eq_true.1 seen
        exact ⟨_, (mem_map_address.1 (of_decide_eq_true filed)).2⟩
      obtain ⟨_, looks, filed⟩ := (Option.any_eq_true ..).1 seen
      cases key <;> obtain ⟨_, _, rfl⟩ := Option.map_eq_some_iff.1 looks <;> exact ⟨_, (mem_map_address.1 (of_decide_eq_true filed)).2⟩
    simpa only [Rule.address, own, Bool.false_eq_true, if_false, Option.some.injEq] using congrArg (·.session) same
  refine session_eq (Nat.le_of_lt before) ⟨by rw [← name, Source.call, show (Watch.row _ record).start = record.start from rfl, starts], fun between member after ends => ?_⟩
  have forgets := List.any_eq_false.1 (Bool.not_eq_true' _ ▸ (List.mem_filter.1 kept).2) (.reset record.call.session) <| List.mem_of_getElem? (i := between - record.start) <| by
    rw [List.getElem?_drop, Nat.add_sub_cancel' (show record.start ≤ between from after), Source.past, List.getElem?_take_of_lt (List.mem_range.1 member), ends, name]
  exact forgets (by simp only [Watch.forgets, own, Call.owner, Bool.not_false, Bool.or_true, beq_self_eq_true, Bool.and_self])

private theorem guarded_eq (declared : source.Declared monitor) (actions) :
    (source.call position).does actions = (monitor.toolsWith actions).contains (source.tool position) := by
  rw [Bool.eq_iff_iff, List.contains_iff_mem, Monitor.toolsWith, List.mem_map]
  constructor
  · unfold Source.call
    split
    next found => exact fun does => ⟨_, List.mem_filter.2 ⟨(declared ..).2 ⟨_, found, rfl⟩, does⟩, rfl⟩
    all_goals exact fun does => have ⟨_, _, listed⟩ := List.any_eq_true.1 does; by cases listed
  · rintro ⟨⟨_, _⟩, member, ⟨⟩⟩
    obtain ⟨_, found, rfl⟩ := (declared ..).1 (List.mem_filter.1 member).1
    rw [Source.call, found]
    exact (List.mem_filter.1 member).2

/-- The theorems on supports hold of each question that the guard asks. -/
theorem history_asks (wellFormed : monitor.WellFormed) (declared : source.Declared monitor) : (source.trace suspect).Asks monitor position := by
  refine ⟨⟨wellFormed, fun index key => ?sorted, ?finish, ?before, ?running, ?candidate, ?resetter, ?latest,
    fun _ _ _ found _ _ => paired wellFormed found, ?amount⟩, rfl, rfl, rfl, rfl, ?rows, fun _ _ _ member => ⟨?looks, ?scope⟩, guarded_eq declared _⟩
  case looks => exact have ⟨_, found, _⟩ := mem_rows.1 member; List.ne_nil_of_mem (List.mem_of_getElem? found)
  case scope => exact Decidable.or_iff_not_imp_left.2 fun own => in_scope member (Bool.eq_false_iff.2 own)
  case sorted =>
    show (source.rows monitor position index key).Pairwise _
    unfold Source.rows
    split
    · exact List.pairwise_map.2 (((calls_sorted _).filter _).filter _)
    · exact .nil
  case finish =>
    intro _ _ _ member _ finish
    obtain ⟨_, record, _, real, rfl⟩ := of_row member
    obtain ⟨⟨_, _⟩, own, rfl⟩ := Option.map_eq_some_iff.1 finish
    have ⟨after, before, _⟩ := finish_bounds real own
    exact ⟨after, Nat.lt_of_lt_of_le before (List.length_take_le ..)⟩
  case before =>
    intro _ _ _ member
    obtain ⟨_, _, _, real, rfl⟩ := of_row member
    exact (of_record real).1
  case running =>
    intro _ _ _ member
    obtain ⟨_, _, _, _, rfl⟩ := of_row member
    exact status_running.trans Option.map_eq_none_iff.symm
  case candidate =>
    intro _ _ _ found _ member candidate
    obtain ⟨_, _, own, real, rfl⟩ := of_row member
    obtain rfl := Option.some.inj (found.symm.trans own)
    exact tool_mem declared real (Bool.and_eq_true_iff.1 candidate).1
  case resetter =>
    intro _ _ _ found _ member reset role
    obtain ⟨_, _, own, real, rfl⟩ := of_row member
    obtain rfl := Option.some.inj (found.symm.trans own)
    simp only [Watch.row, zip_map_self, List.mem_map, Prod.mk.injEq] at role
    obtain ⟨_, _, rfl, resets⟩ := role
    exact tool_mem declared real (Bool.and_eq_true_iff.1 resets).1
  case latest =>
    intro _ _ _ _ found _ member
    obtain ⟨_, _, own, _, rfl⟩ := of_row member
    obtain rfl := Option.some.inj ((lookback_selector found).2.symm.trans own)
    rfl
  case amount =>
    intro (quota : monitor.isQuota) _ member
    obtain ⟨_, _, _, _, rfl⟩ := of_row member
    cases kind : monitor.rule.kind <;> simp [Monitor.isQuota, kind] at quota
    simp only [Watch.row, Rule.amount, kind]
    grind
  case rows =>
    intro _ _ _ member
    obtain ⟨_, record, _, real, rfl⟩ := of_row member
    have finish := (mem_calls_iff.1 real).2.trans (finishOf_take ..)
    refine ⟨⟨_, (of_record real).2⟩, ?_, by simp [Source.trace, Source.call, Watch.row, (of_record real).2], ?_⟩ <;>
      simp only [Watch.row, Source.trace, finish] <;> cases source.history.finishOf record.start <;> simp [Option.filter_some]

private theorem time_eq : (source.call position).time = source.clock position := by
  unfold Source.call
  split
  next found => cases position <;> rw [Source.clock, found] <;> rfl
  all_goals rfl

private theorem clock_eq {time : Int} (own : source.history[position]?.bind (·.time) = some time) : source.clock position = time := by
  cases position <;> rw [Source.clock, own] <;> rfl

/-- The clock shows 0, or the time of an event so far. -/
private theorem clock_cases (source : Source) (position : Nat) : source.clock position = 0 ∨
    ∃ earlier ≤ position, source.history[earlier]?.bind (·.time) = some (source.clock position) := by
  induction position with
  | zero => cases own : source.history[0]?.bind (·.time) <;> rw [Source.clock, own]; exact .inl rfl; exact .inr ⟨_, Nat.le_refl _, own⟩
  | succ position ih =>
    cases own : source.history[position + 1]?.bind (·.time) <;> rw [Source.clock, own]
    · exact ih.imp_right (.imp fun _ => .imp_left Nat.le_succ_of_le)
    · exact .inr ⟨_, Nat.le_refl _, own⟩

/-- The theorem on the slots' order holds of each history. -/
theorem history_orderly {timed} (regular : source.Regular timed) : (source.trace suspect).Orderly timed := by
  have ends {call finish} (own : (source.trace suspect).finish call = some finish) : ∃ report, source.history.finishOf call = some (finish, report) ∧
      source.history[finish]? = some (.finish report) ∧ report.start = call ∧ call < finish ∧ (source.call finish).time = report.time := by
    obtain ⟨⟨_, report⟩, found, rfl⟩ := Option.map_eq_some_iff.1 own
    have ⟨event, start, after⟩ := finishOf_some found
    exact ⟨report, found, event, start, after, time_eq.trans (clock_eq (by rw [event]; rfl))⟩
  have epoch (on : timed) {position : Nat} {time : Int} (own : source.history[position]?.bind (·.time) = some time) : 0 ≤ time :=
    have ⟨_, found, own⟩ := Option.bind_eq_some_iff.1 own
    (regular.times on).2 _ (List.mem_of_getElem? found) _ own
  refine ⟨fun ⟨_, found⟩ => ⟨(List.getElem?_eq_some_iff.1 found).1, fun _ own => ?_⟩, fun own => ?_, fun one other => ?_, fun on position => ?_,
    fun on one other before => ?_, fun {call} _ message => ?_, fun {position later} ends after same => ?_⟩
  · obtain ⟨_, _, event, _⟩ := ends own
    cases found.symm.trans event
  · obtain ⟨_, found, event, _, after, time⟩ := ends own
    exact ⟨after, (List.getElem?_eq_some_iff.1 event).1, by simp only [Source.trace, found, time]; rfl⟩
  · obtain ⟨_, _, first, rfl, _⟩ := ends one
    obtain ⟨_, _, second, rfl, _⟩ := ends other
    cases first.symm.trans second; rfl
  · refine Int.le_trans ?_ (Int.le_of_eq time_eq.symm)
    exact (clock_cases source position).elim (fun zero => Int.le_of_eq zero.symm) fun ⟨_, _, own⟩ => epoch on own
  · show (source.call one).time ≤ (source.call other).time
    rw [time_eq, time_eq]
    induction before with
    | refl => exact Int.le_refl _
    | @step position _ ih =>
      refine Int.le_trans ih ?_
      rw [Source.clock]
      cases own : source.history[position + 1]?.bind (·.time)
      · exact Int.le_refl _
      rcases clock_cases source position with zero | ⟨earlier, before, first⟩
      · exact zero ▸ epoch on own
      obtain ⟨_, one, first⟩ := Option.bind_eq_some_iff.1 first
      obtain ⟨_, two, second⟩ := Option.bind_eq_some_iff.1 own
      obtain ⟨_, rfl⟩ := List.getElem?_eq_some_iff.1 one
      obtain ⟨_, rfl⟩ := List.getElem?_eq_some_iff.1 two
      exact List.pairwise_iff_getElem.1 (List.pairwise_filterMap.1 (regular.times on).1) _ _ _ _ (Nat.lt_succ_of_le before) _ first _ second
  · obtain ⟨agent, report, found, ok, time⟩ := regular.message call message
    have finish : (source.trace suspect).finish call = some (call + 1) := congrArg (Option.map Prod.fst) found
    obtain ⟨_, same, _, _, _, own⟩ := ends finish
    cases found.symm.trans same
    exact ⟨finish, own.trans time, agent, by simp only [Source.trace, found, Option.any_some, ok]; rfl⟩
  · obtain ⟨name, found⟩ := regular.reset position ends
    have ⟨before, ⟨first, _⟩, _⟩ := session_spec source position
    have ⟨_, ⟨second, open_⟩, _⟩ := session_spec source later
    rw [← show source.session position = source.session later from same] at second open_
    exact open_ position (List.mem_range.2 after) before (by rw [← second, first, Source.call, found])

end Veritool.Analysis
