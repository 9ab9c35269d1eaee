import Engine.Certificates.Summary
import Thm.Actions.Lemmas.Table

/-! The hashed summary gives the same rows as the plain one. -/

namespace Veritool.Certificates
open Actions

theorem Cells.getD_update (cells : Cells) (addresses : List Address) (change : Cell → Cell) (address : Address) :
    (cells.update addresses change).getD address {} =
      if address ∈ addresses then change (cells.getD address {}) else cells.getD address {} := by
  have inserting (value : Address → Cell) (cells : Cells) :
      (cells.insertMany (addresses.map fun address => (address, value address))).getD address {} =
        if address ∈ addresses then value address else cells.getD address {} := by
    induction addresses generalizing cells with
    | nil => simp
    | cons first rest later =>
      rw [List.map_cons, Std.HashMap.insertMany_cons, later, Std.HashMap.getD_insert]
      grind
  exact inserting _ cells

theorem forget_empty (watch : Watch) (event : Event) (address : Address) : Cell.forget watch event address {} = {} := by
  simp [Cell.forget]

theorem Cells.getD_forget (cells : Cells) (watch : Watch) (event : Event) (address : Address) :
    (cells.forget watch event).getD address {} = (cells.getD address {}).forget watch event address := by
  simp only [Cells.forget, Std.HashMap.getD_eq_getD_getElem?, Std.HashMap.getElem?_filterMap']
  cases cells[address]? with
  | none => simp [forget_empty]
  | some cell => simp only [Option.bind_some, Option.guard]; split <;> simp_all

structure Mirrors (hashed : HashTracker) (tracker : Tracker) : Prop where
  position : hashed.position = tracker.position
  running : hashed.running = tracker.running
  cells : ∀ address, hashed.cells.getD address {} = tracker.cells.get address

variable {hashed : HashTracker} {tracker : Tracker}

theorem mirrors_empty : Mirrors {} {} := ⟨rfl, rfl, by simp [Table.get]⟩

theorem Mirrors.step (mirrors : Mirrors hashed tracker) (watch : Watch) (event : Event) :
    Mirrors (hashed.step watch event) (tracker.step watch event) := by
  have ⟨position, running, cells⟩ := mirrors
  cases event <;> simp only [HashTracker.step, Tracker.step, position, running]
  case start => exact ⟨rfl, rfl, by simp [Cells.getD_update, Table.get_update, cells]⟩
  case finish report =>
    cases tracker.running.find? (·.start == report.start)
    · exact ⟨rfl, rfl, cells⟩
    · exact ⟨rfl, rfl, by simp [Cells.getD_update, Table.get_update, cells]⟩
  case denied => exact ⟨rfl, rfl, cells⟩
  all_goals exact ⟨rfl, rfl, fun _ => by rw [Cells.getD_forget, Table.get_update_all (forget_empty ..), cells]⟩

theorem Mirrors.rows (mirrors : Mirrors hashed tracker) (watch : Watch) : hashed.rows watch = tracker.rows watch := by
  funext address
  simp [HashTracker.rows, Tracker.rows, mirrors.running, mirrors.cells, Table.get]

def hashedSummary (policy : Policy) (history : History) : HashSummary :=
  history.foldl HashSummary.step (.empty policy)

theorem source_hashedSummary (policy : Policy) (history : History) :
    (hashedSummary policy history).source = (policy.summarise history).source := by
  have stepping {σ} (step : Watch → σ → Event → σ) (watches : List Watch) (first : Watch → σ) :
      history.foldl (fun summary event => summary.map fun (watch, state) => (watch, step watch state event))
          (watches.map fun watch => (watch, first watch)) =
        watches.map fun watch => (watch, history.foldl (step watch) (first watch)) := by
    induction history generalizing first with
    | nil => rfl
    | cons event rest later => simpa [Function.comp_def] using later fun watch => step watch (first watch) event
  rw [show hashedSummary policy history = _ from stepping HashTracker.step _ fun _ => {},
    show policy.summarise history = _ from stepping Tracker.step _ fun _ => {}]
  funext watch
  refine Mirrors.rows ?_ watch
  induction policy.flatMap Rule.watches with
  | nil => exact mirrors_empty
  | cons first rest later =>
    simp only [List.map_cons, List.lookup_cons]
    cases watch == first
    · exact later
    · exact List.foldl_rel (r := Mirrors) mirrors_empty fun event _ _ _ mirrors => mirrors.step first event

end Veritool.Certificates
