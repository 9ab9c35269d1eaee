"""`make mutants` runs the faults. This only keeps their list from going stale."""

import pytest

from tools.faults import FAULTS, Fault
from tools.mutants import mutated


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.what)
def test_the_fault_still_applies_and_compiles(fault):
    compile(mutated(fault), fault.file, "exec")


def test_a_fault_that_no_longer_applies_is_an_error():
    with pytest.raises(LookupError, match="0 times"):
        mutated(Fault("gone", "errors.py", "no such text", "", ""))
