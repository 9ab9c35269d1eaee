import enum
import json
import unicodedata
import uuid
from collections import namedtuple
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Annotated, Unpack
from urllib.parse import urlparse

import pytest
from pydantic import (
    AliasPath,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    RootModel,
    Secret,
    SecretStr,
    StringConstraints,
    TypeAdapter,
    create_model,
    validate_call,
)
from typing_extensions import TypedDict

from veritool import Blocked, PolicyError, ProvenanceInvariant, QuotaInvariant, RequireInvariant, Verifier
from veritool.guard.schemas import as_received, as_sent

ID = uuid.UUID("5b0c7f4e-91aa-4c1d-8e52-0d6f3a9b7c21")
Mail = namedtuple("Mail", "to bcc")
Colour = enum.Enum("Colour", {"RED": "red"})


class Line(BaseModel):
    sku: int
    gift: bool = False


@dataclass
class Card:
    number: str


def policy(*rules, tools=("t",), **top):
    return Verifier.from_policy({"tools": {name: {} for name in tools}, "rules": list(rules), **top})


def truth(condition, **args):
    """True, False or None for undefined."""
    holds, fails = (
        bool(policy({"require": "t", "that": c}).check("t", args)) for c in (condition, f"not ({condition})")
    )
    return None if holds == fails else holds


@pytest.mark.parametrize(
    ("hint", "sent", "received"),
    [
        (int, "07", 7),
        (int, "7.00", 7),
        (float, " 7.5", 7.5),
        (bool, "yes", True),
        (str, "07", "07"),
        (int | str, "07", "07"),
        (int | None, "07", 7),
        (str | float, "007", "007"),
        (Decimal, "07.50", "07.50"),
        (uuid.UUID, ID.hex.upper(), str(ID)),
        (uuid.UUID | None, f"{{{ID}}}", str(ID)),
        (list[int], '["07"]', [7]),
        (list[Line], ['{"sku": "07"}'], [{"sku": 7, "gift": False}]),
        (dict[str, int], '{"a": "1"}', {"a": 1}),
        (int, "seven", "seven"),
    ],
)
def test_a_schema_converts_as_pydantic_does(hint, sent, received):
    about = TypeAdapter(hint).json_schema()
    schema = {"$defs": about.pop("$defs", {}), "properties": {"x": about}}
    assert as_received({"x": sent}, schema) == {"x": received}
    assert policy().check("t", {"x": sent}, schema=schema).args == {"x": received}


@pytest.mark.parametrize("decorate", [validate_call, lambda function: function])
@pytest.mark.parametrize(
    ("hint", "spellings"),
    [
        (int, [7, "07", "7.00"]),
        (Decimal, [7.5, "7.50"]),
        (uuid.UUID, [ID, ID.hex, str(ID).upper()]),
        (list[int], [[7], ["07"], "[7]"]),
    ],
)
def test_spellings_of_one_annotated_value_are_one_key(decorate, hint, spellings):
    def t(order: hint):
        return "ran"

    v = policy({"quota": "t", "max": 1, "same": "args.order"})
    wrapped = v.wrap(decorate(t))
    assert wrapped(spellings[0]) == "ran"
    for spelling in spellings:
        assert not v.check("t", {"order": spelling})
        with pytest.raises(Blocked):
            wrapped(spelling)


def test_a_validators_change_is_what_rules_see():
    @validate_call
    def t(to: Annotated[str, StringConstraints(to_lower=True, strip_whitespace=True)]):
        return to

    with pytest.raises(Blocked):
        policy({"require": "t", "that": "args.to != 'eve'"}).wrap(t)(" EVE ")


