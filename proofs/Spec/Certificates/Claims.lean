import Spec.Claims.Closure
import Spec.Claims.Conformal
import Spec.Claims.Horn

/-! Certificates about claims, and the verdict that each states. The evidence plays no part in that. -/

namespace Veritool.Certificates
open Claims

/-- The rule at this index, with these values for its variables. -/
structure Inference where
  rule : Nat
  values : List (String × String)

inductive RulesEvidence where
  | derivation (steps : List Inference)
  | closedModel (model : List Fact)

structure RulesCertificate where
  program : Program
  claim : Fact
  supported : Bool
  evidence : RulesEvidence

def RulesCertificate.Right (certificate : RulesCertificate) : Prop :=
  certificate.supported ↔ certificate.program.Entails certificate.claim

inductive ChainEvidence where
  | path (edges : List Edge)
  /-- All that the subject leads to. For a sequence, one layer for each number of steps from 0. -/
  | closedModel (layers : List (List String))

structure ChainCertificate where
  edges : List Edge
  via : Via
  subject : String
  object : String
  supported : Bool
  evidence : ChainEvidence

def ChainCertificate.Right (certificate : ChainCertificate) : Prop :=
  certificate.supported ↔ Reachable certificate.edges certificate.via certificate.subject certificate.object

structure ConformalCertificate where
  calibration : Calibration
  threshold : Threshold
  score : Rat
  accepted : Bool

def ConformalCertificate.Right (certificate : ConformalCertificate) : Prop :=
  certificate.threshold = certificate.calibration.threshold ∧
    certificate.accepted = certificate.calibration.accepts certificate.score

end Veritool.Certificates
