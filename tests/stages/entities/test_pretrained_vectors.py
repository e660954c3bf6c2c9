import numpy as np
import pytest
from gensim.models import KeyedVectors

from stages.entities.kb.sources import find_kb
from stages.entities.pretrained_vectors import vectors_for
from stages.errors import InputError
from tests.stages.entities.tiny_wiki import write_dump

ROWS = {"mercury": [1, 0], "ENTITY/Mercury_(planet)": [0, 1], "New_York": [2, 2], "köln": [4, 0], "zoo": [0, 2]}
WANTED = {
    "Mercury (planet)": [0, 1],
    "Mercury (element)": [1, 0],
    "New York": [2, 2],
    "Köln Zoo": [2, 1],
    "Oslo Zoo": [0, 0],
}


@pytest.mark.parametrize("name", ["v.txt", "v.txt.bz2", "v.bin", "v.bin.gz", "headless.txt"])
def test_the_formats_that_gensim_writes(tmp_path, name):
    vectors = KeyedVectors(2)
    vectors.add_vectors(list(ROWS), np.array(list(ROWS.values())))
    vectors.save_word2vec_format(str(tmp_path / name), binary=".bin" in name, write_header="headless" not in name)
    assert vectors_for(list(WANTED), tmp_path / name).tolist() == list(WANTED.values())


def test_titles_with_spaces_before_a_tab(tmp_path):
    (tmp_path / "v.txt").write_bytes(b"the\t1 1\r\nENTITY/New York\t3 4\r\n")
    assert vectors_for(["New York"], tmp_path / "v.txt").tolist() == [[3, 4]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("v.txt", b""),
        ("v.txt", b"text,label\n"),
        ("v.txt", b"a 1 2\noslo 1\n"),
        ("v.txt", b"oslo 1 nan\n"),
        ("v.pkl", b"\x80\x04\x95 \xff\x00"),
        ("v.bin", b"2 2\noslo \0\0\0\0\0\0\0\0\nrome \0"),
        ("v.txt.gz", b"oslo 1 2\n"),
    ],
)
def test_other_files_are_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="Can't read the vectors"):
        vectors_for(["Oslo"], tmp_path / name)


def test_kb_build_takes_them_in_place_of_training(hgcn, tmp_path):
    dump = write_dump(tmp_path / "wiki.xml.bz2")
    assert "does not exist" in hgcn("kb", "build", dump, "--vectors", "v.txt").error
    (tmp_path / "v.txt").write_text("1 3\nENTITY/Venus 1 2 3\n")
    assert "vectors for 1 of 11 entities" in hgcn("kb", "build", dump, "--vectors", "v.txt", "--out", "kb").err
    kb = find_kb("kb").open()
    assert kb.vectors[kb.find(["Venus", "Sun"])].tolist() == [[1, 2, 3], [0, 0, 0]]
