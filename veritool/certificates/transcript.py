"""A history as the checker reads it. `evidence.py` chooses what each event shows of its call.

The history is replayed through the engine for the values that `evidence.py` compares, for the solver's query,
and for the evidence that an `entailed` claim follows, which the checker verifies.
"""

from __future__ import annotations

import functools
from collections.abc import Collection, Hashable, Iterator
from typing import Any, TypeGuard

from veritool.actions.core import Question
from veritool.actions.engine.changes import ADDED
from veritool.actions.engine.engine import Engine, spellings
from veritool.actions.engine.entailment import EntailmentMonitor
from veritool.actions.engine.monitor import Part, never
from veritool.actions.engine.prepared import PreparedCall
from veritool.actions.engine.replay import Release
from veritool.actions.language.calls import DEFAULT_AGENT, Call, holder_of
from veritool.actions.language.capture import SCALARS, is_whole
from veritool.actions.language.values import to_key
from veritool.actions.policy import rules
from veritool.actions.policy.policy import Policy
from veritool.certificates.claims import grounds_record
from veritool.certificates.evidence import Evidence, data_of_key
from veritool.certificates.expressions import data_record
from veritool.certificates.masking import mask
from veritool.certificates.mentions import Leaks, Mentions
from veritool.certificates.policy import policy_record
from veritool.claims.encode.records import atom_record
from veritool.errors import InputError
from veritool.store.memory.replay import MemoryReplay
from veritool.store.memory.tables import Scopes

Record = dict[str, Any]

# An engine holds no state, so the certificates of one policy can share it.
_engine_of = functools.lru_cache(2)(Engine)


