"""Show that the tests which tie Python to Lean can fail: each small fault must be caught by them."""

from __future__ import annotations

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests import lean
from tools.faults import FAULTS, Fault
from tools.toolchain import PROOFS, ROOT

TIE_TESTS = (
    "tests/actions/test_lean_tie.py",
    "tests/actions/language/test_lean_evaluator.py",
    "tests/actions/encode/test_encoder.py",
    "tests/actions/encode/test_unrolling.py",
    "tests/analysis/test_lean_tie.py",
    "tests/analysis/test_totals_tie.py",
    "tests/claims/test_theorem_ties.py",
)
_PASSED, _FAILED = 0, 1
_NO_SHRINKING = """
from hypothesis import Phase
settings.register_profile("mutants", settings.default, phases=[Phase.explicit, Phase.generate])
settings.load_profile("mutants")
"""


def mutated(fault: Fault, root: Path = ROOT) -> str:
    """The text of the fault's file with the fault in it."""
    text = (root / "veritool" / fault.file).read_text(encoding="utf-8")
    if text.count(fault.right) != 1:
        raise LookupError(f"{fault.file} has {fault.right!r} {text.count(fault.right)} times; expected once")
    return text.replace(fault.right, fault.wrong)


def _copy_project(source: Path, target: Path) -> None:
    for folder in ("veritool", "tests", "tools"):
        shutil.copytree(source / folder, target / folder)
    shutil.copy(source / "pyproject.toml", target)
    (target / "proofs").mkdir()
    shutil.copy(PROOFS / "lean-toolchain", target / "proofs")


def _run_tests(root: Path, selection: str, clean: Path) -> subprocess.CompletedProcess[str]:
    options = ["-x", "-q", "--tb=line", "-p", "no:cacheprovider", "-k", selection]
    command = [sys.executable, "-m", "pytest", *options, *TIE_TESTS]
    environment = {**os.environ, "VERITOOL_TEST_CHECKER": str(clean / "veritool-check")}
    return subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)


def _outcome(fault: Fault, clean: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        _copy_project(clean, root)
        try:
            (root / "veritool" / fault.file).write_text(mutated(fault, clean), encoding="utf-8")
        except LookupError as error:
            return f"NO LONGER APPLIES ({error})"
        run = _run_tests(root, fault.tests, clean)
    if run.returncode == _PASSED:
        return "SURVIVED"
    # A fault that only crashes says nothing of what the tests compare.
    if run.returncode != _FAILED or not re.search("assert |AssertionError", run.stdout):
        return f"BROKE THE TESTS\n{run.stdout}{run.stderr}"
    return "caught"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.mutants", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the faults whose description has one of these")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="how many to try at once")
    arguments = parser.parse_args()
    faults = [fault for fault in FAULTS if any(word in fault.what for word in arguments.words or [""])]
    if not faults:
        parser.error("no fault has such a description")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        clean = Path(folder)
        _copy_project(ROOT, clean)
        shutil.copy(lean.executable(), clean)
        with open(clean / "tests" / "conftest.py", "a", encoding="utf-8") as conftest:
            conftest.write(_NO_SHRINKING)
        control = _run_tests(clean, " or ".join(sorted({f"({fault.tests})" for fault in faults})), clean)
        if control.returncode != _PASSED:
            print(f"error: the tests fail with no fault applied\n{control.stdout}", file=sys.stderr)
            return 1
        caught = 0
        for fault, outcome in zip(faults, pool.map(lambda one: _outcome(one, clean), faults), strict=True):
            print(f"{fault.file}: {fault.what}: {outcome}", flush=True)
            caught += outcome == "caught"
    print(f"{caught} of {len(faults)} faults were caught")
    return 0 if caught == len(faults) else 1


if __name__ == "__main__":
    sys.exit(main())
