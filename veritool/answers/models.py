"""The optional models: an embedder and an entailment model, from Hugging Face or a folder.

Importing this module is cheap. PyTorch is loaded when a model is first used.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import threading
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from veritool.errors import InputError, MissingExtra

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_ENTAILMENT = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"

_MOST_TOKENS = 512
_BATCH_TOKENS = 512
_WINDOW_OVERLAP = 32

Source = str | os.PathLike[str]


class Entailment(NamedTuple):
    """How a premise bears on a hypothesis. The three probabilities add up to 1."""

    entailed: float
    neutral: float
    contradicted: float


class Embedder(Protocol):
    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A row of length 1 for each text."""


class EntailmentModel(Protocol):
    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        """A verdict for each `(premise, hypothesis)`."""


class Models:
    """What `neural=` takes in place of `True`: each model as a Hugging Face name, a folder or an object."""

    def __init__(
        self, *, embedder: Source | Embedder | None = None, entailment: Source | EntailmentModel | None = None
    ) -> None:
        for name, given, method in (("embedder", embedder, "embed"), ("entailment", entailment, "judge")):
            if not (given is None or isinstance(given, str | os.PathLike) or hasattr(given, method)):
                raise InputError(
                    f"{name} is {given!r}; expected a name, a folder or an object with .{method}"
                )
        self._embedder = embedder
        self._entailment = entailment

    @classmethod
    def of(cls, neural: bool | Models) -> Models | None:
        if isinstance(neural, Models):
            return neural
        if not isinstance(neural, bool):
            raise InputError(f"neural is {neural!r}; expected True, False or Models(...)")
        return cls() if neural else None

    @property
    def embedder(self) -> Embedder:
        given = self._embedder
        return load_embedder(given) if given is None or isinstance(given, str | os.PathLike) else given

    @property
    def entailment(self) -> EntailmentModel:
        given = self._entailment
        return load_entailment(given) if given is None or isinstance(given, str | os.PathLike) else given


def judged(models: Models, pairs: Sequence[tuple[str, str]]) -> list[Entailment | None]:
    """None for a hypothesis that is too long for the model. Nothing follows from an empty premise."""
    asked = list(dict.fromkeys(pair for pair in pairs if pair[0]))
    heard: dict[tuple[str, str], Entailment] = {}
    if asked:
        model = models.entailment
        try:
            heard.update(zip(asked, model.judge(asked), strict=True))
        except InputError:
            for pair in asked:
                with contextlib.suppress(InputError):
                    heard[pair] = model.judge([pair])[0]
    found = (heard.get(pair) if pair[0] else (0.0, 1.0, 0.0) for pair in pairs)
    return [None if opinion is None else Entailment(*map(float, opinion)) for opinion in found]


def load_embedder(source: Source | None = None) -> Embedder:
    """A sentence embedder, loaded once a process."""
    return _load_once(_Embedder, os.fspath(source or DEFAULT_EMBEDDER))  # type: ignore[no-any-return]


def load_entailment(source: Source | None = None) -> EntailmentModel:
    """A natural-language-inference classifier, loaded once a process."""
    return _load_once(_Classifier, os.fspath(source or DEFAULT_ENTAILMENT))  # type: ignore[no-any-return]


@functools.cache
def _load_once(kind: Any, source: str) -> Any:
    return kind(source)


