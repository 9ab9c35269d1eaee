import Engine.Claims.Join
import Engine.Claims.Saturate

/-! Computing the least model semi-naively: a round makes only the joins that use a fresh fact. -/

namespace Veritool.Claims

/-- One plan for each body atom: it reads the fresh facts, those before it the older ones, and those
after it both. So no combination of facts is joined twice. -/
def plans (known fresh : List Fact) : List Atom → List (List (Atom × List Fact))
  | [] => []
  | atom :: rest =>
    ((atom, fresh) :: rest.map (·, known ++ fresh)) :: (plans known fresh rest).map ((atom, known) :: ·)

def Rule.heads (rule : Rule) (plan : List (Atom × List Fact)) : List Fact :=
  (join [] plan).map (rule.head.ground ·.values)

def Program.round (program : Program) (known fresh : List Fact) : List Fact :=
  program.rules.flatMap fun rule => (plans known fresh rule.body).flatMap rule.heads

/-- The stated facts, and the heads of the rules that have no body. -/
def Program.start (program : Program) : List Fact :=
  program.facts ++ (program.rules.filter (·.body.isEmpty)).flatMap (·.heads [])

/-- How many atoms the program's predicates and constants can form. -/
def Program.size (program : Program) : Nat :=
  program.facts.length + (program.rules.map (program.constants.length ^ ·.head.args.length)).sum

/-- Each round finds a new atom, so the rounds suffice. -/
def Program.evaluate (program : Program) : List Fact :=
  (saturate program.round program.size [] program.start).getD []

end Veritool.Claims
