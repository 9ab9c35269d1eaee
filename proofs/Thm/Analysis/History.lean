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

def call : Call :=
  match source.history[position]? with
  | some (.start call) => call
  | _ => { actions := [] }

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

/-- The history, with `suspect` standing for each list that has it. -/
def trace : Trace where
  isCall position := ∃ call, source.history[position]? = some (.start call)
  tool := source.tool
  finish start := (source.history.finishOf start).map (·.1)
  startTime position := (source.call position).time
  finishTime start := ((source.history.finishOf start).map (·.2.time)).getD 0
  inquiry := source.inquiry suspect

/-- Each call has the actions that the rule's policy gives its tool. -/
def Declared : Prop :=
  ∀ position call, source.history[position]? = some (.start call) → (source.tool position, call.actions) ∈ monitor.tools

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
  List.mem_map.2 ⟨_, List.mem_filter.2 ⟨declared _ _ (of_record member).2, (Bool.and_eq_true_iff.1 plays).1⟩, rfl⟩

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

/-- The theorems on supports hold of each question that the guard asks. -/
theorem history_asks (wellFormed : monitor.WellFormed) (declared : source.Declared monitor) : (source.trace suspect).Asks monitor position := by
  refine ⟨⟨wellFormed, fun index key => ?sorted, ?finish, ?before, ?running, ?candidate, ?resetter, ?latest,
    fun _ _ _ found _ _ => paired wellFormed found, ?amount⟩, rfl, rfl, rfl, rfl, ?rows⟩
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

end Veritool.Analysis
