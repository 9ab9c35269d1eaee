import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.agent.scripted import Scripted
from veritool import (
    CitationValidator,
    GroundedAgent,
    PathValidator,
    RejectionLedger,
    StoreError,
    ValidatorBank,
    Verifier,
)

BANK = ValidatorBank([PathValidator(["app.py"]), CitationValidator([1])])


def reject(ledger, text):
    ledger.record(text, BANK.run(text))


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.postgres)])
def store(request, tmp_path):
    if request.param == "sqlite":
        yield tmp_path / "state.db"
        return
    from tools.postgres import running_server

    with running_server() as server:
        yield server.new_store()


def test_a_rejection_that_recurs_across_runs_raises_the_tier(store):
    def tier_of(text, model="small"):
        with RejectionLedger(store, model=model) as ledger:
            return GroundedAgent(Scripted(text, "In app.py."), BANK, ledger=ledger).run("?").tier

    Verifier(store=store).close()
    assert tier_of("In ghost.py, I say ghost.py.").name == "low"
    assert tier_of("Try GHOST.py.").name == "low"
    assert "known fabrication, 'ghost.py'" in tier_of("Open ghost.py.").rationale
    assert tier_of("Open ghost.py.").name == "high"
    assert tier_of("Open myghost.py.").name == tier_of("Open ghost.py.", model="other").name == "low"


def test_the_summary_goes_by_kind():
    with RejectionLedger() as ledger:
        assert ledger.summary() == "nothing has been rejected"
        for text in ("See a.py [7].", "See a.py.", "See b.py."):
            reject(ledger, text)
        assert ledger.summary() == "path: 3, such as 'a.py' (2), 'b.py' (1)\ncitation: 1, such as '[7]' (1)"


def test_odd_text_is_kept_and_a_crash_is_not():
    odd = "x'); drop table \0 \ud800 (.*"
    with RejectionLedger(threshold=1) as ledger:
        ledger.record(odd, ValidatorBank([lambda _: False]).run(odd))
        ledger.record("fine", ValidatorBank([lambda _: 1 / 0]).run("fine"))
        assert ledger.signatures() == ledger.matches(f"Again {odd}") == [odd]


def test_no_count_is_lost_between_threads(tmp_path):
    with RejectionLedger(tmp_path / "state.db") as ledger, ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: reject(ledger, "See a.py."), range(20)))
        assert ledger.kinds() == {"path": 20}


def test_a_newer_format_is_refused(tmp_path):
    RejectionLedger(tmp_path / "state.db").close()
    with sqlite3.connect(tmp_path / "state.db") as database:
        database.execute("UPDATE veritool_formats SET version = 99")
    with pytest.raises(StoreError, match="upgrade veritool"):
        RejectionLedger(tmp_path / "state.db")
