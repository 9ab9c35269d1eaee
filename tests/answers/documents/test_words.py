import pytest

from veritool.answers.documents.words import stem_of, tidy, words_of


@pytest.mark.parametrize(
    "forms",
    ["cancel canceled cancelled", "ship ships shipped", "pay paid", "1,000 1000.0", "five 5", "café Cafe"],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len({stem_of(form) for form in forms.split()}) == 1


@pytest.mark.parametrize("pair", ["note not", "10 100", "1.5 15", "Meta Metallica", "here hero"])
def test_other_words_do_not(pair):
    assert len({stem_of(word) for word in pair.split()}) == 2


def test_a_contraction_keeps_its_denial():
    assert [word.stem for word in words_of("It isn’t")] == ["it", "is", "not"]


def test_tokenised_text_is_put_back_together():
    assert tidy("Lost -LRB- 2004 -RRB- is n't **over** .") == "Lost (2004) isn't over."