def test_text_that_a_plain_function_would_take_for_true_is_not_false():
    def t(force: bool):
        return bool(force)

    with pytest.raises(Blocked):
        policy({"require": "t", "that": "args.force == false"}).wrap(t)("false")


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (HttpUrl("https://example.org/a"), "https://example.org/a"),
        (urlparse("https://example.org/a"), "https://example.org/a"),
        (SecretStr("hunter2"), "hunter2"),
        (Mail("ann", "eve"), {"to": "ann", "bcc": "eve"}),
        (SimpleNamespace(to="ann"), {"to": "ann"}),
        (RootModel[list[str]](["ann"]), ["ann"]),
        (Colour.RED, "red"),
        (PurePosixPath("/srv/app"), "/srv/app"),
        (unicodedata.normalize("NFD", "José"), "José"),
        ({unicodedata.normalize("NFD", "é"): 1}, {"é": 1}),
    ],
)
def test_a_typed_value_is_read_by_its_content(typed, plain):
    v = policy({"quota": "t", "max": 1, "same": "args.x"})
    assert v.begin("t", {"x": typed})
    assert not v.check("t", {"x": plain})
    assert truth("fields(args.a, 'x') == fields(args.b, 'x')", a={"x": typed}, b={"x": plain})


def test_a_secret_is_read_and_never_shown():
    v = policy({"require": "t", "that": "len(args.key) > 8"})
    assert v.begin("t", {"key": SecretStr("long-hunter2")})
    assert "hunter2" not in str(v.check("t", {"key": SecretStr("hunter2")}).as_dict()) + str(v.history())


@pytest.mark.parametrize(
    "rule", [{"provenance": "t", "values": "lower(args.key)"}, {"entailed": "t", "claim": "known(args.key)"}]
)
def test_what_is_made_from_a_secret_is_not_shown_either(rule):
    decision = policy(rule, facts="known(a).").check("t", {"key": SecretStr("hunter2")})
    assert not decision and "hunter2" not in str(decision.as_dict())


def test_a_number_too_long_to_print_gets_a_plain_denial():
    decision = policy({"monotonic": "t"}).check("t", {"value": 10**5000, "counts": {10**5000: 1}})
    assert "over 400 digits" in json.dumps(decision.as_dict()) and decision.violations[0].kind == "monotonic"


NFD = unicodedata.normalize("NFD", "José")


@pytest.mark.parametrize(
    ("condition", "x", "expected"),
    [
        ("has(args.x.a)", [{"a": 1}, {"a": []}], True),
        ("has(args.x.a)", [{"b": 1}], False),
        ("has(args.x.a)", [], False),
        ("has(args.x.a)", [{"a": 1}, {}], None),
        ("has(args.x.a.b)", [{"a": []}, {"a": [{"c": 1}]}], False),
        ("has(args.x)", [], True),
        ("has(args.x[0].a)", [{"a": 1}, {}], True),
        ("has(args.x.a)", "plain words", False),
        ("has(args.x.title)", "plain words", False),
        ("has(args.x.a)", "[urgent] words", False),
        ("has(args.x.a)", '{"a": 1}', None),
        ("has(args.x.a)", " {'a': 1}", None),
        ("has(args.x.a)", '"{\\"a\\": 1}"', None),
        ("has(args.x.a)", ['{"a": 1}'], None),
        ("has(args.x.a.b)", '[{"a": {"b": 1}}]', None),
        ("has(args.x.a)", '{"a": 1', None),
        ("has(args.x.a)", "{name} is here", False),
        ("has(args.x.a[0].cc)", [{"a": [{}]}, {"a": [{"cc": "eve"}]}], None),
        ("has(args.x.a[0])", [{"a": [1]}, {}], None),
        ("has(args.x.copy)", Line(sku=1), False),
        ("len(fields(args, 'bcc')) == 0", SecretStr('{"bcc": "eve"}'), None),
        ("has(args.x[0])", '["a"]', None),
        ("has(args.x.a)", iter([{"a": 1}]), None),
        ("len(fields(args, 'bcc')) == 0", '{"b\\u0063c": "eve"}', None),
        ("len(fields(args, 'bcc')) == 0", '{"to": "ann"}', True),
        ("len(fields(args, 'bcc')) == 0", Mail("ann", "eve"), False),
        ("args.x[1] == 'eve' and args.x.bcc == 'eve' and 'eve' in args.x", Mail("ann", "eve"), True),
        ("args.x in ['José'] and len(args.x) == 4 and matches(args.x, 'é$') and 'é' in args.x", NFD, True),
        (f"args.x == '{NFD}' and lower(args.x) == 'josé'", "José", True),
        ("has(args.x['José'])", {NFD: 1}, True),
        ("path(args.x) == '/out'", "/work/a\\b/../../out", True),
    ],
)
def test_a_condition_sees_all_or_is_undefined(condition, x, expected):
    assert truth(condition, x=x) is expected


