"""The model under test, behind a cache on disk. Prompts that the cache lacks are gathered into batches."""

import functools
import itertools
import json
import os
import sqlite3
from pathlib import Path

from veritool.agent.replies import Reply

BATCH = 12
# A hosted model may spend tokens on reasoning before its one word.
HOSTED_TOKENS = 1024
LOCAL_TOKENS = 8


class NotCached(Exception):
    pass


def batches(prompts):
    """Questions on one text go together, and the others by length."""
    by_text, alone = {}, []
    for prompt in sorted(prompts, key=lambda prompt: (len(prompt), prompt)):
        by_text.setdefault(prompt.partition("\n")[0], []).append(prompt)
    for group in by_text.values():
        if len(group) > 3:
            yield group
        else:
            alone += group
    yield from (alone[start : start + BATCH] for start in range(0, len(alone), BATCH))


class Subject:
    """`name` is `local:HUB_NAME` or `PROVIDER:MODEL`. Called with a prompt, it counts the tokens spent."""

    def __init__(self, name):
        self.provider, _, self.model = name.partition(":")
        self.tokens = 0
        folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "veritool"
        folder.mkdir(parents=True, exist_ok=True)
        self._name = name
        self._cache = sqlite3.connect(folder / "generations.db", timeout=60)
        self._cache.execute("create table if not exists replies (asked text primary key, reply text)")

    def __call__(self, prompt):
        asked = json.dumps([self._name, prompt])
        row = self._cache.execute("select reply from replies where asked = ?", (asked,)).fetchone()
        if row is None:
            raise NotCached(prompt)
        text, read, written = json.loads(row[0])
        self.tokens += read + written
        return text

    def map(self, function, items):
        """`function` of each item, and the tokens that this takes, whether or not they were cached."""
        while True:
            results, missing, self.tokens = [], set(), 0
            for item in items:
                try:
                    results.append(function(item))
                except NotCached as wanted:
                    missing.add(wanted.args[0])
            if not missing:
                return results, self.tokens
            self._generate(missing)

    def _generate(self, prompts):
        for batch in batches(prompts):
            rows = [
                (json.dumps([self._name, prompt]), json.dumps([r.text, r.input_tokens, r.output_tokens]))
                for prompt, r in zip(batch, self._backend(batch), strict=True)
            ]
            with self._cache:
                self._cache.executemany("insert or replace into replies values (?, ?)", rows)

    @functools.cached_property
    def _backend(self):
        if self.provider == "local":
            return Local(self.model)
        from veritool import LLMClient

        client = LLMClient(provider=self.provider, model=self.model, max_tokens=HOSTED_TOKENS)
        return lambda prompts: [client.chat([{"role": "user", "content": prompt}]) for prompt in prompts]


class Local:
    """Greedy decoding with transformers, on one thread."""

    def __init__(self, name):
        import torch
        import transformers

        torch.set_num_threads(1)
        self._is_chat = not transformers.AutoConfig.from_pretrained(name).is_encoder_decoder
        kind = transformers.AutoModelForCausalLM if self._is_chat else transformers.AutoModelForSeq2SeqLM
        self._model = kind.from_pretrained(name, dtype=torch.float32)
        self._model.requires_grad_(False)
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)

    def _chat_inputs(self, prompts):
        """What the prompts begin with is read once, so the padding goes after it."""
        import torch

        system = {"role": "system", "content": "Answer in one word."}
        chats = [[system, {"role": "user", "content": prompt}] for prompt in prompts]
        rows = self._tokenizer.apply_chat_template(chats, add_generation_prompt=True, return_dict=False)
        columns = zip(*(row[:-1] for row in rows), strict=False)
        shared = [column[0] for column in itertools.takewhile(lambda column: len(set(column)) == 1, columns)]
        longest, pad = max(map(len, rows)), self._tokenizer.pad_token_id
        cache = self._model(torch.tensor([shared]), logits_to_keep=1).past_key_values
        cache.batch_repeat_interleave(len(rows))
        padded = [shared + [-1] * (longest - len(row)) + row[len(shared) :] for row in rows]
        tokens = torch.tensor(padded)
        return {
            "input_ids": tokens.where(tokens >= 0, pad),
            "attention_mask": (tokens >= 0).long(),
            "past_key_values": cache,
        }

    def __call__(self, prompts):
        if self._is_chat:
            given = self._chat_inputs(prompts)
        else:
            given = self._tokenizer(prompts, return_tensors="pt", padding=True)
        written = self._model.generate(**given, max_new_tokens=LOCAL_TOKENS, do_sample=False)
        written = written[:, given["input_ids"].shape[1] :] if self._is_chat else written
        return [
            Reply(
                self._tokenizer.decode(tokens, skip_special_tokens=True),
                input_tokens=int(mask.sum()),
                output_tokens=int((tokens != self._tokenizer.pad_token_id).sum()),
            )
            for tokens, mask in zip(written, given["attention_mask"], strict=True)
        ]
