"""Generated policies over the whole language, and traces in a world so small that their values collide."""

import math
import re

from tests.analysis import worlds

TOOLS = {
    "a": {"resource": "args.r"},
    "b": {"resource": "args.r", "succeeded": "result.n != 0"},
    "c": {"resource": "args.r"},
}
SETTINGS = {
    "constants": {"limit": {"x": 1, "y": 2, "1": 3}, "steps": [2, 1], "names": ["x", "z"]},
    "let": {"found": "latest(b, resource=args.r).result"},
    "facts": "listed(x). seen(z). barred(z). good(R) :- seen(R). -good(R) :- barred(R).",
}


class Expressions:
    """`roots` are the records that may be read, each with `n`, `r`, `xs` and `m`."""

    def __init__(self, rng, roots=("args",), looks_back=False):
        self.rng, self.roots, self.looks_back = rng, roots, looks_back

    def one_of(self, *choices):
        return self.rng.choice(choices)()

    def record(self, depth):
        if not self.looks_back or self.rng.random() < 0.55:
            return self.rng.choice(self.roots)
        return self.one_of(
            lambda: "found",
            lambda: "latest(a).args",
            lambda: "latest(a, b).result",
            lambda: f"latest({self.rng.choice('ab')}, resource={self.name(depth - 1)}).result",
        )

    def name(self, depth):
        return self.one_of(
            *[lambda: f"{self.record(depth) if depth > 0 else self.rng.choice(self.roots)}.r"] * 5,
            lambda: self.rng.choice(["'x'", "context.role", "context.role", "session", "resource"]),
        )

    def loop(self, depth, body):
        """The inside of a comprehension."""
        rng, source = self.rng, f"{self.record(depth)}.xs"
        target, source, inner = rng.choice(
            [
                *[(f"e{depth}", source, f"e{depth}")] * 5,
                (f"e{depth}", f"values({self.record(depth)}.m)", f"{{'n': e{depth}, 'r': 'x'}}"),
                (f"k{depth}", f"{self.record(depth)}.m", f"{{'n': 1, 'r': k{depth}}}"),
                (f"k{depth}", "names", f"{{'n': 1, 'r': k{depth}}}"),
                (f"e{depth}", f"[{rng.choice(self.roots)}, {self.record(depth)}]", f"e{depth}"),
                (f"e{depth}, f{depth}", f"zip({source}, {rng.choice(self.roots)}.xs)", f"f{depth}"),
            ]
        )
        within = type(self)(rng, (inner, inner, inner, *self.roots), self.looks_back)
        more = f" if {within.condition(0)}" if rng.random() < 0.25 else ""
        more += f" for _ in {rng.choice(['steps', 'args.xs'])}" if rng.random() < 0.1 else ""
        return f"{body(within, depth - 1)} for {target} in {source}{more}"

    def number(self, depth):
        rng, number = self.rng, lambda: self.number(depth - 1)
        if depth <= 0 or rng.random() < 0.3:
            return f"{self.record(depth)}.n" if rng.random() < 0.7 else rng.choice("123")
        return self.one_of(
            lambda: f"({number()} {rng.choice('+-*/')} {number()})",
            lambda: f"({number()} {rng.choice('*/')} {rng.choice(['2', '0.5', 'limit[args.r]'])})",
            lambda: f"{rng.choice(['min', 'max'])}({number()}, {number()})",
            lambda: f"abs({number()} - 2)",
            lambda: f"({number()} if {self.condition(depth - 1)} else {number()})",
            lambda: f"limit[{self.name(depth)}]",
            lambda: f"{rng.choice(['steps', 'limit', f'[{number()}, 2]'])}[{number()}]",
            lambda: f"{{'x': {number()}, 'y': 2}}[{self.name(depth)}]",
            lambda: f"{self.record(depth)}.m[{self.name(depth)}]",
            lambda: f"len({self.record(depth)}.xs)",
            lambda: f"{rng.choice(['sum', 'min', 'max', 'len'])}([{self.loop(depth, type(self).number)}])",
            lambda: "now()" if self.looks_back else number(),
        )

    def condition(self, depth):
        rng, condition = self.rng, lambda: self.condition(depth - 1)
        simple = [
            *[lambda: f"{self.number(depth)} {rng.choice(['<', '<=', '==', '>='])} {rng.choice('123')}"] * 2,
            lambda: f"{self.number(depth)} <= {self.number(depth - 1)}",
            lambda: f"{self.name(depth)} {rng.choice(['==', '!='])} {self.name(0)}",
            lambda: f"{self.name(depth)} in {rng.choice(['names', 'limit', f'{self.record(depth)}.m'])}",
            lambda: f"has({self.record(depth)}.{rng.choice(['n', 'm[args.r]', 'xs[0].n'])})",
        ]
        if self.looks_back:
            simple += [lambda: f"happened({rng.choice(['a', 'b', f'b, resource={self.name(depth)}'])})"] * 2
        nested = [
            lambda: f"not ({condition()})",
            lambda: f"({condition()} {rng.choice(['and', 'or'])} {condition()})",
            *[lambda: f"{rng.choice(['all', 'all', 'any'])}({self.loop(depth, type(self).condition)})"] * 2,
        ]
        return self.one_of(*simple, *(nested * 2 if depth > 0 else ()))


