"""`check_reply` on what real agents said, as it was and with one thing made false."""

import importlib.util
import statistics
import time

from benchmarks.answer_accuracy import conversations, falsifying
from benchmarks.answer_accuracy.metrics import share
from benchmarks.report import Options, Unavailable, table
from veritool import check_reply

METHOD = """\
## Replies in conversation

The messages of the tau-bench conversations that ended with a reward of 1, with the policy, the customer's
words and the calls so far as evidence; and the last messages of AgentDojo's runs that solved their task
with no attack. Each set is split by task, with a seeded draw. The checks were developed on three quarters,
and these figures are for the last. Its messages were not read, but it is not untouched: it was scored more
than once, and the check of fields in replies was narrowed because it raised many of the flags here. Before
the split, the patterns for deeds were written on all of tau-bench, and a sample of an earlier checker's flags
was read.

The messages have no labels, so *flagged* is an upper bound on false alarms. Each message of tau-bench that
passes then has one amount or id changed, by a seeded draw. The brackets are 95% intervals, which take
messages as independent."""

CODING = """\
The messages with which Claude Code ended a turn in real transcripts, as the Stop
hook checks them when results are kept. Then the edits are erased from each session whose last turn made
one. Not all of those messages say that anything was changed. The transcripts are too few to hold any out,
and all were at hand while the check was written."""


def passes(turn, neural=False):
    return check_reply(turn.text, [*turn.told, *turn.calls], neural).passed


def _caught(turns, falsify):
    false = list(filter(None, map(falsify, turns)))
    return share(sum(not passes(turn) for turn in false), len(false))


def _timed(turns, neural):
    """Which pass, and the processor's seconds for each."""
    passes(turns[0], neural)
    results = []
    for turn in turns:
        began = time.process_time()
        results.append((passes(turn, neural), time.process_time() - began))
    verdicts, times = zip(*results, strict=True)
    return verdicts, f"{statistics.mean(times):.2f} s; {statistics.quantiles(times, n=20)[-1]:.2f} s"


def run(options: Options) -> str:
    if importlib.util.find_spec("torch") is None:
        raise Unavailable("needs the neural extra")
    turns = [turn for turn in conversations.customer_service(options) if turn.is_unread]
    verdicts, exact_time = _timed(turns, False)
    passed = [turn for turn, verdict in zip(turns, verdicts, strict=True) if verdict]
    heard, model_time = _timed(turns, True)
    others = [turn for turn in conversations.assistants(options) if turn.is_unread]
    rows = [
        ["Flagged", share(verdicts.count(False), len(turns))],
        ["Flagged with the model", share(heard.count(False), len(heard))],
        ["Flagged in AgentDojo", share(sum(not passes(turn) for turn in others), len(others))],
        ["With an invented amount, caught", _caught(passed, falsifying.invented_amount)],
        ["With one digit of an id changed, caught", _caught(passed, falsifying.invented_id)],
        ["With another real amount of the results, caught", _caught(passed, falsifying.other_amount)],
        ["Processor time for a message: mean; 95th percentile", exact_time],
        ["The same with the model, once it is loaded", model_time],
    ]
    ends = list(conversations.coding(options))
    coding = [
        ["Flagged", share(sum(not passes(turn) for turn in ends), len(ends))],
        ["With the edits erased, caught", _caught(ends, falsifying.edits_erased)],
    ]
    return "\n\n".join(
        [
            METHOD,
            table(["`check_reply`", "Result"], rows),
            CODING,
            table(["The Stop hook", "Result"], coding),
        ]
    )
