"""`constants`, `let`, `timezone` and `include`, and the limit on an expression's work."""

from decimal import Decimal

import pytest

from veritool import PolicyError, QuotaInvariant, RequireInvariant, Verifier, load_policy
from veritool.actions.language import evaluation
from veritool.actions.policy.policy_file import parse_policy
from veritool.store.durable.log.content import Content

TOOLS = "version: 1\ntools: {look: {resource: args.id}, make: {resource: result.id}, pay: {}}\n"


def rule(that):
    return f"rules:\n- require: pay\n  that: {that}\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("constants: {limit: 5}\n" + rule("args.n < limt"), "6: .*did you mean 'limit'"),
        ("constants: {limit: {gold: 5}}\n" + rule("args.n < limit.glod"), "6: .*did you mean 'gold'"),
        ("constants: {limit: 5}\nrules:\n- quota: pay\n  max: limt\n", "6: max: .*did you mean 'limit'"),
        ("constants: {limit: -5}\nrules:\n- quota: pay\n  max: limit\n", "6: max: limit: .*0 or more"),
        ("let:\n  a: 1\n  b: arg.n\n", "5: let: b: unknown name 'arg'; did you mean 'args'"),
        ("let:\n  a: 1\n  b: latest(lok).result\n", "5: unknown action 'lok'; did you mean 'look'"),
        ("let:\n  a: b + 1\n  b: a\n", "4: .*a uses b uses a"),
        ("let:\n  a: 1\n  b: 1 +\n", "5: let: b: this is not an expression"),
        ("constants: {a: 1}\nlet:\n  b: 1\n  a: 2\n", "6: let: 'a' is defined twice"),
        ("let: {a: 1}\n" + rule("true") + "  let: {a: 2}\n", "7: let: 'a' is defined twice"),
        ("constants:\n  a: 1\n  args: 2\n", "5: .*has a meaning of its own"),
        ("constants:\n  a-b: 1\n", "4: .*cannot be a name"),
        ("constants:\n  a: [1, null]\n", "4: .*got None"),
        ("timezone: Europe/Berln\n", "3: .*did you mean 'Europe/Berlin'"),
        (rule("now() < time('15/05/2024')"), "5: .*time cannot read"),
        (rule("duration('24 hrs') > 1"), "5: .*duration cannot read"),
        (rule("all(y > 0 for x in args.a)"), "5: .*unknown name 'y'"),
        (rule("all(x + 1 for x in args.a)"), "5: .*never true or false"),
        (rule("any(args for args in args.a)"), "5: .*cannot bind args"),
        (rule("latest(look, resorce=1).result"), "5: .*takes only `resource=`"),
        (rule("latest(pay, resource=1).result"), "5: .*pay, which has no resource"),
        (rule("happened(make, resource=1)"), "5: .*comes from its result"),
        (rule("happend(look)"), "5: .*did you mean 'happened'"),
        ("let: {t: now()}\nrules:\n- quota: pay\n  max: 1\n  value: t\n", "7: value: t reads `now`"),
        ("let: {n: 1}\n" + rule("n"), "6: that: n is never true or false"),
        ("rules:\n- never_after: pay\n  after: look\n  where: happened(look)\n", "6: where: .*`happened`"),
    ],
)
def test_a_slip_is_refused_at_its_line(text, message):
    with pytest.raises(PolicyError, match=f"p:{message}"):
        parse_policy(TOOLS + text, "p")


def test_names_that_double_at_each_step_are_refused():
    let = {"a0": "args.n"} | {f"a{n + 1}": f"a{n} + a{n}" for n in range(40)}
    verifier = Verifier(let=let)
    with pytest.raises(PolicyError, match="parts, with its `let` names written out"):
        verifier.add_invariant(RequireInvariant("pay", "a40 > 0"))


def verdict(that, args, **settings):
    verifier = Verifier(clock=lambda: 0, **settings)
    verifier.register_tool("pay")
    verifier.add_invariant(RequireInvariant("pay", that))
    assert Content.of(verifier.policy).load().rules[0].that == verifier.policy.rules[0].that
    return verifier.check("pay", args)


def test_a_variable_hides_a_name_and_captures_none():
    settings = {"constants": {"x": 1}, "let": {"one": "x"}}
    assert verdict("all(x > one for x in args.a) and x == 1", {"a": [2]}, **settings)


def test_constants_are_exact_and_may_be_patterns_or_have_any_keys():
    constants = {
        "fee": Decimal("0.1"),
        "word": "\bok\b",
        "by": {7: "a", True: "b", 2.5: "c"},
        "ratio": {"ratio": "x"},
    }
    that = "fee * 3 == 0.3 and matches(args.t, word) and by[args.n] == 'c' and ratio.ratio == 'x'"
    assert verdict(that, {"t": "it is ok", "n": "2.5"}, constants=constants)


def test_a_time_without_a_zone_is_in_that_of_the_policy():
    that = "time(args.t) == now()"
    assert verdict(that, {"t": "1970-01-01"}) and verdict(that, {"t": "1969-12-31 19:00"}, timezone="-05:00")
    assert verdict(that, {"t": "1970-01-01T00:00:00Z"}, timezone="Asia/Tokyo")
    assert verdict(that, {"t": "1970-01-01"}, timezone="Asia/Tokyo").reason.startswith(
        f"require pay: needs {that},"
    )


