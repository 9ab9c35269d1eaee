"""Put a guard around a function, method, coroutine or generator, keeping its signature and its kind."""

from __future__ import annotations

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

from veritool.store.express import Express, Target
from veritool.wrapping import running
from veritool.wrapping.parameters import EXPRESS, Parameters, beneath_partials
from veritool.wrapping.running import Gate

_PASSED: dict[object, str] = {
    inspect.Parameter.VAR_POSITIONAL: "*{1}",
    inspect.Parameter.KEYWORD_ONLY: "{0}={1}",
    inspect.Parameter.VAR_KEYWORD: "**{1}",
}
# The kinds of function whose work runs some time after the call that makes it.
_LATER = (
    (inspect.iscoroutinefunction, inspect.CO_COROUTINE, running.guard_coroutine),
    (inspect.isasyncgenfunction, inspect.CO_ASYNC_GENERATOR, running.guard_async_generator),
    (inspect.isgeneratorfunction, inspect.CO_GENERATOR, running.guard_generator),
)


def guard(function: Any, gate: Gate, express: Express | None) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(guard(function.__func__, gate, express))
    inner, fixed, fixed_by_name = beneath_partials(function)
    parameters = Parameters(inner)
    bind = parameters.binder()
    if inner is not function:
        bind = functools.partial(bind, *fixed, **fixed_by_name)
    for is_kind, flag, build in _LATER:
        if is_kind(inner) or is_kind(type(inner).__call__):
            guarded = _later_function(functools.partial(build, function, bind), gate, flag)
            break
    else:
        guarded = running.guard_function(function, bind, gate)
        if express is not None and parameters.are_its_own and inner is function:
            guarded = _express_function(function, parameters, guarded, gate, express)
    return functools.wraps(function, updated=("__dict__",) if inspect.isfunction(function) else ())(guarded)


def _later_function(build: Callable[[Gate], Any], gate: Gate, flag: int) -> Any:
    """An `async def` or a generator runs no code when it is called, so it could not note its caller.

    This is a plain function with their flag, by which `inspect`, and so every framework, tells the kind.
    """

    def make(*args: Any, **kwargs: Any) -> Any:
        work = build(gate.for_later())(*args, **kwargs)
        work.__name__, work.__qualname__ = guarded.__name__, guarded.__qualname__
        return work

    code = make.__code__.replace(co_flags=make.__code__.co_flags | flag)
    guarded: types.FunctionType = types.FunctionType(code, globals(), closure=make.__closure__)
    return guarded


def _express_function(
    function: Any, parameters: Parameters, general: Any, gate: Gate, express: Express
) -> Any:
    aliases = [f"p{number}" for number in range(len(parameters.all))]
    passed = [
        _PASSED.get(p.kind, "{1}").format(p.name, alias)
        for p, alias in zip(parameters.all, aliases, strict=True)
    ]
    named = {p.name: aliases[parameters.all.index(p)] for p in parameters.arguments}
    own = {p.name: named[p.name] for p in parameters.arguments if p.kind is not p.VAR_KEYWORD}
    express.open(
        Target(
            function,
            ", ".join(aliases),
            ", ".join(passed),
            parameters.by_name(named),
            own,
            " or ".join(f"type({alias}) not in SCALARS" for alias in named.values()) or "False",
            general,
            functools.partial(running.hand_back, gate),
        )
    )
    names = ", ".join(p.name for p in parameters.all)
    return parameters.define(f"{EXPRESS}.run({names})", {EXPRESS: express})
