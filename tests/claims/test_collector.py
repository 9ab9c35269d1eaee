import gc

import pytest

from veritool import GroundedReasoner, InputError
from veritool.claims.collector import CollectorPause


def test_an_inner_pause_leaves_the_collector_to_the_outer_one():
    with CollectorPause():
        with CollectorPause():
            pass
        assert not gc.isenabled()
    assert gc.isenabled()


def test_the_collector_runs_again_after_a_refusal():
    with pytest.raises(InputError):
        GroundedReasoner().add_rules("p(a). q(")
    assert gc.isenabled()
