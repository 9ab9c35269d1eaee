"""Make one trial under the caps, and print whether its input was accepted, the seconds and the megabytes."""

from __future__ import annotations

import json
import resource
import sys

from benchmarks.bench_limits import GIGABYTES, SECONDS
from benchmarks.bench_limits.trials import TRIALS

_WARM_UP = 2


def main(name: str, size: int) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES * 2**30,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS,) * 2)
    assert TRIALS[name].measure(_WARM_UP).result  # so that imports do not count
    print(json.dumps(TRIALS[name].measure(size)))


main(sys.argv[1], int(sys.argv[2]))