class Transcript(MemoryReplay):
    """
    by_agent: a lock is held under the agent's name alone, as in records that name no process
    hides:    the calls may hold secrets, which must not be shown
    """

    def __init__(self, policy: Policy, *, by_agent: bool = False, hides: bool = True) -> None:
        engine = _engine_of(policy)
        super().__init__(engine, Scopes(engine.slots))
        self._by_agent = by_agent
        self._sessions_without_process: set[str] = set()
        self.policy = policy
        self._events: list[Record] = []
        self._places = {id(rule): place for place, rule in enumerate(policy.rules)}
        self._hides, self._evidence = hides, Evidence(policy, hides=hides)
        # The calls that returned under another policy, whose `succeeded` may differ.
        self.to_judge_again: set[Call] = set()
        self._mentions = Mentions()
        self._leaks = {at: Leaks() for at, rule in enumerate(policy.rules) if rule.kind == "confidential"}
        self._now: int | None = None

    def __len__(self) -> int:
        return len(self._events)

    def record(self) -> Record:
        """The policy and the `history`. No event can be added afterwards."""
        self._mentions.fill_in()
        for leaks in self._leaks.values():
            leaks.fill_in()
        if self._hides:
            for use in self._evidence.uses if self._leaks else ():
                if type(use.value) in SCALARS or isinstance(use.value, dict | list):
                    use.value = self._marked(use.value)
            mask(self._events, self._evidence, self.engine.monitors)
        self._evidence.fill_in()
        return {**policy_record(self.policy, self._evidence.extracts), "history": self._events}

    def note(self, event: Record) -> None:
        """An event that no rule sees."""
        self._events.append(event)

    def start(self, call: Call, twin: PreparedCall | None = None) -> None:
        """A call that happened. It comes with a twin if `judge` has recorded it."""
        if twin is None:
            self._record_start(twin := self.twin(call), judged=False)
        twin.start = len(self._events)
        super().start(call, twin)

    def judge(self, call: PreparedCall, *, happened: bool) -> tuple[Record, list[Record]]:
        """A call whose verdict is to be checked. Gives its event, and the grounds for `entailed`."""
        twin = self.twin(call)
        event = self._record_start(twin, judged=True)
        grounds = []
        for place, part in self._parts(twin):
            monitor, view = part.step.monitor, event["views"][place]
            if part.step.test is None:
                continue
            if isinstance(monitor.rule, rules.ProvenanceInvariant):
                scope = self._scope_of(place, twin)
                view["values"] = [self._mentions.want(scope, value) for value in part.subject]
            elif place in self._leaks:
                self._leaks[place].send(part.subject, view)
            elif isinstance(monitor, EntailmentMonitor) and None not in part.subject:
                holds, record = grounds_record(monitor.program(twin.scope), part.subject)
                self._evidence.claim(twin, place, holds)
                view["claims"] = [atom_record(claim) for claim in part.subject]
                grounds.append({"rule": place, **record})
        if happened:
            self.start(call, twin)
        else:
            event["happened"] = False
        return event, grounds

    def questions(self, call: PreparedCall, effects: Collection[str]) -> list[Question]:
        """What the rules of these effects would ask the solver about the call, were it to come now."""
        twin = self.twin(call)
        return [
            question
            for part in twin.parts
            if part.step.test is not None and part.step.monitor.rule.effect in effects
            for question in part.step.monitor.posed(twin.scope, twin, part)
        ]

    def unasked_denials(self, call: PreparedCall, effects: Collection[str]) -> int:
        """How many rules do not check the call, and deny it only because later calls could not find it."""
        twin = self.twin(call)
        return sum(
            part.step.test is None or part.step.monitor.exempts(twin.scope, twin, part)
            for part in twin.parts
            if part.test is never and part.step.monitor.rule.effect in effects
        )

    def conclude(self, twin: PreparedCall, call: Call) -> None:
        start = twin.start - 1
        twin.finish, twin.finish_time = len(self._events) + 1, self._clock(call.finish_time)
        if not self._was_read_under_this_policy(call):
            self._read_result(twin, call in self.to_judge_again)
        views: list[Record] = [{} for _ in self.policy.rules]
        for place, part in self._parts(twin):
            evidence = part.evidence or {}
            if isinstance(part.step.monitor.rule, rules.ProvenanceInvariant):
                for source in evidence.get(ADDED, ()):
                    call_view = self._events[start]["views"][place]
                    self._mentions.offer(self._scope_of(place, twin), source, call_view, views[place])
            elif place in self._leaks:
                for secrets in evidence.get(ADDED, ()):
                    self._leaks[place].offer(secrets, views[place])
            elif isinstance(part.step.monitor, EntailmentMonitor):
                views[place]["facts"] = [atom_record(fact) for fact in evidence.get(ADDED, ())]
        event = {"event": "finish", "start": start, "outcome": twin.outcome, "time": twin.finish_time}
        self._events.append(event | {"views": views})
        twin.result = self._marked(twin.result)
        self._evidence.finish(self._events[-1], twin, self._marked(call.result))

    def _marked(self, data: Any) -> Any:
        for leaks in self._leaks.values() if self._hides else ():
            data = leaks.marked(data)
        return data

    def _read_result(self, twin: PreparedCall, judge_success: bool) -> None:
        whole = is_whole(twin.result)
        if judge_success and whole:
            self.engine.conclude(twin, "ok", twin.result)
            return
        steps = twin.compiled.steps
        is_read = (s.late_key or s.always_adds or (s.evidence and twin.outcome == "ok") for s in steps)
        if not whole and any(is_read):
            raise _not_kept("result", twin)
        self.engine.read_result(twin)

    def release(self, release: Release) -> None:
        holding = [rule for rule in self.policy.rules if getattr(rule, "hold", None) == "release"]
        tools = [tool for rule in holding for tool in self.policy.tools_of(rule.guards)]
        keys = dict.fromkeys(to_key(spelling) for spelling in spellings(release.resource, tools))
        for holder in self.holders(release):
            event = {"event": "release", "agent": holder, "session": release.session}
            self._events += [{**event, "resource": data_record(data_of_key(key))} for key in keys]
        super().release(release)

    def holders(self, release: Release) -> list[str]:
        """A hold whose record names no process goes with a release from any.

        A release whose record names none went by the agent alone, whatever the session.
        """
        agent, session, process = release.agent, release.session, release.process
        sessions = self._sessions_without_process
        unclaimed = (
            self._holder(agent, one, "") for one in sorted(sessions & {session} if process else sessions)
        )
        is_unnamed = agent == DEFAULT_AGENT and not self._by_agent
        scope = self.scope_of(session)
        idle = self.engine.idle_unnamed_holders(scope, session, release.resource) if is_unnamed else []
        return list(dict.fromkeys([self._holder(agent, session, process), *unclaimed, *idle]))

    def end_session(self, session: str) -> None:
        self._events.append({"event": "reset", "session": session})
        super().end_session(session)

    def _holder(self, agent: str, session: str, process: str) -> str:
        return agent if self._by_agent else holder_of(agent, session, process)

    def _clock(self, time: int) -> int:
        """On PostgreSQL, calls that share no key can take their times and positions in different orders."""
        self._now = time if self._now is None else max(self._now, time)
        return self._now

    def _parts(self, call: PreparedCall) -> Iterator[tuple[int, Part]]:
        own = (part for part in call.parts if not part.step.feeds_joins)
        return ((self._places[id(part.step.monitor.rule)], part) for part in own)

    def _scope_of(self, place: int, call: PreparedCall) -> Hashable:
        return place, None if self.policy.rules[place].across_sessions else call.session

    def _was_read_under_this_policy(self, call: Call) -> TypeGuard[PreparedCall]:
        """If so its values are at hand, even where the log has kept only a part of its arguments."""
        if (
            not isinstance(call, PreparedCall)
            or not call.parts
            or len(call.parts) != len(call.compiled.steps)
        ):
            return False
        return all(part.step.monitor.policy is self.policy for part in call.parts)

    def prepare(self, twin: PreparedCall, call: Call) -> None:
        twin.start, twin.start_time, twin.resource = 0, self._clock(call.start_time), ""
        if self._was_read_under_this_policy(call):
            twin.compiled, twin.parts, twin.faults = call.compiled, call.parts, call.faults
            twin.stages = call.stages
            twin.resource = call.resource
            return
        self.engine.prepare(twin)
        for part in twin.parts:
            if _lacks_a_value(part) and not is_whole(call.args):
                raise _not_kept("arguments", call)

    def _record_start(self, twin: PreparedCall, *, judged: bool) -> Record:
        who = {"tool": twin.tool, "agent": twin.agent, "session": twin.session}
        if any(rule.kind == "exclusive" for rule in self.policy.rules):
            who["holder"] = self._holder(twin.agent, twin.session, twin.process)
            if twin.agent == DEFAULT_AGENT and not twin.process:
                self._sessions_without_process.add(twin.session)
        views: list[Record] = [{} for _ in self.policy.rules]
        self._events.append({"event": "start", **who, "time": twin.start_time, "views": views})
        twin.args = (
            {name: self._marked(value) for name, value in twin.args.items()} if self._leaks else twin.args
        )
        self._evidence.start(self._events[-1], twin, judged=judged)
        return self._events[-1]


def _lacks_a_value(part: Part) -> bool:
    subjects = part.subject if isinstance(part.subject, list) else []
    is_undefined = None in part.atoms or (part.step.where is not None and part.where[0] is None)
    return part.key is None or is_undefined or None in subjects or not is_whole(subjects)


def _not_kept(what: str, call: Call) -> InputError:
    return InputError(f"a certificate needs the {what} of a call of {call.tool}, and the log has only a part")
