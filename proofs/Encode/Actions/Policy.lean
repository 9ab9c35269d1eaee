import Encode.Actions.Query
import Spec.Actions.Guard

/-! The questions that a call puts to the solver. -/

namespace Veritool.Actions

def Policy.questions (policy : Policy) (source : Source) (call : Call) : List Question :=
  (policy.filter (call.does ·.guards)).flatMap (·.questions source call)

end Veritool.Actions
