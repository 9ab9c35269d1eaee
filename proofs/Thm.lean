import Thm.Smt.Eval
import Thm.Claims.Closure
import Thm.Claims.Composition
import Thm.Claims.Conformal
import Thm.Claims.Horn
import Thm.Claims.SelfGrounding
import Thm.Actions.Encoding
