"""Classifiers on one view of the texts, all in closed form: discriminants, self-trained ones, and kernel ridge."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy
from scipy import sparse

from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.evidence.corpus import SMOOTHED_JOINT, SOURCES, Corpus, Texts
from hgcn_pipeline.texts.model.evidence.examples import Examples
from hgcn_pipeline.texts.model.evidence.member import Evidence, Member

_TINY = 1e-6

Head = dict[str, np.ndarray]
"""`weights` and `bias`, and for a kernel its `landmarks`."""


class Linear(Member):
    def scores(self, texts: Texts) -> np.ndarray:
        return _scores(self.arrays, texts.vectors[self.reads])


def linear_evidence(corpus: Corpus, examples: Examples) -> Iterator[Evidence]:
    fits = range(len(examples.weights))
    for source in SOURCES:
        prior = constants.SMOOTHED_PRIOR * source.startswith("smoothed")
        if examples.multi_label:  # self-training gives each text to one class
            for kind, penalty in constants.RIDGE_PENALTIES.items():
                heads = [discriminant(examples, source, fit, penalty) for fit in fits]
                yield voter(f"{kind} ridge", source, heads, prior, corpus, examples)
        else:
            heads = [discriminant(examples, source, fit) for fit in fits]
            yield voter("discriminant", source, heads, prior, corpus, examples)
            heads = self_trained(heads, examples, source, corpus)
            yield voter("self-trained", source, heads, prior + constants.SELF_TRAINED_PRIOR, corpus, examples)
    yield voter("kernel", SMOOTHED_JOINT, kernel_ridge(examples), constants.SMOOTHED_PRIOR, corpus, examples)


def voter(kind: str, source: str, heads: Sequence[Head], prior: float, corpus: Corpus, examples: Examples) -> Evidence:
    """From a head for each fit. All voters are made equally loud, so that attention alone decides their say."""
    typical, held = (
        _inputs(heads[0], each)
        for each in (corpus.typical.vectors[source], examples.vectors[source][examples.held_rows])
    )
    fits, held_out = [], np.empty((len(held), examples.classes), np.float32)
    for fit, head in enumerate(heads):
        scores = typical @ head["weights"] + head["bias"]
        # With several labels each class is standardised apart, so that one example is as loud as a hundred.
        centre, spread = (scores.mean(0), scores.std(0) + _TINY) if examples.multi_label else (0, mean_margin(scores))
        weights, bias = head["weights"] / spread, (head["bias"] - centre) / spread
        held_out[examples.held_fits == fit] = held[examples.held_fits == fit] @ weights + bias
        fits.append(Linear(f"{kind}, {source}", source, head | {"weights": weights, "bias": bias}))
    return Evidence(member=fits[-1], held_out=held_out, log_prior=prior, typical=(scores - centre) / spread, fits=fits)


def discriminant(examples: Examples, source: str, fit: int, penalty: float = 1) -> Head:
    """Linear discriminant analysis. The fewer the labels, the more its covariance is shrunk to a sphere.

    With several labels each class stands against the rest, under the total covariance: that is ridge regression.
    """
    vectors, weights, membership = examples.vectors[source], examples.weights[fit], examples.memberships[fit]
    sums, counts, count = membership @ vectors, membership.sum(1).A + _TINY, float(weights.sum()) + _TINY
    means, scatter = sums / counts, (vectors.T * weights) @ vectors
    if examples.multi_label:
        means -= weights @ vectors / count
    else:
        scatter -= means.T @ sums
        means *= _reliability(counts, float(np.trace(scatter)))
    return _halfway_between(means, scatter, penalty * max(float(np.trace(scatter)) / count, constants.LEAST_SPREAD))


def self_trained(heads: Sequence[Head], examples: Examples, source: str, corpus: Corpus) -> list[Head]:
    """Discriminants that are refitted on their own answers for the corpus. Strong where classes are clusters."""
    vectors, shares = corpus.sample.vectors[source], corpus.weights / corpus.weights.sum()
    fits, classes, shrinkage = len(heads), examples.classes, constants.SELF_TRAINING_SHRINKAGE
    anchors = [constants.ANCHOR / corpus.weights.sum() * membership for membership in examples.memberships]
    anchors = [(anchor @ examples.vectors[source], anchor.sum(1).A) for anchor in anchors]
    heads, log_sizes = list(heads), np.zeros((fits, classes), np.float32)
    members, sums = sparse.csr_matrix((len(vectors), fits * classes), dtype=np.float32), 0
    for _ in range(constants.SELF_TRAINING_ROUNDS):
        margins = [mean_margin(_scores(head, corpus.typical.vectors[source][::4])) for head in heads]
        leanings = np.array(margins)[:, None] / constants.SELF_TRAINING_MARGIN * log_sizes
        before, members = members, _members(heads, leanings, vectors, shares)
        sums = sums + (members - before).T @ vectors  # few texts change class
        sizes = members.sum(0).A.reshape(fits, classes, 1) + _TINY**2
        log_sizes = np.log1p(sizes[..., 0] * corpus.weights.sum())
        for fit, (found, size, (anchor, weight)) in enumerate(zip(np.split(sums, fits), sizes, anchors, strict=True)):
            within = corpus.covariances[source] - (found / size).T @ found
            sphere = max(float(np.trace(within)), constants.LEAST_SPREAD) / len(within)
            heads[fit] = _halfway_between(
                (found + anchor) / (size + weight), (1 - shrinkage) * within, shrinkage * sphere
            )
    return heads


def kernel_ridge(examples: Examples) -> list[Head]:
    """For classes that lie in several places. Of too many examples, it keeps about as many of each class."""
    chances = examples.weights[-1] / (examples.targets @ examples.targets.sum(0)).clip(1) ** (not examples.multi_label)
    rows = np.sort(np.argsort(np.random.default_rng(0).random(len(chances)) / chances)[: constants.MOST_LANDMARKS])
    landmarks, targets = {"landmarks": examples.vectors[SMOOTHED_JOINT][rows]}, examples.targets[rows]
    kernel, heads = _inputs(landmarks, landmarks["landmarks"]), []
    for weights in examples.weights[:, rows]:
        seen, coefficients = np.flatnonzero(weights), np.zeros_like(targets)
        usual = weights @ targets / (weights.sum() + _TINY) if examples.multi_label else 1 / examples.classes
        system = kernel[np.ix_(seen, seen)] + np.diag(constants.KERNEL_PENALTY / weights[seen])
        coefficients[seen] = _solved(system, targets[seen] - usual)
        heads.append(landmarks | {"weights": coefficients, "bias": np.zeros(examples.classes, np.float32)})
    return heads


def mean_margin(scores: np.ndarray) -> float:
    """The best class's mean lead over the next."""
    return max(float(np.diff(np.partition(scores, -2)[:, -2:]).mean()), _TINY)


