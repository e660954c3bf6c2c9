import pandas as pd
import pytest

from stages.errors import InputError
from stages.relations import class_wordings, locate_entities, marked_examples, with_descriptions


def located(text, head, tail, **offsets):
    table = pd.DataFrame([{"text": text, "head": head, "tail": tail, **offsets}], index=[7])
    [example] = marked_examples(locate_entities(table, "rows.csv"))
    return example.head, example.tail


@pytest.mark.parametrize(
    ("text", "head", "tail", "expected"),
    [
        ("Anna thanked Ann and Bo.", "Ann", " Bo ", ((13, 16), (21, 23))),
        ("New York is far from York", "York", "New York", ((21, 25), (0, 8))),
        ("Ford founded Ford", "Ford", "Ford", ((0, 4), (13, 17))),
        ("apple sued Apple in OHIO", "Apple", "Ohio", ((11, 16), (20, 24))),
        ("Ada\n Byron likes C++ (a lot)", "Ada Byron", "C++", ((0, 10), (17, 20))),
        ("Zoe\u0308 met Bo", "Zoë", "Bo", ((0, 4), (9, 11))),
        ("北京是中国的首都", "北京", "中国", ((0, 2), (3, 5))),
    ],
)
def test_entities_are_found_as_people_type_them(text, head, tail, expected):
    assert located(text, head, tail) == expected


@pytest.mark.parametrize("offset", ["12", "12.0", " 12 "])
def test_an_offset_picks_one_of_several_mentions(offset):
    assert located("Bo met Ada, Bo said", "Bo", "Ada", head_start=offset, tail_start="") == ((12, 14), (7, 10))


@pytest.mark.parametrize(
    ("head", "offset", "message"),
    [
        ("Cleo", "", "the head 'Cleo' is not in the text"),
        ("Ad", "", "the head 'Ad' is not in the text"),
        (" ", "", "the head is blank"),
        *[("Ada", offset, "does not start at head_start") for offset in ("1", "-1", "900", "first", "0.5")],
    ],
)
def test_a_missing_entity_names_its_line(head, offset, message):
    with pytest.raises(InputError, match=f"rows.csv, line 7: .*{message}"):
        located("Ada met Bo", head, "Bo", head_start=offset)


def test_a_code_is_no_name():
    rows = pd.DataFrame({"label": ["P26", "P26", "B", "founder_of", "配偶"], "description": ["", "spouse", "", "", ""]})
    expected = {"P26": ("", "spouse"), "B": ("", ""), "founder_of": ("founder_of", ""), "配偶": ("配偶", "")}
    assert class_wordings(rows) == expected


def test_a_description_becomes_an_example_of_its_relation():
    row = {"text": "Ada met Bo", "head": "Ada", "tail": "Bo", "label": "friend_of", "description": "a pal"}
    rows = locate_entities(pd.DataFrame([row]).assign(split="base"), "rows.csv")
    assert marked_examples(with_descriptions(rows, rows))[1] == ("friend of : a pal", (12, 17), (0, 9))
