import Thm.Actions.Encoding.Step
import Thm.Smt.Pin

/-! Once the inputs are pinned, the named terms of a live query stand for its questions. -/

namespace Veritool.Actions.Live
open Symbolic (Reading)

theorem countP_lt_of_lt {a b : String} (less : a < b) (texts : List String) (member : a ∈ texts) :
    texts.countP (· < a) < texts.countP (· < b) := by
  obtain ⟨before, after, rfl⟩ := List.append_of_mem member
  have mono (part : List String) : part.countP (· < a) ≤ part.countP (· < b) :=
    List.countP_mono_left fun _ _ h => decide_eq_true (String.lt_trans (of_decide_eq_true h) less)
  have := mono before
  have := mono after
  simp only [List.countP_append, List.countP_cons, less, String.lt_irrefl a, decide_true, decide_false]
  grind

/-- `σ`, with the inputs at the data of `questions`, and the ranks of `question` as codes. -/
def reading (σ : Smt.Assignment) (questions : List Question) (question : Question) : Reading where
  σ := σ.withInputs isInput (data questions)
  code := question.rank
  known := question.texts
  ordered _ member _ _ less :=
    Rat.natCast_lt_natCast.mpr (countP_lt_of_lt less _ (List.mem_eraseDups.mpr member))

variable {σ : Smt.Assignment} {questions : List Question} {question : Question} {q : Nat}

theorem bool_input (h : questions[q]? = some question) {stem : String} {place : List Nat}
    (input : stem ≠ "picked" ∧ stem ≠ "broken") :
    (reading σ questions question).σ.bool ⟨stem, q :: place⟩ = boolInput question place stem := by
  simp [reading, Smt.Assignment.withInputs, isInput, data, h, input]

theorem real_input (h : questions[q]? = some question) {stem : String} {place : List Nat}
    (input : stem ≠ "picked" ∧ stem ≠ "broken") :
    (reading σ questions question).σ.real ⟨stem, q :: place⟩ = realInput question place stem := by
  simp [reading, Smt.Assignment.withInputs, isInput, data, h, input]

@[local simp] theorem reading_code : (reading σ questions question).code = question.rank := rfl
@[local simp] theorem reading_known : (reading σ questions question).known = question.texts := rfl

theorem namedValue_is (h : questions[q]? = some question) (place : List Nat)
    (known : (valueAt question place).texts ⊆ question.texts) :
    (namedValue (q :: place)).Is (reading σ questions question) (valueAt question place) := by
  constructor <;> simp [namedValue, Reading.Text, bool_input h, real_input h, boolInput.eq_def, realInput.eq_def]
  case number => intro _ number; simp [number]
  case bool => constructor <;> (intro value; simp [value])
  case text =>
    intro text member
    refine ⟨known member, ?_⟩
    cases value : valueAt question place <;> simp_all [Value.texts]

theorem texts_getD (values : List Value) (index : Nat) :
    (values.getD index .none).texts ⊆ values.flatMap (·.texts) := by
  intro text member
  cases value : values[index]? with
  | none => simp [value, Value.texts] at member
  | some _ => exact List.mem_flatMap.mpr ⟨_, List.mem_of_getElem? value, by simpa [value] using member⟩

theorem namedCall_is (h : questions[q]? = some question) :
    (namedCall q).Is (reading σ questions question) question where
  agent := by simp [namedCall, Reading.Text, real_input h, realInput.eq_def, Question.texts]
  now := by simp [namedCall, real_input h, realInput.eq_def]
  keyed := by simp [namedCall, bool_input h, boolInput.eq_def]
  atom index := namedValue_is h [index] fun _ member =>
    List.mem_append_left _ (List.mem_append_right _ (texts_getD _ index member))

theorem namedRow_is (h : questions[q]? = some question) (s r : Nat) {row : Row}
    (found : (question.rows.getD s [])[r]? = some row) :
    (namedRow q s r).Is (reading σ questions question) row := by
  have place (rest) : rowAt question (s :: r :: rest) = row := by
    rw [rowAt, List.getD_eq_getElem?_getD (i := r), found, Option.getD_some]
  have listed : row ∈ question.rows.flatten := by
    cases rows : question.rows[s]? with
    | none => simp [rows] at found
    | some _ => exact List.mem_flatten.mpr ⟨_, List.mem_of_getElem? rows,
        List.mem_of_getElem? (i := r) (by simpa [rows] using found)⟩
  have known : row.agent :: row.fields.flatMap (·.texts) ⊆ question.texts :=
    fun _ member => List.mem_append_right _ (List.mem_flatMap.mpr ⟨row, listed, member⟩)
  rw [List.cons_subset] at known
  constructor
  case field =>
    intro index
    have is := namedValue_is (σ := σ) h [s, r, index]
    rw [valueAt, place] at is
    exact is ((texts_getD _ index).trans known.2)
  all_goals
    simp +contextual [namedRow, Reading.Text, bool_input h, real_input h, boolInput.eq_def, realInput.eq_def, place, known.1]

theorem step_is (h : questions[q]? = some question) :
    (step question q).Is (reading σ questions question) question where
  rule := rfl
  code := rfl
  known _ member := by simp [Question.texts, member]
  call := namedCall_is h
  rows s := ⟨by simp [step], fun r _ hr => by
    simpa only [step, List.getElem_map, List.getElem_range] using
      namedRow_is h s r (List.getElem?_eq_getElem hr)⟩

/-- The values that the spec gives to the names which a query defines. -/
def answers (questions : List Question) : Smt.Assignment where
  real _ := 0
  bool name := match name.indices with
    | [q] => questions[q]?.any (!·.admits)
    | [q, s, r] => questions[q]?.any (Symbolic.specPicks · s r)
    | _ => false

theorem answers_models_body (h : questions[q]? = some question) :
    Smt.Models ((answers questions).withInputs isInput (data questions)) (body question q) := by
  have is := step_is (σ := answers questions) h
  have defined := (Symbolic.Step.models_definitions is).mpr fun s _ r _ => by
    simp [reading, Smt.Assignment.withInputs, isInput, Symbolic.Step.pickedName, step, answers, h]
  have verdict := Symbolic.Step.admitted_eval is defined
  simp only [reading] at defined verdict
  simp only [body, Smt.models_append, defined, Smt.models_cons, Smt.Command.Holds, Smt.eval_negation, verdict]
  simp [Smt.Assignment.withInputs, isInput, broken, answers, h]

theorem broken_of_models_body (h : questions[q]? = some question)
    (models : Smt.Models (σ.withInputs isInput (data questions)) (body question q)) :
    σ.bool (broken q) = !question.admits := by
  simp only [body, Smt.models_append, Smt.models_cons, Smt.Command.Holds, Smt.eval_negation] at models
  rw [← Symbolic.Step.admitted_eval (step_is (σ := σ) h) models.1]
  exact models.2.1

theorem models_query : Smt.Models σ (query questions) ↔
    (∀ question q, questions[q]? = some question →
      Smt.Models σ (Smt.pinned isInput (data questions) (body question q))) ∧
    ∃ q < questions.length, σ.bool (broken q) = true := by
  rw [query, Smt.models_append]
  refine and_congr ?_ (by simp)
  simp only [Smt.Models, List.forall_mem_flatMap, Prod.forall, List.mk_mem_zipIdx_iff_getElem?]

end Veritool.Actions.Live
