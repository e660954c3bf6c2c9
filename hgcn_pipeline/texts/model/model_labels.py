"""How much a language model's labels count.

The base is a fit on people's labels and the class names alone. A student is a fit on those and one model's labels. The
run blends them, so that the base can overrule a model's consistent mistakes, and a student's share can fall to nothing.
"""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import rel_entr

from hgcn_pipeline.texts.labels.cells import Names
from hgcn_pipeline.texts.labels.splits import stratified_folds
from hgcn_pipeline.texts.labels.supervision import Sampling, Supervision
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.blend import Blend, blended
from hgcn_pipeline.texts.model.network.hgcn_rn import Fitted

_SHARES = np.linspace(0, 1, 21)
_FACTORS = np.geomspace(1, 4, 13).tolist()
_TEXTS_COMPARED = 5000


def fit_with_model_labels(
    people: Supervision,
    asked: Mapping[str, Mapping[int, Names]],
    groups: np.ndarray,
    fit: Callable[[Supervision, bool], Fitted],
    slow: bool,
) -> tuple[Fitted, dict[str, float]]:
    """The blend, and each language model's share. `groups` are of duplicates, and `fit` also takes `slow`.

    The blend's `held_out` is for people's labels, and its `supervision` is that of the part with the most labels.
    """

    def held_out(part: Fitted) -> np.ndarray:
        return part.held_out[part.supervision.rows.searchsorted(people.rows)]

    base, weights, students = fit(people, False), dict.fromkeys(asked, 0.0), {}
    for model, labels in asked.items():
        if taught := _taught(people, labels, groups):
            student = fit(taught, False)
            factor = _as_sure_as(base.probabilities, student.probabilities, people.multi_label)
            answers, unseen = (
                _scaled(x, factor, people.multi_label) for x in (student.probabilities, held_out(student))
            )
            usual = share_by_agreement(base.probabilities, answers)
            weights[model], students[model] = share_by_labels(usual, held_out(base), unseen, people), (student, factor)
    total = max(1, sum(weights.values()))
    weights = {model: weight / total for model, weight in weights.items()}
    offered = [(base, round(1 - sum(weights.values()), 6))]
    offered += [(student, factor * weights[model]) for model, (student, factor) in students.items()]
    parts = [fit(part.supervision, True) if slow else part for part, share in offered if share]
    shares = np.array([share for _, share in offered if share])
    probabilities = blended([part.probabilities for part in parts], shares, people.multi_label)
    fitted = Fitted(
        Blend([part.learner for part in parts], shares, people.multi_label),
        _short_of_certain(probabilities, [row for labels in asked.values() for row in labels]),
        blended(list(map(held_out, parts)), shares, people.multi_label),
        [record for part in parts for record in part.history],
        max((part.supervision for part in parts), key=lambda supervision: len(supervision.rows)),
    )
    return fitted, {model: round(weight, 3) for model, weight in weights.items()}


def share_by_agreement(base: np.ndarray, student: np.ndarray) -> float:
    """From both fits' probabilities for the corpus. It falls as the student answers otherwise than the base expects.

    The measure is the divergence between two tables of classes by classes: how often the student's answer meets the
    base's, and how often two answers of the base would. Without people's labels, nothing can tell which is right.
    """
    found, expected = (each.T.astype(float) @ base + 1e-6 for each in (student, base))
    divergence = rel_entr(found / found.sum(), expected / expected.sum()).sum()
    return float(1 - divergence / constants.DIVERGENCE_FOR_NO_SHARE)


def share_by_labels(usual: float, base: np.ndarray, student: np.ndarray, people: Supervision) -> float:
    """The likeliest share, given both fits' held-out probabilities for people's labels and a prior around `usual`."""
    judged = ~np.isnan(base + student).any(1)
    targets, losses = people.targets[judged], []
    for share in _SHARES:
        found = blended([base[judged], student[judged]], np.array([1 - share, share]), people.multi_label)
        chances = np.where(targets, found, 1 - found if people.multi_label else 1).prod(1)
        losses.append(-np.log(chances + np.exp(constants.LABEL_NOISE) / targets.shape[1]).sum())
    return float(_SHARES[np.argmin(losses + ((_SHARES - max(usual, 0)) / constants.SHARE_SPREAD) ** 2 / 2)])


def _as_sure_as(base: np.ndarray, student: np.ndarray, multi_label: bool) -> float:
    """A factor of at least 1 on the student's scores. A model's random slips make it unsure, but hardly wrong."""
    confidences = [_scaled(student[:_TEXTS_COMPARED], factor, multi_label).max(1).mean() for factor in _FACTORS]
    return _FACTORS[np.abs(np.array(confidences) - base[:_TEXTS_COMPARED].max(1).mean()).argmin()]


def _scaled(probabilities: np.ndarray, factor: float, multi_label: bool) -> np.ndarray:
    return blended([probabilities], np.array([factor]), multi_label)


def _taught(people: Supervision, labels: Mapping[int, Names], groups: np.ndarray) -> Supervision | None:
    """With those of a model's labels that are of known classes, on texts that no person has labelled."""
    rows = np.array([row for row, names in labels.items() if set(names) <= set(people.classes)], int)
    rows = rows[~np.isin(groups[rows], groups[np.r_[people.rows, people.stray_rows]])]
    if not len(rows):
        return None
    order = np.argsort(np.r_[people.rows, rows])
    all_rows = np.r_[people.rows, rows][order]
    targets = np.vstack([people.targets, [np.isin(people.classes, labels[row]) for row in rows]])[order]
    return replace(
        people,
        rows=all_rows,
        targets=targets,
        folds=stratified_folds(targets, groups[all_rows].tolist(), keep_classes=not people.multi_label),
        sampling=np.r_[people.sampling, np.full(len(rows), Sampling.UNKNOWN)][order],
        weights=np.r_[people.weights, np.full(len(rows), constants.MODEL_LABEL_WEIGHT)][order],
    )


def _short_of_certain(probabilities: np.ndarray, rows: list[int]) -> np.ndarray:
    """A fit is surest of the texts that it was taught, but a confidence of 1 is for a person's label."""
    most = constants.MOST_MODEL_CONFIDENCE
    probabilities[rows] = most * probabilities[rows] + (1 - most) / max(probabilities.shape[1], 2)
    return probabilities
