"""Run several validators over one answer."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Protocol

from veritool.errors import InputError


@dataclass(frozen=True, slots=True)
class ValidationFailure:
    """One fault. `span` is where it stands in the answer, and the bank fills in `validator`."""

    message: str
    span: tuple[int, int] | None = None
    validator: str = ""


class Validator(Protocol):
    def validate(self, text: str, /) -> Any:
        """The faults in `text`, as `ValidationFailure`s or messages. It may be a coroutine function."""


@dataclass(frozen=True, slots=True)
class ValidationReport:
    """It is true, as a condition, when the answer is clean."""

    validators: list[str]
    failures: list[ValidationFailure]

    @property
    def clean(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.clean

    def summary(self) -> str:
        """A line for each failure, fit to show a person or to hand back to the model."""
        if self.clean:
            return f"clean: {len(self.validators)} of {len(self.validators)} validators passed"
        return "\n".join(f"{failure.validator}: {failure.message}" for failure in self.failures)

    def to_dict(self) -> dict[str, Any]:
        return {"clean": self.clean} | asdict(self)


class ValidatorBank:
    """A validator is a function of the text, or has `validate(text)`. One that crashes is a failure."""

    def __init__(self, validators: Iterable[Validator | Callable[[str], object]]) -> None:
        self._checks: list[tuple[str, Callable[[str], object]]] = []
        for validator in validators:
            if isinstance(validator, type):
                raise InputError(f"{validator.__name__} is a class; pass {validator.__name__}(...)")
            check = getattr(validator, "validate", validator)
            if not callable(check):
                raise InputError(f"{validator!r} is no validator: expected a function or .validate(text)")
            self._checks.append((getattr(validator, "__name__", type(validator).__name__), check))

    def run(self, text: str) -> ValidationReport:
        require_text(text)
        return self._report([_run(check, text) for _, check in self._checks])

    async def arun(self, text: str) -> ValidationReport:
        """Run the validators side by side; those that block do so in threads."""
        import asyncio

        require_text(text)
        return self._report(await asyncio.gather(*(_arun(check, text) for _, check in self._checks)))

    def _report(self, found: list[list[ValidationFailure]]) -> ValidationReport:
        names = [name for name, _ in self._checks]
        failures = [
            replace(failure, validator=failure.validator or name)
            for name, own in zip(names, found, strict=True)
            for failure in own
        ]
        return ValidationReport(names, failures)


def require_text(text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"the answer is a {type(text).__name__}; expected text")


def several(name: str, given: Any) -> list[Any]:
    """A collection argument. A lone string would be read letter by letter, so it is refused."""
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{name} is {given!r}; expected a list or a set")
    return list(given)


def _run(check: Callable[[str], object], text: str) -> list[ValidationFailure]:
    try:
        outcome = check(text)
        return _failures(_wait_for(outcome) if isinstance(outcome, Awaitable) else outcome)
    except (Exception, SystemExit) as error:
        return [_crash(error)]


async def _arun(check: Callable[[str], object], text: str) -> list[ValidationFailure]:
    import asyncio

    def start() -> object:
        # A future cannot carry StopIteration, so errors are caught on this side of the thread.
        try:
            outcome = check(text)
            return outcome if isinstance(outcome, Awaitable) else _failures(outcome)
        except (Exception, SystemExit) as error:
            return [_crash(error)]

    outcome = await asyncio.to_thread(start)
    try:
        return _failures(await outcome if isinstance(outcome, Awaitable) else outcome)
    except (Exception, SystemExit) as error:
        return [_crash(error)]


def _wait_for(pending: Awaitable[object]) -> object:
    """In a thread of its own, since the caller's may be running an event loop."""
    import asyncio
    import contextvars
    from concurrent.futures import ThreadPoolExecutor

    async def wait() -> object:
        return await pending

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(contextvars.copy_context().run, asyncio.run, wait()).result()


def _failures(outcome: object) -> list[ValidationFailure]:
    if outcome is None or outcome is True:
        return []
    if outcome is False:
        return [ValidationFailure("the answer was rejected")]
    if isinstance(outcome, ValidationReport):
        return outcome.failures
    found = list(outcome) if isinstance(outcome, Iterable) and not isinstance(outcome, str) else [outcome]
    failures = []
    for fault in found:
        if not isinstance(fault, str | ValidationFailure):
            raise TypeError(f"it returned a {type(fault).__name__}, not a message or a ValidationFailure")
        failures.append(ValidationFailure(fault) if isinstance(fault, str) else fault)
    return failures


def _crash(error: BaseException) -> ValidationFailure:
    return ValidationFailure(f"the validator crashed: {type(error).__name__}: {error}")
