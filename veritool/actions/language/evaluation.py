"""From forms to Python code, which reads `call`. None and `Omitted` are the two ways to have no value."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any, assert_never

from veritool.actions.language import tree
from veritool.actions.language.calls import NANOSECONDS, Call
from veritool.actions.language.capture import UNREADABLE, Gaps, Omitted, Secret
from veritool.actions.language.codegen import CodeBuilder, conjunction, disjunction, negation, truth_of
from veritool.actions.language.functions import (
    FUNCTIONS,
    Function,
    as_text,
    contains,
    elements_of,
    has,
    is_secret,
    listed,
    look_up,
    member,
    parsed,
)
from veritool.actions.language.patterns import REGEX_SECONDS, Pattern, read_pattern
from veritool.actions.language.values import calculate, compare, to_value

# The work of one expression: the elements that its comprehensions reach, and processor time.
MAX_STEPS = 100_000
MAX_SECONDS = 1.0
_STEPS_BETWEEN_READINGS = 8
# The values, at any depth, of a list that a comprehension makes. A short one is not weighed.
MAX_BUILT = 1_000_000
_FEW = 8
_AT_THE_LIMIT = ", which is the limit; send fewer at once"
_COMPOUND = frozenset({list, dict})

Variables = Mapping[str, Any]

_NO_VARIABLES: Variables = {}


def code_of(form: tree.Form, builder: CodeBuilder) -> str:
    if any(isinstance(part, tree.Loop) for part in tree.forms_in(form)):
        return builder.call(compile_form(form), "call")
    return _Code(builder).value(form)


def compile_form(form: tree.Form, variables: Sequence[str] = ()) -> Callable[..., Any]:
    """A function of the call, and then of each of the variables."""
    builder = CodeBuilder()
    code = _Code(builder)
    parameters = ", ".join(["call", *code.bind(variables)])
    lines = [f"return {code.value(form)}"]
    if code.has_loops:
        lines = [
            f"try: meter = {builder.call(_Meter)}; {lines[0]}",
            f"except {builder.name(_TooMuchWork)} as error: return {builder.call(_give_up, 'call', 'error')}",
        ]
    return builder.define(parameters, lines)


def evaluate(form: tree.Form, call: Call, variables: Mapping[str, Any] = _NO_VARIABLES) -> Any:
    """It compiles the form each time, so is for explaining, and not for each verdict."""
    return compile_form(form, list(variables))(call, *variables.values())


class Evaluator:
    """Evaluates the parts of one form, and compiles each once."""

    def __init__(self) -> None:
        # An entry keeps its form alive, so no other form can have that id.
        self._compiled: dict[tuple[object, ...], tuple[tree.Form, Callable[..., Any]]] = {}

    def evaluate(self, form: tree.Form, call: Call, variables: Variables) -> Any:
        if isinstance(form, tree.Data):
            return form.value
        if (key := (id(form), *variables)) not in self._compiled:
            self._compiled[key] = form, compile_form(form, list(variables))
        return self._compiled[key][1](call, *variables.values())


def bindings(loop: tree.Loop, source: Any, outer: Variables) -> Iterator[Variables | None]:
    """The variables in each round of a loop. None for a source or an element that does not fit."""
    items = elements_of(source)
    if items is None:
        yield None
    for item in items or ():
        parts = listed(item) if loop.unpacks else [item]
        fits = parts is not None and len(parts) == len(loop.names)
        yield {**outer, **dict(zip(loop.names, parts or (), strict=True))} if fits else None


def truth(value: Any) -> bool | None:
    return value if type(value := to_value(value)) is bool else None


def has_value(value: Any) -> bool:
    return value is not None and type(value) is not Omitted and type(value) is not Gaps


class _Code:
    def __init__(self, builder: CodeBuilder) -> None:
        self._builder = builder
        self._variables: dict[str, str] = {}
        self._count = 0
        self.has_loops = False

    def bind(self, names: Sequence[str]) -> list[str]:
        """Gives each variable a name of our own."""
        own = [f"variable{self._count + offset}" for offset in range(len(names))]
        self._count += len(names)
        self._variables = self._variables | dict(zip(names, own, strict=True))
        return own

    def value(self, form: tree.Form) -> str:
        call, name, value = self._builder.call, self._builder.name, self.value
        match form:
            case tree.Data(data):
                return name(data)
            case tree.Root(root):
                return call(_RESULTS[root], "call.result") if root in _RESULTS else f"call.{root}"
            case tree.Variable(variable):
                return self._variables[variable]
            case tree.Now():
                return call(Fraction, "call.start_time", name(NANOSECONDS))
            case tree.Member(tree.Root("args"), step) if step.isascii():
                return f"call.args.get({name(step)})"
            case tree.Member(operand, step):
                return call(member, value(operand), name(step))
            case tree.Lookup(operand, key):
                return call(look_up, value(operand), value(key))
            case tree.Known(operand):
                return call(_known, value(operand))
            case tree.Has(operand, path):
                return call(has, value(operand), name(path))
            case tree.ListOf(items):
                return f"[{', '.join(map(value, items))}]"
            case tree.MappingOf(names, items):
                return call(_mapping, name(names), f"[{', '.join(map(value, items))}]")
            case tree.Not(operand):
                return negation(self._condition(operand))
            case tree.And(operands):
                return conjunction([*map(self._condition, operands)])
            case tree.Or(operands):
                return disjunction([*map(self._condition, operands)])
            case tree.Compare(sign, left, right):
                return call(_compare, name(sign), value(left), value(right))
            case tree.In(item, container):
                return call(contains, value(container), value(item))
            case tree.Arithmetic(sign, left, right):
                return call(calculate, name(sign), value(left), value(right))
            case tree.If(test, yes, no):
                undefined = f"{name(UNREADABLE)} if (truth := {self._condition(test)}) is None"
                return f"({undefined} else {value(yes)} if truth else {value(no)})"
            case tree.Loop():
                return self._loop(form)
            case tree.Apply(function, operands):
                return self._apply(FUNCTIONS[function], operands)
            case tree.Recall(selector, field, key):
                return f"call.history.field({selector:d}, {field:d}, {self._key(key)})"
            case tree.Happened(selector, key):
                return f"call.history.happened({selector:d}, {self._key(key)})"
        assert_never(form)

    def _key(self, key: tree.Form | None) -> str:
        """None stands for the rule's own key, so a key with no value must not be that."""
        return "None" if key is None else self._builder.call(_known, self.value(key))

    def _condition(self, form: tree.Form) -> str:
        code = self.value(form)
        match form:
            case tree.Not() | tree.And() | tree.Or() | tree.Compare() | tree.In() | tree.Has():
                return code
            case tree.Apply(name) if FUNCTIONS[name].result == "boolean" and not FUNCTIONS[name].elementwise:
                return code
        return truth_of(self._builder.call(to_value, code))

    def _loop(self, loop: tree.Loop) -> str:
        builder, source, outer = self._builder, self.value(loop.source), self._variables
        self.has_loops, parameters = True, ", ".join(self.bind(loop.names))
        body = self._condition(loop.body) if loop.kind in ("all", "any") else self.value(loop.body)
        if not (isinstance(loop.filter, tree.Data) and loop.filter.value is True):
            skipped = f"None if truth is None else {builder.name(_SKIPPED)}"
            body = f"({body} if (truth := {self._condition(loop.filter)}) else {skipped})"
        self._variables = outer
        width = len(loop.names) if loop.unpacks else 0
        values = builder.call(_values, "meter", source, f"{width:d}", f"lambda {parameters}: {body}")
        return builder.call(_LOOPS[loop.kind], values)

    def _apply(self, function: Function, operands: Sequence[tree.Form]) -> str:
        builder = self._builder
        literals = [operand.value for operand in operands if isinstance(operand, tree.Data)]
        if function.example and len(literals) == len(operands):
            return builder.name(function.apply(*literals))
        if not function.takes_pattern:
            return builder.call(function.apply, *map(self.value, operands))
        operand, pattern = operands
        assert isinstance(pattern, tree.Data)
        read = builder.name(read_pattern(pattern.value))
        return builder.call(_search, builder.name(function), self.value(operand), read, "call")


