"""k-means for unit vectors, for commands that a person waits for.

scikit-learn's would add a second of imports to `suggest`, and takes about twice as long on these vectors.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from stages.rows import unit_rows


def spherical_k_means(
    vectors: np.ndarray, count: int, random: np.random.Generator, rounds: int = 30
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, and the centres. There are fewer than `count` if the rows have fewer distinct places."""
    clusters = settled(vectors, nearest_of(vectors, _spread_centres(vectors, count, random)), rounds)
    return clusters, centres_of(vectors, clusters)


def nearest_of(vectors: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Each row's cluster. A centre that no row is nearest to gets no number."""
    return np.unique((vectors @ centres.T).argmax(1), return_inverse=True)[1]


def settled(vectors: np.ndarray, clusters: np.ndarray, rounds: int) -> np.ndarray:
    """Lloyd's steps."""
    return improved(clusters, lambda before: vectors @ centres_of(vectors, before).T, rounds)


def improved(clusters: np.ndarray, scores: Callable[[np.ndarray], np.ndarray], rounds: int) -> np.ndarray:
    """Move each row to the cluster that `scores` it best, until none moves or a cluster would vanish."""
    for _ in range(rounds):
        moved = scores(clusters).argmax(1)
        if np.array_equal(moved, clusters) or not np.bincount(moved, minlength=clusters.max() + 1).all():
            break
        clusters = moved
    return clusters


def centres_of(vectors: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    return unit_rows(members(clusters) @ vectors)


def members(clusters: np.ndarray) -> sparse.csr_matrix:
    """Clusters by rows."""
    return sparse.csr_matrix((np.ones(len(clusters), np.float32), (clusters, np.arange(len(clusters)))))


def _spread_centres(vectors: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++ (Arthur and Vassilvitskii 2007)."""
    picked = [int(random.integers(len(vectors)))]
    distances = np.maximum(1 - vectors @ vectors[picked[0]], 0)
    while len(picked) < min(count, len(vectors)) and distances.max() > 1e-5:
        reach = distances.cumsum(dtype=float)
        tried = reach.searchsorted(random.random(2 + int(np.log(count))) * reach[-1])
        after = np.clip(1 - vectors[tried] @ vectors.T, 0, distances)
        best = after.sum(1).argmin()
        picked.append(int(tried[best]))
        distances = after[best]
    return vectors[picked]
