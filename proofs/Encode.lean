import Encode.Actions.Query
import Encode.Claims.Closure
import Encode.Claims.Conformal
import Encode.Claims.Horn
import Encode.Actions.Policy
import Encode.Analysis.Induction
import Encode.Analysis.Totals
