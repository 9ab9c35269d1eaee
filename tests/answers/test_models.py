import sys

import numpy as np
import pytest

from veritool import InputError, MissingExtra, Models, check_answer
from veritool.answers.models import DEFAULT_EMBEDDER, load_embedder, load_entailment


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtra, match="neural"):
        load_embedder("never/loaded")


def test_a_model_is_a_name_a_folder_or_an_object():
    with pytest.raises(InputError, match="judge"):
        Models(entailment=42)


@pytest.mark.models
def test_embeddings():
    cat, kitten, tax = load_embedder().embed(["A cat sleeps.", "The kitten is napping.", "Taxes rose."])
    assert np.linalg.norm(cat) == pytest.approx(1, abs=1e-5)
    assert cat @ kitten > cat @ tax + 0.3
    assert load_embedder().embed([]).shape == (0, len(cat))


@pytest.mark.models
def test_the_end_of_a_long_text_counts():
    filler = "The sky is blue. " * 110
    one, other = load_embedder().embed([filler + "Cats purr. " * 20, filler + "Taxes rose. " * 20])
    assert one @ other < 0.99
    [verdict] = load_entailment().judge([(filler + "The vault is locked.", "The vault is locked.")])
    assert verdict.entailed > 0.5
    with pytest.raises(InputError, match="tokens"):
        load_entailment().judge([("A premise.", filler)])


@pytest.mark.models
def test_a_model_from_a_folder(tmp_path):
    import transformers

    transformers.AutoModel.from_pretrained(DEFAULT_EMBEDDER).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(DEFAULT_EMBEDDER).save_pretrained(tmp_path)
    assert load_embedder(tmp_path).embed(["cat"]) == pytest.approx(load_embedder().embed(["cat"]), abs=1e-5)
    with pytest.raises(InputError, match="no entailment model"):
        load_entailment(tmp_path)
    with pytest.raises(InputError, match="cannot be loaded"):
        load_embedder(tmp_path / "missing")


@pytest.mark.models
@pytest.mark.parametrize(
    ("answer", "status"),
    [
        ("Bad weather led the airline to cancel the flight.", "supported"),
        ("The flight took off despite the storm.", "contradicted"),
        ("The pilot was ill.", "unsupported"),
    ],
)
def test_check_answer_with_the_default_models(answer, status):
    [claim] = check_answer(
        answer, "The airline called off the flight because of a storm.", neural=True
    ).claims
    assert claim.status == status
