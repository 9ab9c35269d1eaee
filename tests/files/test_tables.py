import csv

import pytest

from veritool.errors import InputError
from veritool.files.tables import read_rows, read_table

COLUMNS = {"case": ["case:concept:name"], "activity": [], "time": []}


def saved(tmp_path, text):
    (tmp_path / "table").write_text(text, encoding="utf-8")
    return tmp_path / "table"


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_the_csv_module_writes_reads_back(tmp_path, delimiter, quoting):
    rows = [
        ["a", "b", "c"],
        ["x, y; z", 'say "hi"', "two\nlines"],
        ["1\t2", "", "x" * 200_000],
        ['"', "|", "é"],
    ]
    with open(tmp_path / "table", "w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(rows)
    assert list(read_rows(tmp_path / "table")) == list(zip([1, 2, 4, 5], rows, strict=True))


def test_titles_blank_rows_header_case_and_a_repeated_header(tmp_path):
    header = " Case:Concept:Name ;ACTIVITY;Note;\n"
    path = saved(tmp_path, f"Report, May;;\n\n{header}1; pay ;a,b;\n;;\n{header}2;ship\n")
    assert list(read_table(path, COLUMNS, optional={"time"})) == [
        (4, {"case": "1", "activity": "pay", "Note": "a,b"}),
        (7, {"case": "2", "activity": "ship", "Note": ""}),
    ]


def test_excels_separator_line_and_a_bare_quote_in_tsv(tmp_path):
    assert list(read_rows(saved(tmp_path, "sep=;\na,b,c;d\n"))) == [(2, ["a,b,c", "d"])]
    assert list(read_rows(saved(tmp_path, '"Fats" Waller\t12" single\n'))) == [
        (1, ['"Fats" Waller', '12" single'])
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "Title\ncase,activty,time\n",
            ":2: the header needs a column named one of 'activity'; it has 'case'",
        ),
        ("case,activity,time,Time\n", ":1: two columns are named 'time'"),
        ("case,activity,time\n1,a,b,c\n", ":2: this row has 4 cells, but the table has 3 columns"),
        ('case,activity,time\n1,"a,b\n2,a,b\n', ":2: .* a quote is never closed"),
    ],
)
def test_refusals(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        list(read_table(saved(tmp_path, text), COLUMNS))
