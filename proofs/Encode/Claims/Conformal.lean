import Spec.Claims.Conformal
import Spec.Smt

/-! Conformal decisions as queries. Nothing is sorted or rounded first: the solver counts scores.
`veritool/claims/encode/conformal.py` writes the same text. -/

namespace Veritool.Claims
open Smt

/-- How many of the scores compare so with the score under test. -/
def counting (compare : Smt.Term → Smt.Term → Formula) (scores : List Rat) : Smt.Term :=
  .add (scores.map fun score => .ite (compare (.num score) (.var ⟨"score", []⟩)) (.num 1) (.num 0))

/-- The count is at least the calibration's rank. -/
def Calibration.reachesRank (calibration : Calibration) (count : Smt.Term) : Formula :=
  let size : Rat := (calibration.scores.length + 1 : Nat)
  match calibration.guarantee with
  | .coverage => .lt (.num (calibration.alpha * size)) (.add [count, .num 1])
  | .falseAccepts => .le (.num ((1 - calibration.alpha) * size)) count

def refuting (score : Rat) (statement : Formula) : Script :=
  [.defineReal ⟨"score", []⟩ (.num score), .assert (.not statement)]

/-- Can the score be rejected? -/
def encodeAccept (calibration : Calibration) (score : Rat) : Script :=
  let compare := match calibration.guarantee with
    | .coverage => Formula.le
    | .falseAccepts => Formula.lt
  refuting score (calibration.reachesRank (counting compare calibration.scores))

/-- Can the threshold be other than this score? -/
def encodeThreshold (calibration : Calibration) (score : Rat) : Script :=
  refuting score (.and [
    calibration.reachesRank (counting .le calibration.scores),
    .not (calibration.reachesRank (counting .lt calibration.scores))])

end Veritool.Claims
