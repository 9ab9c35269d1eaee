"""Put a guard around a function, method, coroutine or generator, keeping its signature and its kind."""

from __future__ import annotations

import functools
import inspect
import weakref
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.capture import SCALARS
from veritool.actions.core import Outcome
from veritool.errors import PolicyError

_DATA = SCALARS | {dict, list, tuple}


class Gate(NamedTuple):
    """`begin` gives the started call, or else what to return in its place. It may raise."""

    begin: Callable[[dict[str, Any]], Any]
    finish: Callable[[Call, Outcome, Any], None]

    def fail(self, call: Call, error: BaseException) -> None:
        self.finish(call, "failed" if call.plan.tool.surely_failed(error) else "unknown", None)


def guard(function: Any, gate: Gate) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(guard(function.__func__, gate))
    bind = binder(function)
    candidates = (function, type(function).__call__)
    builders = {
        inspect.iscoroutinefunction: _coroutine,
        inspect.isasyncgenfunction: _async_generator,
        inspect.isgeneratorfunction: _generator,
    }
    build = next((build for is_kind, build in builders.items() if any(map(is_kind, candidates))), _function)
    attributes = ("__dict__",) if inspect.isfunction(function) else ()
    return functools.wraps(function, updated=attributes)(build(function, bind, gate))


def binder(function: Callable[..., Any]) -> Callable[..., dict[str, Any]]:
    """A function of the same parameters that returns them by name, ten times quicker than `Signature.bind`.

    Its source holds nothing but parameter names, which `inspect` has checked to be identifiers.
    """
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        raise PolicyError(f"cannot read the parameters of {function!r}; put it in a def first") from None
    bare = [
        parameter.replace(annotation=parameter.empty, default=parameter.empty) for parameter in parameters
    ]
    named = parameters[1:] if parameters and parameters[0].name in ("self", "cls") else parameters
    items = [f"**{p.name}" for p in named if p.kind is p.VAR_KEYWORD]
    items += [f"{p.name!r}: {p.name}" for p in named if p.kind is not p.VAR_KEYWORD]
    namespace: dict[str, Any] = {}
    exec(f"def bind{inspect.Signature(bare)}: return {{{', '.join(items)}}}", namespace)
    bind = namespace["bind"]
    defaulted = [p for p in parameters if p.default is not p.empty]
    bind.__defaults__ = tuple(p.default for p in defaulted if p.kind is not p.KEYWORD_ONLY)
    bind.__kwdefaults__ = {p.name: p.default for p in defaulted if p.kind is p.KEYWORD_ONLY}
    bind.__qualname__ = getattr(function, "__qualname__", "tool")
    return bind  # type: ignore[no-any-return]


def _function(function: Any, bind: Any, gate: Gate) -> Any:
    begin, finish = gate

    def guarded(*args: Any, **kwargs: Any) -> Any:
        call = begin(bind(*args, **kwargs))
        if type(call) is not Call:
            return call
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            gate.fail(call, error)
            raise
        if type(result) not in _DATA:
            return _defer(result, call, gate)
        finish(call, "ok", result)
        return result

    return guarded


def _defer(result: Any, call: Call, gate: Gate) -> Any:
    """A plain function may hand back work that has yet to run. The call lasts until that is done."""
    if hasattr(type(result), "add_done_callback"):
        result.add_done_callback(lambda future: _settle(future, call, gate))
        return result
    if not (inspect.iscoroutine(result) or inspect.isgenerator(result) or inspect.isasyncgen(result)):
        gate.finish(call, "ok", result)
        return result

    def take_over(arguments: object) -> Call:
        abandoned.detach()  # work that has begun reports its own end
        return call

    build = (
        _coroutine
        if inspect.iscoroutine(result)
        else _generator
        if inspect.isgenerator(result)
        else _async_generator
    )
    pending = build(lambda: result, dict, gate._replace(begin=take_over))()
    abandoned = weakref.finalize(pending, gate.finish, call, "unknown", None)
    return pending


def _settle(future: Any, call: Call, gate: Gate) -> None:
    if future.cancelled():
        gate.finish(call, "unknown", None)
    elif (error := future.exception()) is not None:
        gate.fail(call, error)
    else:
        gate.finish(call, "ok", future.result())


def _coroutine(function: Any, bind: Any, gate: Gate) -> Any:
    async def guarded(*args: Any, **kwargs: Any) -> Any:
        call = gate.begin(bind(*args, **kwargs))
        if type(call) is not Call:
            return call
        try:
            result = await function(*args, **kwargs)
        except BaseException as error:
            gate.fail(call, error)
            raise
        return _defer(result, call, gate)

    return guarded


def _collects(call: Call) -> bool:
    """A generator's result is what it returns or else what it yielded, which is kept only if it is read."""
    return call.plan.succeeded is not None or call.plan.concludes


def _drain(inner: Generator[Any, Any, Any], call: Call, gate: Gate) -> Generator[Any, Any, Any]:
    items: list[Any] | None = [] if _collects(call) else None
    resume: Callable[[Any], Any] = inner.send
    sent = None
    try:
        while True:
            try:
                item = resume(sent)
            except StopIteration as stop:
                returned = stop.value
                break
            if items is not None:
                items.append(item)
            try:
                resume, sent = inner.send, (yield item)
            except GeneratorExit:
                inner.close()
                raise
            except BaseException as thrown:
                resume, sent = inner.throw, thrown
    except BaseException as error:
        gate.fail(call, error)
        raise
    gate.finish(call, "ok", items if returned is None else returned)
    return returned


def _generator(function: Any, bind: Any, gate: Gate) -> Any:
    def guarded(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        arguments, inner = bind(*args, **kwargs), function(*args, **kwargs)
        call = gate.begin(arguments)
        if type(call) is not Call:
            yield call
            return None
        return (yield from _drain(inner, call, gate))

    return guarded


def _async_generator(function: Any, bind: Any, gate: Gate) -> Any:
    async def guarded(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        arguments, inner = bind(*args, **kwargs), function(*args, **kwargs)
        call = gate.begin(arguments)
        if type(call) is not Call:
            yield call
            return
        items: list[Any] | None = [] if _collects(call) else None
        resume, sent = inner.asend, None
        try:
            while True:
                try:
                    item = await resume(sent)
                except StopAsyncIteration:
                    break
                if items is not None:
                    items.append(item)
                try:
                    resume, sent = inner.asend, (yield item)
                except GeneratorExit:
                    await inner.aclose()
                    raise
                except BaseException as thrown:
                    resume, sent = inner.athrow, thrown
        except BaseException as error:
            gate.fail(call, error)
            raise
        gate.finish(call, "ok", items)

    return guarded
