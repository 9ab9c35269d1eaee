"""What counts as a name and as a fact, and which spellings name the same entity."""

from __future__ import annotations

import math
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from veritool.claims.syntax import Atom, Var
from veritool.errors import InputError

WeightedFact = tuple[str, str, str, float]
_Item = TypeVar("_Item")
_ROLES = ("subject", "relation", "object")


def as_name(value: object, role: str) -> str:
    """A whole number is the name that spells it, since ids come both ways."""
    if isinstance(value, str) and value and not value.isspace():
        return str.__str__(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return str(int(value))
    raise InputError(f"the {role} must be text that is not blank, not {reprlib.repr(value)}")


def as_weight(value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Number) or isinstance(value, complex):
        raise InputError(f"a weight must be a number, not {reprlib.repr(value)}")
    try:
        weight = float(value)  # type: ignore[arg-type]
    except (OverflowError, ValueError):
        weight = math.inf
    if not 0 < weight <= 1:
        raise InputError(f"a weight must be above 0 and at most 1, not {weight:.15g}")
    return weight


def as_fact(fact: Any) -> WeightedFact:
    """From `(subject, relation, object)`, with a weight or without, or from a mapping with those keys."""
    if type(fact) is not tuple:
        if isinstance(fact, Mapping) and all(role in fact for role in _ROLES):
            fact = (*(fact[role] for role in _ROLES), fact.get("weight", 1.0))
        elif isinstance(fact, Iterable) and not isinstance(fact, str | bytes | Mapping | set | frozenset):
            fact = tuple(fact)
    if type(fact) is not tuple or len(fact) not in (3, 4):
        raise InputError(f"expected (subject, relation, object), not {reprlib.repr(fact)}")
    weight = as_weight(fact[3]) if len(fact) == 4 else 1.0
    return as_name(fact[0], "subject"), as_name(fact[1], "relation"), as_name(fact[2], "object"), weight


def several(items: Iterable[_Item], what: str) -> Iterable[_Item]:
    """Text and mappings can be iterated too, but would be misread as their letters or keys."""
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise InputError(f"expected a list of {what}, not {reprlib.repr(items)}")
    return items


def as_facts(facts: Iterable[Any]) -> list[WeightedFact]:
    checked: list[WeightedFact] = []
    for fact in several(facts, "(subject, relation, object)"):
        if type(fact) is tuple and len(fact) == 3:
            subject, relation, object = fact
            is_text = type(subject) is type(relation) is type(object) is str
            if is_text and subject.strip() and relation.strip() and object.strip():
                checked.append((subject, relation, object, 1.0))
                continue
        try:
            checked.append(as_fact(fact))
        except InputError as error:
            raise InputError(f"fact {len(checked) + 1}: {error.cause}") from None
    return checked


def closest(name: str, known: Sequence[str]) -> str | None:
    """The known name that `name` is most likely a misspelling of. Quick among a million names."""
    from rapidfuzz import fuzz, process

    match = process.extractOne(name, known, scorer=fuzz.ratio, processor=str.casefold, score_cutoff=60)
    return match[0] if match else None


class Spellings:
    """Names that `normalize` maps to the same key are one entity, which keeps the spelling first stated."""

    def __init__(self, normalize: Callable[[str], object] | None) -> None:
        if normalize is not None and not callable(normalize):
            raise InputError(f"normalize must be a function such as str.casefold, not {normalize!r}")
        self.normalize = normalize
        self._first: dict[object, str] = {}

    def state(self, name: str) -> str:
        return name if self.normalize is None else self._first.setdefault(self._key(name), name)

    def find(self, name: str) -> str:
        return name if self.normalize is None else self._first.get(self._key(name), name)

    def _key(self, name: str) -> object:
        key = name if self.normalize is None else self.normalize(name)
        # A function that gives nothing for some names would otherwise make them all one entity.
        return (None, name) if key is None or key == "" else key

    def state_atom(self, atom: Atom) -> Atom:
        if self.normalize is None:
            return atom
        return atom._replace(
            args=tuple(term if isinstance(term, Var) else self.state(term) for term in atom.args)
        )

    def find_atom(self, atom: Atom) -> Atom:
        return atom._replace(
            args=tuple(term if isinstance(term, Var) else self.find(term) for term in atom.args)
        )
