"""Every example in the README and docs/ runs, page by page, in a folder that holds a copy of examples/."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tools.examples import FENCE, blocks, python_script
from veritool.actions.policy_file import load_policy, parse_policy
from veritool.analysis.prove import load_goals

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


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
    (folder / "page.py").write_text(python_script(page, marker))
    ran = subprocess.run([sys.executable, "page.py"], cwd=folder, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_policies_load_and_links_lead_somewhere(page, tmp_path):
    for _, source in blocks(page, "yaml"):
        if "\ngoals:" in source:
            (tmp_path / "goals.yaml").write_text(source)
            load_goals(tmp_path / "goals.yaml", load_policy(ROOT / "examples/analysis/platform.yaml"))
        elif source.lstrip().startswith("version:"):
            parse_policy(source, str(page))
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", FENCE.sub("", page.read_text()))
    assert [link for link in links if not (page.parent / link).exists()] == []
