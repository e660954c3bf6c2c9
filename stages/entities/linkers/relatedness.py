"""Milne and Witten's relatedness of two pages, from the sets A and B of the pages that link to them.

rel = max(0, 1 − (log max(|A|, |B|) − log |A ∩ B|) / (log W − log min(|A|, |B|))), among W pages.
"""

from itertools import pairwise

import numpy as np

from stages.entities.arrays import Ragged
from stages.entities.kb.store import KnowledgeBase


def relatedness(kb: KnowledgeBase, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    count = kb.summary["entities"]
    sizes = kb.in_links.lengths
    swap = sizes(left) < sizes(right)
    keys = np.where(swap, right, left).astype(np.int64) * count + np.where(swap, left, right)
    pairs, pair_of = np.unique(keys, return_inverse=True)
    larger, smaller = np.divmod(pairs, count)
    shared = _shared_in_links(kb.in_links, larger, smaller)
    with np.errstate(divide="ignore", invalid="ignore"):
        distance = np.log(sizes(larger) / shared) / np.log(kb.summary["pages"] / sizes(smaller))
    related = np.where(shared > 0, 1 - np.nan_to_num(distance), 0).clip(0, 1)
    return np.where(larger == smaller, 1, related)[pair_of]


def _shared_in_links(in_links: Ragged, larger: np.ndarray, smaller: np.ndarray) -> np.ndarray:
    """|A ∩ B| for pairs sorted by `larger`. Its pages are marked once, so a pair costs only its smaller set."""
    shared = np.zeros(len(larger))
    lengths = in_links.lengths(smaller)
    possible = np.flatnonzero(lengths)
    marked = np.zeros(len(in_links.starts), dtype=bool)
    for start, end in pairwise([*np.flatnonzero(np.diff(larger[possible], prepend=-1)), len(possible)]):
        pairs = possible[start:end]
        entity = larger[pairs[0]]
        pages = in_links.values[in_links.starts[entity] : in_links.starts[entity + 1]]
        marked[pages] = True
        hits = marked[in_links.values[in_links.positions(smaller[pairs])]]
        shared[pairs] = np.add.reduceat(hits, np.cumsum(lengths[pairs]) - lengths[pairs], dtype=np.int64)
        marked[pages] = False
    return shared
