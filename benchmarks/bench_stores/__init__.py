"""What a durable store costs: beside bare transactions and OPA, with a long history, and on PostgreSQL."""

from __future__ import annotations

import tempfile
from pathlib import Path

from benchmarks.bench_stores import large, postgres, sqlite
from benchmarks.report import Options


def run(options: Options) -> str:
    with tempfile.TemporaryDirectory() as folder:
        parts = (sqlite.section(Path(folder)), large.section(Path(folder)), postgres.section())
    return "\n".join(("## Durable stores\n", *parts))
