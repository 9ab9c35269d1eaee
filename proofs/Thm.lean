import Thm.Smt.Eval
