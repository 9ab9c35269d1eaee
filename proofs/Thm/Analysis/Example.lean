import Thm.Analysis.Goals

/-! One proof by induction with nothing trusted, which shows that the hypotheses of `induction_sound` and `goals_kept` can be met together.

The policy has `deploy` require `test`, and `test` require `build`. The goal has `deploy` require `build`. The query is modelled
on the one that `prove` sends, with other labels and with each stand-in written out. -/

namespace Veritool.Analysis.Pipeline
open Actions
open Smt (Formula Script)

/-- The tool of each slot. -/
def tool : Nat → String
  | 0 => "deploy"
  | 1 => "test"
  | _ => "build"

/-- `{ordering: tool a, requires: tool b, last_only: false, same: [], across_sessions: true}`. The policy's rules have the views 0 and 1, and the goal 2. -/
def rule (a b : Nat) : Rule :=
  { guards := [tool a], kind := .ordering { requires := [tool b], lastOnly := false }, acrossSessions := true
    view := if b = a + 1 then a % 2 else 2 }

def policy : Policy := [rule 0 1, rule 1 2]

/-- The calls are of these tools. The rules read nothing of them, so they all have one key. -/
def Plain (history : History) : Prop := ∀ event ∈ history, match event with
  | .start call => call.actions ∈ [[tool 0], [tool 1], [tool 2]] ∧ call.views = .replicate 3 { key := some "" }
  | .finish report => report.views = []
  | _ => True

def monitor (a b : Nat) : Monitor := { rule := rule a b, tools := [0, 1, 2].map fun slot => (tool slot, [tool slot]) }

def frame : Frame where
  layout := { slots := [[tool 0], [tool 1], [tool 2]], required := 1, sparse := true, timed := false, sessions := false }
  code _ := 0
  named := id
  namedTerm := id

def present (slot : Nat) : Formula := if slot = 0 then .bool true else flag "present" slot

def sight (slot : Nat) : Sight :=
  { slot, candidate := .bool true, resets := fun _ => .bool false, agent := real "agent" slot, amount := .num 0, field := fun _ => {}
    outcome := .ite (flag "returned" slot) (.num 1) (.ite (.and [.not (flag "returned" slot), flag "refused" slot]) (.num 2) (.num 3)) }

def judgement (a b : Nat) : Judgement :=
  { monitor := monitor a b, slot := a, filed := [], label := [a, b], agent := real "agent" a
    keyed := .bool true, atom := fun _ => {}, sights := fun _ => [sight b], lookups := [], enablers := [0, 1, 2] }

def attempt : Attempt :=
  { frame, target := [tool 0], dead := [], goal := judgement 0 2, assumed := [judgement 0 1, judgement 1 2] }

def source (history : History) : Source :=
  { history, resource := fun _ _ _ _ => none, items := fun _ _ _ => []
    tool := fun position => match history[position]? with | some (.start call) => call.actions.headD "" | _ => "" }

theorem valid : attempt.Valid := by decide

/-- The call in slot `b` had succeeded when the one in slot `a` started. -/
private def enables (σ : Smt.Assignment) (a b : Nat) : Bool :=
  σ.bool ⟨"present", [b]⟩ && σ.real ⟨"start", [b]⟩ < σ.real ⟨"start", [a]⟩ &&
    σ.real ⟨"finish", [b]⟩ < σ.real ⟨"start", [a]⟩ && σ.bool ⟨"returned", [b]⟩

private theorem isAny {a b slot : Nat} (few : slot < 3) : frame.layout.isAny slot ((monitor a b).toolsWith [tool slot]) = present slot := by
  obtain rfl | rfl | rfl : slot = 0 ∨ slot = 1 ∨ slot = 2 := by omega
  all_goals rfl

