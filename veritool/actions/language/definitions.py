"""`constants`, `let` and `timezone`. They are written out where they are used, so nothing later knows them.

A subtree that stands for a name has that name as its `alias`, by which a denial speaks of it.
"""

from __future__ import annotations

import ast
import keyword
from collections.abc import Mapping
from typing import Any

from veritool.actions.language.calls import ROOTS
from veritool.actions.language.capture import capture
from veritool.actions.language.expressions import Expression
from veritool.actions.language.functions import FUNCTIONS, entry_name
from veritool.actions.language.reading import MAX_FORMS, target_names, unknown_word
from veritool.actions.language.syntax import (
    LOOKING_BACK,
    MAX_DEPTH,
    TOO_DEEP,
    WORDS,
    function_name,
    parse_tree,
    source_of,
    with_escapes,
)
from veritool.actions.language.values import normal_text, to_number
from veritool.errors import PolicyError


def check_name(name: object) -> None:
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()) or keyword.iskeyword(name):
        raise PolicyError(f"{name!r} cannot be a name in an expression; use letters, digits and _")
    if name in ROOTS or name in WORDS:
        raise PolicyError(f"{name!r} has a meaning of its own in expressions; choose another name")


def read_constant(value: Any) -> Any:
    """As exact data, whose keys are text. They are sorted, since stored digests hash how it is written."""
    return _exact(capture(value))


def _exact(value: Any) -> Any:
    if isinstance(value, list):
        return [*map(_exact, value)]
    if isinstance(value, dict):
        entries = {entry_name(name): _exact(item) for name, item in value.items()}
        if None in entries or len(entries) < len(value):
            raise PolicyError("the keys of a mapping must be distinct texts, numbers, true or false")
        return dict(sorted(entries.items()))
    if isinstance(value, str):
        return normal_text(str.__str__(value))
    if (exact := value if isinstance(value, bool) else to_number(value)) is None:
        raise PolicyError(f"expected text, numbers, true, false, lists and mappings, got {value!r:.80}")
    return exact


class Definitions:
    """`constants` are as `read_constant` gives them, and `let` has the source of each expression."""

    def __init__(self, constants: Mapping[str, Any], let: Mapping[str, str], timezone: str | None) -> None:
        self.constants, self.let, self.timezone = constants, let, timezone
        self._trees: dict[str, ast.expr] = {}

    def with_let(self, let: Mapping[str, str]) -> Definitions:
        for name in let:
            if name in self.constants or name in self.let:
                raise PolicyError(f"{name!r} is defined twice")
        return Definitions(self.constants, {**self.let, **let}, self.timezone) if let else self

    def bind(self, expression: Expression) -> Expression:
        if expression.node is None or not (
            expression.free or (self.timezone and "time(" in expression.source)
        ):
            return expression
        try:
            bound = Expression.of_node(self._written_out(expression.node))
        except PolicyError as error:
            raise PolicyError(f"in {as_written(expression.node)[:200]!r}: {error.cause}") from None
        bound.unbound = expression
        return expression.admit(bound) if expression.admit else bound

    def expression_of(self, name: str) -> Expression:
        """What a `let` stands for. One that is a bare `latest(...)` is given by its result."""
        try:
            node = self._written_out(ast.Name(name))
            return Expression.of_node(
                ast.Attribute(node, "result") if function_name(node) == "latest" else node
            )
        except PolicyError as error:
            raise PolicyError(f"{name}: {error.cause}") from None

    def check_size(self, name: str) -> None:
        """Refuses a `let` that cannot be written out, in a time that goes by its source alone."""
        try:
            _Expansion(self, counts=True).of(ast.Name(name))
        except PolicyError as error:
            raise PolicyError(f"{name}: {error.cause}") from None

    def _written_out(self, node: ast.expr) -> Any:
        """It is counted first, since a few names that each use the last twice would take long to copy."""
        counting = _Expansion(self, counts=True)
        tree = counting.of(node)
        return tree if counting.is_whole else _Expansion(self).of(node)

    def tree_of(self, name: str) -> ast.expr:
        if name not in self._trees:
            self._trees[name] = parse_tree(self.let[name])
        return self._trees[name]


