"""Two independent solvers, each reading a stand-alone query from its text."""

import cvc5
import z3


def ask_z3(text):
    context = z3.Context()
    return z3.Z3_eval_smtlib2_string(context.ref(), text)


def ask_cvc5(text):
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "query")
    replies = []
    while not (command := parser.nextCommand()).isNull():
        replies.append(command.invoke(solver, parser.getSymbolManager()))
    return "".join(replies)
