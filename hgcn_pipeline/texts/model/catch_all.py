"""A class for texts that are far from every other class."""

from dataclasses import asdict, dataclass

import numpy as np

from graph_builders.sthin.stored import Features
from hgcn_pipeline.texts.labels.supervision import Supervision
from hgcn_pipeline.texts.model.evidence.corpus import SMOOTHED_JOINT, Corpus, read
from hgcn_pipeline.texts.model.probabilities import sigmoid
from stages.clustering import centres_of, nearest_of, settled
from stages.rows import unit_rows

_SOFTNESS = 0.05
_SHARD = 16_384
_FEWEST_LABELS, _FEWEST_STRAYS = 10, 5
_SURENESS = 4  # the power of a doc's probability by which it counts towards a class's centre
# Docs that are farther from the classes than all but this share of the labelled texts show where the strays lie.
_DOUBTFUL = 0.1
_STRAY_WEIGHT = 0.5
_DOCS_PER_GROUP, _GROUPS_PER_CLASS, _ROUNDS = 10, 2, 4
_CUTS = np.linspace(0.05, 0.3, 6)  # quantiles of the labelled texts' nearness
_LEAST_STRAYS = 0.02  # so that a corpus without any still has a border for new texts


@dataclass(frozen=True, eq=False)
class CatchAll:
    """Nearness is the cosine to the nearest class's centre, less half of that to the nearest group of strays."""

    centres: np.ndarray
    stray_centres: np.ndarray
    threshold: np.ndarray

    @classmethod
    def fit(cls, corpus: Corpus, supervision: Supervision, probabilities: np.ndarray) -> "CatchAll":
        """`probabilities` are a learner's answers for the corpus. They place the classes that have under two labels."""
        docs, labelled = _vectors(corpus.sthin.features, corpus.docs), _vectors(corpus.sthin.features, supervision.rows)
        members = supervision.targets * corpus.counted_once(supervision)[:, None]
        sums = members.T @ labelled
        is_placed = members.sum(0) > 1.5
        sums[~is_placed] = (probabilities[corpus.docs][:, ~is_placed].T ** _SURENESS * corpus.weights) @ docs
        members *= is_placed
        centres = unit_rows(sums)
        cosines, has_company = docs @ centres.T, members.any(1)
        nearness, inside = cosines.max(1), _left_out_nearness(labelled, members, sums)
        if has_company.sum() < _FEWEST_LABELS:
            return cls(centres, centres[:0], _quantile(nearness, _DOUBTFUL, corpus.weights))

        is_unlabelled = ~np.isin(corpus.docs, supervision.rows)
        inside, docs, nearness = inside[has_company], docs[is_unlabelled], nearness[is_unlabelled]
        weights = corpus.weights[is_unlabelled]
        is_doubtful = nearness < np.quantile(inside, _DOUBTFUL)
        groups = _groups(docs[is_doubtful], weights[is_doubtful], _GROUPS_PER_CLASS * len(centres))
        lowered = inside - _penalty(labelled[has_company], groups)
        if len(supervision.stray_rows) >= _FEWEST_STRAYS:
            strays = _vectors(corpus.sthin.features, supervision.stray_rows)
            threshold = _best_cut(lowered, (strays @ centres.T).max(1) - _penalty(strays, groups))
        elif len(docs) < len(inside):  # most of the corpus is labelled
            threshold = np.quantile(lowered, _LEAST_STRAYS)
        else:
            share = _stray_share(nearness, weights * is_placed[cosines[is_unlabelled].argmax(1)], inside)
            threshold = _quantile(nearness - _penalty(docs, groups), share, weights)
        return cls(centres, groups, np.array(threshold))

    def strayness(self, features: Features) -> np.ndarray:
        """For each text, the probability that it fits no known class."""
        nearness = np.empty(len(features["doc_smoothed"]), np.float32)
        for start in range(0, len(nearness), _SHARD):
            vectors = _vectors(features, rows := slice(start, start + _SHARD))
            nearness[rows] = (vectors @ self.centres.T).max(1) - _penalty(vectors, self.stray_centres)
        return sigmoid((self.threshold - nearness) / _SOFTNESS)

    def tensors(self) -> dict[str, np.ndarray]:
        return asdict(self)

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray]) -> "CatchAll":
        """Format 1 has no groups of strays."""
        return cls(**{"stray_centres": tensors["centres"][:0]} | tensors)


def _vectors(features: Features, rows: np.ndarray | slice) -> np.ndarray:
    return unit_rows(read(features, SMOOTHED_JOINT, rows))


def _penalty(vectors: np.ndarray, stray_centres: np.ndarray) -> np.ndarray:
    return _STRAY_WEIGHT * (vectors @ stray_centres.T).max(1, initial=0)


def _left_out_nearness(vectors: np.ndarray, members: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """Of labelled texts, each left out of its own classes' centres."""
    cosines, (rows, classes) = vectors @ unit_rows(sums).T, members.nonzero()
    others = unit_rows(sums[classes] - members[rows, classes, None] * vectors[rows])
    cosines[rows, classes] = (vectors[rows] * others).sum(1)
    return cosines.max(1)


def _groups(vectors: np.ndarray, weights: np.ndarray, most: int) -> np.ndarray:
    """The centres that k-means finds from a random start, since k-means++ would start at the outliers."""
    count = min(most, int(weights.sum()) // _DOCS_PER_GROUP)
    if not count:
        return vectors[:0]
    starts = vectors[np.random.default_rng(0).choice(len(vectors), count, replace=False, p=weights / weights.sum())]
    weighted = vectors * weights[:, None]
    return centres_of(weighted, settled(weighted, nearest_of(vectors, starts), _ROUNDS))


def _stray_share(nearness: np.ndarray, weights: np.ndarray, inside: np.ndarray) -> float:
    """If only 60% of the corpus is as near as 80% of the labelled texts are, a quarter of it is strays."""
    as_near = weights @ (nearness[:, None] >= np.quantile(inside, _CUTS, method="weibull"))
    share = max(1 - (float(np.mean(as_near / (1 - _CUTS))) + 1) / (float(weights.sum()) + 1), _LEAST_STRAYS)
    by_chance = (1 - share) ** 2 * float(np.mean(_CUTS / (1 - _CUTS))) / len(inside)  # that estimate's variance
    return max(share - by_chance / share, _LEAST_STRAYS)


def _best_cut(inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """The one that puts the largest shares of both on their right sides."""
    values = np.sort(np.r_[inside, outside])
    cuts = (values[1:] + values[:-1]) / 2
    gains = np.sort(outside).searchsorted(cuts) / len(outside) - np.sort(inside).searchsorted(cuts) / len(inside)
    return cuts[gains.argmax()]


def _quantile(values: np.ndarray, share: float, weights: np.ndarray) -> np.ndarray:
    return np.array(np.quantile(values, share, weights=weights, method="inverted_cdf"))