def _inputs(head: Head, vectors: np.ndarray) -> np.ndarray:
    """The unit vectors themselves, or a Gaussian kernel of them."""
    return np.exp(constants.KERNEL_SHARPNESS * (vectors @ head["landmarks"].T - 1)) if "landmarks" in head else vectors


def _scores(head: Head, vectors: np.ndarray) -> np.ndarray:
    return _inputs(head, vectors) @ head["weights"] + head["bias"]


def _members(heads: Sequence[Head], leanings: np.ndarray, vectors: np.ndarray, shares: np.ndarray) -> sparse.csr_matrix:
    """Shape (docs, fits x classes), with each doc's share at its answer in each fit."""
    weights, bias = (
        np.hstack([head["weights"] for head in heads]),
        np.stack([head["bias"] for head in heads]) + leanings,
    )
    blocks = np.array_split(vectors, 1 + len(vectors) * bias.size // 2**19)  # which stay in the processor's cache
    answers = np.vstack(
        [((block @ weights).reshape(-1, *bias.shape) + bias.astype(np.float32)).argmax(2) for block in blocks]
    )
    columns, starts = answers + bias.shape[1] * np.arange(len(heads)), len(heads) * np.arange(len(vectors) + 1)
    return sparse.csr_matrix((shares.repeat(len(heads)), columns.ravel(), starts), (len(vectors), bias.size))


def _reliability(counts: np.ndarray, scatter: float) -> np.ndarray:
    """A factor on each class's mean, and 1 for the best known.

    Noise lengthens the mean of few unit vectors, which would cost their class its answers beside a better known one.
    """
    freedom = max(float(counts.sum()) - len(counts), 0) + constants.USUAL_SPREAD_WORTH
    spread = min(
        (scatter + constants.USUAL_SPREAD * constants.USUAL_SPREAD_WORTH) / freedom, 1 - constants.LEAST_SPREAD
    )
    signal = counts / (counts + spread / (1 - spread))
    return np.sqrt(signal / signal.max())


def _halfway_between(means: np.ndarray, covariance: np.ndarray, sphere: float) -> Head:
    directions = _solved(covariance + sphere * np.eye(len(covariance), dtype=np.float32), means.T)
    return {"weights": directions, "bias": -0.5 * (means.T * directions).sum(0)}


def _solved(system: np.ndarray, values: np.ndarray) -> np.ndarray:
    return scipy.linalg.cho_solve(
        scipy.linalg.cho_factor(system, check_finite=False), values, check_finite=False
    ).astype(np.float32)