class _TooMuchWork(Exception):
    pass


class _Meter:
    __slots__ = ("_deadline", "_steps")

    def __init__(self) -> None:
        self._steps, self._deadline = 0, 0.0

    def step(self) -> None:
        """Steps alone are no bound, as one may search a long list."""
        self._steps += 1
        if self._steps % _STEPS_BETWEEN_READINGS == 0:
            now = time.thread_time()
            self._deadline = self._deadline or now + MAX_SECONDS
            if now > self._deadline:
                raise _TooMuchWork(f"took over {MAX_SECONDS:g} s")
        if self._steps > MAX_STEPS:
            raise _TooMuchWork(f"would go through over {MAX_STEPS:,} elements")


def _give_up(call: Call, error: _TooMuchWork) -> Omitted:
    call.faults += (f"an expression {error}{_AT_THE_LIMIT}",)
    return UNREADABLE


def was_given_up(call: Call) -> bool:
    return any(fault.endswith(_AT_THE_LIMIT) for fault in call.faults)


_SKIPPED = object()


def _values(meter: _Meter, source: Any, width: int, body: Callable[..., Any]) -> Iterator[Any]:
    """The body's value for each element that passes the filter, and None for whatever is undefined."""
    items = elements_of(source)
    if items is None:
        yield None
    for item in items or ():
        meter.step()
        if not width:
            value = body(item)
        else:
            value = body(*parts) if (parts := listed(item)) is not None and len(parts) == width else None
        if value is not _SKIPPED:
            yield value


