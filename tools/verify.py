"""Build the proofs, and fail on anything that would let them claim more than Lean has checked."""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tools import toolchain

ROOTS = ("Spec", "Encode", "Engine", "Thm", "Checker.Main")
ALLOWED_AXIOMS = frozenset({"propext", "Classical.choice", "Quot.sound"})
AUDIT = Path(__file__).with_name("Audit.lean")
REPLAY = Path(__file__).with_name("Replay.lean")

# An `example` leaves no declaration to audit, and the last four let compiled code differ from the spec.
_FORBIDDEN = re.compile(
    r"(?<![\w'])(?<!\w\.)"
    r"(sorry|sorryAx|axiom|native_decide|bv_decide|debug\.skipKernelTC|implemented_by|extern|unsafe|csimp)"
    r"(?![\w'])|\+native\b"
)
_NOT_CODE = re.compile(r"""'(?:\\.|[^\\'])'|"(?:\\.|[^"\\])*"|--[^\n]*|/-.*?-/""", re.DOTALL)
_THEOREM_LIST = re.compile(r"^Lean: .*(?:\n.+)*", re.MULTILINE)
_QUOTED = re.compile(r"`([^`\n]+)`")
_QUOTED_LEAN_NAME = re.compile(r"`(Veritool(?:\.[\w'?!]+)+)`")


class Failure(Exception):
    """A step failed, so that the later ones cannot run."""


class Declaration(NamedTuple):
    is_theorem: bool
    axioms: tuple[str, ...]


class Audit(NamedTuple):
    modules: frozenset[str]
    declarations: Mapping[str, Declaration]


