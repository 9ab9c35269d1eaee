"""Generated graphs, programs and calibrations, and what independent tools make of them."""

from fractions import Fraction
from itertools import product

import clingo
import networkx
from hypothesis import strategies as st

from veritool.claims.parser import parse_rules
from veritool.claims.syntax import Atom, Rule, Var

# Names that would break a query or a printer if they entered it as text.
ENTITIES = ["a", "b", "c", "d", "holds.0", 'x") (assert false', "Ångström 🙂"]
RELATIONS = ["r", "s"]
CONSTANTS = ["a", "b", "X", 'é "1"']
VARIABLES = [Var("X"), Var("Y"), Var("Z")]
# p/1 and p/2 are unrelated, and so are p and -p. No rule derives e or f.
DERIVED = [
    ("p", 1, False),
    ("p", 1, True),
    ("p", 2, False),
    ("q", 2, False),
    ("t", 3, False),
    ("z", 0, False),
]
STATED = [("e", 2, False), ("f", 1, False)]

entities = st.sampled_from(ENTITIES)
relations = st.sampled_from(RELATIONS)
graphs = st.lists(st.tuples(entities, relations, entities), min_size=3, max_size=14)
vias = st.none() | relations | st.lists(relations, min_size=1, max_size=4)


def networkx_distance(edges, subject, object, via):
    """The number of edges in the shortest chain, or None."""
    graph = networkx.DiGraph()
    for start, relation, end in edges:
        if isinstance(via, list):
            graph.add_edges_from(((i, start), (i + 1, end)) for i, name in enumerate(via) if name == relation)
        elif via in (None, relation):
            graph.add_edges_from([((0, start), (1, end)), ((1, start), (1, end))])
    ends = (0, subject), (len(via) if isinstance(via, list) else 1, object)
    graph.add_nodes_from(ends)
    return networkx.shortest_path_length(graph, *ends) if networkx.has_path(graph, *ends) else None


def _atom(random, signatures, terms):
    predicate, arity, negated = random.choice(signatures)
    return Atom(predicate, tuple(random.choice(terms) for _ in range(arity)), negated)


def _rule(random):
    terms = VARIABLES * 4 + CONSTANTS
    body = tuple(_atom(random, DERIVED + STATED * 3, terms) for _ in range(random.choice([1, 1, 2, 2, 2, 3])))
    bound = [variable for atom in body for variable in atom.variables]
    return Rule(_atom(random, DERIVED, bound * 4 + CONSTANTS), body)


# The shapes that are rewritten before grounding, and some that only look like them.
SHAPES = parse_rules("""
    p(X, Z) :- p(X, Y), p(Y, Z).  q(X, Z) :- q(Y, Z), q(X, Y).  p(Z, X) :- p(Z, Y), p(Y, X).
    p(X, Y) :- p(Y, X).  p(X, Y) :- q(Y, X).  q(X, Y) :- p(Y, X).  p(X, Y) :- e(Y, X).  q(X, Y) :- e(X, Y).
    p(X, X) :- p(X, Y), p(Y, X).  q(X, Z) :- q(X, Y), q(Z, Y).  q(X, X) :- q(X, X).  q(X, Y) :- p(X, Y).
""")


@st.composite
def programs(draw):
    """Facts and safe rules. Uniform choices make far more of the rules fire than Hypothesis's own do."""
    random = draw(st.randoms(use_true_random=True))
    facts = [_atom(random, DERIVED + STATED * 5, CONSTANTS) for _ in range(random.randint(0, 12))]
    rules = [_rule(random) for _ in range(random.randint(0, 8))]
    rules += random.sample(SHAPES, random.randint(0, 6))
    return facts, rules


ALL_CLAIMS = [
    Atom(predicate, args, negated)
    for predicate, arity, negated in DERIVED + STATED
    for args in product([*CONSTANTS[: 4 if arity < 3 else 2], "stranger"], repeat=arity)
]


def claims_about(facts, model, random):
    """Some claims that only the rules give, some that narrowly fail to follow, and a stated one."""
    derived = sorted(model - set(facts))
    false = [claim for claim in ALL_CLAIMS if claim not in model]
    near = [claim for claim in false if any(claim.predicate == atom.predicate for atom in derived)]
    groups = [
        (derived, 2),
        ([claim for claim in near if "stranger" not in claim.args], 2),
        (false, 1),
        (facts, 1),
    ]
    return [claim for group, count in groups for claim in random.sample(group, min(count, len(group)))]


def clingo_model(facts, rules):
    def text(atom):
        args = [str(term if isinstance(term, Var) else clingo.String(term)) for term in atom.args]
        return f'holds("{atom.predicate}", {int(atom.negated)}, ({"".join(arg + "," for arg in args)}))'

    lines = [f"{text(fact)}." for fact in facts]
    lines += [f"{text(head)} :- {', '.join(map(text, body))}." for head, body in rules]
    control = clingo.Control(["--warn=none"])
    control.add("\n".join(lines))
    control.ground()
    with control.solve(yield_=True) as models:
        symbols = [symbol.arguments for symbol in next(iter(models)).symbols(atoms=True)]
    return {
        Atom(name.string, tuple(arg.string for arg in args.arguments), bool(negated.number))
        for name, negated, args in symbols
    }


# Few distinct values, so that ties are common.
scores = st.sampled_from([-2.5, 0.0, 1e-300, 0.1, 0.1 + 0.2, 0.3, 0.5, 1.0, 7.0, 1e20])
alphas = st.integers(1, 19).map(lambda twentieths: Fraction(twentieths, 20))
