"""Groups in unit vectors: many small clusters are merged, several times over, and the results vote."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse

from stages.clustering import improved, members, settled, spherical_k_means
from stages.rows import unit_rows

_TRIES, _ROUNDS = 5, 8
_FEWEST_PIECES, _MOST_PIECES, _PIECES_PER_GROUP = 60, 400, 3
_SIZE_DISCOUNT = 0.1  # Ward's rule, at 0, makes groups of one size, and real classes differ
_SHRINKAGE, _LEAST_SPREAD = 0.5, 0.05
_MOST_GROUPS, _FEWEST_ROWS_PER_GROUP, _COUNTS_TRIED = 250, 8, 40


def find_groups(vectors: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each row's group. There are fewer than `count` only if the rows have fewer distinct places."""
    pieces = min(max(_PIECES_PER_GROUP * count, _FEWEST_PIECES), count + _MOST_PIECES)
    tries = []
    for _ in range(_TRIES):
        (merged,) = _merged(vectors, spherical_k_means(vectors, pieces, random, _ROUNDS)[0], [count])
        tries.append(settled(vectors, merged, _ROUNDS))
    return improved(_consensus(tries), lambda groups: discriminant_scores(vectors, groups, vectors), _ROUNDS)


def discriminant_scores(vectors: np.ndarray, groups: np.ndarray, others: np.ndarray) -> np.ndarray:
    """How well each of `others` fits each group, with less weight on the directions in which groups spread."""
    sums, width = members(groups) @ vectors, vectors.shape[1]
    means = sums / np.bincount(groups).astype(np.float32)[:, None]
    within = (vectors.T @ vectors - means.T @ sums) / len(vectors)
    sphere = max(np.trace(within), _LEAST_SPREAD) / width * np.eye(width, dtype=np.float32)
    weights = np.linalg.solve((1 - _SHRINKAGE) * within + _SHRINKAGE * sphere, means.T)
    return others @ weights - 0.5 * (means.T * weights).sum(0)


def likeliest_count(vectors: np.ndarray, cost: float, random: np.random.Generator) -> int:
    """By the silhouette, less a `cost` for more groups: that of smoothed vectors grows with them even in noise."""
    most = min(_MOST_GROUPS, len(vectors) // _FEWEST_ROWS_PER_GROUP)
    if most < 2:
        return 1
    counts = np.unique(np.geomspace(2, most, _COUNTS_TRIED).round().astype(int))[::-1]
    pieces = spherical_k_means(vectors, min(2 * most, _MOST_PIECES), random, _ROUNDS)[0]
    silhouettes = [_silhouette(vectors, settled(vectors, groups, 3)) for groups in _merged(vectors, pieces, counts)]
    return int(counts[np.argmax(silhouettes - cost * np.log(counts + 4))])


def _silhouette(vectors: np.ndarray, groups: np.ndarray) -> float:
    """With cosine distances, a row's mean distance to a group follows from the group's mean."""
    sizes, own = np.bincount(groups), (np.arange(len(groups)), groups)
    if len(sizes) < 2:
        return 0
    distances = 1 - vectors @ (members(groups) @ vectors).T / sizes
    inside = distances[own] * (sizes / np.maximum(sizes - 1, 1))[groups]
    distances[own] = np.inf
    outside = distances.min(1)
    return float(((outside - inside) / np.maximum(np.maximum(inside, outside), 1e-9) * (sizes[groups] > 1)).mean())


def _merged(vectors: np.ndarray, pieces: np.ndarray, counts: Iterable[int]) -> Iterator[np.ndarray]:
    """The groups at each of the falling `counts`, as the pair that costs least is merged again and again."""
    sums, sizes = (members(pieces) @ vectors).astype(float), np.bincount(pieces)
    owners, lengths = np.arange(len(sums)), np.linalg.norm(sums, axis=1)

    def costs_of(piece: int) -> np.ndarray:
        together = np.sqrt(np.maximum(lengths**2 + lengths[piece] ** 2 + 2 * sums @ sums[piece], 0))
        costs = (lengths + lengths[piece] - together) * (1 / sizes + 1 / sizes[piece]) ** _SIZE_DISCOUNT
        return np.where((owners == np.arange(len(sums))) & (owners != piece), costs, np.inf)

    costs = np.stack([costs_of(piece) for piece in range(len(sums))])
    for count in counts:
        for _ in range(len(np.unique(owners)) - count):
            kept, gone = divmod(int(costs.argmin()), len(costs))
            sums[kept], sizes[kept] = sums[kept] + sums[gone], sizes[kept] + sizes[gone]
            lengths[kept], owners[owners == gone] = np.linalg.norm(sums[kept]), kept
            costs[gone] = costs[:, gone] = np.inf
            costs[kept] = costs[:, kept] = costs_of(kept)
        yield np.unique(owners, return_inverse=True)[1][pieces]


def _consensus(tries: list[np.ndarray]) -> np.ndarray:
    """k-means on the groups that each row was given, from the best of the tries as a start."""
    votes = sparse.vstack(list(map(members, tries))).T.tocsr()

    def scores(groups: np.ndarray) -> np.ndarray:
        return votes @ unit_rows((members(groups) @ votes).toarray()).T

    return max((improved(groups, scores, _ROUNDS) for groups in tries), key=lambda found: scores(found).max(1).sum())
