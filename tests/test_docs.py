"""Every example in the README and docs/ runs, page by page, in a folder that holds a copy of examples/."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from veritool.actions.policy_file import parse_policy

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
_FENCE = re.compile(r"^```(\w+) ?(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page, language):
    """Each block's marker, and its code behind as many blank lines as keep the page's line numbers."""
    text = page.read_text()
    found = [block for block in _FENCE.finditer(text) if block[1] == language]
    return [(block[2], "\n" * text.count("\n", 0, block.start(3)) + block[3]) for block in found]


def python_runs():
    for page in PAGES:
        for marker in sorted({marker for marker, _ in blocks(page, "python")}):
            marks = [getattr(pytest.mark, marker)] if marker else []
            yield pytest.param(page, marker, marks=marks, id=f"{page.stem} {marker}".strip())


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    return tmp_path


@pytest.mark.parametrize(("page", "marker"), list(python_runs()))
def test_python_examples_run(page, marker, folder):
    sources = [source for its_marker, source in blocks(page, "python") if its_marker in ("", marker)]
    script = "".join(f"exec(compile({source!r}, {str(page)!r}, 'exec'))\n" for source in sources)
    (folder / "page.py").write_text(script)
    ran = subprocess.run([sys.executable, "page.py"], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_policies_load_and_links_lead_somewhere(page):
    for _, source in blocks(page, "yaml"):
        if source.lstrip().startswith("version:"):
            parse_policy(source, str(page))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", _FENCE.sub("", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []
