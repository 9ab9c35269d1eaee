"""Any server that speaks OpenAI's chat completions."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from veritool.agent.clients.base import Client, Preset, sdk
from veritool.agent.replies import CutOff, Message, Reply, ToolCall, as_reply, is_unfinished, member
from veritool.errors import InputError, unknown_name

PRESETS = {
    "openai": Preset("https://api.openai.com/v1", "OPENAI_API_KEY"),
    "deepseek": Preset("https://api.deepseek.com/v1", "DEEPSEEK_API_KEY"),
    "groq": Preset("https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "openrouter": Preset("https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "together": Preset("https://api.together.xyz/v1", "TOGETHER_API_KEY"),
    "mistral": Preset("https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "ollama": Preset("http://localhost:11434/v1", "OLLAMA_API_KEY", needs_key=False),
    "lmstudio": Preset("http://localhost:1234/v1", "LMSTUDIO_API_KEY", needs_key=False),
    "vllm": Preset("http://localhost:8000/v1", "VLLM_API_KEY", needs_key=False),
}
_NAME = re.compile(r'(?:<function=|"name":\s*")([\w-]{1,64})', re.ASCII)


class OpenAICompatibleLLM(Client):
    """`provider` picks the address and the key's variable; `base_url` and `api_key_env` overrule them.

    retries: after a time-out, a 429 or a fault of the server, with the wait that the server asks for
    options: more fields for each request, such as `temperature`
    """

    def __init__(
        self,
        model: str,
        *,
        provider: str = "openai",
        base_url: str | None = None,
        api_key_env: str | None = None,
        max_tokens: int | None = None,
        timeout: float = 120,
        retries: int = 2,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        if provider not in PRESETS:
            raise InputError(unknown_name("provider", provider, PRESETS))
        super().__init__(provider, PRESETS[provider], model, base_url, api_key_env)
        self._options = dict(options or {})
        if max_tokens is not None:
            self._options["max_completion_tokens" if provider == "openai" else "max_tokens"] = max_tokens
        openai = sdk("openai")
        # The SDK takes these from the environment, and they are no business of another provider.
        private = () if provider == "openai" else ("OpenAI-Organization", "OpenAI-Project")
        self._sdk = openai.OpenAI(
            api_key=self._key(),
            base_url=self.base_url,
            timeout=timeout,
            max_retries=retries,
            default_headers=dict.fromkeys(private, openai.Omit()),
        )

    def _request(self, messages: Sequence[Message], **fields: Any) -> Any:
        create = self._sdk.chat.completions.create
        return create(model=self.model, messages=list(messages), extra_body=self._options, **fields)

    def _chat(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> Reply:
        try:
            response = self._request(messages, **({"tools": list(tools)} if tools else {}))
        except Exception as error:
            if tools and member(body := member(error, "body"), "code") == "tool_use_failed":
                return Reply(tool_calls=(self._refused_call(body),))
            raise
        if not member(response, "choices"):
            raise ValueError(f"the response is no chat completion: {member(response, 'error') or response}")
        message, usage = response.choices[0].message, response.usage
        reasoning = {name: member(message, name) for name in ("reasoning_content", "reasoning_details")}
        return replace(
            as_reply(response),
            input_tokens=member(usage, "prompt_tokens") or 0,
            output_tokens=member(usage, "completion_tokens") or 0,
            carried={name: value for name, value in reasoning.items() if value},
        )

    def _refused_call(self, error: object) -> ToolCall:
        """Groq checks a model's call itself, and answers a malformed one with an error."""
        named = _NAME.search(self._without_key(str(member(error, "failed_generation"))))
        fault = self._without_key(str(member(error, "message") or "the provider could not read it"))
        return ToolCall(named[1] if named else "", fault=fault)

    def _stream(self, messages: Sequence[Message]) -> Iterator[str]:
        ending = None
        with self._request(messages, stream=True) as events:
            for event in events:
                for choice in (event.choices or [])[:1]:
                    ending = choice.finish_reason or ending
                    if text := member(choice.delta, "content"):
                        yield as_reply(text).text
        if ending is None or is_unfinished(ending):
            raise CutOff