class TextExpressions(Expressions):
    """Also with the functions on text, for records that have a `t`, and with the rarer operators."""

    def text(self, depth):
        earlier = ["latest(USER).text", "latest(b).text"] if self.looks_back else []
        own = ["text"] * 3 * ("result" in self.roots)
        return self.rng.choice([*[f"{self.record(depth)}.t"] * 6, *earlier, *own])

    def found(self, depth):
        """A list."""
        return self.one_of(
            lambda: f"{self.rng.choice(['links', 'emails', 'commands'])}({self.text(depth)})",
            lambda: f"keys({self.record(depth)}.m)",
            lambda: f"fields({self.record(depth)}.m, '{self.rng.choice('xy')}')",
            lambda: f"{self.record(depth)}.xs.r",
        )

    def name(self, depth):
        if self.rng.random() < 0.5:
            return super().name(depth)
        earlier = ["latest(a).agent", "latest(b).context.role", "latest(b).resource"] * self.looks_back
        applied = [f"{function}({self.text(depth)})" for function in ("lower", "path", "host")]
        return self.rng.choice([*applied, *earlier, self.text(depth), "agent", "'p'"])

    def number(self, depth):
        if self.rng.random() < 0.6:
            return super().number(depth)
        return self.one_of(
            lambda: f"{self.rng.choice(['time', 'duration', 'len'])}({self.text(depth)})",
            lambda: f"len({self.found(depth)})",
            lambda: f"(now() - {self.number(0)})" if self.looks_back else f"sum({self.record(depth)}.xs.n)",
            lambda: f"{self.rng.choice(['sum', 'min', 'max'])}({self.record(depth)}.xs.n)",
            lambda: f"count({self.record(depth)}.xs.r, '{self.rng.choice('xy')}')",
        )

    def condition(self, depth):
        if self.rng.random() < 0.55:
            return super().condition(depth)
        return self.one_of(
            lambda: f"matches({self.text(depth)}, '{self.rng.choice(['x', '^x'])}')",
            lambda: f"{self.name(0)} {self.rng.choice(['in', 'not in'])} {self.found(depth)}",
            lambda: f"{self.name(0)} {self.rng.choice(['in', '<', '>='])} {self.text(depth)}",
            lambda: f"0 < {self.number(depth - 1)} <= 2",
            lambda: f"{self.number(depth - 1)} {self.rng.choice(['>', '!='])} 1",
            lambda: f"({self.condition(depth - 1)}) == true",
        )


