import Spec.Smt

/-! Connectives that leave out a literal `true` or `false`, so that a query holds nothing about the
options that a rule does not use. `veritool/smt/folding.py` does the same. -/

namespace Veritool.Smt

def Formula.isLiteral (value : Bool) : Formula → Bool
  | .bool literal => literal == value
  | _ => false

def negation : Formula → Formula
  | .bool value => .bool !value
  | operand => .not operand

def allOf (operands : List Formula) : Formula :=
  if operands.any (·.isLiteral false) then .bool false
  else if operands.all (·.isLiteral true) then .bool true
  else .and (operands.filter (!·.isLiteral true))

def anyOf (operands : List Formula) : Formula :=
  if operands.any (·.isLiteral true) then .bool true
  else if operands.all (·.isLiteral false) then .bool false
  else .or (operands.filter (!·.isLiteral false))

def Term.choose : Formula → Term → Term → Term
  | .bool value, yes, no => if value then yes else no
  | test, yes, no => .ite test yes no

def Formula.choose : Formula → Formula → Formula → Formula
  | .bool value, yes, no => if value then yes else no
  | test, yes, no => .ite test yes no

end Veritool.Smt
