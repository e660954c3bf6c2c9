"""Accuracy where no labels were withheld: by cross-validation."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hgcn_pipeline.predictions import DECIMALS
from hgcn_pipeline.texts.labels.label_set import LabelSet, Use
from hgcn_pipeline.texts.labels.splits import stratified_folds
from hgcn_pipeline.texts.labels.supervision import NEVER_HELD_OUT
from hgcn_pipeline.texts.model.answers import cells_of, confidences
from hgcn_pipeline.texts.model.fitting import Fitter
from hgcn_pipeline.texts.model.run import TextRun
from hgcn_pipeline.texts.review.intervals import wilson
from hgcn_pipeline.texts.review.scores import f1
from stages.corpus import LABEL_SEPARATOR, NO_CLASS, UNLABELLED
from stages.progress import log

_SHIFT_FACTOR = 2  # texts that were picked for their confidence differ more in accuracy than a refitted model believes
_LARGEST_SHIFT = 0.15  # beyond it, the interval would say next to nothing


@dataclass(frozen=True, eq=False)
class Estimate:
    """Answers for labelled rows, each from a model that never saw that row's label."""

    answers: pd.DataFrame
    """`id`, `text`, `given`, `predicted` and `confidence`, indexed by the corpus's rows."""
    multi_label: bool = False
    shift: float = 0
    """How much surer the whole model is of the other texts, because they are easier or because it has more labels."""
    shares: Mapping[str, float] = field(default_factory=dict)
    """With one label a text, each class's share of the corpus by the model. The labels' own shares may differ."""

    def summary(self) -> dict[str, Any]:
        """The accuracy and its 95% interval. With several labels a text, all of them must be right.

        The interval joins Wilson's for the labelled texts, for texts as hard as the corpus's, and for its class sizes.
        """
        accuracy, rows = float(self.is_correct.mean()), len(self.answers)
        ends = [*wilson(accuracy, rows), *wilson(float(np.clip(accuracy + _SHIFT_FACTOR * self.shift, 0, 1)), rows)]
        given = self.answers["given"]
        weights = given.map(lambda name: self.shares.get(name, 0)) / given.map(given.value_counts())
        if weights.any():
            ends += wilson(float(np.average(self.is_correct, weights=weights)), weights.sum() ** 2 / (weights**2).sum())
        low, high = float(min(ends)), float(max(ends))
        several = {"micro_f1": self._micro_f1()} if self.multi_label else {}
        return {"accuracy": accuracy, "low": low, "high": high, "rows": rows, **several}

    def __str__(self) -> str:
        line = "{accuracy:.1%} (95% interval {low:.1%} to {high:.1%}, from {rows:,} labels)"
        several = " with every label right, and micro-F1 {micro_f1:.1%}" if self.multi_label else ""
        return (line + several).format(**self.summary())

    @property
    def is_correct(self) -> np.ndarray:
        return (self.answers["given"] == self.answers["predicted"]).to_numpy()

    def mistakes(self) -> pd.DataFrame:
        return self.answers[~self.is_correct]

    def _micro_f1(self) -> float:
        given, predicted = (list(map(names_in, self.answers[column])) for column in ("given", "predicted"))
        hits = sum(len(true & answered) for true, answered in zip(given, predicted, strict=True))
        return f1(hits, sum(map(len, given)), sum(map(len, predicted)))


def cross_validate(fitter: Fitter, labels: LabelSet, model_name: str, seed: int = 0) -> Estimate | None:
    """Fit again without each fold's labels, or repeats of its texts.

    None where no label can be spared, or where the labelled texts are too unlike the others to speak for them.
    """
    rows, cells, classes = labels.rows(Use.TRAIN), labels.cells(Use.TRAIN), sorted(labels.sizes(Use.TRAIN))
    if not classes:
        return None
    targets, groups = labels.targets(rows, classes), fitter.sthin.repeat_groups[rows].tolist()
    folds = stratified_folds(targets, groups, keep_classes=not labels.multi_label)
    used = [fold for fold in np.unique(folds[folds != NEVER_HELD_OUT]) if targets[folds != fold].any()]
    parts = []
    for number, fold in enumerate(used, 1):
        log.info("Cross-validation: fold %d of %d", number, len(used))
        unseen = rows[folds == fold]
        run = fitter.fit(labels.with_use(unseen, Use.WITHHELD), model_name, seed)
        parts.append(compared(run, unseen, cells, run.probabilities[unseen]))
    if not parts:
        return None
    estimate = _shifted(pd.concat(parts).sort_index(), fitter.fit(labels, model_name, seed), rows)
    return estimate if abs(estimate.shift) <= _LARGEST_SHIFT else None


def held_out_estimate(run: TextRun, labels: LabelSet) -> Estimate | None:
    """From the folds by which the members were weighed: free, and so a little too kind."""
    if run.held_out is None:
        return None
    rows, cells = np.flatnonzero(run.given != UNLABELLED), labels.cells(Use.TRAIN)
    is_held = ~np.isnan(run.held_out).any(1) & (cells[rows] != UNLABELLED)
    answers = compared(run, rows[is_held], cells, run.held_out[is_held])
    return _shifted(answers, run, rows) if is_held.any() else None


def _usual_confidence(run: TextRun, labelled: np.ndarray) -> float:
    """The mean for the other texts, or NaN if there are none."""
    found = np.delete(
        confidences(run.probabilities, run.threshold), np.r_[labelled, np.flatnonzero(run.sthin.is_empty)]
    )
    return float(found.mean()) if len(found) else np.nan


def _shifted(answers: pd.DataFrame, run: TextRun, labelled: np.ndarray) -> Estimate:
    shift = float(np.nan_to_num(_usual_confidence(run, labelled) - answers["confidence"].mean()))
    multi_label = run.threshold is not None
    shares = {} if multi_label else dict(zip(run.classes, run.probabilities.mean(0).tolist(), strict=True))
    return Estimate(answers, multi_label, shift, shares)


def compared(run: TextRun, rows: np.ndarray, cells: np.ndarray, probabilities: np.ndarray) -> pd.DataFrame:
    """The labels of `rows` beside the answers that `probabilities` give. `cells` are the whole corpus's."""
    return run.sthin.rows.loc[rows, ["id", "text"]].assign(
        given=cells[rows],
        predicted=cells_of(probabilities, run.classes, run.threshold),
        confidence=confidences(probabilities, run.threshold).astype(float).round(DECIMALS),
    )


def names_in(cell: str) -> set[str]:
    """The classes in a cell of several labels."""
    return set(cell.split(LABEL_SEPARATOR)) - {NO_CLASS}
