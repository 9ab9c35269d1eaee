"""Watches the analysis build and send its queries, and has Lean write their joining part again.

Lean is given only what the events' data say. `proofs/Checker/Analysis/Requests.lean` reads the requests.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from tests import lean
from veritool.actions.encode.encoder import StepEncoder, rule_texts
from veritool.actions.language.calls import USER
from veritool.analysis import support
from veritool.analysis.induction import InductionAttempt
from veritool.analysis.search import Unrolled
from veritool.analysis.symbolic import history_encoder
from veritool.analysis.symbolic.builder import IncrementalSolver
from veritool.analysis.symbolic.events import SymbolicHistory
from veritool.analysis.symbolic.evidence import SymbolicEvidence
from veritool.analysis.symbolic.history_encoder import HistoryEncoder, tool_named
from veritool.certificates.policy import rule_record

# Nothing else in a proof picks rows, or assumes anything of positions.
_ONLY_LEANS = re.compile(r"\(define-fun picked|\(assert .* (start|finish)\.")


def monitor_record(space, monitor, joins=None):
    recalls = dict(enumerate(monitor.translation.recalls, monitor.translation.own_selectors))
    first = [at - (at in recalls and recalls[at].kind == "attempted") for at in range(len(monitor.summaries))]
    return {
        "rule": rule_record(monitor.rule, monitor.policy),
        "tools": [(name, tool_named(monitor.policy, name).actions) for name in (*space.names, USER)],
        "joins": [joins or support.joins(monitor, index) for index in first],
        "late": monitor.has_late_atoms,
        "values": len(monitor.rule.values) if monitor.rule.kind == "provenance" else 0,
    }


def _noting(read, notes, value=lambda given: given):
    def noted(index):
        notes[index] = value(given := read(index))._asdict()
        return given

    return noted


@dataclass
class Slots:
    """The layout of one history's free events, and the lines that made them, but for stand-ins."""

    layout: dict = field(default_factory=lambda: {"slots": [], "required": 0})
    lines: list = field(default_factory=list)


@dataclass
class Built:
    """What one encoder built, and the lines that the solver was sent of it."""

    verdicts: dict = field(default_factory=dict)
    lookups: dict = field(default_factory=lambda: defaultdict(dict))
    sent: list = field(default_factory=list)
    asker: object = None


