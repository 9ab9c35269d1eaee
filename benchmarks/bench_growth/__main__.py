"""Run one job at one size, and print its processor seconds and the megabytes that it added at its peak."""

from __future__ import annotations

import json
import sys

from benchmarks.bench_growth.job import JOBS

_WARM_UP = 20


def main(name: str, size: int) -> None:
    JOBS[name].measure(_WARM_UP)  # so that imports do not count
    usage = JOBS[name].measure(size)
    print(json.dumps([usage.seconds, usage.megabytes]))


main(sys.argv[1], int(sys.argv[2]))
