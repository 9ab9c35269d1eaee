"""`veritool schema`: the JSON Schema of policy files."""

from __future__ import annotations

from importlib.resources import files


def command() -> None:
    """Print the JSON Schema of policy files, for editors."""
    print(files("veritool").joinpath("policy.schema.json").read_text(), end="")