class Watcher:
    def __init__(self, monkeypatch):
        self.built, self._sights, self._steps = defaultdict(Built), {}, []
        self._sought = defaultdict(list)
        self.compared = set()  # each rule that had rows, with its part in the query
        self.slots, add_free = defaultdict(Slots), SymbolicHistory.add_free
        watcher = self

        def add_noted(history, names, *, optional=False, **options):
            slots, known = self.slots[history], len(history.builder.commands)
            event = add_free(history, names, optional=optional, **options)
            slots.lines += [
                line for line in history.builder.commands[known:] if "define-fun that" not in line
            ]
            slots.layout["slots"].append(names)
            slots.layout |= {**options, "sparse": history.sparse}
            slots.layout["required"] += not optional
            return event

        class NotedStep(StepEncoder):
            def __init__(self, label, rule, codes, call, rows):
                self.label, self.call, self.rows, self.atoms = label, call, rows, {}
                super().__init__(label, rule, codes, call._replace(atom=_noting(call.atom, self.atoms)), rows)
                watcher._steps.append(self)

        monkeypatch.setattr(history_encoder, "StepEncoder", NotedStep)
        monkeypatch.setattr(SymbolicHistory, "add_free", add_noted)
        for owner, name, after in (
            (HistoryEncoder, "_sight", self._sight),
            (HistoryEncoder, "seen", self._seen),
            (HistoryEncoder, "_picks", self._picks),
            (HistoryEncoder, "admitted", self._admitted),
            (HistoryEncoder, "finish", self._finished),
            (SymbolicEvidence, "source_query", self._needs),
            (SymbolicEvidence, "mentions", self._mentions),
            (IncrementalSolver, "_run", self._sent),
            (InductionAttempt, "prove", self._asked),
            (Unrolled, "__init__", self._asked),
        ):
            monkeypatch.setattr(owner, name, self._followed(getattr(owner, name), after))

    @staticmethod
    def _followed(method, after):
        return lambda *arguments: after(method(*arguments), *arguments)

    def _sight(self, sight, encoder, monitor, index, earlier, *_):
        if sight is None:
            return None
        fields = {}
        self._last = {**sight._asdict(), "slot": encoder.history.events.index(earlier), "field": fields}
        self._last["selector"] = index
        return sight._replace(field=_noting(sight.field, fields, lambda datum: datum.value))

    def _seen(self, seen, *_):
        if seen is not None:
            self._sights[seen.row] = self._last
        return seen

    def _picks(self, picks, encoder, monitor, index, event, resource):
        self.built[encoder].lookups[monitor, event].setdefault((index, resource), self._steps[-1])
        return picks

    def _admitted(self, verdict, encoder, monitor, event):
        self.built[encoder].verdicts[monitor, event] = verdict
        return verdict

    def _needs(self, query, evidence, monitor, event, *_):
        self._sought[monitor, event].append((query.needs_source, []))
        return query

    def _mentions(self, formula, evidence, monitor, query, source):
        self._sought[monitor, query.event][-1][1].append((evidence._history.events.index(source), formula))
        return formula

    def _finished(self, _, encoder):
        self._encoder = encoder

    def _sent(self, reply, solver, text):
        if solver._builder is self._encoder.history.builder:
            own = ("(declare", "(define", "(assert")
            self.built[self._encoder].sent += [line for line in text.split("\n") if line.startswith(own)]
        return reply

    def _asked(self, result, asker, *_):
        self.built[self._encoder].asker = asker
        return result

    def _sights_of(self, rows):
        sights = (self._sights[row] for row in rows)
        return [sight | {"field": None, "fields": list(sight["field"].items())} for sight in sights]

    def _lookups(self, encoder, monitor, event):
        keys = defaultdict(list)
        for (index, resource), step in self.built[encoder].lookups[monitor, event].items():
            keys[index].append(resource)
            key = 0 if resource is None else len(keys[index])
            yield {"label": step.label, "index": index, "key": key, "sights": self._sights_of(step.rows[0])}

    def _judgement(self, space, encoder, monitor, event):
        events, tools = encoder.history.events, encoder.tools(monitor.policy, event, monitor.rule.guards)
        lookups = list(self._lookups(encoder, monitor, event))
        record = {
            # A bounded search needs no support, and also follows each `resource=` inside a comprehension.
            "monitor": monitor_record(space, monitor, None if encoder.history.sparse else len(lookups)),
            "slot": events.index(event),
            "filed": list(encoder.filed(monitor, event)),
            "enablers": [slot for slot, one in enumerate(events) if encoder.supporters(monitor, event, one)],
            "rest": encoder.rests.get((monitor, event)),
            "lookups": lookups,
            "needs": [needs for needs, _ in self._sought[monitor, event]],
            "mentions": [mentions for _, mentions in self._sought[monitor, event]],
        }
        if not tools:
            return record | {"label": [], "agent": "0", "keyed": "true", "atoms": [], "sights": []}
        step = encoder.verdict_step(monitor, event)
        call = {"agent": step.call.agent, "keyed": step.call.keyed, "atoms": list(step.atoms.items())}
        return record | call | {"label": step.label, "sights": list(map(self._sights_of, step.rows))}

    def check(self, encoder):
        """Compares one query with Lean's. Gives what kind of query it is, or None if it was never sent."""
        built, events = self.built[encoder], encoder.history.events
        if not built.sent or built.asker is None:
            return None
        space, asked = built.asker._space, list(built.verdicts)
        request, kind = {}, "search"
        if isinstance(attempt := built.asker, InductionAttempt):
            goal = [(monitor, events[0]) for monitor in attempt._target.denied_by]
            assumed = [(monitor, events[slot]) for slot, monitor in attempt.assumptions]
            assert asked == [*assumed, *goal]
            kind, asked = "induction", [*goal, *assumed]
            request = {"target": attempt.slots[0].names, "dead": list(attempt._dead)}
        records = [self._judgement(space, encoder, *pair) for pair in asked]
        if kind == "induction" and goal:
            request["goal"] = records[0]
        texts = {text for monitor, _ in asked for text in rule_texts(monitor.core)} | {USER}
        codes = encoder.history.builder.codes
        answer = lean.ask(
            "joined",
            query=built.sent,
            layout=self.slots[encoder.history].layout,
            codes=[(text, codes[text]) for text in texts if text in codes],
            assumed=records["goal" in request :],
            **request,
        )
        assert answer["read"] == built.sent
        assert answer["laid"] == self.slots[encoder.history].lines
        assert answer["verdicts"] == [built.verdicts[pair] for pair in asked]
        assert not set(answer["written"]) - set(built.sent)
        assert answer["valid"]
        for (monitor, _), record in zip(asked, records, strict=True):
            if any(record["sights"]):
                self.compared.add((monitor.rule, "goal" if record is request.get("goal") else kind))
        if kind == "induction":
            assert answer["slots"] == [list(event.does) for event in events]
            facts = set(built.sent) - set(answer["written"])
            assert not [line for line in facts if _ONLY_LEANS.match(line)]
        return kind

    def check_all(self):
        return [kind for encoder in list(self.built) if (kind := self.check(encoder))]
