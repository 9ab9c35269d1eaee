"""The check as a function-calling tool. Whatever a model sends, it gets a result and never an exception."""

from __future__ import annotations

import copy
import json
import reprlib
from collections.abc import Mapping
from typing import Any

from veritool.claims.names import as_fact, as_name
from veritool.claims.reasoner import GroundedReasoner
from veritool.claims.verdict import describe_unknown
from veritool.errors import InputError, VeritoolError, unknown_name

_NAME = "verify_relation"
_MAX_REPORTED = 20

_CLAIM = {
    "subject": {"type": "string", "description": "Where the chain starts."},
    "relation": {
        "type": ["string", "null"],
        "description": "The relation that every step must have, or null for any relation.",
    },
    "object": {"type": "string", "description": "Where the chain ends."},
}
_FACTS = {
    "type": "array",
    "description": "The one-step facts, each as [subject, relation, object].",
    "items": {"type": "array", "items": {"type": "string"}, "minItems": 3, "maxItems": 3},
}


def _spec(source: str, properties: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "name": _NAME,
        "description": (
            f"Check a claim that takes several steps against {source} before you state it. `grounded` is "
            "true only if a chain of facts leads from the subject to the object, and `proof` is that chain. "
            "A chain is not the relation itself, as a parent's parent is no parent: `status` says whether "
            "that holds."
        ),
        "input_schema": {
            "type": "object",
            "properties": copy.deepcopy(dict(properties)),
            "required": list(properties),
            "additionalProperties": False,
        },
    }


def _for_openai(spec: Mapping[str, Any]) -> dict[str, Any]:
    parameters = copy.deepcopy(spec["input_schema"])
    function = {"name": spec["name"], "description": spec["description"], "parameters": parameters}
    return {"type": "function", "function": function}


TOOL_SPEC = _spec("the facts that you give", {"facts": _FACTS, **_CLAIM})
"""The tool in Anthropic's format."""


def openai_tool_spec() -> dict[str, Any]:
    """The tool in OpenAI's Chat Completions format."""
    return _for_openai(TOOL_SPEC)


def _failure(cause: object) -> dict[str, Any]:
    return {"grounded": False, "proof": None, "confidence": 0.0, "relation": None, "error": str(cause)}


def _decoded(value: object, what: str) -> object:
    if not isinstance(value, str | bytes):
        return value
    try:
        return json.loads(value)
    except (ValueError, RecursionError) as error:
        raise InputError(f"the {what} are not JSON: {error}") from None


def _arguments(arguments: object, allowed: list[str]) -> list[Any]:
    """The values of `allowed`. Even the relation is required, since without one the claim is weaker."""
    arguments = _decoded(arguments, "arguments")
    if not isinstance(arguments, Mapping):
        raise InputError(f"the arguments must be an object, not {reprlib.repr(arguments)}")
    for key in arguments:
        if key == "facts" and key not in allowed:
            raise InputError("this tool checks against the application's own facts and takes none from you")
        if key not in allowed:
            raise InputError(unknown_name("argument", key, allowed))
    if missing := [key for key in allowed if key not in arguments]:
        raise InputError(f"missing argument: {', '.join(missing)}")
    return [arguments[key] for key in allowed]


def _check(reasoner: GroundedReasoner, subject: Any, relation: Any, object: Any) -> dict[str, Any]:
    relation = None if relation is None else as_name(relation, "relation")
    verdict = reasoner.verify(subject, object, relation)
    result = verdict.as_dict()
    if relation is not None:
        judgement = reasoner.ask((subject, relation, object))
        result |= {"status": judgement.status, "reason": judgement.reason}
        if judgement.proof is not None:
            result["derivation"] = judgement.proof.text()
        if judgement.grounded and not verdict.grounded and verdict.problem is None:
            # The application's rules derive the relation, which makes it a chain of one step.
            result |= {"grounded": True, "proof": list(judgement.claim.args), "confidence": 1.0}
    elif not verdict.grounded:
        unknown = describe_unknown(reasoner.unknown_names(entities=[subject, object]))
        result["reason"] = "; ".join(["no chain of facts joins the two", *unknown])
    return result


def verify_relation(facts: Any, subject: str, relation: str | None, object: str) -> dict[str, Any]:
    """Does a chain of `relation` lead from `subject` to `object`? Malformed facts are only reported."""
    try:
        facts = _decoded(facts, "facts")
        if not isinstance(facts, list | tuple):
            raise InputError(
                f"facts must be a list of [subject, relation, object], not {reprlib.repr(facts)}"
            )
        usable, malformed = [], []
        for number, fact in enumerate(facts, 1):
            try:
                usable.append(as_fact(fact))
            except InputError as error:
                malformed.append(f"fact {number}: {error.cause}")
        reasoner = GroundedReasoner()
        reasoner.add_facts(usable)
        result = _check(reasoner, subject, relation, object)
    except VeritoolError as error:
        return _failure(error)
    if malformed:
        result |= {"skipped_facts": len(malformed), "malformed_facts": malformed[:_MAX_REPORTED]}
    return result


def run_tool(arguments: str | Mapping[str, Any]) -> dict[str, Any]:
    """Run a model's call of `TOOL_SPEC`, whose arguments are an object or its JSON text."""
    try:
        return verify_relation(*_arguments(arguments, ["facts", *_CLAIM]))
    except InputError as error:
        return _failure(error)


class BoundTool:
    """The tool over the application's own reasoner, so that the model cannot supply its premises."""

    def __init__(self, reasoner: GroundedReasoner) -> None:
        if not isinstance(reasoner, GroundedReasoner):
            raise InputError(f"expected a GroundedReasoner, not {reprlib.repr(reasoner)}")
        self._reasoner = reasoner
        self.spec = _spec("the application's facts", _CLAIM)
        self.openai_spec = _for_openai(self.spec)

    def run(self, arguments: str | Mapping[str, Any]) -> dict[str, Any]:
        try:
            return _check(self._reasoner, *_arguments(arguments, list(_CLAIM)))
        except VeritoolError as error:
            return _failure(error)
