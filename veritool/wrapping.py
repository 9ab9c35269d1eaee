"""Put a guard around a function, method, coroutine or generator, keeping its signature and its kind."""

from __future__ import annotations

import functools
import inspect
import re
import warnings
import weakref
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator, Mapping, Set
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.capture import SCALARS
from veritool.actions.core import Outcome
from veritool.errors import PolicyError, unknown_name
from veritool.offloop import off_loop
from veritool.store.express import Express, Target

_DATA = SCALARS | {dict, list, tuple}
_EXPRESS = "_veritool_express"
_PASSED: dict[object, str] = {
    inspect.Parameter.VAR_POSITIONAL: "*{1}",
    inspect.Parameter.KEYWORD_ONLY: "{0}={1}",
    inspect.Parameter.VAR_KEYWORD: "**{1}",
}


class Gate(NamedTuple):
    """`begin` gives the started call, or else what to return in its place. It may raise.

    blocks: both wait for a disk or a network, so an event loop must not run them
    """

    begin: Callable[[dict[str, Any]], Any]
    finish: Callable[[Call, Outcome, Any], None]
    blocks: bool = False

    def fail(self, call: Call, error: BaseException) -> None:
        self.finish(call, "failed" if call.plan.tool.surely_failed(error) else "unknown", None)

    async def abegin(self, arguments: dict[str, Any]) -> Any:
        if not self.blocks:
            return self.begin(arguments)
        return await off_loop(functools.partial(self.begin, arguments), self._withdraw)

    def _withdraw(self, call: Any) -> None:
        if type(call) is Call:
            self.finish(call, "failed", None)

    async def run(self, report: Callable[..., Any], *arguments: Any) -> Any:
        return await off_loop(functools.partial(report, *arguments)) if self.blocks else report(*arguments)


def tool_for(function: object, tools: Set[str], taken: Set[str]) -> str:
    """The tool that has the function's name, or else the one free tool that is a word of it."""
    if not (callable(function) or isinstance(function, classmethod)):
        raise PolicyError(f"wrap takes a function, not {function!r}; a tool's name goes in tool_name=")
    own = getattr(_beneath_partials(function)[0], "__name__", "")
    if not own.isidentifier() and own not in tools:
        raise PolicyError(f"{function!r} has no name of its own. Pass tool_name=.")
    if own in tools:
        return own
    words = f"_{re.sub('(?<=[a-z0-9])(?=[A-Z])', '_', own).lower()}_"
    matches = [
        name for name in tools - taken if any(f"_{form}_" in words for form in _word_forms(name.lower()))
    ]
    if len(matches) != 1:
        problem = (
            f"{own!r} could be any of {sorted(matches)}." if matches else unknown_name("tool", own, tools)
        )
        problem += "" if problem.endswith((".", "?")) else "."
        raise PolicyError(f"{problem} Pass tool_name=, or call register_tool({own!r}) first.")
    warnings.warn(f"guarding {own} as the tool {matches[0]!r}; pass tool_name= to say so", stacklevel=3)
    return matches[0]


def _word_forms(name: str) -> tuple[str, ...]:
    return name, f"{name}s", f"{name}es", f"{name.removesuffix('y')}ies"