def _all(values: Iterator[Any]) -> Any:
    return next((value for value in values if value is not True), True)


def _any(values: Iterator[Any]) -> Any:
    return next((value for value in values if value is not False), False)


def _list(values: Iterator[Any]) -> list[Any] | None:
    found = []
    for value in values:
        if not has_value(value):
            return None
        found.append(value)
    if len(found) > _FEW:
        _check_size(found)
    return found


def _check_size(values: list[Any]) -> None:
    """Each element may be the same large value, which costs one step here and its whole size later."""
    left, level = MAX_BUILT, [values]
    while level:
        if (left := left - sum(map(len, level))) < 0:
            raise _TooMuchWork(f"would make a list of over {MAX_BUILT:,} values")
        parts = (whole.values() if isinstance(whole, dict) else whole for whole in level)
        level = [item for items in parts for item in items if type(item) in _COMPOUND]


def _flat(values: Iterator[Any]) -> list[Any] | None:
    lists = _list(values)
    return None if lists is None else [item for inner in lists for item in inner]


_LOOPS = {"all": _all, "any": _any, "list": _list, "flat": _flat}


def _text(result: Any) -> Any:
    text = as_text(result)
    return Secret(text) if is_secret(result) else _known(text)


_RESULTS = {"result": parsed, "text": _text}


def _known(value: Any) -> Any:
    return UNREADABLE if value is None else value


def _mapping(names: Sequence[str], items: list[Any]) -> dict[str, Any] | None:
    return dict(zip(names, items, strict=True)) if all(map(has_value, items)) else None


def _search(function: Function, operand: Any, pattern: Pattern, call: Call) -> Any:
    """A pattern runs out of time once for a call. A denial would otherwise wait again, under the lock."""
    if call.faults and _timed_out(pattern) in call.faults:
        return None
    try:
        return function.apply(operand, pattern)
    except TimeoutError:
        call.faults += (_timed_out(pattern),)
        return None


def _timed_out(pattern: Pattern) -> str:
    return f"the pattern {pattern.text!r} ran out of time ({REGEX_SECONDS:g} s)"


def _compare(sign: str, left: Any, right: Any) -> bool | None:
    return compare(sign, to_value(left), to_value(right))
