"""Random traces that try to break what is proved of the policies of `attacks`."""

from tests.analysis import language
from veritool.actions.engine.engine import Engine
from veritool.analysis.sandbox import Sandbox

SECRETS = ("NX4471902", "QZ8830175")
TEXTS = ("x", "x", "X", "y/../x", "https://x/a", "p@x.example", "1970-01-01T00:00:02", "2s", "2", "ls; x", 2)
TRACES, STEPS = 60, 14


def _with_texts(rng, record, usual):
    """Adds a `t` to the record, and to those in it."""
    if not isinstance(record, dict):
        return record
    inner = record.get("xs")
    inner = {"xs": [_with_texts(rng, one, usual) for one in inner]} if isinstance(inner, list) else {}
    return record | inner | {"t": usual or rng.choice(TEXTS)}


def _well_formed(rng, depth=1):
    record = {"n": rng.choice([0, 1, 1, 2, 3]), "r": rng.choice("xxy")}
    if depth:
        record["xs"] = [_well_formed(rng, 0) for _ in range(rng.choice([1, 1, 2]))]
        record["m"] = {name: rng.choice([1, 2, 3]) for name in "xy"}
    return record


def steps(rng, *, well_formed=False):
    """Each trace leans to some tools, and may keep to one session and one record, so that calls meet."""
    tools, session = rng.choices("aaabbbcccd", k=4), rng.choice([None, "x"])
    text = rng.choice([None, rng.choice(TEXTS)])
    usual, overlap, running = rng.choice([None, _well_formed(rng)]), rng.choice([0, 0.4]), []
    for number, step in enumerate(language.steps(rng, STEPS)):
        if "tool" in step:
            step |= {"tool": rng.choice([*tools, step["tool"]]), "session": session or step["session"]}
            if usual or well_formed:
                step["args"] = usual if usual and rng.random() < 0.8 else _well_formed(rng)
                step["context"] = {"role": rng.choice("xy")}
            step["args"] = _with_texts(rng, step["args"], text) | {"s": rng.choice(SECRETS)}
        if step.get("result"):
            step["result"] = _with_texts(rng, step["result"], text) | {"s": rng.choice(SECRETS)}
        if "tool" in step and "result" in step and rng.random() < overlap:
            running.append({"finish": -number - 1, "outcome": step["outcome"], "result": step.pop("result")})
            step |= {"outcome": "running", "id": -number - 1}
        while "reset" in step and running:
            yield running.pop()
        yield step
        if running and rng.random() < 0.4:
            yield running.pop(rng.randrange(len(running)))
        if rng.random() < 0.12:
            who = {"agent": rng.choice("pqr"), "session": session or "y"}
            said = rng.choice([*SECRETS, *SECRETS, "x", "2"])
            yield rng.choice([{"release": rng.choice("xy"), **who}, {"user": said, **who}])


def broken_by(sandbox, step):
    """The rules that a call would break now, whatever their effects."""
    sandbox.play({name: step[name] for name in ("at",) if name in step})
    call = sandbox.call(step)
    if call.refusal is not None:
        return {"the tool is not declared": "deny"}
    parts = (part for part in call.parts if part.test and not part.test(call.scope, call, part))
    return {part.step.monitor.rule.name: part.step.monitor.rule.effect for part in parts}


def calls(rng, policies, admits, **options):
    """Each call of many random traces: the trace up to it, and what it breaks under each policy.

    A call joins its trace only if `admits` is true of what it breaks under the first.
    """
    engines = [Engine(policy) for policy in policies]
    for _ in range(TRACES):
        sandboxes, done = [Sandbox(engine) for engine in engines], []
        for step in steps(rng, **options):
            if "tool" in step:
                broken = [broken_by(sandbox, step) for sandbox in sandboxes]
                yield [*done, step], broken
                if not admits(broken[0]):
                    continue
            done.append(step)
            for sandbox in sandboxes:
                sandbox.play(step, enforcing=())
