import json

import jsonschema
from hypothesis import given
from hypothesis import strategies as st

from veritool import TOOL_SPEC, BoundTool, GroundedReasoner, openai_tool_spec, run_tool, verify_relation

FACTS = [["a", "parent", "b"], ["b", "parent", "c"]]
CLAIM = {"subject": "a", "relation": "parent", "object": "c"}
scalars = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["", "a", "parent", "[", "\ud800"])
)
json_values = st.recursive(scalars, lambda inner: st.lists(inner, max_size=4), max_leaves=8)


def test_a_call_that_fits_the_spec_runs():
    arguments = {"facts": FACTS, **CLAIM}
    jsonschema.validate(arguments, TOOL_SPEC["input_schema"])
    assert openai_tool_spec()["function"]["parameters"] == TOOL_SPEC["input_schema"]
    result = run_tool(json.dumps(arguments))
    assert (result["grounded"], result["proof"], result["status"]) == (True, ["a", "b", "c"], "unknown")
    assert "nothing mentions 'z'" in run_tool({**arguments, "relation": None, "object": "z"})["reason"]


def test_malformed_facts_are_reported_and_the_rest_used():
    result = verify_relation([FACTS[0], ["b", "parent"], None, FACTS[1]], "a", "parent", "c")
    assert result["grounded"] and result["skipped_facts"] == 2
    assert result["malformed_facts"][0] == "fact 2: expected (subject, relation, object), not ('b', 'parent')"


@given(json_values | st.fixed_dictionaries(dict.fromkeys(["facts", *CLAIM], json_values)))
def test_no_call_raises(arguments):
    result = json.loads(json.dumps(run_tool(arguments)))
    assert result["grounded"] == (result["proof"] is not None)


def test_the_bound_tool_uses_the_applications_facts_and_rules_only():
    reasoner = GroundedReasoner()
    tool = BoundTool(reasoner)
    assert "facts" not in tool.openai_spec["function"]["parameters"]["properties"]
    refused = tool.run({"facts": FACTS, **CLAIM})
    assert not refused["grounded"] and "application's own facts" in refused["error"]
    assert tool.run({"subject": "a", "object": "c"})["error"] == "missing argument: relation"
    reasoner.add_facts(FACTS)
    reasoner.add_rules("grand(X, Z) :- parent(X, Y), parent(Y, Z).")
    result = tool.run({**CLAIM, "relation": "grand"})
    assert result["grounded"] and "parent(b, c)  [fact]" in result["derivation"]


def test_a_weight_too_large_for_a_float_is_only_a_malformed_fact():
    result = verify_relation([["a", "r", "b", 10**400], ["a", "r", "c"]], "a", "r", "c")
    assert result["grounded"] and result["skipped_facts"] == 1
