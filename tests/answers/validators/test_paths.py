from pathlib import Path

import pytest

from veritool import PathValidator

VALIDATOR = PathValidator(
    evidence_paths=["src/app/main.py", Path("/etc/nginx/nginx.conf"), "My Notes/to do.txt"]
)


@pytest.mark.parametrize(
    "path",
    [
        "src/app/other.py",
        "other.py",
        "lib/main.py",
        "./run",
        "../main.py",
        "/etc/passwd",
        "~/.ssh/id_rsa",
        "ain.py",
        "C:\\Users\\me\\a.txt",
        "Dockerfile",
        ".env",
        "src/billing",
        "build/",
        "/opt/src/app/main.py",
        "__init__.py",
    ],
)
@pytest.mark.parametrize("frame", ["See {}.", "See `{}` now", "See ({}:12)", "See **{}**,"])
def test_an_invented_path_is_caught(path, frame):
    text = frame.format(path)
    [failure] = VALIDATOR.validate(text)
    assert text[slice(*failure.span)] == path


@pytest.mark.parametrize(
    "text",
    [
        "See src/app/main.py:12, ./src/app/main.py, main.py and src\\app\\main.py.",
        "In src/app/ and /etc/nginx.",
        "Open My Notes/to do.txt.",
        "https://a.example/docs/x.html and example.com/y.pdf",
        "and/or TCP/IP, 24/7, km/h",
        "Node.js, e.g. v1.2.3 on 01/02/2024",
        "Call response.json() or os.path.join",
        "Mail bob@site.md",
        "All *.py files",
        "GET /api/users",
        "```python\nprint(self.log)\n```",
    ],
)
def test_known_paths_and_other_things_pass(text):
    assert VALIDATOR.validate(text) == []


def test_a_root_makes_absolute_paths_known():
    assert PathValidator(["src/a.py"], root="/repo").validate("/repo/src/a.py and src/a.py") == []
