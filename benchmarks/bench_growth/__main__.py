"""Run one job at one size, and print its processor seconds and the megabytes that it added at its peak."""

from __future__ import annotations

import gc
import json
import re
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.bench_growth.jobs import JOBS

_WARM_UP = 20


def _megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000


def main(name: str, size: int) -> None:
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as folder:
        JOBS[name].prepare(_WARM_UP, Path(small))()  # so that imports do not count
        work = JOBS[name].prepare(size, Path(folder))
        gc.collect()
        Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
        before, began = _megabytes("VmRSS"), time.process_time()
        work()
        print(json.dumps([time.process_time() - began, _megabytes("VmHWM") - before]))


main(sys.argv[1], int(sys.argv[2]))