class _Expansion:
    """Copies a tree. Each variable keeps its name: what takes a name's place has no variable to capture.

    counts: a `let` that comes again is only counted, and then the tree is not whole
    """

    def __init__(self, definitions: Definitions, *, counts: bool = False) -> None:
        self._definitions, self._counts, self.is_whole = definitions, counts, True
        self._sizes: dict[str, int] = {}
        self._entered: list[str] = []
        self._left = MAX_FORMS

    def of(self, node: Any, variables: tuple[str, ...] = (), depth: int = 0) -> Any:
        self._count(isinstance(node, ast.expr))
        if depth > MAX_DEPTH or len(self._entered) > MAX_DEPTH:
            raise PolicyError(f"{TOO_DEEP}, with its `let` names written out")
        match node:
            case list():
                return [self.of(item, variables, depth) for item in node]
            case ast.Name(name) if name not in variables and name not in ROOTS:
                return self._named(name, variables, depth)
            case ast.ListComp(body, clauses) | ast.GeneratorExp(body, clauses):
                copies = []
                for clause in clauses:
                    source = self.of(clause.iter, variables, depth + 1)
                    variables += target_names(clause.target)
                    tests = self.of(clause.ifs, variables, depth + 1)
                    copies.append(ast.comprehension(clause.target, source, tests, clause.is_async))
                return type(node)(self.of(body, variables, depth + 1), copies)
            case ast.Call(function, operands, keywords):
                if function_name(node) not in LOOKING_BACK:
                    operands = self._with_settings(
                        function_name(node), self.of(operands, variables, depth + 1)
                    )
                return ast.Call(function, operands, self.of(keywords, variables, depth + 1))
            case ast.AST() if not isinstance(node, ast.Constant | ast.Name):
                return type(node)(
                    **{name: self.of(part, variables, depth + 1) for name, part in ast.iter_fields(node)}
                )
            case ast.Constant(value):
                return ast.Constant(value)
            case ast.Name(name):
                return ast.Name(name)
        return node

    def _count(self, parts: int) -> None:
        self._left -= parts
        if self._left < 0:
            raise PolicyError(f"an expression may have {MAX_FORMS:,} parts, with its `let` names written out")

    def _with_settings(self, name: str, operands: list[Any]) -> list[Any]:
        function, zone = FUNCTIONS.get(name), self._definitions.timezone
        if function and function.takes_zone and zone and len(operands) == 1:
            return [*operands, _aliased(ast.Constant(zone), "")]
        for pattern in operands[1:] if function and function.takes_pattern else ():
            if isinstance(pattern, ast.Constant) and isinstance(pattern.value, str):
                pattern.value = with_escapes(pattern.value)
        return operands

    def _named(self, name: str, variables: tuple[str, ...], depth: int) -> ast.expr:
        definitions = self._definitions
        if name in definitions.constants:
            return _aliased(ast.Constant(definitions.constants[name]), name)
        if name not in definitions.let:
            raise unknown_word(name, [*definitions.constants, *definitions.let, *variables])
        if name in self._entered:
            circle = " uses ".join([*self._entered[self._entered.index(name) :], name])
            raise PolicyError(f"{name!r} is defined by itself: {circle}")
        if self._counts and name in self._sizes:
            self._count(self._sizes[name])
            self.is_whole = False
            return ast.Name(name)
        self._entered.append(name)
        left, node = self._left, self.of(definitions.tree_of(name), (), depth)
        self._sizes[name] = left - self._left
        self._entered.pop()
        return _aliased(node, name)


def _aliased(node: ast.expr, name: str) -> ast.expr:
    vars(node)["alias"] = name
    return node


def as_written(node: ast.expr, *, inside: bool = False) -> str:
    """With names in place of what they stand for. With `inside`, the node's own name is looked through."""
    return source_of(_renamed(node, inside))


def _renamed(node: Any, inside: bool = False) -> Any:
    if isinstance(node, list):
        # The policy's time zone was not written at all.
        return [_renamed(item) for item in node if getattr(item, "alias", None) != ""]
    if hasattr(node, "alias") and not inside:
        return ast.Name(node.alias)
    if not isinstance(node, ast.AST) or isinstance(node, ast.Constant):
        return node
    if isinstance(node, ast.Call) and [getattr(one, "alias", type(one)) for one in node.args] == [
        ast.GeneratorExp
    ]:
        # `unparse` would double the brackets.
        return ast.Name(f"{function_name(node)}{as_written(node.args[0])}")
    if isinstance(node, ast.BoolOp):
        # And it would bracket a comparison late in a long `and` or `or`.
        is_tighter = (isinstance(one, ast.Compare | ast.UnaryOp) for one in node.values)
        operands = zip(node.values, is_tighter, strict=True)
        return ast.BoolOp(
            node.op, [ast.Name(as_written(one)) if bare else _renamed(one) for one, bare in operands]
        )
    return type(node)(**{name: _renamed(part) for name, part in ast.iter_fields(node)})
