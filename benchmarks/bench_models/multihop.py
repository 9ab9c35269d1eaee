"""Multi-hop yes/no questions on short texts: raw, looked at twice, self-grounded and guarded."""

import itertools
import random
import re
from typing import NamedTuple

from benchmarks.bench_clutrr import share
from veritool import GroundedAgent, GroundedReasoner, ask_facts, self_ground

TEXTS = 16
THINGS = ("bag", "box", "jar", "tin", "case", "crate", "basket", "chest", "bucket", "sack", "pot", "trunk")
METHOD = (
    f"{TEXTS} seeded texts, each of six shuffled facts that nest eight containers in two chains. A text has "
    "six true questions of two or three hops, and six false ones: three reversed and three across the "
    "chains. Precision and recall are those of the answer yes. The second look shows the model each yes "
    "and asks if it is right. Self-grounding keeps a yes that follows from the model's own one-hop "
    "answers. The guard is `GroundedAgent` with the complete graph, and regenerates once after a yes that "
    "has no proof. Tokens are those read and written, the raw answers included."
)


class Question(NamedTuple):
    text: str
    facts: tuple
    inner: str
    outer: str
    is_true: bool

    @property
    def prompt(self):
        return f"{self.text}\nIs the {self.inner} inside the {self.outer}? Answer yes or no."


def questions():
    chance, asked = random.Random(0), []
    for _ in range(TEXTS):
        things = chance.sample(THINGS, 8)
        chains = things[:4], things[4:]
        facts = [(a, "in", b) for chain in chains for a, b in itertools.pairwise(chain)]
        chance.shuffle(facts)
        text = " ".join(f"The {a} is in the {b}." for a, _, b in facts)
        steps = [(side, low, high) for side in (0, 1) for low, high in ((0, 2), (1, 3), (0, 3))]
        true = [(chains[side][low], chains[side][high]) for side, low, high in steps]
        false = [(outer, inner) for inner, outer in chance.sample(true, 3)]
        false += [(chains[side][low], chains[1 - side][high]) for side, low, high in chance.sample(steps, 3)]
        asked += [Question(text, tuple(facts), *pair, pair in true) for pair in true + false]
    return asked


def says_yes(text):
    return re.match(r"\W*yes\b", text, re.IGNORECASE) is not None


def guarded(model, question):
    graph = GroundedReasoner()
    graph.add_facts(question.facts)

    def proof(text):
        if says_yes(text) and not graph.verify(question.inner, question.outer, via="in"):
            return [f"no facts put the {question.inner} inside the {question.outer}"]
        return []

    result = GroundedAgent(model, [proof]).run(question.prompt)
    return result.trustworthy and says_yes(result.output)


def second_look(model, question):
    again = f"{question.prompt}\nYou answered yes. Check it again. Is that answer right? Answer yes or no."
    return says_yes(model(question.prompt)) and says_yes(model(again))


def one_hop(model, question, thing):
    things = {name for a, _, b in question.facts for name in (a, b)}
    prompt = f"{question.text}\nWhat is the {{}} in? Answer in one word, or none."
    return ask_facts(model, prompt, [thing], relation="in", objects=things).facts


def self_grounded(model, asked, raw):
    """The answers that are kept, the tokens for the one-hop facts, and whether each of those is true."""
    texts = {question.text: question for question in asked}.values()
    hops = [(q, thing) for q in texts for thing in sorted({name for a, _, b in q.facts for name in (a, b)})]
    stated, tokens = model.map(lambda hop: one_hop(model, *hop), hops)
    own, truths = {question.text: [] for question in texts}, []
    for (question, _), facts in zip(hops, stated, strict=True):
        own[question.text] += facts
        truths += [bool(self_ground(question.facts, [(a, b, "in")])) for a, _, b in facts]
    kept = [
        said and bool(self_ground(own[q.text], [(q.inner, q.outer, "in")]))
        for q, said in zip(asked, raw, strict=True)
    ]
    return kept, tokens, truths


HEADERS = ["Model", "Method", "Said yes", "Precision", "Recall", "True answers dropped", "Tokens"]


def rows(model):
    asked = questions()
    raw, raw_tokens = model.map(lambda question: says_yes(model(question.prompt)), asked)
    kept, hop_tokens, truths = self_grounded(model, asked, raw)
    methods = {
        "raw": (raw, raw_tokens),
        "its own second look": model.map(lambda question: second_look(model, question), asked),
        f"self-grounded ({sum(truths)} of its {len(truths)} facts true)": (kept, raw_tokens + hop_tokens),
        "guarded": model.map(lambda question: guarded(model, question), asked),
    }
    true = [position for position, question in enumerate(asked) if question.is_true]
    for name, (said, tokens) in methods.items():
        right = sum(said[position] for position in true)
        dropped = sum(raw[position] and not said[position] for position in true)
        scores = share(right, sum(said)), share(right, len(true))
        yield [model.model, name, sum(said), *scores, dropped, f"{tokens:,}"]
