import Engine.Actions.Table
import Thm.Actions.Lemmas.Lists

/-! A table behaves as a function from addresses to cells. -/

namespace Veritool.Actions

theorem Table.get_update {table : Table} {addresses change address} :
    (table.update addresses change).get address =
      if address ∈ addresses then change address (table.get address) else table.get address := by
  simp only [Table.update, List.filter_map]
  rw [Table.get, List.lookup_append, lookup_map_self (fun a => change a (table.get a)),
    lookup_filter_key (!addresses.contains ·)]
  by_cases member : address ∈ addresses
  · by_cases empty : change address (table.get address) = {} <;> simp [member, empty]
  · simp [member, Table.get]

theorem Table.get_update_all {table : Table} {change address} (empty : change address {} = {}) :
    (table.update table.addresses change).get address = change address (table.get address) := by
  rw [Table.get_update]
  split
  · rfl
  · have : table.lookup address = none := by
      grind [List.lookup_eq_none_iff, Table.addresses]
    simp [Table.get, this, empty]

end Veritool.Actions
