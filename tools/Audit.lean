import Lean.Elab.Command

/-! Prints, as JSON, the project's modules that are loaded and the axioms of each declaration in them.
`tools/verify.py` runs it in the project's folder, after an import of each root. -/

open Lean in
run_cmd do
  let header := (← getEnv).header
  let own ← (header.moduleNames.zip header.moduleData).filterM fun (name, _) =>
    (modToFilePath "." name "lean").pathExists
  let declarations ← own.flatMapM fun (_, data) => data.constants.mapM fun info => do
    return Json.mkObj [("name", toString info.name), ("is_theorem", (info matches .thmInfo _)),
      ("axioms", toJson ((← collectAxioms info.name).map toString))]
  IO.println <| Json.compress <| Json.mkObj
    [("modules", toJson (own.map (toString ·.1))), ("declarations", .arr declarations)]