class _Transformer:
    def __init__(self, source: str, loader: str) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise MissingExtra("A neural check", "neural") from None
        try:
            self._tokenizer = transformers.AutoTokenizer.from_pretrained(source)
            model = getattr(transformers, loader).from_pretrained(source)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"the model {source!r} cannot be loaded: {cause}") from None
        # Half precision is quicker where the processor has instructions for it, and far slower elsewhere.
        has_bfloat16 = getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
        self._model = model.to(torch.bfloat16 if has_bfloat16 else torch.float32).eval()
        self._torch = torch
        self._most_tokens = min(self._tokenizer.model_max_length, _MOST_TOKENS)
        # A fast tokenizer keeps its truncation settings as state.
        self._lock = threading.Lock()

    def _windows(self, *texts: str) -> list[dict[str, list[int]]]:
        """The model's input. A first text that is too long is spread over several, so none of it is lost."""
        with self._lock:
            encoded = self._tokenizer(
                *([text.encode(errors="replace").decode()] for text in texts),
                truncation="only_first",
                max_length=self._most_tokens,
                stride=_WINDOW_OVERLAP,
                return_overflowing_tokens=True,
                split_special_tokens=True,
            )
        names = [name for name in self._tokenizer.model_input_names if name in encoded]
        return [{name: encoded[name][i] for name in names} for i in range(len(encoded["input_ids"]))]

    def _run(self, inputs: list[dict[str, list[int]]]) -> Iterator[tuple[list[int], Any, Any]]:
        """Batches of inputs of like length: their positions, the model's output and the attention mask."""
        waiting = sorted(range(len(inputs)), key=lambda i: -len(inputs[i]["input_ids"]))
        start = 0
        while start < len(waiting):
            batch = waiting[start : start + _BATCH_TOKENS // len(inputs[waiting[start]]["input_ids"])]
            start += len(batch)
            with self._lock:
                padded = self._tokenizer.pad([inputs[i] for i in batch], return_tensors="pt")
            with self._torch.inference_mode():
                output = self._model(**padded)
            yield batch, output, padded["attention_mask"]


class _Embedder(_Transformer):
    def __init__(self, source: str) -> None:
        super().__init__(source, "AutoModel")
        self._pools_first_token = _pools_first_token(source)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        import numpy as np

        owned = [(row, window) for row, text in enumerate(texts) for window in self._windows(text)]
        sums = np.zeros((len(texts), self._model.config.hidden_size), dtype=np.float32)
        for batch, output, mask in self._run([window for _, window in owned]):
            states = output.last_hidden_state.float()
            pooled = states[:, 0] if self._pools_first_token else (states * mask[:, :, None]).sum(dim=1)
            np.add.at(sums, [owned[i][0] for i in batch], pooled.numpy())
        sums /= np.linalg.norm(sums, axis=1, keepdims=True).clip(min=1e-12)
        return sums


def _pools_first_token(source: str) -> bool:
    """sentence-transformers says in this file whether a model averages its tokens or takes the first."""
    from transformers.utils import cached_file

    try:
        with open(cached_file(source, "1_Pooling/config.json"), encoding="utf-8") as file:
            return bool(json.load(file).get("pooling_mode_cls_token"))
    except (OSError, TypeError, ValueError):
        return False


class _Classifier(_Transformer):
    def __init__(self, source: str) -> None:
        super().__init__(source, "AutoModelForSequenceClassification")
        labels = {name.lower(): column for column, name in self._model.config.id2label.items()}
        entailed = [column for name, column in labels.items() if name.startswith("entail")]
        if len(entailed) != 1:
            raise InputError(f"{source!r} is no entailment model: its labels are {', '.join(labels)}")
        self._entailed = entailed[0]
        self._contradicted = [column for name, column in labels.items() if name.startswith("contradict")]

    def judge(self, pairs: Sequence[tuple[str, str]]) -> list[Entailment]:
        owned = [(row, window) for row, pair in enumerate(pairs) for window in self._pair_windows(*pair)]
        verdicts: list[list[Entailment]] = [[] for _ in pairs]
        for batch, output, _ in self._run([window for _, window in owned]):
            for position, shares in zip(batch, output.logits.float().softmax(dim=-1).tolist(), strict=True):
                entailed = shares[self._entailed]
                contradicted = sum(shares[column] for column in self._contradicted)
                neutral = max(0.0, 1 - entailed - contradicted)
                verdicts[owned[position][0]].append(Entailment(entailed, neutral, contradicted))
        # Of a long premise, the window that has most to say on the hypothesis speaks for it.
        return [min(windows, key=lambda verdict: verdict.neutral) for windows in verdicts]

    def _pair_windows(self, premise: str, hypothesis: str) -> list[dict[str, list[int]]]:
        room = self._most_tokens - 3 * _WINDOW_OVERLAP
        first = self._windows(hypothesis)[0]
        if len(first["input_ids"]) > room:
            raise InputError(
                f"the entailment model reads claims of up to {room} tokens: {hypothesis[:40]!r}..."
            )
        return self._windows(premise, hypothesis)
