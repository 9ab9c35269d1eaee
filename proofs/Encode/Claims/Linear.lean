import Spec.Claims.Horn

/-! Rewriting transitivity, so that it grounds to a query of linear size instead of cubic.

`r(X, Z) :- r(X, Y), r(Y, Z)` gives way to rules that take one step and then follow `r`. Symmetry and
inverses would hide that step behind `r` again, so they are first applied to the steps themselves. -/

namespace Veritool.Claims

/-- A predicate, when it has two arguments. -/
structure Relation where
  predicate : String
  negated : Bool
  deriving DecidableEq

def Relation.atom (relation : Relation) (subject object : Term) : Atom :=
  ⟨relation.predicate, [subject, object], relation.negated⟩

def Atom.relation (atom : Atom) : Relation := ⟨atom.predicate, atom.negated⟩

/-- `r(X, Z) :- r(X, Y), r(Y, Z)`, with the body in either order. -/
def Relation.IsTransitivity (r : Relation) (rule : Rule) : Prop :=
  let names := rule.body.flatMap (·.variables)
  ∃ x ∈ names, ∃ y ∈ names, ∃ z ∈ names, [x, y, z].Nodup ∧ rule.head = r.atom (.var x) (.var z) ∧
    rule.body.Perm [r.atom (.var x) (.var y), r.atom (.var y) (.var z)]

instance (r : Relation) : DecidablePred r.IsTransitivity := by
  unfold Relation.IsTransitivity; infer_instance

/-- `r(X, Y) :- source(Y, X)`, which is symmetry if the two are the same. -/
def Relation.IsFlip (r source : Relation) (rule : Rule) : Prop :=
  ∃ x ∈ rule.head.variables, ∃ y ∈ rule.head.variables, x ≠ y ∧
    rule = ⟨r.atom (.var x) (.var y), [source.atom (.var y) (.var x)]⟩
  deriving Decidable

/-- A fact or a rule that gives a relation between two terms. -/
structure Link where
  subject : Term
  object : Term
  body : List Atom

def Fact.rule (fact : Fact) : Rule := ⟨⟨fact.predicate, fact.args.map .const, fact.negated⟩, []⟩

def Program.links (program : Program) (r : Relation) : List Link :=
  (program.facts.map (·.rule) ++ program.rules).filterMap fun rule =>
    match rule.head.args with
    | [subject, object] => if rule.head.relation = r then some ⟨subject, object, rule.body⟩ else none
    | _ => none

def Program.without (program : Program) (Dropped : Rule → Prop) [DecidablePred Dropped] : Program :=
  { program with rules := program.rules.filter (¬ Dropped ·) }

def Program.adding (program : Program) (rules : List Rule) : Program :=
  { program with rules := program.rules ++ rules }

def Link.mirrored (link : Link) (r : Relation) : Rule := ⟨r.atom link.object link.subject, link.body⟩

/-- A name that is longer than each of these. -/
def freshName (names : List String) : String := names.foldr (· ++ ·) "'"

def Link.extended (link : Link) (r : Relation) : Rule :=
  let last := Term.var (freshName ((r.atom link.subject link.object :: link.body).flatMap (·.variables)))
  ⟨r.atom link.subject last, link.body ++ [r.atom link.object last]⟩

/-- Replaces the flip from `source` to a transitive `r` by a mirror image of whatever gives `source`. -/
def Program.unflip (program : Program) (r source : Relation) : Program :=
  let rest := program.without (r.IsFlip source)
  if (∃ rule ∈ program.rules, r.IsFlip source rule) ∧ ∃ rule ∈ rest.rules, r.IsTransitivity rule then
    let steps := rest.without fun rule => source.IsFlip r rule ∨ source.IsTransitivity rule
    rest.adding ((steps.links source).map (·.mirrored r))
  else program

def Program.unroll (program : Program) (r : Relation) : Program :=
  let rest := program.without r.IsTransitivity
  if ∃ rule ∈ program.rules, r.IsTransitivity rule then rest.adding ((rest.links r).map (·.extended r))
  else program

def Program.linear (program : Program) : Program :=
  let flips := program.rules.flatMap fun rule =>
    (rule.body.map (rule.head.relation, ·.relation)).filter fun (r, source) => r.IsFlip source rule
  let transitive := program.rules.filter fun rule => rule.head.relation.IsTransitivity rule
  let unflipped := flips.foldl (fun program (r, source) => program.unflip r source) program
  transitive.foldl (·.unroll ·.head.relation) unflipped

end Veritool.Claims
