"""Policy files. Every refusal names the file, the line and the cause."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from veritool.actions.language.patterns import is_known_sound
from veritool.actions.policy import includes, options
from veritool.actions.policy.cases import check_case
from veritool.actions.policy.checks import check_let, check_rule
from veritool.actions.policy.includes import Document
from veritool.actions.policy.options import OptionError, placed
from veritool.actions.policy.policy import Policy
from veritool.actions.policy.rules import KINDS, Invariant
from veritool.actions.policy.tools import Tool, read_redact
from veritool.errors import InputError, PolicyError
from veritool.files import StrPath
from veritool.files.text import read_text
from veritool.files.yaml import MAX_CHARACTERS, line_of, write_yaml

FORMAT_VERSION = 1
_SETTINGS = ("unknown_tools", "succeeded", "redact", "timezone", "consent_within")
POLICY_KEYS = ("version", *_SETTINGS, "include", "constants", "let", "tools", "rules", "facts")


def load_policy(path: StrPath) -> Policy:
    try:
        text = read_text(path, limit=MAX_CHARACTERS)
    except InputError as error:
        raise PolicyError(error.cause, error.file, error.line) from None
    policy = parse_policy(text, os.fspath(path))
    with suppress(OSError):
        policy.saved = max(os.stat(file).st_ctime_ns for file in (path, *policy.included))
    return policy


def parse_policy(text: str, file: str | None = None) -> Policy:
    root = includes.parse_document(text, file)
    if "version" not in root.data:
        with placed(file, root.data):
            options.refuse_unknown(root.data, POLICY_KEYS, "key")
            raise PolicyError(f"add `version: {FORMAT_VERSION}` at the top")
    policy = _read(documents := includes.with_includes(root))
    policy.source = write_yaml(includes.as_one(documents)) if policy.included else text
    return policy


def read_policy(data: Mapping[str, Any], file: str | None = None) -> Policy:
    return _read(includes.with_includes(Document(data, file)))


def _read(documents: Sequence[Document]) -> Policy:
    root, policy, checks = documents[-1], _without_tools(documents), not is_known_sound.get()
    for document in documents:
        tools, file = document.data.get("tools"), document.file
        for name, declaration in includes.tools_of(document, root):
            with placed(file, declaration, line_of(tools, name)):
                tool = _tool(name, declaration)
                if tool.name in policy.tools:
                    raise PolicyError(f"the tool {tool.name!r} is declared twice")
                policy = policy.with_tool(tool)
    for data, file in documents:
        if checks and "let" in data:
            with placed(file, data["let"]):
                check_let(policy, data["let"])
        for index, entry in enumerate(data.get("rules") or ()):
            with placed(file, entry, line_of(data["rules"], index)):
                policy = policy.with_rule(read_rule(entry))
                if checks:
                    check_rule(policy, policy.rules[-1])
            policy.rules[-1].file = None if data is root.data else file
    for data, file in documents if policy.cases else ():
        for name in data.get("tools") or ():
            with placed(file, None, line_of(data["tools"], name)):
                check_case(policy, options.name(name))
    policy.is_checked = True
    policy.included = tuple(file for _, file in documents[:-1] if file)
    return policy


def _without_tools(documents: Sequence[Document]) -> Policy:
    root = documents[-1]
    defined: dict[str, dict[str, Any]] = {"constants": {}, "let": {}}
    for data, file in documents:
        with placed(file, data):
            _check_top(data)
            if data.get("timezone", zone := root.data.get("timezone", "UTC")) != zone:
                raise OptionError(f"timezone: the policy that includes this file has {zone}", "timezone")
            if data.get("consent_within") not in (None, root.data.get("consent_within")):
                raise OptionError("consent_within: only that of the outermost file holds", "consent_within")
            for key, reader in (("constants", options.read_constants), ("let", options.read_let)):
                for name, value in options.read(key, data.get(key, {}), reader).items():
                    if any(name in names for names in defined.values()):
                        raise OptionError(f"{key}: {name!r} is defined twice", key, name)
                    defined[key][name] = value
            options.read("redact", data.get("redact", ()), read_redact)
    settings = {key: root.data[key] for key in _SETTINGS if key in root.data}
    settings.update(defined, redact=includes.joined(documents, "redact"))
    with placed(root.file, root.data):
        policy = Policy(**settings)
    for data, file in documents:
        with placed(file, data):
            for text in options.read("facts", data.get("facts", ()), options.many(options.text)):
                try:
                    policy = policy.with_facts(text)
                except InputError as error:
                    raise OptionError(f"facts, {error}", "facts") from None
    return policy


def _check_top(data: Mapping[str, Any]) -> None:
    version = data.get("version", FORMAT_VERSION)
    if version is True or version not in (FORMAT_VERSION, str(FORMAT_VERSION)):
        raise OptionError(
            f"this veritool reads policies of version {FORMAT_VERSION}, not {version!r}", "version"
        )
    options.refuse_unknown(data, POLICY_KEYS, "key")
    _refuse_blanks(data, but=("tools", "rules"))
    if not (isinstance(tools := data.get("tools"), Mapping) or tools in (None, [])):
        raise OptionError("tools: expected a mapping from each tool's name to its options", "tools")
    if not (isinstance(rules := data.get("rules"), list) or rules in (None, {})):
        raise OptionError("rules: expected a list, each rule starting with `- `", "rules")


def _refuse_blanks(entry: Mapping[str, Any], but: tuple[str, ...] = ()) -> None:
    """`within:` with nothing after it would silently mean no window."""
    for key, value in entry.items():
        if value is None and key not in but:
            raise OptionError(f"{key}: has no value", key)


def _tool(name: Any, declaration: object) -> Tool:
    if not isinstance(declaration, Mapping):
        raise options.expected(f"the options of the tool {name!r}, such as {{action: DEPLOY}}", declaration)
    options.refuse_unknown(declaration, Tool.option_names, "key")
    _refuse_blanks(declaration)
    return Tool(name, **declaration)


def read_rule(entry: object) -> Invariant:
    if not isinstance(entry, Mapping):
        raise options.expected("a rule such as {ordering: DEPLOY, requires: [TEST]}", entry)
    # Beside `ordering`, `require` is a slip for its option `requires`.
    kinds = [key for key in entry if key in KINDS and not (key == "require" and "ordering" in entry)]
    if not kinds:
        every_option = {name for kind in KINDS.values() for name in kind.option_names}
        strangers = [key for key in entry if key not in (*every_option, *Invariant.common_option_names)]
        options.refuse_unknown(strangers, KINDS, "rule kind")
        raise PolicyError(f"this rule has no kind; give one of {', '.join(KINDS)}")
    if len(kinds) > 1:
        raise OptionError(
            f"a rule has one kind, and this has {' and '.join(kinds)}; is a `- ` missing?", kinds[1]
        )
    kind = KINDS[kinds[0]]
    given = {key: value for key, value in entry.items() if key != kind.kind}
    options.refuse_unknown(given, (*kind.option_names, *kind.common_option_names), "key")
    _refuse_blanks(entry)
    for name in kind.option_names[: kind.required]:
        if name not in given:
            raise PolicyError(f"this {kind.kind} rule needs `{name}`")
    build: Any = kind
    rule: Invariant = build(entry[kind.kind], **given)
    rule.line = line_of(entry)
    return rule
