"""Groups among some of a graph's docs, however many."""

import numpy as np

from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.texts.review.grouping import discriminant_scores, find_groups, likeliest_count
from hgcn_pipeline.texts.review.vectors import own_vectors, placed_vectors
from stages.clustering import centres_of
from stages.rows import unit_rows

_CLUSTERED_ROWS, _SHARD = 20_000, 20_000
_WIDTH = 128
COST_OF_MORE_GROUPS = 0.07


def group_docs(
    sthin: Sthin, rows: np.ndarray, count: int | None, random: np.random.Generator, cost: float = COST_OF_MORE_GROUPS
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's group, and its cosine to that group's centre. The groups of a large corpus come from a sample."""
    sample = np.sort(random.permutation(len(rows))[:_CLUSTERED_ROWS])
    places = _places(sthin, rows[sample])
    centre = places.mean(0)
    axes = np.linalg.eigh((places - centre).T @ (places - centre))[1][:, -_WIDTH:]
    vectors = unit_rows((places - centre) @ axes)
    found = find_groups(vectors, count or likeliest_count(vectors, cost, random), random)
    numbers, typicality = np.empty(len(rows), int), np.empty(len(rows))
    shards = [slice(start, start + _SHARD) for start in range(0, len(rows), _SHARD)]
    for shard in shards:
        others = unit_rows((_places(sthin, rows[shard]) - centre) @ axes)
        numbers[shard] = discriminant_scores(vectors, found, others).argmax(1)
    numbers[sample] = found
    centres = centres_of(own_vectors(sthin, rows[sample]), found)
    for shard in shards:
        typicality[shard] = (own_vectors(sthin, rows[shard]) * centres[numbers[shard]]).sum(1)
    return numbers, typicality


def _places(sthin: Sthin, rows: np.ndarray) -> np.ndarray:
    if not sthin.encoders:
        return placed_vectors(sthin, rows).astype(np.float32)
    views = sthin.features["doc_smoothed"][rows].astype(np.float32)
    return np.hstack([unit_rows(view) for view in views.swapaxes(0, 1)])
