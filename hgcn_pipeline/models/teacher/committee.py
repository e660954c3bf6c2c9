"""Cross-validation on the given labels calibrates each classifier, and decides how far to trust it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.preprocessing import normalize

from graph_builders.sthin.stored import Features
from hgcn_pipeline.models.teacher.heads import Linear, Space
from hgcn_pipeline.models.training_data import HIDDEN, TrainingData
from stages.corpus import text_key
from stages.progress import progress
from stages.views import VIEWS

_FOLDS = 5
_SHARPNESS = 2.5
# What the graph and self-training each add to a member's log-weight. With few labels the likelihoods are mostly noise.
_HEAD_START = 1.5
_UNCALIBRATED_SPREAD = 1.5
_SHARE_STEPS = 2
_SHARE_POWER = 0.5
_DESCRIPTION_COPIES = 2


@dataclass(frozen=True)
class Verdict:
    probabilities: np.ndarray  # (docs, classes)
    trust: dict[str, float]  # each member's weight


@dataclass(frozen=True)
class _Member:
    name: str
    space: Space
    fit: Callable[[np.ndarray, np.ndarray], Linear]
    head_start: float


def teach(data: TrainingData) -> Verdict:
    """Class probabilities for every doc, from the training labels alone."""
    rows = np.flatnonzero(data.labels.numpy() != HIDDEN)
    labels, features = data.labels.numpy()[rows], data.features
    folds = stratified_folds(labels, [text_key(data.texts[row]) for row in rows], _FOLDS)
    if data.descriptions is not None:
        described, classes = data.descriptions
        copies = np.repeat(np.arange(len(classes)), _DESCRIPTION_COPIES)
        features = {name: np.concatenate([features[name], vectors[copies]]) for name, vectors in described.items()}
        rows = np.concatenate([rows, len(data.texts) + np.arange(len(copies))])
        labels = np.concatenate([labels, classes.numpy()[copies]])
        folds = np.concatenate([folds, np.full(len(copies), HIDDEN)])

    judge = _Judge(labels[folds != HIDDEN], len(data.classes))
    members, scores, held_out = list(_members(features)), [], []
    for member in progress(members, "teacher", unit="classifier"):
        everywhere = member.fit(rows, labels)(member.space.vectors[: len(data.texts)]).astype(np.float32)
        unseen = _cross_validated(member, rows, labels, folds)
        factor = judge.calibration(unseen) or _UNCALIBRATED_SPREAD / max(everywhere.std(1).mean(), 1e-6)
        scores.append(log_softmax(np.float32(factor) * everywhere, axis=1))
        held_out.append(log_softmax(factor * unseen, axis=1))
    trust = softmax([member.head_start + judge.evidence(z) for member, z in zip(members, held_out, strict=True)])
    factor = judge.calibration(np.tensordot(trust, held_out, 1)) or 1.0
    probabilities = softmax(factor * sum(weight * z for weight, z in zip(trust, scores, strict=True)), axis=1)
    names = (member.name for member in members)
    return Verdict(_with_class_shares(probabilities).astype(np.float32), dict(zip(names, trust.tolist(), strict=True)))


def stratified_folds(labels: np.ndarray, keys: list[str], count: int) -> np.ndarray:
    """A fold for each row, the same for equal keys. Rows without which a class would vanish get -1: never held out."""
    fold_of: dict[str, int] = {}
    for row in np.argsort(labels, kind="stable"):
        fold_of.setdefault(keys[row], len(fold_of) % count)
    folds = np.array([fold_of[key] for key in keys])
    alone = {label for label in np.unique(labels) if len(set(folds[labels == label])) == 1}
    always_seen = {key for key, label in zip(keys, labels, strict=True) if label in alone}
    return np.where([key in always_seen for key in keys], HIDDEN, folds)


def centred(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return normalize(vectors - vectors.mean(0))


def _members(features: Features) -> Iterator[_Member]:
    for kind, name, bonus in (("plain", "doc", 0), ("smoothed", "doc_smoothed", _HEAD_START)):
        for view in range(features[name].shape[1]):
            space, title = Space(centred(features[name][:, view])), f"{kind} {VIEWS[view]}"
            yield _Member(f"{title}, discriminant", space, space.discriminant, bonus)
            yield _Member(f"{title}, self-trained", space, space.self_trained, bonus + _HEAD_START)
            if title in ("plain meaning", "plain joint", "smoothed joint"):
                yield _Member(f"{title}, logistic", space, space.logistic, bonus)


def _cross_validated(member: _Member, rows: np.ndarray, labels: np.ndarray, folds: np.ndarray) -> np.ndarray:
    scores = np.zeros((len(rows), labels.max() + 1))
    for fold in np.unique(folds[folds != HIDDEN]):
        unseen = folds == fold
        scores[unseen] = member.fit(rows[~unseen], labels[~unseen])(member.space.vectors[rows[unseen]])
    return scores[folds != HIDDEN]


class _Judge:
    """Scores held-out answers. Each class counts equally, however many labels it has."""

    def __init__(self, labels: np.ndarray, classes: int) -> None:
        self._count = len(labels)
        # As in Platt scaling: twenty right answers out of twenty do not prove certainty.
        doubt = 1 / (len(labels) + 2)
        weights = 1 / np.bincount(labels)[labels]
        self._targets = (np.eye(classes)[labels] * (1 - doubt) + doubt / classes) * (weights / weights.sum())[:, None]

    def calibration(self, scores: np.ndarray) -> float | None:
        """The factor on `scores` that makes the labels likeliest, or None with no label to hold out."""
        if not self._count:
            return None
        best = minimize_scalar(lambda power: -self._log_likelihood(scores * np.exp(power)), bounds=(-8, 3))
        return float(np.exp(best.x))

    def evidence(self, scores: np.ndarray) -> float:
        """The mean log-likelihood, in units that shrink like its standard error."""
        return _SHARPNESS * np.sqrt(self._count) * self._log_likelihood(scores)

    def _log_likelihood(self, scores: np.ndarray) -> float:
        return float((self._targets * log_softmax(scores, axis=1)).sum())


def _with_class_shares(probabilities: np.ndarray) -> np.ndarray:
    """Weigh in the classes' shares of the corpus (Saerens et al. 2002), damped so that rare classes survive."""
    adjusted = probabilities
    for _ in range(_SHARE_STEPS):
        adjusted = normalize(probabilities * adjusted.mean(0) ** _SHARE_POWER, "l1")
    return adjusted