def lake(proofs: Path, *arguments: str, stdin: str = "") -> str:
    done = subprocess.run(
        ["lake", *arguments],
        cwd=proofs,
        env=toolchain.environment("lean"),
        input=stdin,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode != 0:
        raise Failure(f"`lake {' '.join(arguments)}` failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def audit(proofs: Path, roots: Sequence[str]) -> Audit:
    source = "".join(f"import {root}\n" for root in roots) + AUDIT.read_text(encoding="utf-8")
    found = json.loads(lake(proofs, "env", "lean", "--stdin", stdin=source))
    declarations = {
        entry["name"]: Declaration(entry["is_theorem"], tuple(sorted(entry["axioms"])))
        for entry in found["declarations"]
    }
    return Audit(frozenset(found["modules"]), declarations)


def _sources(proofs: Path) -> list[Path]:
    paths = (path.relative_to(proofs) for path in proofs.rglob("*.lean"))
    return sorted(path for path in paths if ".lake" not in path.parts)


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def unfinished_proofs(build_log: str) -> Iterator[str]:
    """Lean's own warning, which also covers the tactics that stand for `sorry`."""
    for line in build_log.splitlines():
        if re.search(r"declaration uses .sorry.", line):
            yield line.removeprefix("warning: ")


def forbidden_words(proofs: Path) -> Iterator[str]:
    for path in _sources(proofs):
        text = (proofs / path).read_text(encoding="utf-8")
        code = _NOT_CODE.sub(lambda match: " " + "\n" * match[0].count("\n"), text)
        for match in _FORBIDDEN.finditer(code):
            yield f"{path}:{_line_of(match)}: `{match[0]}` is not allowed"


def extra_axioms(found: Audit) -> Iterator[str]:
    for name, declaration in sorted(found.declarations.items()):
        if extra := sorted(set(declaration.axioms) - ALLOWED_AXIOMS):
            yield f"{name} depends on {', '.join(extra)}"


def orphans(proofs: Path, found: Audit) -> Iterator[str]:
    for path in _sources(proofs):
        if ".".join(path.with_suffix("").parts) not in found.modules:
            yield f"{path}: nothing imports it"


def listed_theorems(page: Path) -> list[str]:
    """The names in the page's paragraphs that start with `Lean: `."""
    paragraphs = _THEOREM_LIST.findall(page.read_text(encoding="utf-8"))
    return [name for paragraph in paragraphs for name in _QUOTED.findall(paragraph)]


def missing_names(pages: Iterable[Path], found: Audit) -> Iterator[str]:
    for page in pages:
        place = f"{page.parent.name}/{page.name}"
        listed = listed_theorems(page)
        mentioned = _QUOTED_LEAN_NAME.findall(page.read_text(encoding="utf-8"))
        for name in dict.fromkeys(listed + mentioned):
            if name not in found.declarations:
                yield f"{place}: {name} does not exist"
            elif name in listed and not found.declarations[name].is_theorem:
                yield f"{place}: {name} is not a theorem"


def exported_encodings(proofs: Path) -> dict[str, str]:
    answer = lake(proofs, "exe", "veritool-check", stdin='{"request": "encodings"}\n')
    files = json.loads(answer)
    exported = {file["name"]: file["text"] for file in files}
    if len(exported) != len(files):
        raise Failure("two of the checker's examples have one name")
    return exported


def stale_encodings(folder: Path, exported: Mapping[str, str]) -> Iterator[str]:
    present = {path.name: path for path in folder.glob("*") if path.name != "README.md"}
    for name in sorted(present.keys() - exported.keys()):
        yield f"{folder.name}/{name}: Lean does not export it"
    for name, text in exported.items():
        if name not in present or present[name].read_text(encoding="utf-8") != text:
            yield f"{folder.name}/{name}: out of date; run python -m tools.verify --write"
    for check in sorted({name.rsplit(".", 2)[0] for name in exported}):
        for status in ("sat", "unsat"):
            if f"{check}.{status}.smt2" not in exported:
                yield f"{folder.name}/: {check} has no {status} query"


def write_encodings(folder: Path, exported: Mapping[str, str]) -> None:
    folder.mkdir(exist_ok=True)
    for path in folder.glob("*.smt2"):
        if path.name not in exported:
            path.unlink()
    for name, text in exported.items():
        (folder / name).write_text(text, encoding="utf-8", newline="\n")


def replay(proofs: Path, roots: Sequence[str]) -> None:
    """Check every declaration again in the kernel, whatever the elaborator was told to skip."""
    lake(proofs, "env", "lean", "--run", str(REPLAY), *roots)


def verify(root: Path, roots: Sequence[str] = ROOTS) -> list[str]:
    """The problems with the project in `root`. If there are none, it prints each theorem's axioms."""
    proofs = root / "proofs"
    catalogue = sorted((root / "theorems").glob("*.md"))
    pages = [*catalogue, *sorted((root / "docs").rglob("*.md")), *root.glob("README.md")]
    print("Building the proofs", flush=True)
    build_log = lake(proofs, "build")
    print("Auditing them, and replaying them in the kernel", flush=True)
    with ThreadPoolExecutor() as pool:
        replayed = pool.submit(replay, proofs, roots)
        found = audit(proofs, roots)
        problems = [
            *unfinished_proofs(build_log),
            *forbidden_words(proofs),
            *extra_axioms(found),
            *orphans(proofs, found),
            *missing_names(pages, found),
            *stale_encodings(root / "encodings", exported_encodings(proofs)),
        ]
    if not problems:
        replayed.result()
        _print_theorems(catalogue, found)
    return problems


def _print_theorems(catalogue: Iterable[Path], found: Audit) -> None:
    for page in catalogue:
        if names := listed_theorems(page):
            print(f"\ntheorems/{page.name}")
        for name in names:
            print(f"  {name}: {', '.join(found.declarations[name].axioms) or 'no axioms'}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.verify", description=__doc__)
    parser.add_argument("--write", action="store_true", help="only export encodings/ from Lean again")
    try:
        if parser.parse_args().write:
            write_encodings(toolchain.ROOT / "encodings", exported_encodings(toolchain.PROOFS))
            return 0
        problems = verify(toolchain.ROOT)
    except Failure as failure:
        problems = [str(failure)]
    for problem in problems:
        print(f"error: {problem}", file=sys.stderr)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