private theorem defined {σ : Smt.Assignment} {a b : Nat} (later : b = 1 ∨ b = 2) :
    Smt.Models σ ((judgement a b).definitions frame) ↔ σ.bool ⟨"picked", [a, b, 0, 0]⟩ = enables σ a b := by
  have : b ≠ 0 := by omega
  have plays : (judgement a b).plays frame b { actions := [tool b] } = present b := isAny (by omega)
  simp only [judgement, monitor, rule, frame, sight, real, flag, List.map] at plays
  simp [plays, Judgement.inScope, Judgement.definitions, Judgement.step, Judgement.stepOf, Symbolic.Step.definitions, judgement, monitor, rule, Rule.core,
    Rule.kindSelectors, Kind.selectors, OrderingOptions.selector, staleResets, Judgement.reads, Condition.reads, Kind.check,
    Condition.someOf, Smt.Command.Holds, Symbolic.Step.pickedName, Symbolic.picks, Judgement.row, sight, frame, later, this, Frame.event, Layout.event,
    Symbolic.Row.hasStatus, Status.any, Symbolic.acceptsAgent, Symbolic.inWindow, Symbolic.statusCode, earlier, real, flag, present,
    Formula.eval, Smt.Term.eval, enables]
  grind

private theorem verdict {σ : Smt.Assignment} {a b : Nat} (few : a < 3) :
    ((judgement a b).verdict frame).eval σ = (!(present a).eval σ || σ.bool ⟨"picked", [a, b, 0, 0]⟩) := by
  rw [Judgement.verdict, show (judgement a b).guarded frame = present a from isAny few]
  simp [Judgement.admitted, Judgement.picks, Judgement.step, Judgement.stepOf, Symbolic.Step.picks, judgement, monitor,
    rule, Rule.core, Rule.kindSelectors, Kind.selectors, Judgement.reads, Condition.reads, Kind.check, Condition.someOf, Condition.always,
    Symbolic.condition, Symbolic.term, Symbolic.Value.constant, Symbolic.Value.truth, Symbolic.Answer.isTrue, Symbolic.Answer.isFalse,
    Symbolic.isOne, Monitor.isProvenance, Symbolic.Step.pickedName, frame, Formula.eval]

/-- What the solver answers. -/
theorem unsat : Smt.Unsat attempt.script := by
  rintro ⟨σ, models⟩
  simp only [Attempt.script, Smt.models_append, models_assertions] at models
  have ⟨⟨⟨layout, _⟩, definitions⟩, claimed⟩ := models
  have lasts : (Formula.le (real "start" 1) (real "finish" 1)).eval σ = true :=
    models_assertions.1 ((Smt.models_append ..).1 (List.forall_mem_flatMap.1 layout 1 (by decide))).2 _ List.mem_cons_self
  clear models layout
  simp only [Formula.eval, Smt.Term.eval, real, decide_eq_true_eq] at lasts
  simp [Attempt.definitions, Attempt.judgements, attempt, defined] at definitions
  simp [Attempt.claims, attempt, verdict, present, flag, Formula.eval, Attempt.restClaims, show (judgement 0 2).rest = none from rfl] at claimed
  simp only [enables] at definitions
  grind

variable {history : History} {suspect : String} {filling : Filling} {a b last position : Nat} {call : Call}

private theorem actions_eq (plain : Plain history) (found : history[position]? = some (.start call)) :
    call.actions = [(source history).tool position] ∧ (source history).tool position ∈ [tool 0, tool 1, tool 2] := by
  have := (plain _ (List.mem_of_getElem? found)).1
  simp only [source, found]
  grind

private theorem isCall_or (history : History) (position : Nat) :
    (∃ call, history[position]? = some (.start call)) ∨ (source history).tool position = "" := by
  simp only [source]
  split
  · exact .inl ⟨_, ‹_›⟩
  · exact .inr rfl

private theorem declared (plain : Plain history) : (source history).Declared (monitor a b) := fun position actions => by
  have listed : ((source history).tool position, actions) ∈ (monitor a b).tools ↔
      (source history).tool position ∈ [tool 0, tool 1, tool 2] ∧ [(source history).tool position] = actions := by
    simp only [monitor, List.map, List.mem_cons, Prod.mk.injEq, List.not_mem_nil]
    grind only
  rw [listed]
  refine ⟨fun ⟨known, same⟩ => ?_, fun ⟨_, found, same⟩ => ⟨(actions_eq plain found).2, (actions_eq plain found).1.symm.trans same⟩⟩
  obtain ⟨_, found⟩ := (isCall_or history position).resolve_right fun none => absurd (none ▸ known) (by decide)
  exact ⟨_, found, (actions_eq plain found).1.trans same⟩

private theorem asks (plain : Plain history) : ((source history).trace suspect).Asks (monitor a b) position :=
  history_asks (by simp [Monitor.WellFormed, monitor, rule, Monitor.reads, Monitor.readsTerm, Condition.always, Kind.that, Kind.value,
      Term.reads, Monitor.paired, Rule.lookback]) (declared plain)

