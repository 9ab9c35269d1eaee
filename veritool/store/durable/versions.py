"""A store's policy versions, and which of them a verifier enforces. docs/stores.md states the rules."""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

from veritool.actions.calls import Call
from veritool.actions.cases import base_of, case_of
from veritool.actions.engine import Engine
from veritool.actions.policy import Policy
from veritool.errors import InputError, PolicyError, StoreError
from veritool.store.database import Transaction
from veritool.store.durable.codec import loads
from veritool.store.durable.content import Content, Origin, slot_digest
from veritool.store.durable.ledger import Ledger
from veritool.store.durable.privacy import hides_results
from veritool.store.durable.state import Layout, Placed

SHORT_HASH = 12
_TRIES = 100
_SELECT = "SELECT number, hash, origin, how, author, time, saved, text FROM veritool_versions"


class Applied(NamedTuple):
    """A row of the history of policies. `author` and `text` are JSON."""

    number: int
    hash: str
    origin: Origin
    how: str
    author: str
    time: int
    saved: int | None
    text: str

    @property
    def content(self) -> Content:
        content = Content(loads(self.text), self.origin)
        if content.hash != self.hash:
            raise StoreError(f"the store is corrupt: policy version {self.number} does not match its hash")
        return content


class Version(NamedTuple):
    """The policy in force. Number 0 is that of a store that has had none, which knows no tool."""

    number: int
    engine: Engine
    layout: Layout
    redacts: bool
    hides_results: bool
    # The cases of the policies that this process enforced before.
    former_cases: frozenset[str]

    def sort(self, call: Call) -> None:
        """A call was given its case on entry, perhaps by a policy that has been replaced since."""
        tool = base_of(call.tool) if call.tool in self.former_cases else call.tool
        call.tool = case_of(self.engine.policy, tool, call.args, call.agent)


def _latest(sql: Transaction) -> Applied | None:
    rows = sql.rows(f"{_SELECT} ORDER BY number DESC LIMIT 1")
    return Applied(*rows[0]) if rows else None


def history(ledger: Ledger) -> list[Applied]:
    with ledger.database.transaction(write=False) as sql:
        return [Applied(*row) for row in sql.rows(f"{_SELECT} ORDER BY number")]


def apply(ledger: Ledger, policy: Policy, *, partial: bool = False) -> int | None:
    """The new version's number, or None if an operator has made this policy current already."""
    from veritool.store.durable.activation import Activation

    content = Content.of(policy)
    if content.has_functions:
        raise PolicyError(
            "a policy with Python functions cannot be applied, as no other process could load it"
        )
    with ledger.database.transaction(write=False) as sql:
        current = _latest(sql)
    if current is not None and current.hash == content.hash and current.how != "start":
        return None
    return Activation(ledger, Engine(policy), content, partial=partial).run("apply")


def find(ledger: Ledger, name: str | None) -> Applied:
    """By number or by the start of its hash. With no name, the policy before the current one."""
    versions = history(ledger)
    if name is None:
        found = [version for version in versions if version.hash != versions[-1].hash][-1:]
        if not found:
            raise InputError("there is no earlier policy to go back to", ledger.database.name)
        return found[0]
    found = [version for version in versions if str(version.number) == name]
    found = found or [
        version for version in versions if len(name) >= 6 and version.hash.startswith(name.lower())
    ]
    if len({version.hash for version in found}) != 1:
        problem = "could be several policy versions" if found else "is no policy version of this store"
        raise InputError(f"{name!r} {problem}; see `veritool policy history`", ledger.database.name)
    return found[-1]


def rollback(ledger: Ledger, version: Applied, *, partial: bool = False) -> int | None:
    from veritool.store.durable.activation import Activation

    content = version.content
    if content.has_functions:
        raise PolicyError(
            f"version {version.number} has Python functions, so only its own program can load it"
        )
    return Activation(ledger, Engine(content.load()), content, partial=partial).run("rollback")


