"""The small faults that `tools.mutants` applies, one at a time."""

from __future__ import annotations

from typing import NamedTuple


class Fault(NamedTuple):
    """`wrong` replaces `right` in a file of the package. `tests` selects, as `pytest -k`, where to look."""

    what: str
    file: str
    right: str
    wrong: str
    tests: str


def _engine(what: str, file: str, right: str, wrong: str, kind: str) -> Fault:
    return Fault(what, f"actions/{file}", right, wrong, f"fast_engine and {kind}")


def _translation(what: str, right: str, wrong: str, kind: str) -> Fault:
    return Fault(what, "actions/policy/translate.py", right, wrong, f"translates and {kind}")


def _encoder(what: str, file: str, right: str, wrong: str) -> Fault:
    return Fault(what, file, right, wrong, "query_is_leans")


def _evaluator(what: str, file: str, right: str, wrong: str) -> Fault:
    return Fault(f"evaluator: {what}", f"actions/language/{file}", right, wrong, "evaluator_agrees")


def _unroller(what: str, file: str, right: str, wrong: str) -> Fault:
    return Fault(f"unroller: {what}", f"actions/encode/{file}", right, wrong, "unrolled_query")


def _analysis(what: str, file: str, right: str, wrong: str) -> Fault:
    return Fault(f"analysis: {what}", f"analysis/{file}", right, wrong, "queries_of_a_proof")


def _totals(what: str, right: str, wrong: str) -> Fault:
    return Fault(f"totals: {what}", "analysis/totals.py", right, wrong, "generated_sums")


def _claims(what: str, file: str, right: str, wrong: str, tests: str) -> Fault:
    return Fault(f"claims: {what}", f"claims/{file}", right, wrong, tests)