@pytest.mark.parametrize(
    "slip",
    [
        {"rules": [{"provenance": "pay", "values": "args.recipent"}]},
        {"rules": [{"require": "pay", "that": "not has(args.recipent)"}]},
        {"rules": [{"quota": "pay", "max": 1, "when": "has(args.recipent)"}]},
        {"rules": [{"never_after": "other", "after": "pay", "same": "args.recipent"}]},
        {"rules": [{"require": "other", "that": "not has(latest(pay).args.recipent)"}]},
        {"rules": [{"provenance": ["pay", "other"], "values": "args.recipent"}]},
        {"tools": {"pay": {"redact": "recipent"}}},
        {"tools": {"pay": {"resource": "args.recipent"}}},
    ],
)
def test_a_misspelt_argument_is_refused_with_the_nearest_name(slip):
    def pay(recipient, card: Card):
        pass

    v = Verifier.from_policy({"tools": {"pay": {}, "other": {}}, **slip})
    schema = {"properties": {"recipient": {}, "card": {}}}
    assert "did you mean 'recipient'" in v.check("pay", {"recipient": "ann"}, schema=schema).reason
    for declare in (lambda: v.wrap(pay), lambda: v.check_schemas({"pay": schema})):
        with pytest.raises(PolicyError, match="did you mean 'recipient'"):
            declare()


def test_a_slip_is_found_in_a_later_rule_a_nested_name_and_the_top_level_redact():
    def t(card: Card, password):
        pass

    v = policy()
    v.wrap(t)
    with pytest.raises(PolicyError, match="did you mean 'number'"):
        v.add_invariant(ProvenanceInvariant("t", "args.card.numbr"))
    with pytest.raises(Blocked, match="did you mean 'password'"):
        policy(redact="pasword").wrap(t)(Card("1"), "x")


def test_an_argument_that_another_of_the_rules_tools_has_is_no_slip():
    v = policy({"provenance": ["t", "u"], "values": ["args.to", "args.url"]}, tools="tu", redact="url")
    assert v.wrap(lambda to=None: "ran", "t")() == v.wrap(lambda url=None: "ran", "u")() == "ran"
    assert policy({"provenance": "t", "values": "args.cc"}).wrap(lambda **fields: "ran", "t")() == "ran"


def test_a_functions_number_or_text_is_not_taken_for_a_decimal():
    def t(x: float | str):
        return x

    v = policy()
    v.wrap(t)("1.10")
    assert v.history()[0].args == {"x": "1.10"}


class Letter(BaseModel):
    recipient: str = Field(alias="to")

    @property
    def domain(self):
        return self.recipient.partition("@")[2]


@pytest.mark.parametrize("decorate", [validate_call, lambda function: function])
@pytest.mark.parametrize("given", [{"to": "eve"}, Letter(to="eve")])
@pytest.mark.parametrize(
    "values", ["args.letter.to", "args.letter.recipient", "fields(args, '^to$')", "fields(args, 'recipient')"]
)
def test_a_wrapped_functions_field_is_found_under_either_name(decorate, given, values):
    def t(letter: Letter | None):
        return "ran"

    v = policy({"provenance": "t", "values": values})
    wrapped = v.wrap(decorate(t))
    with pytest.raises(Blocked):
        wrapped(given)
    v.user_message("Write to eve.")
    assert wrapped(given) == "ran"


