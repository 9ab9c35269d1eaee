from veritool.claims.horn import HornProgram
from veritool.claims.syntax import Atom


def test_a_shared_premise_is_proved_once():
    rules = " ".join(f"p{n + 1} :- a{n}, b{n}. a{n} :- p{n}. b{n} :- p{n}." for n in range(40))
    proof = HornProgram(rules, ["p0", "unrelated"]).prove("p40")
    assert len(proof.steps) == 121
    assert proof.facts == (Atom("p0"),)
    assert proof.text().count("[shown above]") == 39


def test_names_stay_text_in_mermaid():
    program = HornProgram("q(X) :- p(X).", [Atom("p", ('"]<b>',))])
    assert program.prove(Atom("q", ('"]<b>',))).mermaid().splitlines() == [
        "flowchart BT",
        '    n0(["p(#34;#92;#34;#93;#60;b#62;#34;)"])',
        '    n1["q(#34;#92;#34;#93;#60;b#62;#34;)"]',
        "    n0 --> n1",
    ]
