import Engine.Claims.Join
import Std.Data.HashMap

/-! Joins through hash indexes, so that a large model can be checked. -/

namespace Veritool.Certificates
open Claims

/-- A predicate, and perhaps the value in one column. -/
abbrev Key := String × Option (Nat × String)

abbrev Index := Std.HashMap Key (Nat × List Fact)

def keysOf (fact : Fact) : List Key :=
  (fact.predicate, none) :: fact.args.zipIdx.map fun (value, column) => (fact.predicate, column, value)

/-- The facts under a key, and how many they are. -/
def Index.bucket (index : Index) (key : Key) : Nat × List Fact :=
  index.getD key (0, [])

def Index.add (index : Index) (key : Key) (fact : Fact) : Index :=
  let (size, facts) := index.bucket key
  index.insert key (size + 1, fact :: facts)

def Index.of (facts : List Fact) : Index :=
  (facts.flatMap fun fact => (keysOf fact).map (·, fact)).foldl (fun index (key, fact) => index.add key fact) {}

def knownValue (binding : Binding) : Term → Option String
  | .const value => value
  | .var name => binding.lookup name

def knownKeys (binding : Binding) (atom : Atom) : List Key :=
  atom.args.zipIdx.filterMap fun (term, column) =>
    (knownValue binding term).map fun value => (atom.predicate, column, value)

/-- The smallest bucket that holds every fact that the atom can become. -/
def Index.candidates (index : Index) (binding : Binding) (atom : Atom) : Nat × List Fact :=
  ((knownKeys binding atom).map index.bucket).foldl (fun best other => if other.1 < best.1 then other else best)
    (index.bucket (atom.predicate, none))

/-- The atom with the fewest candidates. Which one it is affects only the speed. -/
def Index.cheapest (index : Index) (binding : Binding) (first : Atom) (rest : List Atom) : Atom :=
  rest.foldl (init := first) fun best other =>
    if (index.candidates binding other).1 < (index.candidates binding best).1 then other else best

/-- `test` passes for every way to match all the atoms. It fails if there are more atoms than `steps`. -/
def Index.allMatches (index : Index) (test : Binding → Bool) : (steps : Nat) → Binding → List Atom → Bool
  | _, binding, [] => test binding
  | 0, _, _ => false
  | steps + 1, binding, first :: rest =>
    let atom := index.cheapest binding first rest
    let others := (first :: rest).erase atom
    (index.candidates binding atom).2.all fun fact =>
      (atom.unify binding fact).all (index.allMatches test steps · others)

end Veritool.Certificates
