import Encode.Claims.Clauses
import Encode.Claims.Linear
import Engine.Claims.Join
import Engine.Claims.Saturate

/-! From rules with variables to a ground query.

Grounding works backwards from the claim, so the query holds only the instances that could bear on it.
It looks up stated facts, but never works out whether a derived atom is true: the solver does that. -/

namespace Veritool.Claims

/-- Some rule has the atom's predicate in its head. -/
def Program.derives (program : Program) (atom : Atom) : Bool :=
  program.rules.any fun rule =>
    rule.head.predicate == atom.predicate && rule.head.negated == atom.negated &&
      rule.head.args.length == atom.args.length

/-- A join step that lets a variable take each of the constants. -/
def ranging (constants : List String) (name : String) : Atom × List Fact :=
  (⟨"", [.var name], false⟩, constants.map (⟨"", [·], false⟩))

/-- The head is the wanted fact, and an atom that no rule derives is a stated fact. The variables of
the other atoms range over the constants. -/
def Program.instancePlan (program : Program) (rule : Rule) (wanted : Fact) : List (Atom × List Fact) :=
  (rule.head, [wanted]) :: (rule.body.filter (!program.derives ·)).map (·, program.facts) ++
    ((rule.body.filter program.derives).flatMap (·.variables)).map (ranging program.constants)

/-- The ground clauses that could give the wanted fact. -/
def Program.clausesFor (program : Program) (wanted : Fact) : List (Clause Fact) :=
  if wanted ∈ program.facts then [⟨wanted, []⟩]
  else program.rules.flatMap fun rule =>
    (join [] (program.instancePlan rule wanted)).map fun binding =>
      ⟨wanted, rule.body.map (·.ground binding.values)⟩

def Program.premisesOf (program : Program) (wanted : Fact) : List Fact :=
  (program.clausesFor wanted).flatMap (·.body)

/-- `none` if the rules lead further back from the claim than `depth`. -/
def Program.ground (program : Program) (claim : Fact) (depth : Nat) : Option (List (Clause Fact)) :=
  (explore program.premisesOf depth [claim]).map (·.flatMap program.clausesFor)

def encodeHorn (program : Program) (claim : Fact) (depth : Nat) : Option Smt.Script :=
  (program.linear.ground claim depth).map (encodeClauses · claim)

end Veritool.Claims
