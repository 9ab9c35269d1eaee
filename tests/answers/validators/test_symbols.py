import pytest

from veritool import InputError, SymbolValidator

LISTED = SymbolValidator(known_symbols=["Client.fetch", "load_config"])
READ = SymbolValidator(evidence="class Client:\n    def fetch(self): ...\ndef load_config(path): ...")
both = pytest.mark.parametrize("validator", [LISTED, READ])


@both
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Call `load_settings`.", "load_settings"),
        ("Call `Client.push(x)`.", "Client.push"),
        ("Call `Server.fetch`.", "Server.fetch"),
        ("Call `x = parse(y)`.", "parse"),
        ("Call reload_all() first.", "reload_all"),
        ("Call `Load_Config`.", "Load_Config"),
    ],
)
def test_an_invented_name_is_caught(validator, text, name):
    [failure] = validator.validate(text)
    assert text[slice(*failure.span)] == name


@both
@pytest.mark.parametrize(
    "text",
    [
        "Call `Client.fetch()`, `client.fetch`, `fetch` or load_config(path).",
        "`None`, `len(x)`, `os.path.join`",
        "See `main.py`, run `pip install x` on the file(s).",
        "```python\ndef helper(): ...\n```\nUse `helper`.",
    ],
)
def test_real_names_pass(validator, text):
    assert validator.validate(text) == []


def test_it_needs_something_to_check_against():
    with pytest.raises(InputError):
        SymbolValidator()
