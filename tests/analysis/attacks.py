"""Policies over the whole language, in which the last rule often follows from the others, or nearly so."""

import contextlib
import math

from tests.analysis import language
from tests.analysis.worlds import policy_of, small_rule
from veritool import PolicyError

_ACTIONS = {"A": "a", "B": "b", "C": "c"}


def _flow_rule(rng):
    sources = rng.choice([["a"], ["b"], ["a", "b"], {"b": "result.s"}, {"a": "result.r", "b": "result.s"}])
    values = rng.choice(["args.s", "args.s", "args.r", ["args.s", "args.r"], "args"])
    if rng.random() < 0.5:
        return {"confidential": rng.choice("cca"), "values": values, "sources": sources}
    listed = rng.choice([{}, {"sources": sources}, {"sources": ["USER", "b"]}])
    return {"provenance": rng.choice("cca"), "values": values, "echoes": rng.random() < 0.5, **listed}


def _plain_rule(rng):
    rule = small_rule(rng)
    for option, value in rule.items():
        if isinstance(value, list):
            rule[option] = [_ACTIONS.get(item, item) for item in value]
    if "that" in rule:
        rule["that"] = rule["that"].replace("(A)", "(a)")
    if rng.random() < 0.1:
        rule |= {option: "USER" for option in ("requires", "by", "after", "stale_after") if option in rule}
    if rng.random() < 0.3 and rule.keys() & {"requires", "by", "after"}:
        rule["where"] = rng.choice(["result.n >= 2", "args.n == 1", "result.r == args.r"])
    return rule


def _text_rule(rng):
    return language.rule(rng, language.TextExpressions)


def _entailed_rule(rng):
    predicate = rng.choice(["good", "good", "-good", "seen", "listed"])
    term = rng.choice(["args.r", "args.r", "resource", "args.xs.r", "context.role", "lower(args.t)"])
    when = {"when": language.Expressions(rng, looks_back=True).condition(0)} if rng.random() < 0.25 else {}
    scope = {"across_sessions": True} if rng.random() < 0.5 else {}
    return {"entailed": rng.choice("cca"), "claim": f"{predicate}({term})", **when, **scope}


def is_small(args):
    return args["n"] <= 1


def is_x(args):
    return args.get("r") == "x"


def _rarer_options(rng, made):
    """At most one that the rule's own generator leaves out."""
    kind = next(name for name in made if name not in ("same", "across_sessions"))
    keys = ["agent", "session", "args", "args.n", "context.role", "lower(args.t)", ["agent", "resource"]]
    options = [{"when": rng.choice([is_small, is_x, "args.n > 1"])}]
    options += [{"same": rng.choice(keys)}] * 3 * (kind not in ("provenance", "confidential", "entailed"))
    options += {
        "approval": [{"quorum": 2, "approvers": ["p", "q"]}],
        "monotonic": [{"value": "args.n - len(args.xs)"}],
        "obligation": [{"within": 2}],
        "require": [{"that": rng.choice([is_small, is_x])}],
    }.get(kind, [])
    return rng.choice(options) if rng.random() < 0.2 else {}


def rule(rng):
    makers = [language.rule] * 3 + [_text_rule] * 3 + [_plain_rule] * 5 + [_flow_rule, _entailed_rule]
    made = rng.choice(makers)(rng)
    made |= _rarer_options(rng, made)
    if rng.random() < 0.15:
        made["across_sessions"] = rng.random() < 0.5
    if rng.random() < 0.12 and "obligation" not in made:
        made["effect"] = rng.choice(["ask", "ask", "observe"])
    return made


def _kin(rng, original):
    """A rule of the same kind on the same calls, which takes one or two options from another such."""
    kind = next(name for name in original if name not in ("same", "across_sessions"))
    return _changed(rng, original, next(made for made in iter(lambda: rule(rng), None) if kind in made))


def _changed(rng, original, other):
    changed = rng.sample(sorted({*original, *other}), rng.choice([1, 1, 2]))
    kept = {name: value for name, value in original.items() if name not in changed}
    return kept | {name: other[name] for name in changed if name in other}


def _quota(rng, **given):
    def sometimes(**options):
        return {name: value for name, value in options.items() if rng.random() < 0.15}

    rare = sometimes(
        same=rng.choice(["resource", "agent", ["agent", "resource"]]),
        when=rng.choice(["args.n > 1", "args.n <= 1", "args.r == 'x'", "len(args.xs) < 2"]),
        count_failed=True,
        across_sessions=True,
    )
    value = rng.choice([1, 1, 1, "args.n", "args.n", "args.n + 1", "args.n * 0.5"])
    window = rng.choice([{}, {"within": 1}, {"within": 2}, {"within": 2}, {"within": 3}])
    guards = rng.choice(["c", "c", "c", "c", "a", ["a", "c"]])
    return {
        "quota": guards,
        "max": rng.choice([0, 1, 1, 2, 2, 1.5]),
        "value": value,
        **window,
        **rare,
        **given,
    }


