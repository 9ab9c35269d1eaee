"""Conformal coverage on a graph that the model read from text."""

import itertools
import random
import statistics
import warnings

from veritool import (
    CalibrationWarning,
    ConformalReasoner,
    DiffusionScore,
    GroundedReasoner,
    Uncalibrated,
    ask_facts,
)

TEAMS, SIZE, SPLITS = 10, 8, 200
NAMES = ("Ann", "Bob", "Carl", "Dana", "Eve", "Fred", "Gina", "Hugo", "Ivy", "Jack", "Kate", "Leo")
WORDINGS = (
    "{low} reports to {high}.",
    "{high} is the boss of {low}.",
    "{low} works under {high}, and often has lunch with {other}.",
    "{other} says that {high} manages {low}.",
)
METHOD = (
    f"{TEAMS} seeded chains of command of {SIZE} people. Each link is told twice, in two of four wordings, "
    "of which two bring in a bystander. `ask_facts` reads each sentence, and a fact weighs half for each "
    "time that it is read. True claims span two links or more, false ones are their reverses, and the "
    f"score is diffusion. Rates are means over {SPLITS} random halvings into calibration and test claims, "
    "of those in which the reasoner gave a threshold; it refuses one that would accept everything."
)
HEADERS = ["Model", "Facts read rightly", "Guarantee", "α", "Refused", "True accepted", "False accepted"]


def world():
    """The sentences, each with its team and its true link, and the true claims."""
    chance, told, claims = random.Random(0), [], []
    for team in range(TEAMS):
        chain = chance.sample(NAMES, SIZE)
        for low, high in itertools.pairwise(chain):
            for wording in chance.sample(WORDINGS, 2):
                other = chance.choice([name for name in chain if name not in (low, high)])
                told.append((wording.format(low=low, high=high, other=other), team, low, high))
        spans = [(low, high) for low in range(SIZE) for high in range(low + 2, SIZE)]
        claims += [(f"{chain[low]} {team}", "under", f"{chain[high]} {team}") for low, high in spans]
    return told, claims


def read_graph(model, told):
    def read(item):
        sentence, _, low, _ = item
        question = f"{sentence}\nWho is the boss of {{}}? Answer with a name."
        return ask_facts(model, question, [low], relation="under", objects=NAMES).facts

    weights, right = {}, 0
    for (_, team, _, high), facts in zip(told, model.map(read, told)[0], strict=True):
        for low, relation, boss in facts:
            fact = (f"{low} {team}", relation, f"{boss} {team}")
            weights[fact] = weights.get(fact, 0) + 0.5
            right += boss == high
    graph = GroundedReasoner()
    graph.add_facts((*fact, weight) for fact, weight in weights.items())
    return graph, right


def rates(graph, true, false, guarantee, alpha):
    diffusion = DiffusionScore(graph)
    scores = {claim: diffusion(*claim) for claim in true + false}
    checker = ConformalReasoner(graph, alpha=alpha, guarantee=guarantee, score=lambda *claim: scores[claim])
    chance, half, found = random.Random(0), len(true) // 2, []
    for _ in range(SPLITS):
        kinds = chance.sample(true, len(true)), chance.sample(false, len(false))
        with warnings.catch_warnings(action="ignore", category=CalibrationWarning):
            checker.calibrate(*(claims[:half] for claims in kinds))
        try:
            found.append([statistics.mean(checker.accept(*c) for c in claims[half:]) for claims in kinds])
        except Uncalibrated:
            continue
    means = [f"{statistics.mean(column):.1%}" for column in zip(*found, strict=True)] or ["n/a", "n/a"]
    return [f"{SPLITS - len(found)} of {SPLITS}", *means]


def rows(model):
    told, true = world()
    graph, right = read_graph(model, told)
    false = [(high, relation, low) for low, relation, high in true]
    for guarantee, alpha in (("coverage", 0.1), ("coverage", 0.2), ("false_accepts", 0.1)):
        measured = rates(graph, true, false, guarantee, alpha)
        yield [model.model, f"{right} of {len(told)}", guarantee, alpha, *measured]
