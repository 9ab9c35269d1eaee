import Thm.Actions.Lemmas.Calls

/-! `History.finishOf` finds the first finish. -/

namespace Veritool.Actions

variable {history : History} {start position : Nat} {report : Finish}

theorem finishOf_le (after : start < position) (found : history[position]? = some (.finish report))
    (named : report.start = start) : ∃ finish ∈ history.finishOf start, finish.1 ≤ position := by
  induction history using snoc_induction with
  | nil => simp at found
  | snoc history event ih =>
    rw [finishOf_snoc]
    by_cases before : position < history.length
    · obtain ⟨finish, first, sooner⟩ := ih (by rwa [List.getElem?_append_left before] at found)
      exact ⟨finish, by simp [Option.mem_def.1 first], sooner⟩
    · obtain rfl : position = history.length := by
        have := (List.getElem?_eq_some_iff.1 found).1
        simp at this; omega
      obtain rfl : event = .finish report := by simpa using found
      rcases first : History.finishOf history start with _ | ⟨_, _⟩
      · simp [named, after]
      · exact ⟨_, rfl, Nat.le_of_lt (List.getElem?_eq_some_iff.1 (finishOf_some first).1).1⟩

theorem finishOf_iff : history.finishOf start = some (position, report) ↔
    start < position ∧ history[position]? = some (.finish report) ∧ report.start = start ∧
      ∀ sooner other, start < sooner → sooner < position →
        history[sooner]? = some (.finish other) → other.start ≠ start := by
  constructor
  · intro first
    obtain ⟨found, named, after⟩ := finishOf_some first
    refine ⟨after, found, named, fun sooner other after before found named => ?_⟩
    have : position ≤ sooner := by simpa [first] using finishOf_le after found named
    omega
  · rintro ⟨after, found, named, none⟩
    obtain ⟨⟨sooner, other⟩, first, bound⟩ := finishOf_le after found named
    obtain ⟨also, names, later⟩ := finishOf_some first
    obtain rfl : sooner = position :=
      Nat.le_antisymm bound (Nat.not_lt.1 fun before => none _ _ later before also names)
    simp_all

end Veritool.Actions