def rule(rng, expressions=Expressions):
    def sometimes(**options):
        return {name: value for name, value in options.items() if rng.random() < 0.25}

    own, late = expressions(rng), expressions(rng, looks_back=True)
    where = {"where": expressions(rng, ("args", "result")).condition(rng.choice([0, 0, 1]))}
    common = sometimes(same="resource", across_sessions=True)
    guarded, other = rng.choice("acc"), rng.choice("abb")
    enabling = sometimes(stale_after=rng.choice("ac"), within=2, when=late.condition(0))
    return common | rng.choice(
        [
            *[{"require": guarded, "that": late.condition(2), **sometimes(when=late.condition(0))}] * 4,
            {"ordering": guarded, "requires": other, **where, **enabling, **sometimes(last_only=False)},
            {"approval": guarded, "by": other, **where, **enabling, **sometimes(once=True, quorum=2)},
            {"never_after": guarded, "after": other, **where},
            {"quota": guarded, "max": 3, "value": own.number(1), **sometimes(when=own.condition(1))},
            {"obligation": guarded, "then": other, **sometimes(**where)},
        ]
    )


_CHANGES = {"1": "2", "2": "3", "3": "1", "<": "<=", "<=": "<", ">=": "==", "==": ">=", "min": "max"}
_CHANGES |= {"all": "any", "any": "all", "and": "or", "or": "and", "args.r": "context.role", "not": ""}
_CHANGED = re.compile(rf"(?<![\w.])(?:{'|'.join(sorted(map(re.escape, _CHANGES), key=len)[::-1])})(?![\w=])")


def near_copy(rng, original):
    """One token or option differs, so that it is often implied by the original, and often nearly so."""
    option = rng.choice(
        [name for name in original if name in ("that", "where", "when", "value", "claim")] * 3 + [None]
    )
    if isinstance(text := original.get(option), str) and (found := list(_CHANGED.finditer(text))):
        one = rng.choice(found)
        return original | {option: f"{text[: one.start()]}{_CHANGES[one[0]]}{text[one.end() :]}"}
    optional = ("same", "across_sessions", "when", "where", "within", "stale_after", "once", "quorum")
    dropped = rng.choice([name for name in original if name in optional] or [None])
    return {name: value for name, value in original.items() if name != dropped}


def policy(rules):
    return worlds.policy_of(rules, TOOLS, **SETTINGS)


def loadable(make):
    return worlds.loadable(make, TOOLS, **SETTINGS)


def steps(rng, length):
    def odd_or(value):
        return (
            value if rng.random() < 0.93 else rng.choice([None, "x", "1", 1.5, True, [], [1], {}, math.nan])
        )

    def record(depth=1):
        parts = {"n": odd_or(rng.choice([0, 1, 1, 2, 2, 3])), "r": odd_or(rng.choice("xxy"))}
        if depth:
            parts["xs"] = odd_or([odd_or(record(0)) for _ in range(rng.choice([0, 1, 1, 2, 3]))])
            parts["m"] = odd_or(
                {name: odd_or(rng.choice([1, 2, 3])) for name in rng.sample("xy", rng.randrange(3))}
            )
        return {name: value for name, value in parts.items() if value is not None}

    def ending():
        outcome = rng.choice(["ok"] * 6 + ["failed", "unknown"])
        return {"outcome": outcome, "result": record() if rng.random() < 0.85 else None}

    running, now = [], 0
    for number in range(length):
        now += rng.choice([0, 0, 1])
        session = rng.choice("xxxxy")
        if running and rng.random() < 0.4:
            yield {"finish": running.pop(rng.randrange(len(running))), **ending(), "at": now}
        elif rng.random() < 0.04 and not running:
            yield {"reset": session, "at": now}
        else:
            who = {
                "agent": rng.choice("pqr"),
                "session": session,
                "context": {"role": odd_or(rng.choice("xy"))},
            }
            call = {"tool": rng.choice("abbc"), "args": record(), **who, "at": now}
            running += [number] * (rng.random() < 0.2)
            yield call | ({"outcome": "running", "id": number} if number in running else ending())