private def watch (a b : Nat) : Watch := ⟨rule a b, 0, { role := { actions := [tool b] }, statuses := [.ok] }⟩

private theorem selectors : (monitor a b).rule.core.selectors = [(watch a b).selector] := rfl

private theorem filing : (watch a b).filing = .byKey := by
  have : tool b ≠ user := by unfold tool; split <;> decide
  simp [Watch.filing, watch, rule, Selector.filing, this]

private theorem view_eq (plain : Plain history) (found : history[position]? = some (.start call)) :
    call.view (rule a b) = { key := some "" } := by
  have few : (rule a b).view < 3 := by simp only [rule]; split <;> omega
  rw [Call.view, (plain _ (List.mem_of_getElem? found)).2, List.getD_eq_getElem?_getD, List.getElem?_replicate, if_pos few]
  rfl

/-- The rule sees each earlier call. -/
private theorem rows_eq (plain : Plain history) (found : history[position]? = some (.start call)) :
    (((source history).trace suspect).inquiry (monitor a b) position).rows 0 0 = ((source history).past position).calls.map (watch a b).row := by
  have own : (source history).call position = call := by simp [Source.call, source, found]
  show List.map (watch a b).row (((watch a b).remembered _).filter fun record => ((watch a b).lookup _ _).any (· ∈ (watch a b).addresses record)) = _
  have keeps owner event : (watch a b).forgets owner event = false := by cases event <;> rfl
  have across : (watch a b).rule = rule a b := rfl
  simp only [Watch.lookup, filing, own, across, view_eq plain found, Option.map_some, Option.any_some, Watch.remembered, List.filter_filter]
  congr 1
  refine List.filter_eq_self.2 fun record member => ?_
  simp [keeps, Watch.addresses, filing, across, Record.key, view_eq plain (of_record member).2]
  rfl

private theorem fields_eq (plain : Plain history) {record} (member : record ∈ ((source history).past position).calls) :
    ((watch a b).row record).fields = [] := by
  cases finish : record.finish with
  | none => simp [Watch.row, Record.result, finish]
  | some ending =>
    have := (finishOf_some (position := ending.1) (report := ending.2) ((mem_calls_iff.1 member).2.symm.trans finish)).1
    have : ending.2.views = [] := plain _ (List.mem_of_mem_take (List.mem_of_getElem? this))
    simp [Watch.row, Record.result, finish, Finish.view, this]

/-! The assignment that describes a filling. -/
section
variable (history suspect filling)

/-- The user has the code 0. -/
private def agents : List String :=
  user :: [0, 1, 2].map fun slot => ((source history).call (((source history).trace suspect).startOf filling slot)).agent

/-- The slots' own values, and whether each call failed. -/
private def data : Smt.Assignment :=
  withSlots frame.layout ((source history).trace suspect) filling (↑·) ((agents history suspect filling).idxOf ·)
    ⟨fun name => ((filling (name.indices.headD 0)).bind history.finishOf).any (·.2.outcome == .failed), fun _ => 0⟩

private def reading : Symbolic.Reading where
  σ.real := (data history suspect filling).real
  σ.bool name := if name.stem = "picked" then enables (data history suspect filling) (name.indices.getD 0 0) (name.indices.getD 1 0)
    else (data history suspect filling).bool name
  known := agents history suspect filling
  code text := (agents history suspect filling).idxOf text
  distinct one first other second same := by
    rw [← List.getElem_idxOf (List.idxOf_lt_length_iff.2 first), ← List.getElem_idxOf (List.idxOf_lt_length_iff.2 second)]
    simp only [Rat.natCast_inj.1 same]

end

private theorem pinned : Pinned (reading history suspect filling) frame ((source history).trace suspect) filling (↑·) :=
  have pins : Pins (data history suspect filling) .. := pins_withSlots ..
  { pins with
    named := fun _ => rfl, namedTerm := fun _ => rfl
    userCode := (congrArg Nat.cast List.idxOf_cons_self).symm }

