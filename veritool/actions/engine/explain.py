"""Why a rule denied a call, in words, with the counterexample. Only a denial pays for this."""

from __future__ import annotations

from typing import Any

from veritool.actions.engine.lookback import Lookback
from veritool.actions.engine.monitor import Part, cell_of
from veritool.actions.engine.prepared import PreparedCall
from veritool.actions.engine.summary import RECENT_CALLS, Cell, Summary, Total
from veritool.actions.engine.violations import Violation
from veritool.actions.engine.wording import PlacedCondition, Wording, show, why_unusable
from veritool.actions.language.calls import USER, Call, Scope
from veritool.actions.language.capture import Omitted, Secret, capture
from veritool.actions.language.definitions import as_written
from veritool.actions.language.evaluation import was_given_up
from veritool.actions.language.expressions import Expression
from veritool.actions.language.functions import leaves
from veritool.actions.language.secrecy import holds_a_secret, reads_a_secret
from veritool.actions.language.times import spell_duration
from veritool.actions.language.values import spell, to_key, to_number
from veritool.actions.policy import rules
from veritool.errors import nearest

_SHOWN_VALUES = 10


def explain(scope: Scope, call: PreparedCall, part: Part, index: int) -> Violation:
    explanation = _Explanation(scope, call, part)
    reason = "; ".join((explanation.reason(), *dict.fromkeys(call.faults)))
    calls = sorted({earlier.start: earlier for earlier in explanation.calls}.items())
    rule = part.step.monitor.rule
    records = tuple(earlier.record() for _, earlier in calls)
    return Violation(
        rule.name, rule.kind, reason, records, explanation.values, rule.message, index, rule.effect
    )


