import json

import openpyxl
import pandas as pd
import pytest

from stages.corpus import read_corpus
from stages.errors import InputError
from stages.tables import reading
from stages.tables.options import ReadOptions

ROWS = [
    ["007", "Café prices rise to £5, they say; again", "NA"],
    ["8", 'He said "no"\nand left', "None"],
    ["9", "=SUM(A1)", "-1"],
    ["10", "", "null"],
    ["11", "Déjà vu", ""],
    ["12", "A licence to kill", "007"],
]
TABLE = pd.DataFrame(ROWS, columns=["id", "text", "label"])
CSV = TABLE.to_csv(index=False)


def read(path, content=None, **options):
    if content is not None:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_corpus(path, ReadOptions(**options)).to_numpy().tolist()


@pytest.mark.parametrize(
    "content",
    [
        CSV,
        TABLE.to_csv(index=False, sep=";"),
        TABLE.to_csv(index=False, sep="\t").encode("utf-16"),
        CSV.encode("utf-8-sig"),
        CSV.encode("cp1252"),
        CSV.replace("\n", "\r\n"),
        "Tickets, week 12\n\n" + CSV,
        "sep=;\n" + TABLE.to_csv(index=False, sep=";"),
        CSV.replace("\n9,", "\n\n,,\n9,") + "\n\n",
        CSV.replace("id,text,label", " ID ,Text,LABEL"),
        TABLE.assign(**{"": ""}).to_csv(index=False),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, content):
    assert read(tmp_path / "file.csv", content) == ROWS


def test_every_format_gives_the_same_rows(tmp_path):
    TABLE.to_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet") == ROWS
    assert read(tmp_path / "a.jsonl", "\n".join(map(json.dumps, TABLE.to_dict("records")))) == ROWS
    assert read(tmp_path / "a.txt", TABLE.to_csv(index=False, sep="\t")) == ROWS


def test_a_workbook_by_sheet_with_typed_cells(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Tickets")
    for row in [["Week 12"], [], ["Id", "Text", "Label"], [1.0, "first", 3], [2, 404, None]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx", sheet="Tickets") == [["1", "first", "3"], ["2", "404", ""]]
    with pytest.raises(InputError, match="Did you mean 'Tickets'"):
        read(tmp_path / "a.xlsx", sheet="Ticket")


def test_plain_text_has_a_text_on_each_line(tmp_path):
    rows = read(tmp_path / "a.txt", '"Quoted", with commas\ntext\nlast\n')
    assert [text for _, text, _ in rows] == ['"Quoted", with commas', "text", "last"]


def test_a_blank_row_with_nothing_to_lack_is_an_empty_text(tmp_path):
    rows = read(tmp_path / "a.csv", "text,label\none,a\n,\n\n two,\n  ,\n,\n,\n")
    assert [text for _, text, _ in rows] == ["one", "", " two", "  "]


def test_a_lone_column_keeps_its_commas(tmp_path):
    assert read(tmp_path / "a.csv", 'text\none, two\n"three, four"\n') == [
        ["1", "one, two", ""],
        ["2", "three, four", ""],
    ]


def test_text_columns_are_joined_and_kept(tmp_path):
    rows = read(
        tmp_path / "a.csv",
        "Subject,Body,Kind\nHi,There,a\n,Alone,b\n",
        text_columns=("subject", "body"),
        renamed={"label": "kind"},
    )
    assert rows == [["1", "Hi\nThere", "a", "Hi", "There"], ["2", "Alone", "b", "", "Alone"]]


def test_spellings_of_a_label_are_one_class(tmp_path, caplog):
    rows = read(tmp_path / "a.csv", "text,label\na,Sports\nb,sports \nc,Sports\n")
    assert [label for *_, label in rows] == ["Sports"] * 3
    assert "one class" in caplog.text


def test_the_rows_are_counted(tmp_path, caplog):
    caplog.set_level("INFO", "hgcn")
    read(tmp_path / "a.csv", f"text,label\nsame,a\nSame ,a\n,a\n{'word ' * 100_000},b\n")
    assert "4 rows read; 1 empty, 1 repeated, 1 cut" in caplog.text


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", 'text,label\nfine,a\n"open,b\nnext,c\n', "line 3: a stray quote"),
        ("a.csv", 'text,label\n"two\nlines",a\none,two,b\n', "line 4: 3 cells"),
        ("a.csv", "body,label\nhello,a\n", "no column 'text'.*'body', 'label'.*--text-column"),
        ("a.csv", "text,text\na,b\n", "2 columns named"),
        ("a.csv", "id,text\n1,a\n1,b\n", "lines 2, 3 are blank or repeated"),
        ("a.csv", "", "no rows"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', "line 2"),
        ("a.xlsx", "not a workbook", "not a readable .xlsx"),
        ("a.parquet", "not a table", "not a readable Parquet"),
        ("a.xls", "old", "Save it as"),
        ("missing.csv", None, "does not exist"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name, content)


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_FILE_BYTES", "GB"), ("MAX_ROWS", "3 rows"), ("MAX_TEXT_CHARACTERS", "3 characters")]
)
def test_each_limit_is_enforced(tmp_path, monkeypatch, limit, message):
    monkeypatch.setattr(reading, limit, 3)
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.csv", CSV)