private theorem agent_text (few : a < 3) (filled : filling a = some position) (found : history[position]? = some (.start call)) :
    (reading history suspect filling).Text (real "agent" a) call.agent := by
  have own : call.agent = ((source history).call position).agent := by simp only [Source.call, source, found]
  refine ⟨.tail _ (List.mem_map.2 ⟨a, by simp; omega, by rw [Trace.startOf, filled, own]; rfl⟩), ?_⟩
  rw [real, Smt.Term.eval, pinned.agent filled, own]; rfl

private theorem models : Smt.Models (reading history suspect filling).σ attempt.definitions := by
  simp [Attempt.definitions, Attempt.judgements, attempt, defined]
  simp [reading, enables]

private theorem regular (plain : Plain history) : (source history).Regular false := by
  have other position : (source history).tool position ∈ ["", tool 0, tool 1, tool 2] :=
    (isCall_or history position).elim (fun ⟨_, found⟩ => .tail _ (actions_eq plain found).2) (· ▸ List.mem_cons_self)
  exact ⟨fun timed => (by cases timed), fun position same => absurd (same ▸ other position) (by decide),
    fun position same => absurd (same ▸ other position) (by decide)⟩

/-- What it comes to that the attempt admits a filling. -/
private structure Filled (history : History) (filling : Filling) (last : Nat) : Prop where
  plain : Plain history
  first : filling 0 = some last
  distinct : filling.Distinct
  call : ∀ {slot position}, filling slot = some position → slot < 3 ∧ position ≤ last ∧
    ∃ call, history[position]? = some (.start call) ∧ call.actions = [tool slot]

private theorem filled (plain : Plain history) (isCall : ((source history).trace suspect).isCall last)
    (admits : attempt.Admits ((source history).trace suspect) filling last) : Filled history filling last := by
  refine ⟨plain, admits.first, admits.distinct, fun {slot position} own => ?_⟩
  have reached {position} (reaches : attempt.Reaches ((source history).trace suspect) last position) :
      ((source history).trace suspect).isCall position ∧ position ≤ last := by
    induction reaches with
    | last => exact ⟨isCall, Nat.le_refl _⟩
    | back _ listed seen ih =>
      simp only [Attempt.judgements, attempt, Option.toList, List.cons_append, List.nil_append, List.map, List.mem_cons, List.mem_nil_iff, or_false] at listed
      rcases listed with rfl | rfl | rfl <;> exact have := (asks (suspect := suspect) plain).sees seen; ⟨this.1, by omega⟩
  obtain ⟨⟨call, found⟩, before⟩ := reached (admits.reached _ _ own)
  obtain ⟨tools, listed, member⟩ := admits.typed _ _ own
  rw [show attempt.slots = [[tool 0], [tool 1], [tool 2]] by decide] at listed
  have : slot < 3 := (List.getElem?_eq_some_iff.1 listed).1
  obtain rfl : [tool slot] = tools := by
    obtain rfl | rfl | rfl : slot = 0 ∨ slot = 1 ∨ slot = 2 := by omega
    all_goals exact Option.some.inj listed
  exact ⟨this, before, call, found, (actions_eq plain found).1.trans (congrArg ([·]) (List.mem_singleton.1 member))⟩

namespace Filled
variable (h : Filled history filling last)
include h

private theorem sighted (few : b < 3) :
    Sighted (reading history suspect filling) ((source history).trace suspect) filling (monitor a b) [sight b] (watch a b).selector position
      (((source history).past position).calls.map (watch a b).row) := by
  have candidate {record slot} (member : record ∈ ((source history).past position).calls) (filled : filling slot = some record.start) :
      ((watch a b).row record).candidate ↔ b = slot := by
    obtain ⟨small, _, other, own, actions⟩ := h.call filled
    obtain rfl : other = record.call := by simpa using own.symm.trans (of_record member).2
    have : ∀ b < 3, ∀ slot < 3, tool b = tool slot ↔ b = slot := by decide
    simp [Watch.row, Watch.candidate, watch, Rule.plays, Call.does, actions, this b few slot small]
  refine ⟨by simp, List.forall_mem_map.2 fun record member slot filled own => ?_,
    List.forall_mem_singleton.2 <| List.forall_mem_map.2 fun record member (filled : filling b = some record.start) => ?_,
    List.forall_mem_singleton.2 fun earlier before filled _ unseen => ?_⟩
  · exact ⟨_, List.mem_singleton_self _, (candidate member filled).1 (own.resolve_right nofun)⟩
  · refine ⟨fun _ _ => by simp [sight, (candidate member filled).2], by simp [sight, Formula.eval, Watch.row, watch],
      agent_text few filled (of_record member).2, fun finished => ?_, fun _ _ => ⟨by simp [sight, Smt.Term.eval, Watch.row, watch], fun _ => ?_⟩⟩
    · obtain ⟨⟨_, report⟩, own⟩ := Option.isSome_iff_exists.1 (Option.isSome_map ▸ finished : record.finish.isSome)
      have whole : history.finishOf record.start = _ :=
        (Option.filter_eq_some_iff.1 (((mem_calls_iff.1 member).2.trans (finishOf_take ..)).symm.trans own)).1
      cases outcome : report.outcome <;>
        simp [sight, Smt.Term.eval, Formula.eval, flag, reading, data, withSlots, Source.trace, source, filled, whole, Watch.row, Record.status, own, outcome,
          Outcome.status, Symbolic.statusCode]
    · rw [fields_eq h.plain member]
      exact Symbolic.Value.none_is
  · obtain ⟨_, _, other, own, _⟩ := h.call filled
    exact absurd rfl <| unseen _ <| List.mem_map_of_mem (a := ⟨other, earlier, ((source history).past position).finishOf earlier⟩) <|
      mem_calls_iff.2 ⟨by simpa [Source.past, source, List.getElem?_take, before] using own, rfl⟩