FAULTS = (
    _engine(
        "a window includes its end",
        "engine/summary.py",
        "else call.finish_time) < window",
        "else call.finish_time) <= window",
        "ordering",
    ),
    _engine(
        "a limit is timed from the finish",
        "engine/summary.py",
        "now - (call.start_time if self.limits else",
        "now - (call.start_time if not call.finish else",
        "quota",
    ),
    _engine(
        "the second key is dropped",
        "engine/compiler.py",
        "keys[expression] for expression in spec.same]",
        "keys[expression] for expression in spec.same[:1]]",
        "monotonic",
    ),
    _engine(
        "a failed call enables",
        "engine/changes.py",
        "= selector.statuses if roles[0]",
        '= selector.statuses | {"failed"} if roles[0]',
        "ordering",
    ),
    _engine(
        "a call that ended unknown stops limiting",
        "engine/changes.py",
        "= selector.statuses if roles[0]",
        '= selector.statuses - {"unknown"} if roles[0]',
        "quota",
    ),
    _engine(
        "a red test leaves a green one standing",
        "engine/compiler.py",
        "if change.supersedes:",
        "if False:",
        "ordering",
    ),
    _engine(
        "a call that overlapped an edit is fresh",
        "engine/compiler.py",
        "cut.finish > call.start",
        "cut.start > call.start",
        "(ordering or approval or require)",
    ),
    _engine("an approval is never used up", "engine/compiler.py", "if change.uses:", "if False:", "approval"),
    _engine(
        "an exempt call is counted",
        "engine/compiler.py",
        "{builder.name(step.uncounted)}",
        "{builder.name(step.changes)}",
        "quota",
    ),
    _engine(
        "the caller counts towards a quorum",
        "engine/summary.py",
        "self.selector.others and agent == caller",
        "False",
        "approval",
    ),
    _engine(
        "a running call spends nothing", "engine/summary.py", "    total += amount", "    total += 0", "quota"
    ),
    _engine(
        "the first value is kept as the largest",
        "engine/summary.py",
        " or entry.datum > best.datum",
        "",
        "monotonic",
    ),
    _engine(
        "a release frees nothing",
        "engine/summary.py",
        "in cell.kept.items() if not released(entry)",
        "in cell.kept.items()",
        "exclusive",
    ),
    _engine(
        "a running edit makes nothing stale",
        "engine/summary.py",
        " or (cell.running and self.suspender(cell))",
        "",
        "ordering",
    ),
    _engine("`strict` is ignored", "engine/summary.py", " or (strict and number == amount)", "", "monotonic"),
    _engine(
        "an agent excludes itself",
        "engine/summary.py",
        "if call.agent != caller.agent:",
        "if True:",
        "exclusive",
    ),
    _engine(
        "unnamed callers in two sessions are one holder",
        "engine/summary.py",
        '"holder" if selector.others and self.limits else "agent"',
        '"agent"',
        "exclusive",
    ),
    _engine(
        "`not` of undefined is true",
        "language/codegen.py",
        "(None if (truth :=",
        "(True if (truth :=",
        "(ordering or never_after or require)",
    ),
    _engine(
        "an echo is a source", "engine/provenance.py", " and not source.echoes(wanted)", "", "provenance"
    ),
    _engine(
        "a test that fails `where` enables",
        "engine/compiler.py",
        'else "part.where[1] is not True"',
        'else "part.where[1] is False"',
        "ordering",
    ),
    Fault(
        "an undefined `where` stops limiting",
        "actions/engine/compiler.py",
        '"part.where[1] is False" if summary.limits',
        '"part.where[1] is not True" if summary.limits',
        "rare_options",
    ),
    _engine(
        "a running call limits though `where` is false",
        "engine/compiler.py",
        'yield "if part.where[0] is not False:"',
        'yield "if True:"',
        "never_after",
    ),
    Fault(
        "a test of another sort undoes a green one",
        "actions/engine/compiler.py",
        "' and part.where[0] is not False' * change.filtered",
        "''",
        "rare_options",
    ),
    Fault(
        "an approver cannot take an approval back",
        "actions/engine/compiler.py",
        "if change.replaces:",
        "if False:",
        "rare_options",
    ),
    _engine(
        "a join looks under the rule's key",
        "engine/lookback.py",
        "return to_key(resource)\n",
        "return self._key\n",
        "require",
    ),
    Fault(
        "a call with no key escapes `happened` in `when`",
        "actions/engine/monitor.py",
        "step.test and self.translation.needs_key",
        "False",
        "rare_options",
    ),
    Fault(
        "a test that overlapped an edit discharges it",
        "actions/engine/summary.py",
        "entry.call.finish > call.start}",
        "entry.call.finish > call.finish}",
        "are_owed",
    ),
    Fault(
        "a failed call discharges",
        "actions/engine/compiler.py",
        "if call.outcome == 'ok' and {qualifies}",
        "if {qualifies}",
        "are_owed",
    ),
    Fault(
        "a call discharges whatever `where` says",
        "actions/engine/compiler.py",
        '"part.where[1] is True" if change.filtered',
        '"True" if change.filtered',
        "are_owed",
    ),
    Fault(
        "only the last call is owed anything",
        "actions/engine/summary.py",
        "cell.kept[entry.call.start] = entry",
        "cell.kept[0] = entry",
        "are_owed",
    ),
    Fault(
        "a consent is not spent",
        "store/memory/requests.py",
        'if standing and step == "spend" and is_real:',
        "if False:",
        "effects_and_consent",
    ),
    Fault(
        "a consent lasts until the end of its window",
        "actions/engine/requests.py",
        "return now < self.until and",
        "return now <= self.until and",
        "effects_and_consent",
    ),
    Fault(
        "a refusal is ignored",
        "actions/engine/requests.py",
        'if standing and status == "refused":',
        "if False:",
        "effects_and_consent",
    ),
    Fault(
        "a caller can give consent",
        "actions/engine/requests.py",
        "_person(answer.by) == _person(request.agent)",
        "False",
        "effects_and_consent",
    ),
    _encoder(
        "any agent replaces an approval",
        "actions/encode/encoder.py",
        "later, eq(resetter.agent, call.agent)]",
        "later]",
    ),
    _engine(
        "a field outside `sources` is a source",
        "engine/provenance.py",
        "    if not parts:",
        "    if True:",
        "provenance",
    ),
    _engine("only an ok result holds secrets", "engine/confidential.py", ", always=True", "", "confidential"),
    _translation("a quota stops short of its cap", 'Compare("<=", Arith', 'Compare("<", Arith', "quota"),
    _translation("`require_all` is ignored", "And if rule.require_all else Or", "And", "ordering"),
    _translation(
        "a failed read did not leak",
        "filtered=filtered), ANY_STATUS",
        "filtered=filtered), NOT_FAILED",
        "never_after",
    ),
    _translation("an agent may approve itself", "OK, others=True", "OK, others=False", "approval"),
    _translation("`count_failed` is ignored", "ANY_STATUS if rule.count_failed else ", "", "quota"),
    _encoder(
        "a window includes its end",
        "actions/encode/encoder.py",
        "lt(sub(now, row.start_time)",
        "le(sub(now, row.start_time)",
    ),
    _encoder(
        "an agent is counted twice", "actions/encode/encoder.py", "[picked, negation(again)]", "[picked]"
    ),
    _encoder(
        "a missing key is overlooked",
        "actions/encode/encoder.py",
        "when.is_true, self._call.keyed",
        "when.is_true",
    ),
    _encoder("the last field is read", "actions/encode/encoder.py", "in reversed(picks)", "in picks"),
    _encoder(
        "undefined counts as its value",
        "actions/encode/symbolic.py",
        "all_of([self.defined, self.value])",
        "self.value",
    ),
    _encoder(
        "texts are ranked by length",
        "actions/encode/query.py",
        "enumerate(sorted(texts))",
        "enumerate(sorted(texts, key=len))",
    ),
    _encoder("a numeral loses its sign", "smt/terms.py", "if numerator < 0 else", "if False else"),
    _encoder(
        "the verdicts come back reversed",
        "actions/encode/solving.py",
        "    return verdicts\n",
        "    return verdicts[::-1]\n",
    ),
    Fault(
        "the solver is not shown running calls",
        "actions/engine/summary.py",
        "for entry in cell.running.values()]",
        "for entry in ()]",
        "z3_gets",
    ),
    _evaluator(
        "all passes over an undefined element",
        "evaluation.py",
        "if value is not True), True)",
        "if value is False), True)",
    ),
    _evaluator(
        "any of nothing is true",
        "evaluation.py",
        "if value is not False), False)",
        "if value is not False), True)",
    ),
    _evaluator(
        "an undefined filter skips its element",
        "evaluation.py",
        'f"None if truth is None else {builder.name(_SKIPPED)}"',
        "builder.name(_SKIPPED)",
    ),
    _evaluator(
        "an undefined test takes the else branch",
        "evaluation.py",
        "{self._condition(test)}) is None",
        "{self._condition(test)}) is ...",
    ),
    _evaluator(
        "a list keeps an element with no value",
        "evaluation.py",
        "if not has_value(value):\n            return None",
        "if type(value) is Gaps:\n            return None",
    ),
    _evaluator(
        "what a function fails to give is absent",
        "evaluation.py",
        "return call(_known, value(operand))",
        "return value(operand)",
    ),
    _evaluator(
        "a mapping keeps an entry with no value",
        "evaluation.py",
        "if all(map(has_value, items)) else",
        "if any(map(has_value, items)) else",
    ),
    _evaluator(
        "now is rounded to seconds",
        "evaluation.py",
        'call(Fraction, "call.start_time", name(NANOSECONDS))',
        'f"(call.start_time // {name(NANOSECONDS)})"',
    ),
    _evaluator(
        "in passes over what it cannot compare",
        "functions.py",
        "True if True in answers else None if None in answers else False",
        "True in answers",
    ),
    _evaluator(
        "has through a list needs one element",
        "functions.py",
        "answers.pop() if len(answers) == 1 else None",
        "True in answers",
    ),
    _evaluator(
        "an unreadable value is absent to has",
        "functions.py",
        "None if isinstance(value, Omitted) else value is not None",
        "False if isinstance(value, Omitted) else value is not None",
    ),
    _evaluator(
        "a path hides the gaps in a list",
        "functions.py",
        "return Gaps(items) if any(",
        "return items if any(",
    ),
    _evaluator(
        "a negative index finds nothing", "functions.py", "if -len(value) <= index <", "if 0 <= index <"
    ),
    _evaluator(
        "keys keep the mapping's order", "functions.py", "sorted(named.items()) if", "list(named.items()) if"
    ),
    _evaluator("dividing by zero gives zero", "values.py", "if right else None", "if right else 0"),
    _evaluator("min is max", "values.py", '"min": min,', '"min": max,'),
    _evaluator("any numeral is the key of its number", "values.py", "repr(float(text)) == text):", "True):"),
    _evaluator(
        "a null entry is part of a key", "values.py", "        if item is not None:\n", "        if True:\n"
    ),
    _evaluator(
        "a numeral may have a space after it",
        "values.py",
        "if not _NUMERAL.fullmatch(text):",
        "if not _NUMERAL.fullmatch(text.rstrip()):",
    ),
    _unroller(
        "membership is Python's verdict",
        "unrolling.py",
        "return self._membership(item, container, variables)",
        "return None",
    ),
    _unroller(
        "the logic inside a leaf goes unchecked",
        "unrolling.py",
        "if id(form) not in self._with_logic:",
        "if True:",
    ),
    _unroller(
        "a filter is left out",
        "unrolling.py",
        "if not (isinstance(loop.filter, tree.Data) and loop.filter.value is True):",
        "if False:",
    ),
    _unroller("an element that does not fit ends the loop", "unrolling.py", "last = None\n", "last = unit\n"),
    _unroller(
        "happened is false while a call is running",
        "unrolling.py",
        "(selector, selector + 1)",
        "(selector, selector)",
    ),
    _unroller("a factor goes unchecked", "operations.py", ", eq(right.number, num(given))]", "]"),
    _unroller(
        "an undefined test takes the else branch",
        "operations.py",
        "test.is_true, test.is_false",
        "test.is_true, negation(test.is_true)",
    ),
    _unroller(
        "in passes over what it cannot compare", "operations.py", "any_of([found, each_is_defined])", "TRUE"
    ),
    Fault(
        "evaluator: a running call has not happened",
        "actions/engine/lookback.py",
        "is_keyless or self.picked(selector + 1, resource) else",
        "is_keyless else",
        "evaluator_agrees",
    ),
    _claims(
        "a product is taken backwards",
        "operators.py",
        "product @ self._stored(name)",
        "self._stored(name) @ product",
        "products_closures",
    ),
    _claims(
        "everything reaches itself",
        "operators.py",
        "found if is_cyclic[row] else found[1:]",
        "found",
        "products_closures",
    ),
    _claims(
        "a loop is no cycle", "operators.py", " and not matrix.diagonal().any()", "", "products_closures"
    ),
    _claims(
        "all relations together add their weights",
        "operators.py",
        "max(weight, union.get(place, 0.0))",
        "weight + union.get(place, 0.0)",
        "diffusion_is",
    ),
    _claims(
        "diffusion goes a step too far",
        "operators.py",
        "range(depth):\n            mass",
        "range(depth + 1):\n            mass",
        "diffusion_is",
    ),
    _claims(
        "a light row is scaled up",
        "operators.py",
        "matrix.sum(axis=1), 1)",
        "matrix.sum(axis=1), 0.1)",
        "diffusion_is",
    ),
    _claims("Katz follows edges backwards", "operators.py", "alpha * within.T", "alpha * within", "katz_is"),
    _claims(
        "the first step of Katz is not damped",
        "operators.py",
        "first_step = alpha * ",
        "first_step = ",
        "katz_is",
    ),
    _claims(
        "the coverage rank is rounded up", "thresholds.py", "math.floor(alpha", "math.ceil(alpha", "chance_of"
    ),
    _claims(
        "the new claim is not counted",
        "thresholds.py",
        "(1 - alpha) * (len(ascending) + 1)",
        "(1 - alpha) * max(len(ascending), 1)",
        "chance_of",
    ),
    _claims(
        "a false claim that ties with the threshold passes",
        "conformal.py",
        "else score > self.value",
        "else score >= self.value",
        "chance_of",
    ),
    _claims(
        "calibration scores are not sorted",
        "conformal.py",
        "group: sorted(values)",
        "group: values",
        "chance_of",
    ),
    _claims(
        "groups share a threshold",
        "conformal.py",
        'claim[1] if self._groups == "relation" else None',
        "None",
        "chance_of",
    ),
    _claims(
        "self-grounding keeps only stated facts",
        "reasoner.py",
        "if verdict.grounded]",
        "if len(verdict.proof or ()) == 2]",
        "self_grounding",
    ),
    _claims(
        "self-grounding follows any relation",
        "reasoner.py",
        "answer for answer, verdict in reasoner.filter_claims(answers) if verdict.grounded",
        "answer for answer in answers if reasoner.verify(*answer[:2])",
        "self_grounding",
    ),
    _claims(
        "learning stops after one round",
        "composition.py",
        "entries |= found",
        "return entries | found",
        "cover_the_basic",
    ),
    _claims(
        "learning cuts only before the last relation",
        "composition.py",
        "for cut in range(1, len(chain))",
        "for cut in [len(chain) - 1]",
        "table_learned",
    ),
    _claims(
        "chains are bracketed only from the left",
        "composition.py",
        "for middle in range(start + 1, end)",
        "for middle in [end - 1]",
        "conflicting_entries",
    ),
    _analysis(
        "a stale call has one slot too few", "support.py", "(2 if reset.relation", "(1 if reset.relation"
    ),
    _analysis("`latest` is never exact", "support.py", "2 if exact else 1", "1"),
    _analysis("nothing takes an approval back", "induction.py", "monitor.rule.where is not None", "False"),
    _analysis("a support may not enable", "induction.py", "generations[event] + 1", "generations[event]"),
    _analysis("a quota has no rest", "induction.py", "boolean(bool(own))", "boolean(False)"),
    _analysis("all values share a source's slot", "support.py", "USER)] * len(rule.values)", "USER)]"),
    _analysis(
        "provenance admits where `when` is undefined",
        "symbolic/history_encoder.py",
        "[when.is_true, keyed, sourced]",
        "[keyed, sourced]",
    ),
    _analysis(
        "no two events share a time", "symbolic/events.py", "le(its_time, time))", "lt(its_time, time))"
    ),
    _analysis(
        "a support finishes before the call",
        "induction.py",
        "lt(event.start, last.start)",
        "lt(event.finish, last.start)",
    ),
    _analysis(
        "rules of both scopes share one session", "targets.py", "0 < len(shared) < len(looking_back)", "False"
    ),
    _analysis(
        "a later call cancels", "symbolic/history_encoder.py", "all_of([scope, *role])", "all_of(role)"
    ),
    _totals("a piece that is left over is free", "math.ceil(", "math.floor("),
    _totals("an exempt call takes a share", "_governs(encoder, o, call)", "call.exists"),
    _totals("only the last call must see the others", "self._never(3, unseen", "self._never(2, unseen"),
)