def test_a_field_has_one_name_in_a_policy_and_a_property_is_no_slip():
    def t(letter: Letter):
        return "ran"

    with pytest.raises(PolicyError, match="lacks it"):
        policy({"provenance": "t", "values": ["args.letter.to", "args.letter.recipient"]}).wrap(t)
    assert policy({"require": "t", "that": "args.letter.domain == 'b'"}).wrap(t)(Letter(to="a@b")) == "ran"


def test_a_provenance_rule_that_asks_has_may_cover_a_tool_without_its_values():
    v = policy({"provenance": ["t", "u"], "values": "args.to", "when": "has(args.to)"}, tools="tu")
    assert v.wrap(lambda to=None: "ran", "t")() == v.wrap(lambda body: "ran", "u")("x") == "ran"


class Options(TypedDict):
    x: int


def test_keywords_a_config_and_a_default_factory_are_read_as_validate_call_reads_them():
    def keywords(**given: int): ...
    def unpacked(**given: Unpack[Options]): ...
    def text(x: str): ...
    def listed(x: list[int] = Field(default_factory=lambda: [7])): ...  # noqa: B008

    lower = validate_call(config=ConfigDict(str_to_lower=True))
    for function, first, second in [
        (validate_call(keywords), {"x": "07"}, 7),
        (validate_call(unpacked), {"x": "07"}, 7),
        (lower(text), {"x": "Bob"}, "BOB"),
        (validate_call(listed), {}, [7]),
    ]:
        wrapped = policy({"quota": "t", "max": 1, "same": "args.x"}).wrap(function, "t")
        wrapped(**first)
        with pytest.raises(Blocked):
            wrapped(x=second)


@pytest.mark.parametrize(
    ("format_", "given", "sent"),
    [
        ("uri", "https://a.example\\@b.example/x", "https://a.example/@b.example/x"),
        ("password", "hunter2", "hunter2"),
        ("date-time", "2026-01-02T03:04:00Z", "2026-01-02T03:04:00Z"),
        ("duration", "PT60M", "PT60M"),
        ("decimal", "7.50", "7.50"),
    ],
)
def test_a_tool_is_sent_json_that_means_what_rules_saw(format_, given, sent):
    schema = {"properties": {"x": {"type": "string", "format": format_}}}
    assert as_sent({"x": given}, schema) == {"x": sent}
    assert as_received({"x": given}, schema) == as_received({"x": sent}, schema)


class Login(BaseModel):
    model_config = ConfigDict(populate_by_name=True)
    password: SecretStr = Field(alias="pass")


@pytest.mark.parametrize(("hint", "given"), [(list[SecretStr], "hunter2"), (Login, {"password": "hunter2"})])
def test_a_secret_is_not_kept_where_a_schema_does_not_expect_it(hint, given):
    v = policy()
    assert v.begin("t", {"x": given}, schema={"properties": {"x": TypeAdapter(hint).json_schema()}})
    assert "hunter2" not in str(v.history())


def test_a_secret_of_any_type_is_not_kept():
    def t(pin: Secret[int]): ...

    v = policy()
    v.wrap(t)(48151623)
    assert "48151623" not in str(v.history())


def test_a_secret_in_arguments_that_are_refused_is_not_kept():
    @validate_call
    def t(keys: list[SecretStr]): ...

    v = policy()
    with pytest.raises(ValueError, match="validation error"):
        v.wrap(t)(["hunter2", None])
    assert "hunter2" not in str(v.history())