private theorem describes (few : b < 3) :
    (judgement a b).Describes (reading history suspect filling) frame ((source history).trace suspect) filling := by
  cases filled : filling a with
  | none => exact ⟨by simp [judgement, filled], by simp [judgement, filled]⟩
  | some position =>
  obtain ⟨small, _, call, found, actions⟩ := h.call filled
  have own : (source history).call position = call := by simp [Source.call, source, found]
  have view : call.view (monitor a b).rule = _ := view_eq h.plain found
  refine ⟨?_, fun other same _ => ?_⟩
  · have : (watch a b).unfileable call = false := by
      simp [Watch.unfileable, filing, show call.view (watch a b).rule = _ from view]
    simp [judgement, filled, Source.trace, Source.inquiry, own, Rule.unfileable, view, this, show (monitor a b).rule.watches = [watch a b] from rfl]
  obtain rfl : position = other := Option.some.inj (filled.symm.trans same)
  have atoms : (((source history).trace suspect).inquiry (monitor a b) position).atoms = [] := by simp [Source.trace, Source.inquiry, own, view]
  refine ⟨nofun, fun _ _ compares => ?_, ?_, by simp [judgement, Formula.eval, Source.trace, Source.inquiry, own, view],
    fun index read selector listed => ?_, nofun, fun _ _ => ?_, fun _ none => (by cases none), fun _ none => (by cases none), fun _ none => by cases none⟩
  · rcases compares with constant | atom | ⟨_ | _, row, member, field⟩
    · cases constant
    · cases atoms ▸ atom
    · obtain ⟨_, real, rfl⟩ := List.mem_map.1 (rows_eq h.plain found ▸ member)
      cases fields_eq h.plain real ▸ field
    · cases member
  · exact agent_text small filled (own ▸ found)
  · obtain rfl : index = 0 := List.mem_singleton.1 read
    obtain rfl : (watch a b).selector = selector := Option.some.inj listed
    exact (rows_eq (a := a) (b := b) h.plain found).symm ▸ h.sighted few
  · rw [show (judgement a b).monitor = monitor a b from rfl, atoms]
    exact Symbolic.Value.none_is

end Filled

/-- The query is faithful to each history, whether or not it keeps the policy or the goal. -/
theorem faithful (plain : Plain history) (isCall : ((source history).trace suspect).isCall last) : attempt.Faithful ((source history).trace suspect) [] last :=
  fun filling admits =>
    have h := filled plain isCall admits
    ⟨reading history suspect filling, models, pinned, by simpa [Attempt.judgements, attempt] using
      ⟨h.describes (by omega), h.describes (by omega), h.describes (by omega)⟩⟩

private theorem judgements_declared (plain : Plain history) : ∀ judgement ∈ attempt.judgements,
    (source history).Declared judgement.monitor ∧ ∀ position, (source history).Itemised judgement.monitor position :=
  have each a b : (source history).Declared (monitor a b) ∧ ∀ position, (source history).Itemised (monitor a b) position :=
    ⟨declared plain, fun _ provenance => by cases provenance⟩
  List.forall_mem_cons.2 ⟨each .., List.forall_mem_cons.2 ⟨each .., List.forall_mem_singleton.2 (each ..)⟩⟩