class Policies:
    """One verifier's own policy, if it has one, and the version that it is enforcing."""

    def __init__(self, *, partial: bool) -> None:
        self.engine_name: Any = "fast"
        self.current: Version | None = None
        self.own: Engine | None = None
        self.lock = threading.RLock()
        self._partial = partial
        self._content: Content | None = None
        # Whether the store has yet to hear of its own policy, and the newest version that it then knew of.
        self._fresh = False
        self._known_at_declaration: int | None = None
        self._newest: int | None = None
        self._former_cases: frozenset[str] = frozenset()

    def note_newest(self, ledger: Ledger) -> None:
        with ledger.database.transaction(write=False) as sql:
            self._newest = sql.rows("SELECT max(number) FROM veritool_versions")[0][0] or 0

    def declare(self, engine: Engine | None) -> None:
        with self.lock:
            self.own, self._content, self.current = engine, None, None
            self._fresh, self._known_at_declaration = True, self._newest

    def refresh(self, ledger: Ledger, outdated: Version | None = None) -> Version:
        with self.lock:
            if self.current is outdated or self.current is None:
                self.current = ledger.known = self._agree(ledger)
                self._newest, self._fresh = self.current.number, False
            return self.current

    def _agree(self, ledger: Ledger) -> Version:
        if self.own is not None and self._content is None:
            self._content = Content.of(self.own.policy)
        for _ in range(_TRIES):
            with ledger.database.transaction(write=False) as sql:
                latest = _latest(sql)
                active = sql.rows("SELECT name, id FROM veritool_slots WHERE through IS NULL")
                engine, content = self._choose(sql, latest)
            slots = {row[0]: row[1] for row in active}
            number = latest.number if latest else 0
            names = {slot.name: slot_digest(slot.name) for slot in engine.slots}
            is_current = content is None or (latest is not None and content.hash == latest.hash)
            # The same policy has other slots after an upgrade that changed what they hold.
            if content is None or (is_current and set(names.values()) == slots.keys()):
                layout = {slot.name: Placed(slot, slots[names[slot.name]]) for slot in engine.slots}
                policy = engine.policy
                redacts = bool(policy.redact) or any(tool.redact for tool in policy.tools.values())
                replaced = self.current.engine if self.current else self.own
                if replaced is not None and replaced is not engine:
                    self._former_cases = self._former_cases.union(*replaced.policy.cases.values())
                hides = redacts and hides_results(policy)
                return Version(number, engine, layout, redacts, hides, self._former_cases)
            from veritool.store.durable.activation import Activation

            Activation(ledger, engine, content, partial=self._partial).run("start", replacing=number)
        raise StoreError(f"the policy of the store {ledger.database.name} keeps changing")

    def _choose(self, sql: Transaction, latest: Applied | None) -> tuple[Engine, Content | None]:
        own, content = self.own, self._content
        if own is not None and content is not None:
            if latest is None or latest.hash == content.hash or self._prevails(sql, own, content, latest):
                return own, content
            if self._fresh:
                import logging

                logging.getLogger("veritool").warning(
                    "enforcing the store's policy (version %d, %s) in place of the older one given; "
                    "`veritool policy apply` changes it",
                    latest.number,
                    latest.hash[:SHORT_HASH],
                )
        if latest is None:
            return Engine(Policy(), self.engine_name), None
        return Engine(latest.content.load(), self.engine_name), latest.content

    def _prevails(self, sql: Transaction, own: Engine, content: Content, latest: Applied) -> bool:
        """Whether the verifier's own policy replaces the store's."""
        if latest.content.has_functions:
            return True
        first_seen, by_operator = sql.rows(
            "SELECT (SELECT min(number) FROM veritool_versions WHERE hash = ?), "
            "(SELECT coalesce(max(number), 0) FROM veritool_versions WHERE how <> 'start')",
            (content.hash,),
        )[0]
        declared = self._known_at_declaration
        since = first_seen if first_seen is not None else declared
        if since is not None and by_operator > since:
            return False
        # Rules written in a program are never given up for those of another program.
        if first_seen is None or "code" in (content.origin, latest.origin):
            return True
        saved = own.policy.saved
        return self._fresh and (saved is None or latest.saved is None or saved >= latest.saved)
