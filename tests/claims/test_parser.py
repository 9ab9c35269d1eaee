from unittest import mock

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from veritool.claims import parser
from veritool.claims.parser import parse_atom, parse_claim, parse_rules
from veritool.claims.syntax import Atom, Rule, Var
from veritool.errors import InputError


@given(st.text(), st.lists(st.text(), max_size=3), st.booleans())
@example("0", [], True)
def test_any_atom_parses_back_from_its_text(predicate, args, negated):
    atom = Atom(predicate, tuple(args), negated)
    assert parse_claim(str(atom)) == parse_atom(str(atom)) == atom
    assert parse_rules(str(Rule(atom, (atom,)))) == [Rule(atom, (atom,))]


@given(st.text("pX_(),.:-\"'\\% \n1é", max_size=20))
def test_any_text_is_parsed_or_refused_with_a_place(text):
    try:
        rules = parse_rules(text)
    except InputError as error:
        assert error.line >= 1 and error.column >= 1
    else:
        assert parse_rules(" ".join(map(str, rules))) == rules


def outcome(text):
    try:
        return parse_rules(text)
    except InputError as error:
        return str(error)


names = st.sampled_from(
    ["p", "not", "note", "Q", "_", "7", "7a", "1.5", "-1", "é", '""', '" a:-b. "', '"a,)"']
)
atoms = st.builds(
    lambda sign, name, args, comma: sign + name + (f"({comma.join(args)})" if args else ""),
    st.sampled_from(["", "-"]),
    st.sampled_from(["p", "q_1", "Q", "note"]) | names,
    st.lists(st.sampled_from(["a", "12", '"New York"']) | names, max_size=3),
    st.sampled_from([",", ", ", " ,"]),
)
rule_texts = st.builds(
    lambda head, arrow, body, end: head + (arrow + ", ".join(body) if body else "") + end,
    atoms,
    st.sampled_from([":-", " :-\n"]),
    st.lists(atoms, max_size=2),
    st.sampled_from([".", ".\r\n", ". % p(a).\n", " "]),
)


@given(st.lists(rule_texts, max_size=3).map("".join))
@example('p(a).-q(" x ",7):--r,s.t(X).')
def test_plain_rules_are_read_as_the_general_parser_reads_them(text):
    quick = outcome(text)
    with mock.patch.object(parser._Parser, "plain_rules", lambda _: ()):
        assert quick == outcome(text)


def test_the_forms_of_a_term():
    atom = parse_atom("""P31(É, é, हिन्दी, 007, -1.5, 'it\\'s "so"', "50% off", _, _) % a comment""")
    assert atom.args[:7] == (Var("É"), "é", "हिन्दी", "007", "-1.5", 'it\'s "so"', "50% off")
    assert len(set(atom.variables)) == 3


def test_every_argument_of_a_claim_is_a_name():
    claim = parse_claim(""" -met(Ada Lovelace , O'Brien, #W-1, "a, b" ). """)
    assert claim == Atom("met", ("Ada Lovelace", "O'Brien", "#W-1", "a, b"), negated=True)


@pytest.mark.parametrize(
    ("text", "line", "column", "cause"),
    [
        ("p(a).\nq(X, Y) :- p(X).", 2, 6, "unsafe rule: the variable Y"),
        ("parent(Alice, bob).", 1, 8, 'write "Alice"'),
        ("p(_) :- q(_).", 1, 3, "unsafe"),
        ("p(a)\nq(b).", 2, 1, "expected ':-' or '.'"),
        ("p(a) :- q(a)\n\n", 1, 13, "the text ends"),
        ("p(X) :- q(X), not r(X).", 1, 15, "no 'not'"),
        ("p(X) :- q(X, Y), X != Y.", 1, 20, "no comparisons"),
        ('p("a).', 1, 3, "not closed"),
        ('p("C:\\dir").', 1, 3, "unknown escape"),
        ("p(f(a)).", 1, 4, "cannot have arguments"),
        ("p(a).\rq(b).\r\nr(X).", 3, 3, "unsafe"),
        ("¬flies(X) :- penguin(X).", 1, 1, "written -p(X)"),
        ("\u2212flies(X) :- penguin(X).", 1, 1, "written -p(X)"),
        ("\u2013flies(X) :- penguin(X).", 1, 1, "a denial with '-'"),
        ("p(X) :- q(X, Y), X≠Y.", 1, 19, "no comparisons"),
        ("p(a\uff0cb).", 1, 4, "ASCII punctuation"),
        ("p(a,).", 1, 5, "a constant or a variable"),
        ("p(X) :- " + ", ".join(["q(X)"] * 65) + ".", 1, 1, "64 atoms"),
    ],
)
def test_refusals_name_the_place_and_the_cause(text, line, column, cause):
    with pytest.raises(InputError) as refusal:
        parse_rules(text, file="my.rules")
    assert str(refusal.value).startswith(f"my.rules:{line}:{column}: ")
    assert cause in refusal.value.cause


@pytest.mark.parametrize(
    "text",
    ["", "p(a", "p(a, )", "p(, a)", "p(a), q(b)", "alice is a parent", 'p("a)', "not p(a)", "¬p(a)", "!p(a)"],
)
def test_a_claim_is_one_atom(text):
    with pytest.raises(InputError, match="column"):
        parse_claim(text)


@pytest.mark.parametrize("relation", ["is-a", "works at", "rdf:type", "/film/genre", "http://x.org/a#b"])
def test_the_relation_of_a_claim_needs_no_quotes(relation):
    assert parse_claim(f"{relation}(a, b)") == Atom(relation, ("a", "b"))
    assert parse_claim(f" - {relation} (a, b)") == Atom(relation, ("a", "b"), negated=True)


def test_a_claim_may_write_iris_as_n_triples_does():
    claim = parse_claim("<http://x.org/in>(<http://x.org/Paris,_Texas_(city)>, <b>)")
    assert claim == Atom("http://x.org/in", ("http://x.org/Paris,_Texas_(city)", "<b>"))


@pytest.mark.parametrize(
    "text",
    ["\ufeffok :- p(X).", "% a note\rok :- p(X).\r", "ok :- p(\u200bX\u200e).", "ok() :- p(X)."],
)
def test_other_spellings_of_one_rule(text):
    assert parse_rules(text) == [Rule(Atom("ok"), (Atom("p", (Var("X"),)),))]
