"""Builds an SMT script, and asks the solver many questions about it."""

from __future__ import annotations

import itertools
from bisect import bisect
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from veritool.actions.language.values import Number, to_number
from veritool.analysis.limits import Limits, OutOfTime
from veritool.smt import terms
from veritool.smt.folding import any_of, negation
from veritool.smt.model import Model, read_model
from veritool.smt.solver import Query
from veritool.smt.terms import FALSE, TRUE, Command, Formula, Term


class Codes(dict[str, Number]):
    """Gives each text a number when it is first met.

    Codes are ordered as the texts are, except that texts which spell numbers get negative codes, in no order.
    """

    def __init__(self) -> None:
        super().__init__({"": 0})
        self._in_order = [""]

    def add(self, texts: Sequence[str]) -> None:
        """Codes the texts, which must be sorted. Taking the middle one first keeps the fractions short."""
        if texts:
            middle = len(texts) // 2
            self[texts[middle]]
            self.add(texts[:middle])
            self.add(texts[middle + 1 :])

    def __missing__(self, text: str) -> Number:
        code: Number = -len(self)
        if to_number(text) is None:
            at = bisect(self._in_order, text)
            below = self[self._in_order[at - 1]]
            above = self[self._in_order[at]] if at < len(self._in_order) else below + 2**11
            code = Fraction(below + above, 2)
            self._in_order.insert(at, text)
        self[text] = code
        return code


def numeral(term: str) -> Any:
    return read_model(f"x {term}", ["x"])["x"]


def equal(left: Term, right: Term) -> Formula:
    if left == right:
        return TRUE
    return FALSE if left.isdigit() and right.isdigit() else terms.eq(*sorted((left, right)))


def implies(premise: Formula, conclusion: Formula) -> Formula:
    return any_of([negation(premise), conclusion])


class ScriptBuilder:
    """`opaque` names what the script treats as an unknown function."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.commands: list[Command] = []
        self.variables: list[str] = []
        self.codes = Codes()
        self.opaque: dict[str, None] = {}
        self.observed: dict[str, str] = {}
        self._names: dict[str, Any] = {}
        self._numbers = itertools.count()

    def label(self) -> tuple[int]:
        self.limits.check()
        return (next(self._numbers),)

    def flag(self, stem: str = "flag", *indices: int) -> Formula:
        variable = terms.bool_var(stem, *(indices or self.label()))
        self.commands.append(terms.declare_bool(variable))
        self.variables.append(variable)
        return variable

    def real(self, stem: str = "real", *indices: int) -> Term:
        variable = terms.real_var(stem, *(indices or self.label()))
        self.commands.append(terms.declare_real(variable))
        self.variables.append(variable)
        return variable

    def named(self, formula: Formula) -> Formula:
        """A short stand-in, so that a formula that is used often is written once."""
        if " " in formula and formula not in self._names:
            self._names[formula] = terms.bool_var("that", *self.label())
            self.commands.append(terms.define_bool(self._names[formula], formula))
        return self._names.get(formula, formula)  # type: ignore[no-any-return]

    def named_term(self, term: Term) -> Term:
        if "ite" in term and term not in self._names:
            self._names[term] = terms.real_var("this", *self.label())
            self.commands.append(terms.define_real(self._names[term], term))
        return self._names.get(term, term)  # type: ignore[no-any-return]

    def observe(self, formulas: Iterable[Formula], numbers: Iterable[Term]) -> None:
        """Has models give the values of these too, and not only those of variables."""
        sorts: Any = (
            (formulas, terms.bool_var, terms.define_bool),
            (numbers, terms.real_var, terms.define_real),
        )
        for texts, variable, define in sorts:
            for text in texts:
                if text not in self.observed and not text.startswith(("flag", "real")):
                    self.observed[text] = variable("seen", *self.label())
                    self.commands.append(define(self.observed[text], text))

    def assume(self, *formulas: Formula) -> None:
        self.limits.check()
        self.commands += [terms.assert_(formula) for formula in formulas if formula != TRUE]

    def at_most_one(self, formulas: Iterable[Formula]) -> None:
        seen = FALSE
        for formula in formulas:
            self.assume(implies(seen, negation(formula)))
            seen = self.named(any_of([seen, formula]))


class IncrementalSolver(Query):
    """Asks many questions of one script, which the solver reads once. Raises OutOfTime at the deadline."""

    def __init__(self, builder: ScriptBuilder) -> None:
        builder.limits.check()
        super().__init__(builder.commands, seconds=builder.limits.seconds_left)
        self._builder = builder
        self._sent = self.questions = 0
        self._literals: dict[Formula, Formula] = {}
        self._opening = "(pop)(push)"

    def __enter__(self) -> IncrementalSolver:
        super().__enter__()
        return self

    def _decide(self) -> Any:
        return "sat"  # nothing has been asked yet

    def satisfiable(self, formulas: Sequence[Formula] = ()) -> bool:
        """Whether the script and these formulas can all hold."""
        if FALSE in formulas:
            return False
        self.questions += 1
        literals = " ".join(self._literal(formula) for formula in formulas if formula != TRUE)
        news, self._sent = self._script[self._sent :], len(self._script)
        text, self._opening = "\n".join([self._opening, *news, f"(check-sat-assuming ({literals}))"]), ""
        reply = self._run(text).strip()
        if reply not in ("sat", "unsat"):
            self.outcome = "unknown"
            if not self._context.interrupted and "cancel" in self._run("(get-info :reason-unknown)"):
                raise KeyboardInterrupt  # Z3 catches Ctrl-C while it searches
            raise OutOfTime
        return reply == "sat"

    def model(self) -> Model:
        """The model of the last question, which must have been satisfiable."""
        observed = self._builder.observed
        names = [*self._builder.variables, *observed.values()]
        model = read_model(self._run(f"(get-value ({' '.join(names)}))"), names) if names else {}
        return model | {text: model[name] for text, name in observed.items()}

    def _run(self, text: str) -> str:
        self._builder.limits.check()
        try:
            return self._context.run(text)
        except Exception:
            self._builder.limits.check()
            raise

    def _literal(self, formula: Formula) -> Formula:
        if formula not in self._literals:
            literal = self._literals[formula] = terms.bool_var("asked", *self._builder.label())
            self._builder.commands.append(terms.declare_bool(literal))
            self._builder.assume(implies(literal, formula))
        return self._literals[formula]
