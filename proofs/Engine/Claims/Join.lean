import Spec.Claims.Horn

/-! Matching the atoms of a rule against tables of facts. -/

namespace Veritool.Claims

abbrev Binding := List (String × String)

def Binding.values (binding : Binding) (name : String) : String :=
  (binding.lookup name).getD ""

def Term.unify (binding : Binding) (value : String) : Term → Option Binding
  | .const constant => if constant = value then some binding else none
  | .var name =>
    match binding.lookup name with
    | some bound => if bound = value then some binding else none
    | none => some ((name, value) :: binding)

def unifyArgs (binding : Binding) : List Term → List String → Option Binding
  | [], [] => some binding
  | term :: terms, value :: values => (term.unify binding value).bind (unifyArgs · terms values)
  | _, _ => none

def Atom.unify (atom : Atom) (binding : Binding) (fact : Fact) : Option Binding :=
  if atom.predicate = fact.predicate ∧ atom.negated = fact.negated then
    unifyArgs binding atom.args fact.args
  else none

/-- Every way to extend the binding so that each atom becomes a fact of its table. -/
def join (binding : Binding) : List (Atom × List Fact) → List Binding
  | [] => [binding]
  | (atom, table) :: rest => (table.filterMap (atom.unify binding)).flatMap (join · rest)

def Atom.constants (atom : Atom) : List String :=
  atom.args.filterMap fun | .const value => some value | .var _ => none

/-- The constants that can occur in a derived fact. -/
def Program.constants (program : Program) : List String :=
  (program.facts.flatMap (·.args) ++ program.rules.flatMap (·.head.constants)).eraseDups

end Veritool.Claims