@pytest.mark.parametrize(
    "that", ["not has(args.m[args.k])", "not has(keys(args.n)[0])", "not has((1 if args.k else 2).a)"]
)
def test_what_cannot_be_worked_out_is_not_absent(that):
    assert "cannot tell" in verdict(that, {"m": {}, "n": 1}).reason


def test_the_work_of_an_expression_has_a_limit(monkeypatch):
    that, args = "not any(a == b for a in args.a for b in args.b)", {"a": [0] * 30, "b": [1] * 30}
    assert verdict(that, args)
    monkeypatch.setattr(evaluation, "MAX_STEPS", 500)
    meters, meter = [], evaluation._Meter
    monkeypatch.setattr(evaluation, "_Meter", lambda: meters.append(1) or meter())
    assert "over 500 elements, which is the limit" in verdict(that, args).reason
    assert len(meters) == 1  # the reason is worded without a second try
    monkeypatch.setattr(evaluation, "MAX_SECONDS", -1)
    assert "took over" in verdict(that, args).reason


@pytest.mark.parametrize(
    ("values", "args", "allowed"),
    [
        ("[r for r in args.to if r != 'me']", {"to": ["me"]}, True),
        ("[r for r in args.to if r != 'me']", {}, True),
        ("[r for r in args.to if r != 'me']", {"to": "eve"}, False),
        ("[r for r in args.to if r != 'me']", {"to": [5]}, False),
        ("[r.mail for r in args.to]", {"to": [{"mail": "eve"}, {}]}, False),
        ("{'a': args.a, 'b': args.b}", {"a": "eve"}, False),
        ("zip(args.a, args.b)", {"a": ["eve"]}, False),
        ("args.a if args.outside else []", {"a": "eve"}, False),
        ("lower(args.a) if args.outside else []", {"a": 5, "outside": False}, True),
    ],
)
def test_provenance_skips_only_what_is_absent(values, args, allowed):
    policy = {"tools": {"pay": {}}, "rules": [{"provenance": "pay", "values": values}]}
    assert Verifier.from_policy(policy).check("pay", args).allowed is allowed


def write(folder, **files):
    for name, text in files.items():
        (folder / name.replace("_", "/")).parent.mkdir(exist_ok=True)
        (folder / name.replace("_", "/")).write_text(text)
    return folder / "root"


def test_a_store_keeps_a_policy_with_its_includes_resolved(tmp_path):
    root = write(
        tmp_path,
        root="version: 1\ninclude: [lib/rules, lib/base]\nlet: {n: args.n}\n",
        lib_rules="include: base\n" + rule("n <= cap and args.code in codes and happened(look)"),
        lib_base="succeeded: result.ok\nredact: pin\n"
        "constants: {cap: 1e-1, codes: ['007', '1e3', 'no', 'null', \"é\\x85\"]}\n"
        "tools: {pay: {}, look: }\n",
    )
    policy, store = load_policy(root), tmp_path / "store.db"
    Verifier(policy=policy, store=store).begin("look", id="1")
    for name in "root", "lib/rules", "lib/base":
        (tmp_path / name).unlink()
    verifier = Verifier(store=store)
    assert verifier.finish("1", {"ok": True}) == "ok" and verifier.policy.redact == ("pin",)
    assert verifier.policy.rules[0].that == policy.rules[0].that
    assert [verifier.check("pay", {"n": n, "code": "1e3"}).allowed for n in (0.1, 0.11)] == [True, False]
    assert verifier.finish(verifier.begin("look"), {"ok": False}) == "failed"


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            "\ninclude: root\n",
            "other:2: include: a file cannot include itself: root includes other includes root",
        ),
        ("\ninclude: gone\n", "other:2: include: .*gone"),
        ("tools:\n  pay: {}\n", "root:3: the tool 'pay' is declared twice"),
        ("constants: {cap: 2}\n", "root:4: constants: 'cap' is defined twice"),
        ("\ntimezone: Asia/Tokyo\n", "other:2: timezone: the policy that includes this file has UTC"),
        ("\nconsent_within: 1m\n", "other:2: consent_within: only that of the outermost file"),
        (rule("args.n < cop"), "other:3: .*did you mean 'cap'"),
        ("rule: []\n", "other:1: .*did you mean 'rules'"),
    ],
)
def test_a_slip_in_an_included_file(tmp_path, other, message):
    root = write(
        tmp_path, root="version: 1\ninclude: other\ntools: {pay: {}}\nconstants: {cap: 1}\n", other=other
    )
    with pytest.raises(PolicyError, match=message):
        load_policy(root)


def test_a_limit_a_window_and_a_quorum_may_name_a_constant():
    rules = "rules: [{quota: pay, max: %s, within: %s}, {approval: make, by: look, quorum: %s}]\n"
    constants = "constants: {limits: {pay: 2.5}, period: 1h, eyes: 2}\n"
    named = parse_policy(TOOLS + constants + rules % ("limits.pay", "period", "eyes"), "policy")
    written = parse_policy(TOOLS + rules % (2.5, "1h", 2), "policy")
    assert [rule.identity for rule in named.rules] == [rule.identity for rule in written.rules]

    v = Verifier(constants={"limit": 1})
    v.register_tool("pay")
    v.add_invariant(QuotaInvariant("pay", max="limit"))
    assert v.begin("pay").allowed and "limit of 1" in v.begin("pay").reason
    assert Content.of(v.policy).load().rules[0].max == 1