@pytest.mark.parametrize("durable", [False, True])
@pytest.mark.parametrize(
    ("hint", "first", "second"),
    [
        (Decimal, "7.50", "07.5"),
        (set[int], [2, 1], [1, 2]),
        (dict[int, int], {"07": 1}, {"7": 1}),
        (datetime, "2026-01-02T04:00+01:00", "2026-01-02T03:00Z"),
    ],
)
def test_a_rule_that_is_added_later_finds_a_respelt_value_under_its_key(
    durable, hint, first, second, tmp_path
):
    v = Verifier(store=tmp_path / "s.db") if durable else Verifier()
    v.register_tool("t")
    schema = {"properties": {"x": TypeAdapter(hint).json_schema()}}
    v.finish(v.begin("t", {"x": first}, schema=schema))
    v.add_invariant(QuotaInvariant("t", max=1, same="args.x"))
    assert not v.check("t", {"x": first}, schema=schema) and not v.check("t", {"x": second}, schema=schema)


def test_a_secret_that_is_given_again_as_text_stays_a_secret(tmp_path):
    first, second = (Verifier.from_policy({"tools": {"t": {}}}, store=tmp_path / "s.db") for _ in range(2))
    schema = {"properties": {"x": {"type": "string", "format": "password"}}}
    first.begin("t", {"x": "hunter2"}, schema=schema, id="a", lease="1h")
    second.finish("a", "logged in with hunter2", args={"x": "hunter2"})
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.glob("s.db*") if file.is_file())


def test_changing_a_decisions_arguments_changes_no_history():
    v = policy({"require": "u", "that": "args.n <= latest(t).args.n"}, tools="tu")
    decision = v.begin("t", {"n": 10})
    v.finish(decision, "quoted")
    decision.args["n"] = 1000
    assert not v.check("u", {"n": 1000}) and v.history()[0].args == {"n": 10}


class Postcard(BaseModel):
    recipient: str = Field(alias="to")
    copy_to: str | None = Field(None, validation_alias=AliasPath("others", "cc"))


@dataclass
class Tag:
    recipient: Annotated[str, Field(alias="to")]


def told_of_ann(values):
    v = Verifier()
    v.register_tool("send")
    v.add_invariant(ProvenanceInvariant("send", values=values))
    v.user_message("Write to ann@corp.com")
    return v


@pytest.mark.parametrize(
    ("values", "make"),
    [
        ("args.mail.to", lambda to: Postcard(to=to)),
        ("args.mail.recipient", lambda to: Postcard(to=to)),
        ("args.mail.to", Tag),
        ("args.mail.all.to", lambda to: {"all": [Postcard(to=to)]}),
        ("fields(args, '^to$')", lambda to: Postcard(to=to)),
        ("args.mail.others.cc", lambda to: Postcard(to="bob@corp.com", others={"cc": to})),
    ],
)
def test_an_alias_hides_nothing_in_a_model_that_no_annotation_announces(values, make):
    v = told_of_ann(values)
    for _ in range(2):  # a tool's later calls take a shorter way
        assert v.check("send", {"mail": make("ann@corp.com")})
        assert not v.check("send", {"mail": make("eve@evil.example")})
    send = v.wrap(lambda mail: mail, "send")
    assert send(given := make("ann@corp.com")) is given
    with pytest.raises(Blocked, match="eve@"):
        send(make("eve@evil.example"))


def test_a_value_at_an_alias_path_is_its_fields():
    def send(mail: Postcard): ...

    send = told_of_ann("args.mail.copy_to").wrap(send)
    send({"to": "x"})
    send({"to": "x", "others": {"cc": "ann@corp.com"}})
    for more in ({}, {"copy_to": "ann@corp.com"}):
        with pytest.raises(Blocked):
            send({"to": "x", "others": {"cc": "eve@evil.example"}, **more})


