"""What the model clients share: settings, the key, and errors that cannot show it."""

from __future__ import annotations

import importlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, TypeVar
from urllib.parse import urlsplit

from veritool.agent.replies import CutOff, Message, ModelError, Reply
from veritool.errors import InputError, MissingExtra

T = TypeVar("T")

# A local server wants no key, and the SDKs want one. Without it they would send OpenAI's.
_NO_KEY = "no-key-needed"
_SHOWN = 500


class Preset(NamedTuple):
    base_url: str
    key_variable: str
    needs_key: bool = True


class Client(ABC):
    """Called with a prompt it gives text, and `chat` takes messages and tools."""

    _sdk: Any

    def __init__(
        self, provider: str, preset: Preset, model: str, base_url: str | None, api_key_env: str | None
    ):
        if not isinstance(model, str) or not model:
            raise InputError(f"model is {model!r}; expected the name of one of {provider}'s models")
        self.provider, self.model = provider, model
        self.base_url = base_url or os.environ.get(f"{provider.upper()}_BASE_URL") or preset.base_url
        address = urlsplit(self.base_url)
        if address.scheme not in ("http", "https") or not address.hostname or "@" in address.netloc:
            raise InputError("base_url must be an http:// or https:// address, without a password")
        variable = api_key_env or preset.key_variable
        key = os.environ.get(variable, "").strip()
        if not key and api_key_env:
            raise InputError("api_key_env must be the name of an environment variable that is set")
        if not key and preset.needs_key and self.base_url == preset.base_url:
            raise InputError(f"{provider} needs a key in the environment variable {variable}")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{variable} holds characters that no key has")
        # Held by a closure, so that a dump of the client's attributes does not show it.
        self._key: Callable[[], str] = lambda: key or _NO_KEY

    def __repr__(self) -> str:
        return f"{type(self).__name__}(provider={self.provider!r}, model={self.model!r})"

    def __call__(self, prompt: str) -> str:
        """Raises CutOff if the reply did not reach its end."""
        reply = self.chat([{"role": "user", "content": prompt}])
        if reply.cut_off:
            raise CutOff(reply.text)
        return reply.text

    def chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Reply:
        return self._safely(lambda: self._chat(messages, tools))

    def stream(self, prompt: str) -> Iterator[str]:
        """The text as it arrives. Raises CutOff at the end if the model had not finished."""
        chunks = self._stream([{"role": "user", "content": prompt}])
        while (chunk := self._safely(lambda: next(chunks, None))) is not None:
            yield chunk

    def close(self) -> None:
        self._sdk.close()

    @abstractmethod
    def _chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> Reply: ...

    @abstractmethod
    def _stream(self, messages: Sequence[Message]) -> Iterator[str]: ...

    def _safely(self, request: Callable[[], T]) -> T:
        """A server may quote the key in its error, and the SDK's exception holds the request's headers."""
        try:
            return request()
        except CutOff:
            raise
        except Exception as error:
            status = getattr(error, "status_code", None)
            cause = self._without_key(f"{type(error).__name__}: {error}")
        # Outside the handler, so that the original is not chained to it.
        raise ModelError(f"{self.provider} gave no reply from {self.model}: {cause}", status)

    def _without_key(self, text: str) -> str:
        return text.replace(self._key(), "[key]")[:_SHOWN]


def sdk(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingExtra("This model client", name) from error
