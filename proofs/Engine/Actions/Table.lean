import Engine.Actions.Cell

/-! The cells of one selector. An empty cell takes no room. -/

namespace Veritool.Actions

abbrev Table := List (Address × Cell)

def Table.get (table : Table) (address : Address) : Cell :=
  (table.lookup address).getD {}

def Table.addresses (table : Table) : List Address :=
  table.map (·.1)

/-- Changes the cells at `addresses`, each once. -/
def Table.update (table : Table) (addresses : List Address) (change : Address → Cell → Cell) :
    Table :=
  let changed := addresses.eraseDups.map fun address => (address, change address (table.get address))
  changed.filter (·.2 != {}) ++ table.filter (!addresses.contains ·.1)

end Veritool.Actions
