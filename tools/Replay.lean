import Lean.CoreM
import Lean.Replay

/-! Checks each declaration of the project again in the kernel. The arguments are the root modules.

`leanchecker` makes the same call, but loads Lean's library anew for each module, which takes most of its
time. None of the project's code runs here: its compiled modules are only read. -/

open Lean

structure Project where
  modules : NameSet := {}
  library : Array Import := #[]
  declarations : Array ConstantInfo := #[]

partial def Project.read (project : Project) (module : Name) : IO Project := do
  if project.modules.contains module then return project
  let project := { project with modules := project.modules.insert module }
  unless ← (modToFilePath "." module "lean").pathExists do
    return { project with library := project.library.push { module } }
  let (data, _) ← readModuleData (← findOLean module)
  let project ← data.imports.foldlM (·.read ·.module) project
  return { project with declarations := project.declarations ++ data.constants }

def main (roots : List String) : IO Unit := do
  initSearchPath (← findSysroot)
  let project ← roots.foldlM (·.read ·.toName) ({} : Project)
  let library ← importModules project.library {}
  let mut declarations : Std.HashMap Name ConstantInfo := {}
  for declaration in project.declarations do
    let name := declaration.name
    if !library.contains name && !declarations.contains name then
      declarations := declarations.insert name declaration
    else if let .thmInfo lemma := declaration then
      -- Each module that needs an equation lemma makes its own, under the same name.
      let name := name.num declarations.size
      declarations := declarations.insert name (.thmInfo { lemma with name })
    else
      throw <| .userError s!"{name} is declared twice"
  discard <| library.replay declarations
