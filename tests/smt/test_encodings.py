"""Each query in encodings/ gets, from two independent solvers, the answer that its name gives."""

import cvc5
import pytest
import z3

from tools.toolchain import ROOT
from veritool.actions.rules import KINDS

QUERIES = sorted((ROOT / "encodings").glob("*.smt2"))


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


@pytest.mark.parametrize("ask", [ask_z3, ask_cvc5])
@pytest.mark.parametrize("query", QUERIES, ids=lambda path: path.stem)
def test_the_solver_gives_the_expected_answer(query, ask):
    assert ask(query.read_text(encoding="utf-8")).split() == [query.stem.rpartition(".")[2]]


def test_every_rule_kind_has_both_queries():
    expected = {f"{kind}.{status}" for kind in KINDS for status in ("sat", "unsat")}
    assert expected <= {query.stem for query in QUERIES}
