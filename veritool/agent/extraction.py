"""Facts that a model states, put where a reasoner can chain them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from veritool.agent.replies import generated, member, require_model
from veritool.answers.sentences import split_sentences
from veritool.answers.validators.bank import several
from veritool.claims.names import as_fact
from veritool.claims.reasoner import GroundedReasoner
from veritool.errors import InputError

Triple = tuple[str, str, str]

_PASSAGE_CHARACTERS = 4_000
_FLAT_JSON = re.compile(
    r'\[(?>(?:"(?>(?:[^"\\\n]|\\.)*)"|[^\[\]{}"])*)\]|\{(?>(?:"(?>(?:[^"\\\n]|\\.)*)"|[^\[\]{}"])*)\}'
)
_NO_ANSWER = re.compile(r"(?:none|nothing|nobody|no one|unknown|n/a|i (?:do not|don't) know)?", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Extraction:
    """`facts` went into `reasoner`. `rejected` pairs what did not with the reason."""

    reasoner: GroundedReasoner
    facts: list[Triple]
    rejected: list[tuple[str, str]]


def extract_facts(
    llm: Any, text: str, *, relations: Iterable[str] | None = None, reasoner: GroundedReasoner | None = None
) -> Extraction:
    """Have the model read triples from `text`. One is dropped if the text does not hold both its names."""
    require_model("llm", llm)
    if not isinstance(text, str):
        raise InputError(f"the text is a {type(text).__name__}; expected text")
    allowed = None if relations is None else several("relations", relations)
    request = 'List the facts that this text states, as a JSON array of ["subject", "relation", "object"].'
    if allowed is not None:
        request += f" Use only these relations: {', '.join(allowed)}."
    facts, rejected = [], []
    for passage in _passages(text):
        reply = generated(llm, f"{request} Spell names as the text does. Infer nothing.\n\n{passage}")
        rows = [row for row in _FLAT_JSON.findall(reply.text) if row[1:-1].strip()]
        if reply.cut_off:
            rejected.append((reply.text[-80:], "the reply was cut off, so facts may be missing"))
        elif not rows and "[]" not in "".join(reply.text.split()):
            rejected.append((reply.text, "the reply holds no triples"))
        for row in rows:
            try:
                facts.append(_fact(json.loads(row), passage, allowed))
            except ValueError as error:
                rejected.append((row, str(error)))
    return _extraction(reasoner, facts, rejected)


def ask_facts(
    llm: Any,
    question: str,
    subjects: Iterable[str],
    *,
    relation: str,
    objects: Iterable[str] | None = None,
    reasoner: GroundedReasoner | None = None,
) -> Extraction:
    """Ask a one-hop `question` about each subject, which stands in it as `{}`. Small models manage this.

    The answer is the object. Given `objects`, it is the first of those that the answer names.
    """
    require_model("llm", llm)
    if "{}" not in question:
        raise InputError("the question needs {} where the subject goes")
    known = None if objects is None else several("objects", objects)
    facts, rejected = [], []
    for subject in several("subjects", subjects):
        reply = generated(llm, subject.join(question.rsplit("{}", 1)))
        answer = reply.text.strip(" \t\n.\"'")
        if known is not None:
            named = [(found.start(), -len(name), name) for name in known if (found := _find(name, answer))]
            answer = next((name for _, _, name in sorted(named) if name != subject), "")
        if _NO_ANSWER.fullmatch(answer) or answer == subject or (reply.cut_off and known is None):
            rejected.append((reply.text, f"the reply names no object for {subject}"))
        else:
            facts.append((subject, relation, answer))
    return _extraction(reasoner, facts, rejected)


def _extraction(
    reasoner: GroundedReasoner | None, facts: list[Triple], rejected: list[tuple[str, str]]
) -> Extraction:
    reasoner = GroundedReasoner(str.casefold) if reasoner is None else reasoner
    reasoner.add_facts(facts)
    return Extraction(reasoner, list(dict.fromkeys(facts)), rejected)


def _passages(text: str) -> Iterator[str]:
    start = end = 0
    for sentence in split_sentences(text):
        if sentence.end - start > _PASSAGE_CHARACTERS and end > start:
            yield text[start:end]
            start = end
        end = sentence.end
    if end > start:
        yield text[start:end]


def _find(name: str, text: str) -> re.Match[str] | None:
    words = r"[\s_]+".join(map(re.escape, name.replace("_", " ").split()))
    return re.search(rf"(?<![A-Za-z0-9]){words}(?:e?s)?(?![A-Za-z0-9])", text, re.IGNORECASE)


def _fact(row: Any, passage: str, allowed: list[str] | None) -> Triple:
    if isinstance(row, dict):
        row = [member(row, "subject"), member(row, "relation", "predicate"), member(row, "object")]
    if len(row) != 3:
        raise ValueError("expected a subject, a relation and an object")
    subject, relation, object, _ = as_fact(row)
    if allowed is not None and relation not in allowed:
        raise ValueError(f"{relation!r} is not one of the relations")
    for name in (subject, object):
        if not _find(name, passage):
            raise ValueError(f"the text does not name {name!r}")
    return subject, relation, object
