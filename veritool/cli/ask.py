"""`veritool ask`: does a claim follow from the facts in some files?"""

from __future__ import annotations

import sys
from typing import Annotated, Any

import typer
from rich.console import Console

from veritool.claims import engines
from veritool.claims.parser import parse_claim
from veritool.claims.reasoner import GroundedReasoner
from veritool.claims.verdict import Judgement, describe_unknown
from veritool.cli.output import JsonOption, console, plain, print_json
from veritool.errors import InputError
from veritool.files.text import composed, read_text

_STYLES = {"supported": "bold green", "contradicted": "bold red", "unknown": "bold yellow"}

_Names = list[str] | None


def _declaring(option: str, meaning: str, metavar: str = "RELATION") -> object:
    return typer.Option(f"--{option}", metavar=metavar, help=meaning, rich_help_panel="Declarations")


def _declare(reasoner: GroundedReasoner, flags: dict[str, _Names], pairs: dict[str, _Names]) -> None:
    declarations: list[tuple[str, str, Any]] = []
    for option, texts in pairs.items():
        for text in texts or ():
            first, _, second = text.partition("=")
            if not first or not second:
                raise InputError(f"--{option} takes two relations as A=B, not {text!r}")
            declarations.append((first, option, second))
    declarations += [(name, option, True) for option, names in flags.items() for name in names or ()]
    for name, option, value in declarations:
        # A misspelt relation would declare nothing. An inverse is the one way to bring in a new name.
        named = [name, value] if option in pairs else [name]
        unknown = reasoner.unknown_names(relations=named)
        if unknown and (option != "inverse" or len(unknown) == len(set(named))):
            raise InputError(f"--{option}: {describe_unknown(unknown)[0]}")
        reasoner.declare(name, **{option: value})


def _show(judgement: Judgement, *, mermaid: bool) -> None:
    out = console()
    if mermaid and judgement.proof is not None:
        out.print(plain(judgement.proof.mermaid()), soft_wrap=True)
        return
    out.print(
        plain(judgement.status, _STYLES[judgement.status]) + plain(f": {judgement.reason}"), soft_wrap=True
    )
    if judgement.proof is not None:
        print(plain(judgement.proof.text()).plain)


def command(
    claim: Annotated[str, typer.Argument(metavar="CLAIM", help="Such as 'ancestor(alice, carol)'.")],
    more_facts: Annotated[_Names, typer.Argument(metavar="[FILE]...", help="More files of facts.")] = None,
    facts: Annotated[
        _Names, typer.Option("--facts", metavar="FILE", help="Triples as CSV, TSV, JSON Lines or N-Triples.")
    ] = None,
    rules: Annotated[_Names, typer.Option("--rules", metavar="FILE", help="Horn rules and facts.")] = None,
    transitive: Annotated[_Names, _declaring("transitive", "A chain of it implies it.")] = None,
    symmetric: Annotated[_Names, _declaring("symmetric", "It holds both ways.")] = None,
    functional: Annotated[_Names, _declaring("functional", "A subject has at most one value.")] = None,
    acyclic: Annotated[_Names, _declaring("acyclic", "No chain of it returns to its start.")] = None,
    inverse: Annotated[_Names, _declaring("inverse", "Each is the other read backwards.", "A=B")] = None,
    disjoint: Annotated[_Names, _declaring("disjoint", "No pair has both.", "A=B")] = None,
    ignore_case: Annotated[
        bool, typer.Option("--ignore-case", help="Match entities in any letter case.")
    ] = False,
    engine: Annotated[str, typer.Option(metavar="fast|smt|both", help="What decides.")] = "fast",
    mermaid: Annotated[
        bool, typer.Option("--mermaid", help="Print the proof as a Mermaid flowchart.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Check whether a claim follows from facts and rules. The exit status is 0 only if it is supported."""
    try:
        atom = parse_claim(composed(claim))
    except InputError as error:
        raise InputError(f"the claim, at column {error.column}: {error.cause}") from None
    fact_files = [*(facts or ()), *(more_facts or ())]
    if not fact_files and not rules:
        raise InputError("there is nothing to reason from; give --facts FILE or --rules FILE")
    reasoner = GroundedReasoner(str.casefold if ignore_case else None, engine=engines.checked(engine))
    with Console(stderr=True).status("Reading and reasoning"):
        for path in fact_files:
            if not reasoner.load_facts(path):
                print(f"veritool: warning: {path} holds no facts", file=sys.stderr)
        for path in rules or ():
            reasoner.add_rules(composed(read_text(path)), file=path)
        flags = {
            "transitive": transitive,
            "symmetric": symmetric,
            "functional": functional,
            "acyclic": acyclic,
        }
        _declare(reasoner, flags, {"inverse": inverse, "disjoint": disjoint})
        judgement = reasoner.ask(atom)
    if json:
        print_json(judgement.as_dict())
    else:
        _show(judgement, mermaid=mermaid)
    raise typer.Exit(0 if judgement.grounded else 1)
