import pytest
from hypothesis import example, given
from hypothesis import strategies as st

pytestmark = pytest.mark.frameworks

NAMES = st.sampled_from("ab")
TYPES = st.sampled_from(["string", "integer", "number", "boolean", "object", ["string", "null"]])
PROPERTIES = st.booleans() | st.fixed_dictionaries(
    {"type": TYPES}, optional={"default": st.just(1), "enum": st.just(["x"]), "minimum": st.just(1)}
)
SCHEMAS = st.fixed_dictionaries(
    {"properties": st.dictionaries(NAMES, PROPERTIES, min_size=1)},
    optional={
        "type": st.sampled_from(["object", "array"]),
        "required": st.lists(NAMES, unique=True),
        "additionalProperties": st.booleans(),
        "minProperties": st.just(2),
    },
)
VALUES = ["", "x", 0, 1, 1.0, 0.5, True, None, [], {}]
ARGUMENTS = [{}, *({name: value} for name in "abc" for value in VALUES)]
ARGUMENTS += [{"a": a, "b": b} for a in VALUES for b in VALUES]


@given(SCHEMAS)
@example({"properties": {"a": {"type": "integer"}, "b": {"type": "number"}}, "required": ["b"]})
def test_it_accepts_only_what_the_validator_does(schema):
    from jsonschema import Draft202012Validator

    from veritool.integrations.mcp.plain_schema import PlainSchema

    plain = PlainSchema.of(schema)
    assert all(map(Draft202012Validator(schema).is_valid, filter(plain.fits, ARGUMENTS) if plain else ()))


def test_it_accepts_a_plain_call():
    from veritool.integrations.mcp.plain_schema import PlainSchema

    schema = {"type": "object", "title": "T", "properties": {"a": {"type": "string", "title": "A"}}}
    assert PlainSchema.of(schema | {"required": ["a"]}).fits({"a": "x"})