class _Explanation:
    def __init__(self, scope: Scope, call: PreparedCall, part: Part) -> None:
        self.scope, self.call, self.part = scope, call, part
        self.monitor = part.step.monitor
        self.rule = self.monitor.rule
        self.calls: list[Call] = []
        self.values: dict[str, Any] = {}

    def reason(self) -> str:
        rule, part = self.rule, self.part
        if rule.when and part.step.test and self.monitor.when(self.scope, self.call, part) is None:
            return self.unmet(rule.when, None)
        if part.key is None:
            return self.missing_key()
        key = ", ".join(self.note(expression) for expression in rule.same)
        return getattr(self, rule.kind)(rule) + (f" (for {key})" if key else "")  # type: ignore[no-any-return]

    def cell(self, summary: Summary) -> Cell | None:
        return cell_of(summary, self.scope, self.part)

    def cite(self, call: Call) -> str:
        self.calls.append(call)
        return "the user's message" if call.tool == USER else f"{call.tool} by {call.agent}"

    def note(self, expression: Expression) -> str:
        written = expression.written
        value = capture(expression.evaluate(self.call))
        if type(value) is not Secret and to_key(value) is not None and reads_a_secret(expression, self.call):
            value = Secret(value)
        self.values[written] = value
        if why := why_unusable(value):
            del self.values[written]  # Python may refuse to print it
            return f"{written} {why}"
        if value is not None:
            return f"{written} = {show(value)}"
        name = written.removeprefix("args.")
        similar = None if name in self.call.args else nearest(name, map(str, self.call.args))
        return f"{written} has no value" + (f" (the call has {similar!r})" if similar else "")

    def unmet(self, condition: Expression, answer: bool | None) -> str:
        if condition.node is None:
            return f"{'cannot tell whether' if answer is None else 'needs'} {condition.written}"
        if answer is None and was_given_up(self.call):  # to say more, that work would be done again
            return f"cannot tell whether {as_written(condition.node, inside=True)}"
        self.call.history = Lookback(self.monitor.summaries, self.scope, self.call, self.part.key)
        if (node := condition.node) not in self.monitor.explained:
            self.monitor.explained[node] = PlacedCondition(node, self.monitor.translation.places)
        text = (wording := Wording(self.monitor.explained[node], self.call, self.found)).unmet()
        self.values |= wording.values
        return text

    def found(self, selector: int, resource: Any) -> str:
        """What `latest` or `happened` finds, or why it finds nothing."""
        history, summaries = self.call.history, self.monitor.summaries
        is_latest = selector in self.monitor.translation.fields
        if picked := history.picked(selector, resource):
            return self.cite(picked[0].call) + ("" if is_latest else " has succeeded")
        for call, _, _ in () if is_latest else history.picked(selector + 1, resource):
            return (
                f"{self.cite(call)} {'ended with an unknown outcome' if call.finish else 'is still running'}"
            )
        return self.absence(summaries[selector], history.cell(selector, resource))

    def missing_key(self) -> str:
        resource = self.call.compiled.tool.resource
        step = self.part.step
        fields = [field for fields in step.fields.values() for field in fields]
        needed = [
            resource if resource and expression.source == "resource" else expression
            for expression in (*step.same, *(field for field in fields if field.roots == {"args"}))
        ]
        unusable = [e for e in needed if e.node is None or to_key(e.evaluate(self.call)) is None]
        notes = [self.note(e) if e.node else f"{e.source} gave no usable value" for e in unusable]
        return f"the rule needs a value that this call lacks: {', '.join(notes) or 'its resource'}"

    def absence(self, summary: Summary, cell: Cell | None) -> str:
        """Why a selector for what enables picks nothing."""
        actions = " or ".join(summary.selector.role.actions)
        cell = cell or Cell()
        if suspender := summary.suspender(cell):
            return f"{self.cite(suspender)} is still running"
        if kept := [call for call, _, _ in cell.kept.values()]:
            return ", ".join(self.refusal(summary, call) for call in kept[-RECENT_CALLS:])
        if cell.running:
            return f"{self.cite(next(iter(cell.running.values()))[0])} has not finished"
        if cell.lost is None:
            return "the user has sent no message" if actions == USER else f"no {actions} has succeeded"
        call, cause = cell.lost
        if cause is None and call.outcome == "ok" and self.rule.where:
            return f"{self.cite(call)} does not meet {self.rule.where.written}"
        if cause is None:
            ending = "failed" if call.outcome == "failed" else "ended with an unknown outcome"
            return f"the last {actions}, {self.cite(call)}, {ending}"
        uses = any(reset.relation == "uses" for reset in summary.selector.resets) and cause is not cell.cut
        return f"{self.cite(call)} {'was used up by' if uses else 'went stale through'} {self.cite(cause)}"

    def refusal(self, summary: Summary, call: Call) -> str:
        if summary.selector.others and call.agent == self.call.agent:
            return f"{self.cite(call)} is the caller's own"
        if not summary.accepts(call.agent, self.call.agent):
            return f"{self.cite(call)} is not from a listed approver"
        age, window = self.call.start_time - call.finish_time, summary.selector.window or 0
        return f"{self.cite(call)} is {spell_duration(age)} old, and counts for {spell_duration(window)}"

    def ordering(self, rule: rules.OrderingInvariant) -> str:
        own = self.monitor.summaries[: len(rule.requires)]
        lacking = [summary for summary in own if not summary.picked(self.cell(summary), self.call)]
        missing = self.values["missing"] = [summary.selector.role.actions[0] for summary in lacking]
        needs = (" and " if rule.require_all else " or ").join(missing)
        reasons = dict.fromkeys(self.absence(summary, self.cell(summary)) for summary in lacking)
        return f"needs {needs} first, but {', and '.join(reasons)}"

    def approval(self, rule: rules.ApprovalInvariant) -> str:
        summary = self.monitor.summaries[0]
        approvals = [call for call, _, _ in summary.picked(self.cell(summary), self.call)]
        self.values.update(quorum=rule.quorum, approved_by=[call.agent for call in approvals])
        who = "another agent" if rule.quorum == 1 else f"{rule.quorum} other agents"
        among = f" among {', '.join(rule.approvers)}" if rule.approvers else ""
        has = (
            f"has only {', '.join(map(self.cite, approvals))}"
            if approvals
            else self.absence(summary, self.cell(summary))
        )
        return f"needs {' or '.join(rule.by)} by {who}{among}, but {has}"

    def exclusive(self, rule: rules.ExclusiveAccessInvariant) -> str:
        holder = next(
            entry.call
            for summary in self.monitor.summaries
            for entry in summary.picked(self.cell(summary), self.call)
        )
        self.values["holder"] = holder.agent
        place = "process" if holder.session == self.call.session else "session"
        cited = self.cite(holder) + (f" in another {place}" if holder.agent == self.call.agent else "")
        if not holder.finish:
            return f"{cited} is still running"
        return f"it is held through {cited}, until that agent releases it"

    def monotonic(self, rule: rules.MonotonicInvariant) -> str:
        value, summary = self.note(rule.value), self.monitor.summaries[0]
        if to_number(self.values.get(rule.value.written)) is None:
            return f"needs a number, but {value}"
        call, _, highest = max(summary.picked(self.cell(summary), self.call), key=lambda entry: entry.datum)
        self.values["highest"] = highest
        return (
            f"{value} is {'not above' if rule.strict else 'below'} the {spell(highest)} of {self.cite(call)}"
        )

    def quota(self, rule: rules.QuotaInvariant) -> str:
        amount = to_number(rule.value.evaluate(self.call))
        if amount is None or amount < 0:
            return f"needs an amount of 0 or more, but {self.note(rule.value)}"
        summary = self.monitor.summaries[0]
        assert isinstance(summary, Total)
        cell, now = self.cell(summary) or Cell(), self.call.start_time
        used = summary.sum(cell, now)
        recent = [cell.queue[-1 - back] for back in range(min(RECENT_CALLS, len(cell.queue)))]
        recent += list(cell.running.values())[-RECENT_CALLS:]
        self.calls += [call for call, _, _ in recent if summary.in_window(call, now)]
        window = f" in {spell_duration(rule.within)}" if rule.within else ""
        if reads_a_secret(rule.value, self.call) or holds_a_secret(rule.value.evaluate(self.call)):
            return f"{rule.value.written}, a secret, would pass the limit of {spell(rule.max)}{window}"
        self.values.update(amount=amount, used=used, max=rule.max)
        return (
            f"{spell(amount)} more on top of {spell(used)} would pass the limit of {spell(rule.max)}{window}"
        )

    def never_after(self, rule: rules.NeverAfterInvariant) -> str:
        summary = self.monitor.summaries[0]
        unless = f", for which {rule.where.written} is not known to be false" if rule.where else ""
        return f"it may not follow {self.cite(summary.picked(self.cell(summary), self.call)[0][0])}{unless}"

    def require(self, rule: rules.RequireInvariant) -> str:
        return self.unmet(rule.that, self.monitor.test(self.scope, self.call, self.part))

    def provenance(self, rule: rules.ProvenanceInvariant) -> str:
        from veritool.actions.engine.provenance import ProvenanceMonitor

        assert isinstance(self.monitor, ProvenanceMonitor)
        unfounded = [
            value for value in self.part.subject if self.monitor.source_of(self.scope, value) is None
        ]
        self.values["unfounded"] = unfounded
        if self.call.faults and all(type(value) is Omitted for value in unfounded):
            return "its values could not be read"
        shown = unfounded[:_SHOWN_VALUES]
        echo = next(
            (source for value in shown for source, _ in self.monitor.mentions(self.scope, value)), None
        )
        echoed = f"; {self.cite(echo.call)} only echoed its own argument" if echo else ""
        cause = echoed or self.monitor.past_limit(self.scope)
        origin = "no user message or successful result"
        if rule.sources is not None:
            origin = f"no trusted source ({', '.join(map(str, rule.sources))})"
        return f"{', '.join(map(show, shown))} came from {origin}{cause}"

    def confidential(self, rule: rules.ConfidentialInvariant) -> str:
        from veritool.actions.engine.confidential import ConfidentialMonitor

        assert isinstance(self.monitor, ConfidentialMonitor)
        return self.monitor.reason(self.scope, self.part)

    def entailed(self, rule: rules.EntailedInvariant) -> str:
        monitor: Any = self.monitor
        if None in self.part.subject:
            notes = [self.note(term) for term in rule.claim.terms if term.roots]
            return f"cannot state {rule.claim!r}: {', '.join(notes)}"
        claim = next(claim for claim in self.part.subject if not monitor.supports(self.scope, claim))
        read = capture([term.evaluate(self.call) for term in rule.claim.terms])
        is_secret = any(type(value) is Secret for value in leaves(read))
        shown = self.values["claim"] = repr(rule.claim) if is_secret else str(claim)
        if monitor.contradicts(self.scope, claim):
            return f"{shown} is contradicted by the known facts"
        return f"{shown} does not follow from the known facts"
