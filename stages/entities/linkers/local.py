"""TagMe's algorithm (Ferragina and Scaiella 2010), for a whole batch of texts at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stages.entities.arrays import ranges
from stages.entities.kb.store import KnowledgeBase
from stages.entities.linkers.interface import Annotation, Links
from stages.entities.linkers.relatedness import relatedness
from stages.entities.phrases import WORD, find_phrases

VERSION = 2
MIN_LINK_PROBABILITY = 0.02
TOP_SHARE = 0.3
WINDOW = 8  # spots on each side that vote, which keeps a long text's cost linear

_CHARACTERS_PER_BATCH = 200_000


class _Spots(NamedTuple):
    """In reading order. Words are numbered through the whole batch."""

    text: np.ndarray
    first: np.ndarray
    last: np.ndarray
    anchor: np.ndarray


class LocalLinker:
    def __init__(self, kb: KnowledgeBase, voting: bool = True) -> None:
        """Without `voting`, an anchor always gets its commonest sense."""
        self.kb = kb
        self.voting = voting

    def link(self, texts: Sequence[str]) -> Links:
        links: Links = []
        start = size = 0
        for end, text in enumerate(texts, 1):
            size += len(text)
            if size >= _CHARACTERS_PER_BATCH or end == len(texts):
                links += self._link_batch(texts[start:end])
                start, size = end, 0
        return links

    def _link_batch(self, texts: Sequence[str]) -> Links:
        words = [list(WORD.finditer(text)) for text in texts]
        spots = self._spot([[word[0] for word in text] for text in words])
        links: Links = [[] for _ in texts]
        if not len(spots.anchor):
            return links
        spot, voter = _voters(spots)
        chosen = self._disambiguate(spots.anchor, spot, voter)
        # rho = (lp + mean relatedness to the other chosen senses) / 2
        related = np.bincount(spot, relatedness(self.kb, chosen[spot], chosen[voter]), minlength=len(chosen))
        coherence = related / np.bincount(spot, minlength=len(chosen)).clip(min=1)
        rhos = ((self.kb.link_probability[spots.anchor] + coherence) / 2).round(4)
        spans = [word.span() for text in words for word in text]
        columns = (spots.text.tolist(), spots.first.tolist(), spots.last.tolist(), self.kb.titles(chosen))
        for text, first, last, title, rho in zip(*columns, rhos.tolist(), strict=True):
            start, end = spans[first][0], spans[last][1]
            links[text].append(Annotation(texts[text][start:end], start, end, title, rho))
        return links

    def _spot(self, texts: list[list[str]]) -> _Spots:
        """The n-grams that are anchors, but for those inside a longer anchor of at least their link probability."""
        found = find_phrases(texts, self.kb.anchor_keys)  # (lengths, words)
        anchors = found[found >= 0]
        lp = np.zeros(found.shape, dtype=np.float32)
        lp[found >= 0] = self.kb.link_probability[anchors] * (self.kb.senses.lengths(anchors) > 0)
        around = np.zeros_like(lp)  # the highest lp of a longer anchor that holds this n-gram
        for extra in reversed(range(len(lp) - 1)):
            longer = np.maximum(lp[extra + 1], around[extra + 1])
            around[extra] = np.maximum(longer, np.roll(longer, 1))
        first, extras = np.nonzero(((lp >= MIN_LINK_PROBABILITY) & (lp > around)).T)
        text_of_word = np.repeat(np.arange(len(texts)), [len(words) for words in texts])
        return _Spots(text_of_word[first], first, first + extras, found[extras, first])

    def _disambiguate(self, anchors: np.ndarray, spot: np.ndarray, voter: np.ndarray) -> np.ndarray:
        """For each spot, the commonest of the senses whose votes are within 30% of the highest."""
        counts = self.kb.senses.lengths(anchors)
        starts = np.cumsum(counts) - counts
        rows = self.kb.senses.positions(anchors)
        senses, commonness = self.kb.senses.values[rows], self.kb.commonness[rows]
        if not self.voting:
            return senses[starts]
        spot, voter = spot[counts[spot] > 1], voter[counts[spot] > 1]
        # b votes for p with the mean over its senses q of rel(q, p) · Pr(q | b)
        p, b = ranges(starts[spot], counts[spot]), np.repeat(voter, counts[spot])
        p, q, voter_senses = np.repeat(p, counts[b]), ranges(starts[b], counts[b]), np.repeat(counts[b], counts[b])
        weights = relatedness(self.kb, senses[p], senses[q]) * commonness[q] / voter_senses
        votes = np.bincount(p, weights, minlength=len(senses))

        kept = np.flatnonzero(votes >= (1 - TOP_SHARE) * np.repeat(np.maximum.reduceat(votes, starts), counts))
        return senses[kept[np.searchsorted(kept, starts)]]  # senses are stored commonest first


def _voters(spots: _Spots) -> tuple[np.ndarray, np.ndarray]:
    """Each spot, paired with the nearby spots of its text. An overlap or a repeat is no evidence, so has no vote."""
    count = len(spots.anchor)
    spot = np.repeat(np.arange(count), 2 * WINDOW + 1)
    voter = spot + np.tile(np.arange(-WINDOW, WINDOW + 1), count)
    spot, voter = spot[(voter >= 0) & (voter < count)], voter[(voter >= 0) & (voter < count)]
    apart = (spots.last[spot] < spots.first[voter]) | (spots.last[voter] < spots.first[spot])
    votes = apart & (spots.text[spot] == spots.text[voter]) & (spots.anchor[spot] != spots.anchor[voter])
    return spot[votes], voter[votes]