def _quotas_and_a_sum(rng):
    """The last quota has about the least `max` that follows from the others, if any does."""
    first = _quota(rng)
    halves = [[{"when": "args.n > 1"}, {"when": "args.n <= 1"}], [{"quota": "a"}, {"quota": "c"}]]
    parts = rng.choice([[{}], [{}], [{}], *halves])
    quotas = [first | {"max": rng.choice([first["max"], 1])} | part for part in parts]
    goal = first | rng.choice([{}, {"within": rng.choice([1, 2, 3, 4])}, {"within": 3}])
    goal |= {"quota": ["a", "c"]} if "quota" in parts[0] else {}
    most = sum(quota["max"] for quota in quotas)
    most *= math.ceil(goal["within"] / first["within"]) if "within" in first else 1
    others = [rng.choice([_quota, rule])(rng) for _ in range(rng.choice([0, 0, 1]))]
    if first["value"] == 1 and rng.random() < 0.5:
        others.append({"require": goal["quota"], "that": "0 <= args.n <= 2"})
        goal, most = goal | {"value": "args.n"}, most * 2
    goal |= {"max": max(0, most + rng.choice([0, 0, 0, 0, 1, -0.5, -1]))}
    return [*others, *quotas, _changed(rng, goal, _quota(rng)) if rng.random() < 0.4 else goal]


def _named(rules):
    return [made | {"name": f"rule {index}"} for index, made in enumerate(rules)]


def sums(rng):
    return language.loadable(lambda: _named(_quotas_and_a_sum(rng)))


def rules_and_a_likely_consequence(rng):
    """The last rule is near to the one before it, or says what some others might add up to."""

    def make():
        if rng.random() < 0.15:
            return sums(rng)
        first = next(made for made in iter(lambda: rule(rng), None) if "obligation" not in made)
        pair = [first, rng.choice([language.near_copy, _kin, _kin])(rng, first)]
        rng.shuffle(pair)
        if rng.random() < 0.2:
            pair = [_plain_rule(rng) for _ in range(3)]
        return _named([rule(rng) for _ in range(rng.choice([0, 0, 1, 2]))] + pair)

    return language.loadable(make)


def _setting_change(rng, setting):
    tools, name = setting["tools"], rng.choice("abc")
    declared = rng.choice(
        [
            {name: tools[name] | {"resource": rng.choice(["lower(args.t)", "result.r", "args.n", is_x])}},
            {name: {option: value for option, value in tools[name].items() if option != "resource"}},
            {name: tools[name] | {"succeeded": rng.choice(["result.n >= 2", "has(result.r)", is_small])}},
            {name: tools[name] | {"adds": rng.choice(["seen(args.r)", "seen(result.r)", "barred(args.r)"])}},
            {"d": {"action": rng.sample("abc", rng.choice([1, 2])), "resource": "args.r"}},
            {f"{name}(large)": tools[name] | {"action": name}},
        ]
    )
    others = [{"unknown_tools": "allow"}, {"succeeded": "result.n < 3"}, {"timezone": "+01:00"}]
    others.append({"facts": f"{setting['facts']} {rng.choice(['seen(x).', 'barred(y).'])}"})
    return setting | rng.choice(
        [{"tools": tools | declared}, {"tools": tools | declared}, rng.choice(others)]
    )


def setting_for(rng, rules, changes, setting=None):
    """All of a policy but its rules. It is so many changes from `setting`, or from that of `language`."""
    setting = setting or {"tools": language.TOOLS, **language.SETTINGS}
    if any("entailed" in made for made in rules) and "adds" not in setting["tools"]["b"]:
        adding = {"b": setting["tools"]["b"] | {"adds": "seen(result.r)"}}
        setting = setting | {"tools": setting["tools"] | adding}
    for _ in range(changes):
        with contextlib.suppress(PolicyError):
            policy(rules, changed := _setting_change(rng, setting))
            setting = changed
    return setting


def policy(rules, setting):
    cases = (name for name in setting["tools"] if "(" in name)
    definitions = [{"name": name, "require": name, "that": "args.n >= 2"} for name in cases]
    return policy_of([*definitions, *rules], **setting)
