import Checker.Certificates.Read
import Engine.Certificates.Calls

/-! The `certify` request. `Thm/Certificates` proves that a certificate with no objection is right. -/

namespace Veritool.Checker.Certificates
open Lean (Json toJson)
open Veritool.Certificates

def formatVersion : Nat := 1

def report (verdicts : Nat) (objections : List (Option Nat × String)) : Json :=
  .mkObj [("verdicts", toJson verdicts), ("objections", toJson <| objections.map fun (event, cause) =>
    Json.mkObj [("event", toJson event), ("cause", cause)])]

def reportOne (objection : Option String) : Json :=
  report 1 (objection.toList.map (none, ·))

def reportCalls (certificate : CallsCertificate) : Json :=
  report (certificate.entries.countP (·.verdict.isSome)) <|
    match certificate.objections with
    | .error cause => [(none, cause)]
    | .ok found => found.toList.zipIdx.filterMap fun (objection, position) => objection.map (position, ·)

/-- `{certificate}`: how many verdicts it states, and the objections to them. -/
def certify (request : Json) : Except String Json := do
  let json ← request.getObjVal? "certificate"
  field json "format" (Actions.choice [("veritool-certificate", ())])
  let version ← field json "version" Json.getNat?
  if version != formatVersion then
    throw s!"this checker reads certificates of version {formatVersion}, not {version}"
  match ← textField json "kind" with
  | "call" => reportCalls <$> readCall json
  | "log" => reportCalls <$> readLog json
  | "rules" => return reportOne (← readRules json).objection
  | "chain" => return reportOne (← readChain json).objection
  | "conformal" => return reportOne (← readConformal json).objection
  | other => throw s!"kind: unknown '{other}'"

end Veritool.Checker.Certificates