/-- In a history of any length whose calls the policy allowed, the goal allows each `deploy`. -/
theorem deploy_follows_build (plain : Plain history)
    (allowed : ∀ position call, history[position]? = some (.start call) → policy.allows (History.scan (history.take position)) call)
    (found : history[last]? = some (.start call)) (deploys : call.actions = ["deploy"]) :
    (rule 0 2).allows (History.scan (history.take last)) call := by
  have own {position call} (found : history[position]? = some (.start call)) : (source history).call position = call := by
    simp only [Source.call, source, found]
  refine Classical.byContradiction fun denied => no_history valid (fun _ => faithful plain ⟨_, found⟩) unsat
    ⟨regular plain, ⟨_, found⟩, by simp [source, found, deploys, attempt, tool], judgements_declared plain, fun _ _ _ => List.not_mem_nil, ?_, ?_⟩
  · intro _ member position ⟨other, (found : history[position]? = _)⟩ _
    rw [own found]
    exact List.all_eq_true.1 (allowed _ _ found) _ (List.mem_map_of_mem (f := (·.monitor.rule)) member)
  · rintro _ ⟨⟩
    rw [own found]
    exact Bool.eq_false_iff.2 denied

private theorem plain_run (rules : Policy) (plain : Plain history) : Plain (rules.run history) := by
  induction history using snoc_induction with
  | nil => exact plain
  | snoc history event ih =>
    have ⟨earlier, own⟩ := List.forall_mem_append.1 plain
    rw [run_snoc]
    refine List.forall_mem_append.2 ⟨ih earlier, List.forall_mem_singleton.2 ?_⟩
    replace own := own _ List.mem_cons_self
    cases event <;> try exact own
    next call => cases allowed : rules.allows (rules.run history).scan call <;> simp only [Policy.judge, allowed] <;> first | exact own | trivial

/-- The one query proves the goal on each trace of these tools, whether or not that keeps the policy or the goal. -/
theorem proved (plain : Plain history) : Proved policy (policy ++ [rule 0 2]) (rule 0 2) history := by
  refine .queries fun before call begins => ?_
  have ⟨earlier, own⟩ := List.forall_mem_append.1 fun _ member => plain _ (begins.subset member)
  replace earlier := plain_run (policy ++ [rule 0 2]) earlier
  generalize Policy.run _ before = past at earlier
  have whole : Plain (past ++ [.start call]) := List.forall_mem_append.2 ⟨earlier, own⟩
  have found : (past ++ [.start call])[past.length]? = some (.start call) := List.getElem?_concat_length
  have ⟨actions, known⟩ := actions_eq whole found
  by_cases deploys : (source (past ++ [.start call])).tool past.length = tool 0
  · refine .induction (source := source _) (attempt := attempt) (dead := []) rfl
      ⟨valid, regular whole, List.mem_singleton.2 deploys, judgements_declared whole, by decide, [], fun _ => faithful whole ⟨_, found⟩, unsat⟩
      (by rintro _ ⟨⟩; rfl) (List.Subset.refl _) fun _ _ _ => nofun
  · refine .keyed ?_ ⟨by rw [view_eq whole found]; rfl, fun some => absurd some (by decide)⟩
    simpa [Call.does, actions, rule] using Ne.symm deploys

/-- So a trace of which the policy denies nothing passes the goal, enforced by itself. -/
theorem goal_kept (plain : Plain history) (passes : policy.denials history = []) : Policy.denials [rule 0 2] history = [] :=
  (goals_kept (List.forall_mem_singleton.2 (proved plain))).2 passes

/-- The policy does let a `deploy` through, and without its second rule it lets one through that breaks the goal. -/
example :
    let start slot : Actions.Event := .start { actions := [tool slot], views := .replicate 3 { key := some "" } }
    policy.denials [start 2, .finish { start := 0 }, start 1, .finish { start := 2 }, start 0] = [] ∧
    Policy.denials [rule 0 1] [start 1, .finish { start := 0 }, start 0] = [] ∧
    Policy.denials [rule 0 2] [start 1, .finish { start := 0 }, start 0] = [2] := by decide

end Veritool.Analysis.Pipeline
