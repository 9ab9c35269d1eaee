import pytest

from veritool import InputError
from veritool.claims.fact_files import read_facts

EXPECTED = [("007", "knows", "Zoë", 1.0), ("Zoë", "in", "Bern, CH", 1.0)]


def facts_of(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return list(read_facts(tmp_path / name))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", '007,knows,Zoë\nZoë,in,"Bern, CH"\n'),
        ("a.csv", "My export;;\n\nTail;HEAD;Predicate;note\nZoë;007;knows;x\n;;\nBern, CH;Zoë;in\n"),
        ("a.txt", "007\tknows\tZoë\nZoë\tin\tBern, CH"),
        ("a.jsonl", '["007", "knows", "Zoë"]\n{"Subject": "Zoë", "predicate": "in", "object": "Bern, CH"}'),
        ("facts", '[["007", "knows", "Zoë"], ["Zoë", "in", "Bern, CH"]]'),
        ("facts", '# people\n<007> <knows> <Zo\\u00EB> .\n<Zoë><in>"Bern, CH"@de-CH. # a town\n'),
    ],
)
def test_each_format_gives_the_same_facts(tmp_path, name, text):
    assert facts_of(tmp_path, name, text) == EXPECTED


def test_a_row_of_single_letters_is_no_header(tmp_path):
    assert len(facts_of(tmp_path, "a.csv", "a,r,t\ns,r,t\n")) == 2


def test_weights_as_spreadsheets_write_them(tmp_path):
    facts = facts_of(tmp_path, "a.csv", "a;r;b;0,5\na;r;c;25%\na;r;d;\n")
    assert [fact[3] for fact in facts] == [0.5, 0.25, 1.0]


def test_blank_nodes_of_two_files_stay_apart(tmp_path):
    (first,), (second,) = (facts_of(tmp_path, name, "_:b1 <r> _:b1.") for name in ("a.nt", "b.nt"))
    assert first[0] == first[2] != second[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "a,r,b\n\nc,r\n", r"a.csv:3: the object must be text"),
        ("a.csv", "a,r,b\nc,r,Bern, CH\n", r"a.csv:2: a weight must be a number, not 'CH'"),
        (
            "a.csv",
            "subject,relation,objet\na,r,b\n",
            r"a.csv:1: the header needs a column named one of 'object'",
        ),
        ("a.jsonl", '["a", "r", "b"]\n{"subject": "a"}', r"a.jsonl:2: this record has no 'relation'"),
        ("a.nt", "<a> <r> <b> .\n<a> <r> b .", r"a.nt:2: expected an N-Triples statement"),
        ("a.nt", '<a> <r> "\\q" .', r"a.nt:1: .* escape"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        facts_of(tmp_path, name, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [("f.csv", "Zoe\u0308,r,b"), ("f.jsonl", r'["Zoe\u0308", "r", "b"]'), ("f.nt", "<Zoe\u0308> <r> <b> .")],
)
def test_an_accent_saved_apart_is_joined_to_its_letter(tmp_path, name, text):
    (tmp_path / name).write_text(text, encoding="utf-8")
    assert list(read_facts(tmp_path / name)) == [("Zo\xeb", "r", "b", 1.0)]
