"""Runs the Lean checker. Nothing here takes part in a verdict."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from veritool.analysis.certificates.certificate import json_text
from veritool.errors import InputError, VeritoolError

PROGRAM = "veritool-check"
ENVIRONMENT_VARIABLE = "VERITOOL_CHECK"
DEFAULT_SECONDS = 600.0

_IN_CHECKOUT = Path(__file__).resolve().parents[3] / "proofs" / ".lake" / "build" / "bin" / PROGRAM


class CheckerError(VeritoolError):
    """The checker is missing, or gave no answer."""


class Objection(NamedTuple):
    """`event` is an index in the history. The call of a `call` certificate comes after the last."""

    event: int | None
    cause: str


class Report(NamedTuple):
    verdicts: int
    objections: tuple[Objection, ...]


def find_checker() -> str:
    if named := os.environ.get(ENVIRONMENT_VARIABLE):
        found = shutil.which(named)
        if found is None:
            raise CheckerError(f"{ENVIRONMENT_VARIABLE} names {named}, which is not a program")
        return found
    found = shutil.which(str(_IN_CHECKOUT)) or shutil.which(PROGRAM)
    if found is None:
        raise CheckerError(
            f"checking a certificate needs the Lean program {PROGRAM}. Run `make verify` in a checkout of "
            f"veritool, then put proofs/.lake/build/bin/{PROGRAM} on the PATH, "
            f"or name it in {ENVIRONMENT_VARIABLE}"
        )
    return found


def check(certificate: Mapping[str, Any], *, seconds: float = DEFAULT_SECONDS) -> Report:
    """Raises InputError if the checker cannot read the certificate."""
    program = find_checker()
    request = json_text({"request": "certify", "certificate": certificate})
    try:
        done = subprocess.run(
            [program], input=request + "\n", capture_output=True, encoding="utf-8", timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise CheckerError(f"{program} gave no answer within {seconds:g} s") from None
    except OSError as error:
        raise CheckerError(f"{program} cannot be run: {error.strerror}") from None
    try:
        answer = json.loads(done.stdout)
        if "error" not in answer:
            return Report(answer["verdicts"], tuple(Objection(**one) for one in answer["objections"]))
        cause = answer["error"]
    except (ValueError, KeyError, TypeError):
        raise CheckerError(f"{program} ended with status {done.returncode} and no answer") from None
    raise InputError(cause)
