"""The texts most worth labelling."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.texts.labels.label_set import GIVEN, LabelSet, Use
from hgcn_pipeline.texts.labels.repeats import open_rows
from hgcn_pipeline.texts.model.run import TextRun
from hgcn_pipeline.texts.review.vectors import own_vectors, placed_vectors
from stages.clustering import spherical_k_means

_NEAR_DUPLICATE_COSINE = 0.9
_CLUSTERED_ROWS, _ROWS_PER_CLUSTER = 20_000, 200
_UNCERTAIN_SHARE = 0.2


def suggest_rows(sthin: Sthin, labels: LabelSet, run: TextRun | None, count: int, seed: int) -> list[int]:
    """Varied texts or, once a model has learned from labels, those that it is least sure of."""
    random, labelled, groups = np.random.default_rng(seed), labels.rows(*GIVEN), sthin.repeat_groups
    rows = np.setdiff1d(open_rows(labels, sthin), np.concatenate([[], *(labels.draws.rows if labels.draws else ())]))
    rows = rows[~labels.ids[rows].isin(labels.disputed)]
    rows = rows[np.unique(groups[rows], return_index=True)[1]]
    candidates = random.permutation(rows[~np.isin(groups[rows], groups[labelled])])
    if run is None or not len(labels.rows(Use.TRAIN)):
        ranked = _varied(sthin, candidates, labelled, count, random)
    else:
        ranked = _uncertain(run, candidates, count, random)
    return _distinct(sthin, labelled, ranked, count)


def _varied(
    sthin: Sthin, candidates: np.ndarray, labelled: np.ndarray, count: int, random: np.random.Generator
) -> Iterator[int]:
    """The most typical text of each large cluster that has no label yet (after Hacohen et al. 2022)."""
    wanted = count + min(len(labelled), 4 * count)
    clusters = _clusters(sthin, np.r_[candidates[: _most_rows(wanted)], labelled], wanted, random)
    clusters.sort(key=lambda rows: (np.isin(rows, labelled).any(), -len(rows)))
    return chain(_in_turns([rows[~np.isin(rows, labelled)] for rows in clusters]), candidates)


def _uncertain(run: TextRun, candidates: np.ndarray, count: int, random: np.random.Generator) -> Iterator[int]:
    """Typical texts of the clusters among the closest calls."""
    probabilities = run.probabilities[candidates]
    if run.threshold is None:
        margins = np.diff(np.sort(probabilities, axis=1)[:, -2:]).ravel()
    else:
        margins = np.abs(probabilities - run.threshold).min(1)
    by_margin = candidates[np.argsort(margins, kind="stable")]
    doubtful = by_margin[: min(max(int(_UNCERTAIN_SHARE * len(by_margin)), 2 * count), _most_rows(count))]
    return chain(_in_turns(sorted(_clusters(run.sthin, doubtful, count, random), key=len, reverse=True)), by_margin)


def _most_rows(clusters: int) -> int:
    return min(_CLUSTERED_ROWS, _ROWS_PER_CLUSTER * max(clusters, 10))


def _clusters(sthin: Sthin, rows: np.ndarray, count: int, random: np.random.Generator) -> list[np.ndarray]:
    """Each cluster's rows, the nearest to its centre first."""
    if not len(rows):
        return []
    vectors = placed_vectors(sthin, rows)
    clusters, centres = spherical_k_means(vectors, count, random)
    order = np.argsort(-(vectors * centres[clusters]).sum(1), kind="stable")
    return [rows[order][clusters[order] == cluster] for cluster in range(len(centres))]


def _in_turns(clusters: list[np.ndarray]) -> Iterator[int]:
    for turn in range(max(map(len, clusters), default=0)):
        yield from (rows[turn] for rows in clusters if turn < len(rows))


def _distinct(sthin: Sthin, labelled: np.ndarray, ranked: Iterable[int], count: int) -> list[int]:
    """The first `count` rows that say something else than the labelled ones and each other."""
    taken = np.pad(own_vectors(sthin, labelled), [(0, min(count, len(sthin.is_empty))), (0, 0)])
    chosen, tried = list[int](), set[int]()
    for row in ranked:
        (vector,) = own_vectors(sthin, np.array([row]))
        if row not in tried and (taken @ vector).max() < _NEAR_DUPLICATE_COSINE:
            taken[len(labelled) + len(chosen)] = vector
            chosen.append(int(row))
        tried.add(row)
        if len(chosen) == count:
            break
    return chosen
