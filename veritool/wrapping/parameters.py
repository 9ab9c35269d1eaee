"""A function's parameters, and the binding of a call's arguments to their names."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

from veritool.actions.capture import Unnamed
from veritool.errors import PolicyError

EXPRESS = "_veritool_express"
_UNNAMED = "_veritool_unnamed"


def beneath_partials(function: Any) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The function that is called in the end, and the arguments that have been fixed for it."""
    if not isinstance(function, functools.partial):
        return function, (), {}
    inner, args, kwargs = beneath_partials(function.func)
    return inner, (*args, *function.args), {**kwargs, **function.keywords}


def _has_receiver(function: Any) -> bool:
    """Only in an unbound method is a first parameter called `cls` no argument."""
    owner = getattr(function, "__qualname__", "").rpartition(".")[0]
    return not (inspect.ismethod(function) or inspect.isclass(function)) and not (
        owner == "" or owner.endswith("<locals>")
    )


class Parameters:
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
            and all(p.name != EXPRESS for p in self.all)
            and not self._hides_names()
        )

    def _hides_names(self) -> bool:
        """Whether it is `(*args, **kwargs)`, as a decorator without `functools.wraps` leaves a function."""
        kinds = [p.kind for p in self.arguments if p.kind is not p.KEYWORD_ONLY]
        return kinds == [inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD]

    def binder(self) -> Callable[..., dict[str, Any]]:
        """A function with these parameters, which gives the dict of its arguments."""
        variables, names = {p.name: p.name for p in self.all}, {}
        if self._hides_names():
            rest = self.arguments[0].name
            variables[rest], names[_UNNAMED] = f"{_UNNAMED}({rest})", Unnamed
        return self.define(self.by_name(variables), names)  # type: ignore[no-any-return]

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