@pytest.mark.parametrize(
    ("hint", "value"),
    [(list[str], ["made-up-1"]), (Postcard, {"to": "made-up-1"}), (dict, {"a": "made-up-1"})],
)
def test_a_list_or_a_model_in_a_secret_type_is_not_kept(hint, value):
    def login(key: Secret[hint] | None): ...

    v = Verifier()
    v.tool()(login)(value)
    assert "login" in str(v.history()) and "made-up" not in str(v.history())


def test_rules_that_come_between_the_tools_are_checked_against_later_ones():
    v = Verifier()
    v.tool("look", action="read")(lambda order: None)
    v.tool("pay")(lambda amount: None)
    v.add_invariant(RequireInvariant("pay", that="latest(read).args.order > 0"))
    v.tool("other")(lambda orders: None)
    with pytest.raises(PolicyError, match=r"args\.order, but find lacks it"):
        v.tool("find", action="read")(lambda orders: None)
    with pytest.raises(PolicyError, match="'order' of peek, which is redacted"):
        v.register_tool("peek", action="read", redact="order")


AT_A_PATH = Field(validation_alias=AliasPath("others", "cc"))


class Copies(TypedDict, total=False):
    copy_to: Annotated[str, AT_A_PATH]


@validate_call
def by_parameter(copy_to: Annotated[str | None, AT_A_PATH] = None, **more):
    return copy_to


@validate_call
def by_default(copy_to: str | None = Field(None, validation_alias=AliasPath("others", "cc")), **more):
    return copy_to


@validate_call
def by_keywords(**copies: Unpack[Copies]):
    return copies.get("copy_to")


@pytest.mark.parametrize("function", [by_parameter, by_default, by_keywords])
@pytest.mark.parametrize("values", ["args.copy_to", "fields(args, '^cc$')", "fields(args, 'copy_to')"])
def test_a_parameter_is_followed_to_its_alias_path(function, values):
    send = told_of_ann(values).wrap(function, "send")
    assert send() is None and send(others=(given := {"cc": "ann@corp.com"})) == "ann@corp.com"
    assert given == {"cc": "ann@corp.com"}
    for more in ({}, {"copy_to": "ann@corp.com"}):
        with pytest.raises(Blocked):
            send(others={"cc": "eve@evil.example"}, **more)


def test_a_rule_names_the_parameter_and_not_its_alias_path():
    with pytest.raises(PolicyError, match=r"args\.others\.cc, but send lacks it.*copy_to"):
        told_of_ann("args.others.cc").wrap(by_parameter, "send")


def test_a_secret_is_not_kept_at_its_alias_path(tmp_path):
    class Login(BaseModel):
        key: Annotated[SecretStr, AT_A_PATH]

    def login(nested: Login, **more: Unpack[TypedDict("More", {"key": Annotated[SecretStr, AT_A_PATH]})]): ...

    v = Verifier(store=tmp_path / "state.db")
    v.tool()(login)({"others": {"cc": "made-up-1"}}, others={"cc": "made-up-2"})
    v.tool("send", redact="copy_to")(by_parameter)(others={"cc": "made-up-3", "bcc": "shown"})
    assert "shown" in str(v.history()) and "made-up" not in str(v.history())


@pytest.mark.parametrize("mark", [{"writeOnly": True}, {"format": "password"}])
@pytest.mark.parametrize(
    ("hint", "value"),
    [
        (Secret[str], "made-up-77123"),
        (Secret[int], 77123),
        (Secret[int] | None, 77123),
        (Secret[list[int]] | None, [77123]),
        (Secret[Letter], {"to": "77123"}),
    ],
)
def test_a_schema_alone_marks_a_secret(tmp_path, mark, hint, value):
    schema = create_model("Login", key=(hint, Field(json_schema_extra=mark))).model_json_schema()
    v = Verifier(store=tmp_path / "state.db")
    v.register_tool("login")
    v.finish(decision := v.begin("login", {"key": value}, schema=schema))
    assert "login" in str(v.history()) and "77123" not in str(v.history()) + str(decision.as_dict())
