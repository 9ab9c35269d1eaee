/-! Values, and how a rule compares them. `none : Option Bool` is "undefined", which never admits. -/

namespace Veritool.Actions

/-- What extraction takes from a call. `spelt` is the number that a text spells, if it spells one.
A list or mapping is a `compound`, equal to another exactly when its code is. -/
inductive Value where
  | none
  | number (value : Rat)
  | text (value : String) (spelt : Option Rat)
  | bool (value : Bool)
  | compound (code : String)
  deriving DecidableEq, Repr, Inhabited

/-- The value read as a number. -/
def Value.toNumber : Value → Option Rat
  | .number value => some value
  | .text _ spelt => spelt
  | _ => Option.none

/-- The value read as a condition. -/
def Value.toBool : Value → Option Bool
  | .bool value => some value
  | _ => Option.none

inductive Operation where
  | add | sub
  deriving DecidableEq, Repr

/-- Both sides are read as numbers; there is no value if either cannot be. -/
def Operation.apply (operation : Operation) (left right : Value) : Value :=
  match left.toNumber, right.toNumber, operation with
  | some a, some b, .add => .number (a + b)
  | some a, some b, .sub => .number (a - b)
  | _, _, _ => .none

inductive Comparison where
  | eq | ne | lt | le | gt | ge
  deriving DecidableEq, Repr

/-- A comparison in an ordered type: numbers, or texts by code point. -/
def Comparison.ordered {α} [DecidableEq α] [LT α] [DecidableLT α] [LE α] [DecidableLE α] :
    Comparison → α → α → Bool
  | .eq, a, b => a = b
  | .ne, a, b => a ≠ b
  | .lt, a, b => a < b
  | .le, a, b => a ≤ b
  | .gt, a, b => b < a
  | .ge, a, b => b ≤ a

/-- A comparison in a type that has equality and no order. -/
def Comparison.unordered {α} [DecidableEq α] : Comparison → α → α → Option Bool
  | .eq, a, b => some (a = b)
  | .ne, a, b => some (a ≠ b)
  | _, _, _ => none

/-- If either side is a number, both are read as numbers. Otherwise they must be of one type, and
only texts have an order: as numbers if both spell one, by code point if neither does. -/
def Comparison.apply (comparison : Comparison) : Value → Value → Option Bool
  | .number a, right => right.toNumber.map (comparison.ordered a)
  | left, .number b => left.toNumber.map (comparison.ordered · b)
  | .text a spelt, .text b spelt' =>
    match comparison.unordered a b, spelt, spelt' with
    | some answer, _, _ => some answer
    | none, some x, some y => some (comparison.ordered x y)
    | none, none, none => some (comparison.ordered a b)
    | none, _, _ => none
  | .bool a, .bool b => comparison.unordered a b
  | .compound a, .compound b => comparison.unordered a b
  | _, _ => none

end Veritool.Actions
