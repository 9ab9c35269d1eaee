"""A history of events whose tools, agents, arguments, results, order and times are left to the solver."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from veritool.actions.encode.symbolic import ZERO
from veritool.actions.language.calls import DEFAULT_AGENT, ROOTS, USER, Call, holder_of, this_process
from veritool.actions.language.expressions import RESULT_ROOTS, Expression
from veritool.actions.language.tree import Form
from veritool.actions.language.values import Number
from veritool.analysis.limits import Limits
from veritool.analysis.paths import INPUT_ROOTS, Path
from veritool.analysis.symbolic.builder import ScriptBuilder, equal, implies
from veritool.analysis.symbolic.containers import Containers
from veritool.analysis.symbolic.data import Data, Datum, same_text
from veritool.smt.folding import all_of, any_of, choose_term, negation
from veritool.smt.terms import FALSE, TRUE, Formula, Term, boolean, eq, iff, le, lt, num

# Beside the names of tools and USER, what an event can be. No tool has a blank name.
RELEASE, RESET = " ", "  "
RELEASED: Path = ("released",)


class KnownCall(NamedTuple):
    """A call whose tool, caller and arguments are known.

    open:   its result is left to the solver
    varies: whether a form or a Python function may read one of a plan's variables
    lift:   for a call that has such variables, its value at a path
    """

    call: Call
    open: bool = False
    varies: Callable[[Form | Expression], bool] = lambda _: False
    lift: Callable[[Path], Datum] | None = None

    @property
    def roots(self) -> frozenset[str]:
        """Those that can be read from `call`."""
        return frozenset(ROOTS) - {"resource", *(RESULT_ROOTS if self.open else ())}


class Event:
    """A call, message, release or reset. `does` has a formula for each name that it may bear.

    `returned` and `refused` are what is reported of a call: `ok`, else `failed`, else `unknown`.
    `session` tells sessions apart, and one that has been reset from its successor of the same name.
    A `trusted` call is `ok` whatever its result. One that never finishes has `finish` past every start.
    """

    def __init__(self, does: Mapping[str, Formula], start: Term, finish: Term) -> None:
        self.does = does
        self.start, self.finish = start, finish
        self.exists = self.returned = TRUE
        self.refused = FALSE
        self.agent = self.session = self.start_time = self.finish_time = ZERO
        self.trusted = False
        self.given: KnownCall | None = None
        self.data: dict[Path, Datum] = {}

    def is_any(self, names: Iterable[str]) -> Formula:
        listed = [self.does[name] for name in names if name in self.does]
        return self.exists if listed and len(listed) == len(self.does) else any_of(listed)


def same_session(one: Event, other: Event) -> Formula:
    return TRUE if one.session == other.session else eq(one.session, other.session)


class SymbolicHistory:
    """The events, and the values that rules read from them.

    sparse:  the events may come in any order, with any others between them; else they are consecutive
    session: all the events are in this session of this process
    epoch:   the time, in nanoseconds, from which those of the events are counted, if they follow a live state
    unnamed: for each event that `exclusive` looks at, its holder if its caller has no name
    silent:  for each event that `where` may limit by, whether it ends with no result if it is not ok
    """

    def __init__(
        self, limits: Limits, *, sparse: bool = False, session: str | None = None, epoch: int | None = None
    ) -> None:
        self.builder = ScriptBuilder(limits)
        self.data = Data(self.builder)
        self.containers = Containers(self.data)
        self.sparse, self.session, self.epoch = sparse, session, epoch
        self.silent: dict[Event, Formula] = {}
        self.unnamed: dict[Event, Term] = {}
        self.events: list[Event] = []
        self.numbers: set[Number] = set()

    def one_of(self, names: Sequence[str], exists: Formula = TRUE) -> dict[str, Formula]:
        """For the next event."""
        if len(names) == 1:
            return {names[0]: exists}
        does = {name: self.builder.flag("does", len(self.events), at) for at, name in enumerate(names)}
        self.builder.at_most_one(does.values())
        self.builder.assume(iff(exists, any_of(does.values())))
        return does

    def add_free(self, names: Sequence[str], *, timed: bool, sessions: bool, optional: bool = False) -> Event:
        """proofs/Encode/Analysis/Layout.lean writes the same lines. `Pinned.models` proves them true."""
        builder, slot = self.builder, len(self.events)
        start = builder.real("start", slot) if self.sparse else num(slot)
        event = Event({}, start, builder.real("finish", slot))
        event.agent = builder.real("agent", slot)
        if sessions:
            event.session = builder.real("session", slot)
        if timed:
            event.start_time = builder.real("start_time", slot)
            event.finish_time = builder.real("finish_time", slot)
        if optional:
            event.exists = builder.flag("present", slot)
        event.returned, event.refused = builder.flag("returned", slot), builder.flag("refused", slot)
        event.does = self.one_of(names, event.exists)
        instant = all_of(
            [eq(start, event.finish), eq(event.start_time, event.finish_time) if timed else TRUE]
        )
        message = all_of([instant, event.returned, eq(event.agent, num(builder.codes[USER]))])
        builder.assume(le(start, event.finish), implies(event.is_any([USER]), message))
        if timed:
            builder.assume(le(ZERO, event.start_time), le(event.start_time, event.finish_time))
        for other in self.events:
            self._order(other, event, timed)
        self.events.append(event)
        return event

    def _order(self, one: Event, other: Event, timed: bool) -> None:
        builder = self.builder
        builder.assume(negation(eq(one.finish, other.finish)))
        if self.sparse:
            builder.assume(negation(eq(one.start, other.start)))
        else:
            # To go on in a session that has been reset is to go on in a new one.
            builder.assume(implies(one.is_any([RESET]), negation(same_session(one, other))))
        if timed:
            moments = [((e.start, e.start_time), (e.finish, e.finish_time)) for e in (other, one)]
            for (position, time), (its_position, its_time) in itertools.product(*moments):
                # Where a start and a finish share a position, the start is first.
                later = (lt if position == other.start else le)(its_position, position)
                builder.assume(
                    implies(later, le(its_time, time)), implies(negation(later), le(time, its_time))
                )

    def before(self, one: Event, other: Event) -> Formula:
        if one is other or not self.sparse:
            return boolean(self.events.index(one) < self.events.index(other))
        return self.builder.named(all_of([one.exists, lt(one.start, other.start)]))

    def holder(self, event: Event) -> Term:
        """As `Call.holder`. An unnamed caller may be in any process, so its holder is left open."""
        builder = self.builder
        if event not in self.unnamed and self.session is None:
            self.unnamed[event] = builder.real()
        elif self.session is not None:
            self.unnamed[event] = num(builder.codes[holder_of(DEFAULT_AGENT, self.session, this_process())])
        return builder.named_term(choose_term(self.is_unnamed(event), self.unnamed[event], event.agent))

    def is_unnamed(self, event: Event) -> Formula:
        return equal(event.agent, num(self.builder.codes[DEFAULT_AGENT]))

    def ends_silently(self, event: Event) -> Formula:
        if event.given is not None and not event.given.open:
            return boolean(event.given.call.result is None)
        if event not in self.silent:
            self.silent[event] = self.builder.flag()
        return self.silent[event]

    def at(self, event: Event, path: Path) -> Datum:
        if path == ("session",) and self.session is not None:
            return self.data.constant(self.session)
        if path not in event.data:
            if path in (("agent",), ("text",), ("session",)):
                datum = self.data.text(path, event.agent if path == ("agent",) else None)
            else:
                datum = self.data.free(path)
            if path[0] in INPUT_ROOTS and not path[1:]:
                self.builder.assume(datum.may_hold_items)
            event.data[path] = datum
        return event.data[path]

    def inner_data(self) -> Iterator[tuple[Datum, Path, Datum]]:
        """Each datum of an event that is a part of another, with the whole and its path in that."""
        for event in self.events:
            for path, part in event.data.items():
                for end in (end for end in range(1, len(path)) if path[:end] in event.data):
                    yield event.data[path[:end]], path[end:], part

    def named_sessions(self) -> Iterable[tuple[Formula, Formula]]:
        """For each two events whose `session` is read: that they are in one, and that it has one name."""
        named = [event for event in self.events if ("session",) in event.data and event.session != ZERO]
        for one, other in itertools.combinations(named, 2):
            yield same_session(one, other), same_text(one.data["session",], other.data["session",])

    def finish(self) -> None:
        """Call this once every formula has been built."""
        for one, other in itertools.combinations(self.events, 2):
            shared = [path for path in one.data if path in other.data]
            for whole, part in itertools.permutations(shared, 2):
                if part[: len(whole)] == whole and whole[0] != "result":
                    self._same_whole_same_part(one, other, whole, part)
        self.builder.assume(*itertools.starmap(implies, self.named_sessions()))
        self.containers.finish()
        self.data.finish(self.numbers)

    def _same_whole_same_part(self, one: Event, other: Event, whole: Path, part: Path) -> None:
        same = all_of(
            [one.data[whole].value.is_compound, self.data.same_key(one.data[whole], other.data[whole])]
        )
        first, second = one.data[part], other.data[part]
        neither = all_of(
            [negation(any_of([first.has_value, second.has_value])), iff(first.present, second.present)]
        )
        self.builder.assume(implies(same, any_of([neither, self.data.same_key(first, second)])))
