import pytest
from hypothesis import given
from hypothesis import strategies as st

from stages.word_pieces import HEAD, PADDING, TAIL, Marked, marked_pieces, plain_pieces
from tests import tiny_bert

TOKENIZER = tiny_bert.tokenizer()


def words(pieces, role=None):
    ids, roles = pieces
    return " ".join(
        TOKENIZER.convert_ids_to_tokens(ids[roles != PADDING if role is None else roles & role > 0].tolist())
    )


def test_markers_stand_around_each_entity():
    [pieces] = marked_pieces(TOKENIZER, [Marked("once Bob met Ada here", head=(13, 16), tail=(5, 8))], 16)
    assert words(pieces) == "[CLS] once # bob # met @ ada @ here [SEP]"
    assert (words(pieces, HEAD), words(pieces, TAIL)) == ("@ ada @", "# bob #")


def test_without_markers_the_sentence_is_unchanged():
    [pieces] = marked_pieces(TOKENIZER, [Marked("bob met ada", (0, 3), (8, 11))], 16, markers=False)
    assert words(pieces) == "[CLS] bob met ada [SEP]"


def test_an_entity_can_lie_inside_the_other():
    [pieces] = marked_pieces(TOKENIZER, [Marked("ada bob left", (0, 7), (4, 7))], 16)
    assert (words(pieces, HEAD), words(pieces, TAIL)) == ("@ ada bob @", "# bob #")


@given(st.tuples(*[st.sampled_from([0, 1, 7, 300, 30_000])] * 3), st.integers(16, 64))
def test_no_cut_loses_the_entities(gaps, max_tokens):
    before, between, after = ("today " * count for count in gaps)
    text = f"{before}ada {between}bob {after}"
    head, tail = text.index("ada"), text.index("bob")
    [pieces] = marked_pieces(TOKENIZER, [Marked(text, (head, head + 3), (tail, tail + 3))], max_tokens)
    assert (words(pieces, HEAD), words(pieces, TAIL)) == ("@ ada @", "# bob #")
    assert words(pieces).endswith("[SEP]")
    assert len(words(pieces).split()) >= min(sum(gaps) + 8, max_tokens - 2)


@pytest.mark.parametrize("middle", [20, 100_000])
def test_a_long_review_keeps_its_start_and_its_end(middle):
    [pieces] = plain_pieces(TOKENIZER, [f"great {'today ' * middle}awful"], 8)
    assert words(pieces) == "[CLS] great today today today today awful [SEP]"


def test_a_special_token_in_a_text_stays_text():
    empty, typed = plain_pieces(TOKENIZER, ["", "[SEP]"], 16)
    assert words(empty) == "[CLS] [SEP]"
    assert words(typed).count("[SEP]") == 1
