"""Each gate of `make verify` can fail. They run on a Lean project of a few lines."""

import shutil

import pytest

from tools import toolchain, verify

LAKEFILE = """
name = "small"
defaultTargets = ["Thm"]

[[lean_lib]]
name = "Thm"
"""
SOUND = """
-- No sorry here, and no axiom.
def Veritool.word := "sorry"
theorem Veritool.sound (p q : Prop) (h : p ↔ q) : p = q := propext h
"""
UNSOUND = """
-- import Thm.Orphan
theorem Veritool.unfinished : 1 = 2 := sorry
example : 1 = 2 := by admit
axiom Veritool.assumed : 1 = 2
theorem Veritool.leaning : 2 = 1 := Veritool.assumed.symm
theorem Veritool.native : 10 < 20 := by native_decide
example : 10 < 20 := by decide +native
def Veritool.fast := 2
@[implemented_by Veritool.fast] def Veritool.slow := 1
"""
UNCHECKED = """
import Lean.Elab.Command
open Lean in
run_cmd Elab.Command.liftCoreM <| withOptions (·.setBool (.mkStr2 "debug" "skipKernelTC") true) <|
  addDecl (.thmDecl
    { name := `Veritool.sound, levelParams := [], type := mkConst ``False, value := mkConst ``True.intro })
"""
ENCODINGS = {"cap.sat.smt2": "(assert true)\n", "cap.unsat.smt2": "(assert false)\n"}


def problems_of(root, files):
    files = {"proofs/lakefile.toml": LAKEFILE, "theorems/all.md": "Lean: `Veritool.sound`\n", **files}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    shutil.copy(toolchain.PROOFS / "lean-toolchain", root / "proofs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(verify, "exported_encodings", lambda _: ENCODINGS)
        return verify.verify(root, ["Thm"])


def with_encodings(source):
    return {"proofs/Thm.lean": source, **{f"encodings/{name}": text for name, text in ENCODINGS.items()}}


@pytest.fixture(scope="module")
def problems(tmp_path_factory):
    files = {
        "proofs/Thm.lean": UNSOUND,
        "proofs/Thm/Orphan.lean": "",
        "theorems/all.md": "Lean: `Veritool.leaning`,\n`Veritool.gone`, `Veritool.fast`, `short`\n\n`prose`",
        "docs/proofs.md": "See `Veritool.renamed` and `Veritool.fast`.",
        "encodings/cap.sat.smt2": "(assert false)\n",
        "encodings/__init__.py": "",
    }
    return problems_of(tmp_path_factory.mktemp("unsound"), files)


@pytest.mark.parametrize(
    "expected",
    [
        "Thm.lean:3: `sorry` is not allowed",
        "Veritool.unfinished depends on sorryAx",
        "Thm.lean:4:0: declaration uses",
        "Thm.lean:5: `axiom` is not allowed",
        "Veritool.leaning depends on Veritool.assumed",
        "Veritool.native depends on",
        "Thm.lean:8: `+native` is not allowed",
        "Thm.lean:10: `implemented_by` is not allowed",
        "Thm/Orphan.lean: nothing imports it",
        "encodings/cap.sat.smt2: out of date",
        "encodings/cap.unsat.smt2: out of date",
        "encodings/__init__.py: Lean does not export it",
    ],
)
def test_a_fault_is_reported(problems, expected):
    assert any(problem.startswith(expected) for problem in problems), problems


def test_only_names_that_are_wrong_are_reported(problems):
    assert [problem for problem in problems if ".md:" in problem] == [
        "theorems/all.md: Veritool.gone does not exist",
        "theorems/all.md: Veritool.fast is not a theorem",
        "theorems/all.md: short does not exist",
        "docs/proofs.md: Veritool.renamed does not exist",
    ]


def test_a_sound_project_passes_and_its_axioms_are_printed(tmp_path, capsys):
    assert problems_of(tmp_path, with_encodings(SOUND)) == []
    assert capsys.readouterr().out.endswith("Veritool.sound: propext\n")


def test_a_wrong_proof_fails_the_build(tmp_path):
    with pytest.raises(verify.Failure, match="lake build"):
        problems_of(tmp_path, with_encodings("theorem Veritool.sound : 1 = 2 := rfl"))


@pytest.mark.parametrize(
    "files",
    [
        {"proofs/Thm.lean": UNCHECKED},
        {"proofs/Thm.lean": "import Thm.Deep", "proofs/Thm/Deep.lean": UNCHECKED},
    ],
)
def test_the_replay_rejects_a_proof_that_the_kernel_never_saw(tmp_path, files):
    with pytest.raises(verify.Failure, match=r"\(kernel\) declaration type mismatch, 'Veritool.sound'"):
        problems_of(tmp_path, with_encodings("") | files)


def test_writing_brings_the_encodings_up_to_date(tmp_path):
    (tmp_path / "old.sat.smt2").write_text("")
    verify.write_encodings(tmp_path, ENCODINGS)
    assert list(verify.stale_encodings(tmp_path, ENCODINGS)) == []


def test_each_check_needs_both_answers(tmp_path):
    exported = {"cap.sat.smt2": ""}
    verify.write_encodings(tmp_path, exported)
    assert list(verify.stale_encodings(tmp_path, exported)) == [f"{tmp_path.name}/: cap has no unsat query"]
