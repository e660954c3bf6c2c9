"""Each text's nearest texts, and its vectors smoothed over them."""

import math
from pathlib import Path

import numpy as np
import torch
from scipy import sparse

from stages.cache import cached_folder, fingerprint
from stages.progress import progress
from stages.settings import NeighbourSettings
from stages.views import ViewStage

SMOOTHED_VIEWS = 2
"""Neighbours are found in the first two views, and those are smoothed. Smoothing the form blurs it."""

_VERSION = 1
_RESTART = 0.1
_STEPS = 10
_COSINES_PER_BLOCK = 1 << 23
_MOST_FOR_EXACT_SEARCH = 25_000
_PROBED_CLUSTERS = 12


class NeighbourSearch:
    """Finds stored texts for other texts' views."""

    def __init__(self, views: np.ndarray, settings: NeighbourSettings) -> None:
        self._stored = [torch.from_numpy(views[:, view].astype(np.float32)) for view in range(SMOOTHED_VIEWS)]
        # In a small corpus, the full count would reach into every class.
        self._count = min(settings.count, math.isqrt(len(views) - 1))

    def nearest(self, views: np.ndarray, *, are_stored: bool = False) -> np.ndarray:
        """Shape (2, edges): rows of `views`, then their nearest stored texts in either view, each pair once."""
        size = max(1, _COSINES_PER_BLOCK // len(self._stored[0]))
        found = np.empty((len(views), SMOOTHED_VIEWS, self._count), np.int64)
        for start in progress(range(0, len(views), size), "neighbours", unit="block"):
            block = torch.from_numpy(views[start : start + size].astype(np.float32))
            for view, stored in enumerate(self._stored):
                cosines = block[:, view] @ stored.T
                if are_stored:
                    cosines.diagonal(start).fill_(-math.inf)
                found[start : start + size, view] = cosines.topk(self._count).indices.numpy()
        rows = np.repeat(np.arange(len(views)), SMOOTHED_VIEWS * self._count)
        return _distinct(np.stack([rows, found.ravel()]))


def nearest_by_index(views: np.ndarray, count: int) -> np.ndarray:
    """As `NeighbourSearch.nearest` on the stored texts, but each is compared only with the clusters around it."""
    import faiss

    edges = []
    for view in progress(range(SMOOTHED_VIEWS), "neighbours", unit="view"):
        vectors, clusters = views[:, view].astype(np.float32), math.isqrt(len(views))
        index = faiss.index_factory(vectors.shape[1], f"IVF{clusters},Flat", faiss.METRIC_INNER_PRODUCT)
        index.nprobe = _PROBED_CLUSTERS
        index.train(vectors)
        index.add(vectors)
        found = index.search(vectors, count + 1)[1]
        is_another = (found >= 0) & (found != np.arange(len(views))[:, None])
        rows, ranks = np.nonzero(is_another & (is_another.cumsum(1) <= count))
        edges.append(np.stack([rows, found[rows, ranks]]))
    return _distinct(np.hstack(edges))


def fit_neighbours(views: ViewStage, settings: NeighbourSettings) -> Path:
    """A folder with `pairs.npy`, which has each edge once, and `smoothed.npy`."""

    def fill(folder: Path) -> None:
        vectors = views.of_corpus()
        if len(vectors) > _MOST_FOR_EXACT_SEARCH and settings.count:
            nearest = nearest_by_index(vectors, settings.count)
        else:
            nearest = NeighbourSearch(vectors, settings).nearest(vectors, are_stored=True)
        pairs = _distinct(np.sort(nearest, axis=0))
        np.save(folder / "pairs.npy", pairs)
        np.save(folder / "smoothed.npy", smooth(vectors, pairs))

    return cached_folder("neighbours", fingerprint(_VERSION, views.folder.name, settings), fill)


def smooth(views: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """Personalised PageRank: s ← (1 - r) Â s + r x, with Â symmetrically normalised."""
    directed = np.hstack([pairs, pairs[::-1]])
    degrees = np.bincount(directed[0], minlength=len(views))
    adjacency = _normalised(directed, degrees, degrees)
    smoothed = np.empty_like(views[:, :SMOOTHED_VIEWS], subok=False)
    for view in range(SMOOTHED_VIEWS):
        state = views[:, view].astype(np.float32)
        restart = _RESTART * state
        for _ in range(_STEPS):
            state = (1 - _RESTART) * (adjacency @ state) + restart
        smoothed[:, view] = state
    return smoothed


def smooth_new(views: np.ndarray, edges: np.ndarray, stored: np.ndarray, stored_degrees: np.ndarray) -> np.ndarray:
    """One more step of `smooth`, for new texts that read their stored neighbours and change nothing."""
    read, columns = np.unique(edges[1], return_inverse=True)
    degrees = np.bincount(edges[0], minlength=len(views))
    adjacency = _normalised(np.stack([edges[0], columns]), degrees, stored_degrees[read])
    around = [adjacency @ stored[read, view].astype(np.float32) for view in range(SMOOTHED_VIEWS)]
    return ((1 - _RESTART) * np.stack(around, axis=1) + _RESTART * views[:, :SMOOTHED_VIEWS]).astype(np.float16)


def _normalised(edges: np.ndarray, row_degrees: np.ndarray, column_degrees: np.ndarray) -> sparse.csr_matrix:
    weights = (row_degrees[edges[0]] * column_degrees[edges[1]]).astype(np.float32) ** -0.5
    return sparse.csr_matrix((weights, tuple(edges)), (len(row_degrees), len(column_degrees)))


def _distinct(edges: np.ndarray) -> np.ndarray:
    base = edges.max(initial=0) + 1
    return np.stack(np.divmod(np.unique(edges[0] * base + edges[1]), base))
