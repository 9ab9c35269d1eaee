/-! The two conformal thresholds, and the decisions that they make. -/

namespace Veritool.Claims

inductive Guarantee where
  /-- Calibrated on true claims: at most a share α of true claims is rejected. -/
  | coverage
  /-- Calibrated on false claims: at most a share α of false claims is accepted. -/
  | falseAccepts
  deriving DecidableEq, Repr

structure Calibration where
  guarantee : Guarantee
  alpha : Rat
  scores : List Rat
  deriving DecidableEq, Repr

inductive Threshold where
  | belowAll
  | at (score : Rat)
  | aboveAll
  deriving DecidableEq, Repr

/-- The `rank`-th smallest score, counting from 1. It is −∞ before the first and +∞ after the last. -/
def smallest (scores : List Rat) : (rank : Nat) → Threshold
  | 0 => .belowAll
  | index + 1 =>
    match (scores.mergeSort (· ≤ ·))[index]? with
    | some score => .at score
    | none => .aboveAll

/-- ⌊α(n+1)⌋ for coverage, ⌈(1−α)(n+1)⌉ for false accepts. -/
def Calibration.rank (calibration : Calibration) : Nat :=
  let size : Rat := (calibration.scores.length + 1 : Nat)
  match calibration.guarantee with
  | .coverage => (calibration.alpha * size).floor.toNat
  | .falseAccepts => ((1 - calibration.alpha) * size).ceil.toNat

def Calibration.threshold (calibration : Calibration) : Threshold :=
  smallest calibration.scores calibration.rank

/-- A tie with the threshold is accepted for coverage, and rejected where false accepts are bounded. -/
def Calibration.accepts (calibration : Calibration) (score : Rat) : Bool :=
  match calibration.threshold, calibration.guarantee with
  | .belowAll, _ => true
  | .aboveAll, _ => false
  | .at threshold, .coverage => threshold ≤ score
  | .at threshold, .falseAccepts => threshold < score

end Veritool.Claims
