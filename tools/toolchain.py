"""Find the pinned Lean or OPA, or install it in a per-user cache. Prints the folder of its programs."""

from __future__ import annotations

import asyncio
import fcntl
import functools
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PROOFS = ROOT / "proofs"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "veritool"


class Program(NamedTuple):
    package: str
    version: str
    version_command: tuple[str, ...]


PROGRAMS = {
    "lean": Program(
        "lean4", (PROOFS / "lean-toolchain").read_text().strip().rpartition(":v")[2], ("lake", "--version")
    ),
    "opa": Program("opa", "1.17.0", ("opa", "version")),
}


def _works(program: Program, folder: Path) -> bool:
    name, *arguments = program.version_command
    try:
        # Run from proofs/, so that elan picks the pinned toolchain.
        answer = subprocess.run([folder / name, *arguments], cwd=PROOFS, capture_output=True, text=True)
    except OSError:
        return False
    return answer.returncode == 0 and program.version in answer.stdout


async def _install(program: Program, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    records = await solve(
        ["conda-forge"], [f"{program.package}=={program.version}"], virtual_packages=VirtualPackage.detect()
    )
    await install(records, target_prefix=prefix, show_progress=False)


@functools.cache
def bin_folder(name: str) -> Path:
    program = PROGRAMS[name]
    prefix = CACHE / f"{program.package}-{program.version}"
    on_path = shutil.which(program.version_command[0])
    if on_path and _works(program, Path(on_path).parent):
        return Path(on_path).parent
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{program.package}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _works(program, prefix / "bin"):
            print(f"Installing {program.package} {program.version} in {prefix}", file=sys.stderr)
            asyncio.run(_install(program, prefix))
            if not _works(program, prefix / "bin"):
                raise RuntimeError(f"{program.package} was installed in {prefix} but does not run")
    return prefix / "bin"


def environment(name: str) -> dict[str, str]:
    """The current environment, with that toolchain first on the PATH."""
    return {**os.environ, "PATH": f"{bin_folder(name)}{os.pathsep}{os.environ['PATH']}"}


if __name__ == "__main__":
    print(bin_folder(sys.argv[1]))