def _beneath_partials(function: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The function that is called in the end, and the arguments that have been fixed for it."""
    if not isinstance(function, functools.partial):
        return function, (), {}
    inner, args, kwargs = _beneath_partials(function.func)
    return inner, (*args, *function.args), {**kwargs, **function.keywords}


def _has_receiver(function: Any) -> bool:
    """Only in an unbound method is a first parameter called `cls` no argument."""
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    return not (inspect.ismethod(function) or inspect.isclass(function)) and not (
        owner == "" or owner.endswith("<locals>")
    )


def guard(function: Any, gate: Gate, express: Express | None = None) -> Any:
    if isinstance(function, staticmethod | classmethod):
        return type(function)(guard(function.__func__, gate, express))
    inner, fixed, fixed_by_name = _beneath_partials(function)
    parameters = _Parameters(inner)
    candidates = (inner, type(inner).__call__)
    builders = {
        inspect.iscoroutinefunction: _coroutine,
        inspect.isasyncgenfunction: _async_generator,
        inspect.isgeneratorfunction: _generator,
    }
    build = next((build for is_kind, build in builders.items() if any(map(is_kind, candidates))), _function)
    bind = parameters.define(parameters.by_name({p.name: p.name for p in parameters.all}), {})
    if inner is not function:
        bind = functools.partial(bind, *fixed, **fixed_by_name)
    guarded = build(function, bind, gate)
    if build is _function and express is not None and parameters.are_its_own and inner is function:
        guarded = _express_function(function, parameters, guarded, express)
    return functools.wraps(function, updated=("__dict__",) if inspect.isfunction(function) else ())(guarded)


class _Parameters:
    """A function's parameters as source text: Python binds them much quicker than `Signature.bind` does.

    The text holds nothing but their names, which `inspect` has checked to be identifiers.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        try:
            self.all = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            raise PolicyError(f"cannot read the parameters of {function!r}; put it in a def first") from None
        self.name = getattr(function, "__qualname__", "tool")
        first = self.all[0].name if self.all else ""
        self.arguments = self.all[first == "self" or (first == "cls" and _has_receiver(function)) :]
        # A decorator may show one signature and take another, so it must get its arguments as they came.
        self.are_its_own = (
            inspect.isfunction(getattr(function, "__func__", function))
            and not (hasattr(function, "__wrapped__") or hasattr(function, "__signature__"))
            and all(p.name != _EXPRESS for p in self.all)
        )

    def by_name(self, variables: Mapping[str, str]) -> str:
        """The dict of a call's arguments, in which those of `**kwargs` stand beside the others."""
        items = [f"**{variables[p.name]}" for p in self.arguments if p.kind is p.VAR_KEYWORD]
        items += [f"{p.name!r}: {variables[p.name]}" for p in self.arguments if p.kind is not p.VAR_KEYWORD]
        return f"{{{', '.join(items)}}}"

    def define(self, returns: str, names: dict[str, Any]) -> Any:
        bare = inspect.Signature([p.replace(annotation=p.empty, default=p.empty) for p in self.all])
        exec(compile(f"def guarded{bare}: return {returns}", "<veritool>", "exec"), names)
        defined = names["guarded"]
        defaulted = [p for p in self.all if p.default is not p.empty]
        defined.__defaults__ = tuple(p.default for p in defaulted if p.kind is not p.KEYWORD_ONLY) or None
        defined.__kwdefaults__ = {p.name: p.default for p in defaulted if p.kind is p.KEYWORD_ONLY} or None
        defined.__qualname__ = self.name
        return defined


def _function(function: Any, bind: Any, gate: Gate) -> Any:
    def guarded(*args: Any, **kwargs: Any) -> Any:
        call = gate.begin(bind(*args, **kwargs))
        if type(call) is not Call:
            return call
        try:
            result = function(*args, **kwargs)
        except BaseException as error:
            gate.fail(call, error)
            raise
        return _defer(result, call, gate)

    return guarded


def _express_function(function: Any, parameters: _Parameters, general: Any, express: Express) -> Any:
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
            _hand_back,
        )
    )
    names = ", ".join(p.name for p in parameters.all)
    return parameters.define(f"{_EXPRESS}.run({names})", {_EXPRESS: express})


def _hand_back(call: Call, finish: Any, result: Any, error: BaseException | None) -> Any:
    gate = Gate(lambda arguments: call, finish)
    if error is None:
        return _defer(result, call, gate)
    gate.fail(call, error)
    raise error


def _is_generator_context(result: Any) -> bool:
    """It was made by `contextmanager` or `asynccontextmanager`, so its work is a generator's."""
    return type(result).__module__ == "contextlib" and hasattr(result, "gen")


def _defer(result: Any, call: Call, gate: Gate, awaited: bool = False) -> Any:
    """A plain function may hand back work that has yet to run. The call lasts until that is done."""
    if type(result) in _DATA:
        gate.finish(call, "ok", result)
        return result
    if hasattr(type(result), "add_done_callback"):
        result.add_done_callback(lambda future: _settle(future, call, gate))
        return result
    if _is_generator_context(result):
        result.gen = _defer(result.gen, call, gate)
        return result
    # What can also be entered, such as a connection pool, would lose that as a coroutine.
    waits = inspect.iscoroutine(result) or (
        not awaited and isinstance(result, Awaitable) and not hasattr(result, "__aenter__")
    )
    if not (waits or inspect.isgenerator(result) or inspect.isasyncgen(result)):
        gate.finish(call, "ok", result)
        return result

    def take_over(arguments: object) -> Call:
        abandoned.detach()  # work that has begun reports its own end
        return call

    build = _coroutine if waits else _generator if inspect.isgenerator(result) else _async_generator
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
        call = await gate.abegin(bind(*args, **kwargs))
        if type(call) is not Call:
            return call
        try:
            result = await function(*args, **kwargs)
        except GeneratorExit as error:
            gate.fail(call, error)  # a coroutine that is being closed may not wait
            raise
        except BaseException as error:
            await gate.run(gate.fail, call, error)
            raise
        if hasattr(type(result), "add_done_callback"):
            return _defer(result, call, gate)  # a future belongs to the loop's thread
        return await gate.run(_defer, result, call, gate, True)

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
        call = await gate.abegin(arguments)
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
            await gate.run(gate.fail, call, error)
            raise
        await gate.run(gate.finish, call, "ok", items)

    return guarded
