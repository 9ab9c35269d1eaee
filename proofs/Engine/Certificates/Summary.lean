import Engine.Actions.Summary
import Std.Data.HashMap

/-! The summary of `Engine/Actions`, with its cells in a hash table, so that a long log can be checked. -/

namespace Veritool.Certificates
open Actions

instance : Hashable Address := ⟨fun address => hash (address.session, address.key)⟩

abbrev Cells := Std.HashMap Address Cell

def Cells.update (cells : Cells) (addresses : List Address) (change : Cell → Cell) : Cells :=
  cells.insertMany (addresses.map fun address => (address, change (cells.getD address {})))

def Cells.forget (cells : Cells) (watch : Watch) (event : Event) : Cells :=
  cells.filterMap fun address cell => Option.guard (· != {}) (cell.forget watch event address)

structure HashTracker where
  position : Nat := 0
  running : List Record := []
  cells : Cells := {}

def HashTracker.step (watch : Watch) (tracker : HashTracker) (event : Event) : HashTracker :=
  let { position, running, cells } := tracker
  let after := Tracker.step watch { position, running } event
  ⟨after.position, after.running, match event with
    | .start call =>
      let record : Record := { call, start := position }
      cells.update (watch.addresses record) (Cell.start watch (watch.row record))
    | .finish report =>
      match running.find? (·.start == report.start) with
      | none => cells
      | some started =>
        let record := { started with finish := some (position, report) }
        cells.update (watch.addresses record) (Cell.finish watch position (watch.keep record))
    | .denied => cells
    | .release .. | .reset _ => cells.forget watch event⟩

def HashTracker.rows (watch : Watch) (tracker : HashTracker) (address : Address) : List Row :=
  Tracker.rows watch { running := tracker.running, cells := [(address, tracker.cells.getD address {})] } address

abbrev HashSummary := List (Watch × HashTracker)

def HashSummary.empty (policy : Policy) : HashSummary :=
  (policy.flatMap Rule.watches).map (·, {})

def HashSummary.step (summary : HashSummary) (event : Event) : HashSummary :=
  summary.map fun (watch, tracker) => (watch, tracker.step watch event)

def HashSummary.source (summary : HashSummary) : Source :=
  fun watch => ((summary.lookup watch).getD {}).rows watch

end Veritool.Certificates
