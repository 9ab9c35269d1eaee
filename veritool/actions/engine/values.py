"""The option `values` of `provenance` and `confidential`. Only what is absent may be skipped."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

from veritool.actions.core import Row
from veritool.actions.language import tree
from veritool.actions.language.calls import Call
from veritool.actions.language.capture import Omitted, capture, simplify
from veritool.actions.language.evaluation import compile_form, truth
from veritool.actions.language.expressions import Expression
from veritool.actions.language.functions import leaves, parsed

_TEXT = frozenset({str})


class GuardedValues:
    """What is there and cannot be read comes as `Omitted`. `resource` is that of the tool."""

    def __init__(self, expressions: Iterable[Expression], resource: Expression | None) -> None:
        self._resource = resource
        self._readers = [(one, _unreadable(one.form, one.form) if one.form else None) for one in expressions]

    def data(self, call: Call) -> list[Any]:
        """Captured, with the names in its mappings."""
        data: list[Any] = []
        for expression, is_unreadable in self._readers:
            # The faults of other rules say nothing of these values.
            others, call.faults = call.faults, ()
            found = expression.evaluate(call)
            is_lost = bool(others) and "resource" in expression.roots and self._has_lost_resource(call)
            own, call.faults = call.faults, others + call.faults
            if type(found) is list and _TEXT.issuperset(map(type, found)):
                data += found
            else:
                data.append(found if type(found) is str else capture(found))
            if own or is_lost or (is_unreadable is not None and is_unreadable(call, found)):
                data.append(Omitted(f"unreadable {expression.written}"))
        return data

    def _has_lost_resource(self, call: Call) -> bool:
        """Whether it has no resource for a fault. A look-up that failed may well succeed when tried again."""
        if self._resource is None or call.resource is not None:
            return False
        return self._resource.evaluate(call) is not None or bool(call.faults)

    def scalars(self, call: Call, part: object) -> list[Any]:
        data = self.data(call)
        return data if _TEXT.issuperset(map(type, data)) else [*leaves(data)]


def _unreadable(form: tree.Form, whole: tree.Form) -> Callable[[Call, Any], bool] | None:
    """A test of the call and the whole's value: some part gives nothing of something that is there."""
    if isinstance(form, tree.If):
        test, branches = compile_form(form.test), [_unreadable(one, whole) for one in (form.no, form.yes)]
        return lambda call, found: bool((taken := branches[truth(test(call)) is True]) and taken(call, found))
    parts = [form.source] if isinstance(form, tree.Loop) else list(tree.parts_of(form))
    tests = [inner for part in parts if (inner := _unreadable(part, whole))]
    if isinstance(form, tree.Member | tree.Lookup) and form.operand != tree.Root("args"):
        entered = compile_form(form.operand)
        tests.append(lambda call, _: _is_sealed(entered(call)))
    elif isinstance(form, tree.Apply | tree.Arithmetic | tree.Loop | tree.MappingOf):
        value = None if form is whole else compile_form(form)
        operands = [compile_form(part) for part in parts if not isinstance(part, tree.Data)]
        tests.append(
            lambda call, found: (
                (value(call) if value else found) is None
                and any(operand(call) is not None for operand in operands)
            )
        )
    if len(tests) < 2:
        return tests[0] if tests else None
    return lambda call, found: any(test(call, found) for test in tests)


def _is_sealed(value: Any) -> bool:
    """It may hold values that no path reaches: JSON text, which frameworks parse later, or an iterator."""
    value = simplify(value)
    if isinstance(value, list):
        return any(map(_is_sealed, value))
    if isinstance(value, str):
        return isinstance(parsed(value), dict | list)
    return isinstance(value, Iterable) and not isinstance(value, dict)


def row_of(source: Call) -> Row:
    """A finished call that was found under a value."""
    times = (source.start, source.start_time, source.finish, source.finish_time)
    return Row(True, (), source.agent, source.outcome, *times)
