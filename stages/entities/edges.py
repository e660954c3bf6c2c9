"""Edges between entities whose vectors are alike."""

from pathlib import Path

import numpy as np

from stages.cache import cached_folder, fingerprint
from stages.entities.settings import EntityEdgeSettings
from stages.entities.stage import EntityStage
from stages.progress import progress

_VERSION = 1
_COSINES_PER_BLOCK = 1 << 22


def entity_edges(stage: EntityStage, settings: EntityEdgeSettings) -> np.ndarray:
    """Shape (2, pairs), with the lower node first."""

    def fill(folder: Path) -> None:
        np.save(folder / "pairs.npy", similar_pairs(stage.vectors, settings))

    return np.load(cached_folder("entity-edges", fingerprint(_VERSION, stage.vectors, settings), fill) / "pairs.npy")


def similar_pairs(vectors: np.ndarray, settings: EntityEdgeSettings) -> np.ndarray:
    """Pairs with a cosine above δ, each among the other's `max_degree` nearest. A zero vector joins nothing."""
    known = np.flatnonzero(vectors.any(axis=1))
    count, degree = len(known), min(settings.max_degree, len(known) - 1)
    if degree < 1:
        return np.zeros((2, 0), dtype=np.int64)
    units = vectors[known] / np.linalg.norm(vectors[known], axis=1, keepdims=True)
    block = max(1, _COSINES_PER_BLOCK // count)
    chosen = []
    for start in progress(range(0, count, block), "entity edges", unit="block"):
        cosines = (units[start : start + block] @ units.T).clip(max=1)  # (block, count)
        np.fill_diagonal(cosines[:, start:], -np.inf)
        nearest = np.argpartition(cosines, -degree, axis=1)[:, -degree:]
        rows, ranks = np.nonzero(np.take_along_axis(cosines, nearest, axis=1) > settings.delta)
        u, v = start + rows, nearest[rows, ranks]
        chosen.append(np.minimum(u, v) * count + np.maximum(u, v))
    pairs, choosers = np.unique(np.concatenate(chosen), return_counts=True)
    return known[np.stack(np.divmod(pairs[choosers == 2], count))]
