import Spec.Smt
import Spec.Smt.Print
import Spec.Actions.Core
import Spec.Claims.Closure
import Spec.Claims.Composition
import Spec.Claims.Conformal
import Spec.Claims.Horn
import Spec.Claims.SelfGrounding
