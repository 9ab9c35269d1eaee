"""Terms, atoms and Horn rules as plain data. A constant is a string."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from veritool.errors import InputError

MAX_BODY_ATOMS = 64

# `make(Atom, fields)` is `Atom(*fields)` in half the time, for loops over every rule of a program.
make = tuple.__new__

_BARE = re.compile(r"[a-z][A-Za-z0-9_]*|0|[1-9][0-9]*")


@dataclass(frozen=True, slots=True)
class Var:
    name: str

    def __str__(self) -> str:
        return self.name


Term = str | Var


def show_term(term: Term) -> str:
    """The term as rule text, which parses back to the same term."""
    if isinstance(term, Var) or _BARE.fullmatch(term):
        return str(term)
    return json.dumps(term, ensure_ascii=not term.isprintable())


class Atom(NamedTuple):
    """`-p(a)` is an atom of its own, unrelated to `p(a)`; so are `p(a)` and `p(a, b)`."""

    predicate: str
    args: tuple[Term, ...] = ()
    negated: bool = False

    @property
    def variables(self) -> tuple[Var, ...]:
        """Each variable once, in the order of first use."""
        return tuple(dict.fromkeys(term for term in self.args if isinstance(term, Var)))

    def opposite(self) -> Atom:
        return Atom(self.predicate, self.args, not self.negated)

    def substitute(self, values: Mapping[str, str]) -> Atom:
        """Replace each variable that `values` names."""
        args = tuple(values.get(term.name, term) if isinstance(term, Var) else term for term in self.args)
        return Atom(self.predicate, args, self.negated)

    def __str__(self) -> str:
        args = f"({', '.join(map(show_term, self.args))})" if self.args else ""
        name = show_term(self.predicate)
        if self.negated:
            name = f'-"{name}"' if name.isdigit() else f"-{name}"  # a bare -1 is a number
        return f"{name}{args}"


class Rule(NamedTuple):
    """`head :- body.` Every variable of the head occurs in the body. With no body it is a fact."""

    head: Atom
    body: tuple[Atom, ...] = ()

    def unsafe_variable(self) -> Var | None:
        """A variable of the head that the body does not bind, if there is one."""
        if Var not in map(type, self.head.args):
            return None
        bound = {term for atom in self.body for term in atom.args}
        return next((variable for variable in self.head.variables if variable not in bound), None)

    def __str__(self) -> str:
        return f"{self.head} :- {', '.join(map(str, self.body))}." if self.body else f"{self.head}."


def stated(atom: Atom) -> Atom:
    """The atom, once it is known to be ground."""
    if not isinstance(atom, Atom) or not isinstance(atom.predicate, str) or type(atom.args) is not tuple:
        raise InputError(f"expected an Atom with a tuple of arguments, not {atom!r}")
    for term in atom.args:
        if not isinstance(term, str):
            raise InputError(f"the arguments of a fact or claim are strings; {atom.predicate} has {term!r}")
    return atom
