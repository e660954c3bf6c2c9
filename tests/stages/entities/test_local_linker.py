import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stages.entities.kb.sources import find_kb
from stages.entities.linkers import local
from stages.entities.linkers.local import LocalLinker
from stages.entities.phrases import WORD, phrase_key

PIECES = ["Mercury", "venus", "GOLD", "New", "York", "AT&T", "😀", "é", "e\u0301", "北", "#1", " ", " ", ", ", "\n"]


def titles(kb, text, **options):
    return [link.title for link in LocalLinker(kb, **options).link([text])[0]]


def transcription(kb, text):
    """The five steps of TagMe with sets and loops: each spot's text, entity and rho."""
    words, spots = list(WORD.finditer(text)), {}
    for first in range(len(words)):
        for last in range(first, min(first + 6, len(words))):
            spot = text[words[first].start() : words[last].end()]
            for anchor in np.flatnonzero(kb.anchor_keys == phrase_key(spot)):
                rows = range(*kb.senses.starts[anchor : anchor + 2])
                senses = {kb.senses.values[row]: kb.commonness[row] for row in rows}
                spots[first, last] = (spot, anchor, kb.link_probability[anchor], senses)
    kept = [
        a
        for a in spots
        if spots[a][2] >= local.MIN_LINK_PROBABILITY
        and not any(b != a and b[0] <= a[0] and a[1] <= b[1] and spots[b][2] >= spots[a][2] for b in spots)
    ]

    def rel(p, q):
        a, b = (set(kb.in_links.values[slice(*kb.in_links.starts[page : page + 2])]) for page in (p, q))
        if p == q or not a & b:
            return float(p == q)
        small, large = sorted((len(a), len(b)))
        spread = math.log(kb.summary["pages"]) - math.log(small)
        return max(0, 1 - (math.log(large) - math.log(len(a & b))) / spread)

    def others(a):
        near = (b for b in kept if abs(kept.index(a) - kept.index(b)) <= local.WINDOW)
        return [b for b in near if (b[1] < a[0] or a[1] < b[0]) and spots[a][1] != spots[b][1]]

    def choose(a):
        senses = spots[a][3]
        votes = {p: sum(np.mean([rel(q, p) * pr for q, pr in spots[b][3].items()]) for b in others(a)) for p in senses}
        return max((p for p in senses if votes[p] >= 0.7 * max(votes.values())), key=senses.get)

    chosen = {a: choose(a) for a in kept}
    rho = {a: (spots[a][2] + np.mean([rel(chosen[a], chosen[b]) for b in others(a)] or [0])) / 2 for a in kept}
    return [(spots[a][0], kb.titles([chosen[a]])[0], pytest.approx(rho[a], abs=1e-4)) for a in kept]


def test_the_batch_code_agrees_with_a_transcription_on_real_paragraphs():
    kb = find_kb("sample").open()
    texts = [lead[:400] for lead in kb.descriptions(np.arange(kb.summary["entities"])) if lead][:40]
    links = LocalLinker(kb).link(texts)
    assert [[(a.spot, a.title, a.rho) for a in row] for row in links] == [transcription(kb, text) for text in texts]
    assert max(map(len, links)) > 2 * local.WINDOW
    commonest = LocalLinker(kb, voting=False).link(texts)
    assert [a.title for row in links for a in row] != [a.title for row in commonest for a in row]


def test_context_picks_the_sense(tiny_kb):
    assert titles(tiny_kb, "Mercury") == ["Mercury (element)"]
    assert titles(tiny_kb, "Mercury and gold") == ["Mercury (element)", "Gold"]
    assert titles(tiny_kb, "Mercury and Venus") == ["Mercury (planet)", "Venus"]
    assert titles(tiny_kb, "Mercury and Venus", voting=False) == ["Mercury (element)", "Venus"]


def test_an_anchor_inside_a_likelier_one_is_dropped(tiny_kb):
    assert titles(tiny_kb, "new york") == ["New York"]
    assert [[link.title for link in links] for links in LocalLinker(tiny_kb).link(["new", "york"])] == [[], ["York"]]


def test_offsets_after_an_emoji(tiny_kb):
    assert [link[:4] for link in LocalLinker(tiny_kb).link(["❤️😀AT&T #1"])[0]] == [("AT&T", 3, 7, "AT&T")]


@given(st.lists(st.lists(st.sampled_from(PIECES)).map("".join), max_size=5))
def test_an_answer_does_not_depend_on_its_batch(tiny_kb, texts):
    links = LocalLinker(tiny_kb).link(texts)
    assert links == [LocalLinker(tiny_kb).link([text])[0] for text in texts]
    for text, annotations in zip(texts, links, strict=True):
        assert all(text[a.start : a.end] == a.spot and 0 <= a.rho <= 1 for a in annotations)


def test_a_corpus_of_several_batches(tiny_kb, monkeypatch):
    texts = [f"{'Venus ' * number}Mercury" for number in range(9)]
    whole = LocalLinker(tiny_kb).link(texts)
    monkeypatch.setattr(local, "_CHARACTERS_PER_BATCH", 40)
    assert LocalLinker(tiny_kb).link(texts) == whole
