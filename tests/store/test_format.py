"""A store of format version 1 opens whole. The fixture is never made anew: a new format adds one of its own.

Its rule state outlives records that were pruned, so this also fails if a slot's name or content changes.
"""

import shutil
from pathlib import Path

from tests.store.helpers import Clock, breaks, call, verdicts
from veritool import Verifier, open_store
from veritool.store.durable import versions
from veritool.store.durable.settling import open_calls

FIXTURES = Path(__file__).parent / "fixtures"


def test_version_1(tmp_path):
    path, clock = shutil.copy(FIXTURES / "version1.db", tmp_path), Clock()
    store = open_store(path, clock=clock)
    guard = Verifier.from_policy(FIXTURES / "version1.yaml", store=store)
    assert breaks(path) == []
    assert verdicts(path) == ["denied"] + ["allowed"] * 4

    def broken(tool, **args):
        return [violation.rule for violation in guard.check(tool, args).violations]

    assert [broken("pay", n=n, card="4111") for n in (9.5, 9.6)] == [[], ["cap"]]
    assert [broken("send", to=to) for to in ("ann@example.com", "bob@example.com")] == [[], ["known"]]
    assert [broken("ship", order=order, n=3) for order in ("o1", "o2")] == [[], ["paid", "stock"]]
    assert broken("ship", order="o1", n=4) == ["stock"]
    assert broken("write", path="held", n=1) == ["lock", "rising"]
    assert broken("write", path="busy", n=2) == ["lock"]
    assert broken("deploy") == []
    assert guard.begin("test", id="green").earlier.outcome == "ok"
    assert [(entry.call.tool, entry.call.outcome) for entry in open_calls(store)] == [
        ("pay", "unknown"),
        ("lookup", "running"),
        ("write", "running"),
    ]
    assert store.settle(open_calls(store)[0].call.start, "failed") == []
    assert call(guard, "pay", {"n": 11, "card": "4111"})
    assert guard.finish("slow", {"stock": 9, "order": "o2"}) == "ok"
    assert broken("ship", order="o2", n=9) == []

    # No replay was needed, and none is for a policy that only adds a comment.
    (changed := tmp_path / "policy.yaml").write_text((FIXTURES / "version1.yaml").read_text() + "# more\n")
    assert not Verifier.from_policy(changed, store=path, clock=clock).check("pay", {"n": 1, "card": "4111"})
    assert len(versions.history(store.ledger)) == 2
