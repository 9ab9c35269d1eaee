import Spec.Smt
import Spec.Smt.Print
import Spec.Actions.Core
