"""The answers that a user gets: a model's, with the user's own labels laid over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from graph_builders.sthin.links import linked_cells
from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.predictions import answer_columns, answer_table
from hgcn_pipeline.texts.labels.cells import Names, as_cell
from hgcn_pipeline.texts.labels.label_set import LabelSet
from hgcn_pipeline.texts.labels.repeats import known_in_corpus
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.drift import warn_of_drift
from hgcn_pipeline.texts.model.fast import student_of
from hgcn_pipeline.texts.model.run import Predicted, TextRun
from stages.cleaning.empty import are_empty
from stages.corpus import UNLABELLED
from stages.progress import log

EMPTY_NOTE, UNFAMILIAR_NOTE = "empty", "unfamiliar"


def chosen(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """Whether each class is in each row's answer: the likeliest or, with a threshold, all that reach it."""
    if threshold is not None:
        return probabilities >= threshold
    return np.arange(probabilities.shape[1]) == _padded(probabilities).argmax(1)[:, None]


def confidences(probabilities: np.ndarray, threshold: float | None) -> np.ndarray:
    """The probability of each row's answer. With several labels, that of every yes and no being right."""
    if threshold is None:
        return _padded(probabilities).max(1)
    return np.where(probabilities >= threshold, probabilities, 1 - probabilities).prod(1)


def cells_of(probabilities: np.ndarray, classes: Sequence[str], threshold: float | None) -> np.ndarray:
    """Each row's answer as it is written in a table."""
    if threshold is None:
        return np.array([*classes, UNLABELLED], object)[_padded(probabilities).argmax(1)]
    return np.array([as_cell(sorted(compress(classes, row))) for row in (probabilities >= threshold).tolist()], object)


@dataclass(frozen=True, eq=False)
class Answers:
    classes: Sequence[str]
    of_model: np.ndarray
    """The model's own probabilities, as (texts, classes)."""
    threshold: float | None
    is_empty: np.ndarray
    known: Mapping[int, Names]
    """The user's labels by row. They stand, whatever the model says."""
    is_unfamiliar: np.ndarray | bool = False
    """Whether each text is unlike the corpus. Its answer then has a low confidence, and passes no threshold."""

    @cached_property
    def notes(self) -> np.ndarray:
        return np.where(self.is_empty, EMPTY_NOTE, np.where(self._is_guess, UNFAMILIAR_NOTE, "")).astype(object)

    @cached_property
    def probabilities(self) -> np.ndarray:
        """Certain where the user gave a label, undecided for an empty text and nearly so for an unfamiliar one."""
        probabilities, undecided = self.of_model.copy(), self.threshold or 1 / max(1, len(self.classes))
        probabilities[self._is_guess] = undecided + constants.UNFAMILIAR_BELIEF * (
            probabilities[self._is_guess] - undecided
        )
        probabilities[self.is_empty] = 0 if self.threshold is not None else 1 / max(1, len(self.classes))
        for row, names in self.known.items():
            if self.threshold is not None or names[0] in self.classes:
                probabilities[row] = [name in names for name in self.classes]
        return probabilities

    @cached_property
    def labels(self) -> np.ndarray:
        labels = np.where(self.is_empty, UNLABELLED, cells_of(self.of_model, self.classes, self.threshold))
        labels[list(self.known)] = list(map(as_cell, self.known.values()))
        return labels

    @cached_property
    def confidences(self) -> np.ndarray:
        found = np.where(self.is_empty, 0, self._doubted(confidences(self.of_model, self.threshold)[:, None])[:, 0])
        found[list(self.known)] = 1
        return found

    def columns(self, top_k: int = 1, min_confidence: float | None = None) -> dict[str, np.ndarray]:
        columns, is_known = [(self.labels, self.confidences)], self._is_known
        if top_k > 1:
            others = np.where(chosen(self.of_model, self.threshold), -1, self._doubted(self.of_model))
            for column in np.argsort(-others, axis=1, kind="stable")[:, : min(top_k, len(self.classes)) - 1].T:
                likelihood = others[np.arange(len(others)), column]
                is_shown = (likelihood >= 0) & ~self.is_empty & ~is_known
                names = np.array(self.classes, object)[column]
                columns.append((np.where(is_shown, names, UNLABELLED), np.where(is_shown, likelihood, 0)))
        needed = 0 if min_confidence is None else np.where(self._is_guess, np.inf, min_confidence)
        return answer_columns(columns, np.where(is_known, 0, needed))

    def table(self, rows: pd.DataFrame, top_k: int = 1, min_confidence: float | None = None) -> pd.DataFrame:
        """`rows` has `id`, `text`, the given `label` and the user's columns."""
        notes = {"note": self.notes} if self.notes.any() else {}
        return answer_table(rows, self.columns(top_k, min_confidence), notes)

    @cached_property
    def _is_known(self) -> np.ndarray:
        return np.isin(np.arange(len(self.is_empty)), list(self.known))

    @cached_property
    def _is_guess(self) -> np.ndarray:
        return self.is_unfamiliar & ~self.is_empty & ~self._is_known

    def _doubted(self, values: np.ndarray) -> np.ndarray:
        """An unfamiliar text keeps a part of its lead over chance, so its probabilities still sum to 1."""
        chance = 0 if self.threshold is not None else 1 / max(1, len(self.classes))
        return np.where(self._is_guess[:, None], chance + constants.UNFAMILIAR_BELIEF * (values - chance), values)


def corpus_answers(sthin: Sthin, labels: LabelSet, run: TextRun | None) -> Answers:
    """Before any fit, only the user's labels."""
    known = known_in_corpus(labels, sthin)
    if run is None:
        return Answers([], np.zeros((len(labels.ids), 0), np.float32), None, sthin.is_empty, known)
    return replace(own_answers(run), known=known)


def own_answers(run: TextRun) -> Answers:
    """For the corpus, with none of the user's labels laid over them."""
    is_unfamiliar = run.is_unfamiliar(run.closeness(run.sthin.features))
    return Answers(run.classes, run.probabilities, run.threshold, run.sthin.is_empty, {}, is_unfamiliar)


def predicted_answers(run: TextRun, found: Predicted, known: Mapping[int, Names]) -> Answers:
    is_unfamiliar = run.is_unfamiliar(found.closeness)
    return Answers(run.classes, found.probabilities, run.threshold, found.is_empty, known, is_unfamiliar)


def answers_of_new(
    run: TextRun,
    texts: Sequence[str],
    known: Mapping[int, Names],
    columns: pd.DataFrame | None = None,
    fast: bool = False,
) -> Answers:
    """For texts outside the graph. `columns` has a row for each, with the values of any linked columns."""
    if not fast:
        if columns is not None and (
            lacking := [c for c in run.sthin.links.values() if linked_cells(columns, c) is None]
        ):
            log.warning(
                "These texts lack the linked column %s, so their answers do without it.",
                " and ".join(map(repr, lacking)),
            )
        found = run.predict(texts, columns)
        warn_of_drift(run, found.is_stray[~found.is_empty], found.closeness[~found.is_empty])
        return predicted_answers(run, found, known)
    cleaned = run.sthin.cleaned(texts)
    probabilities, is_unfamiliar = student_of(run).answers(cleaned)
    if run.other:
        probabilities[is_unfamiliar] = np.equal(run.classes, run.other)
    return Answers(run.classes, probabilities, run.threshold, are_empty(cleaned), known, is_unfamiliar)


def _padded(probabilities: np.ndarray) -> np.ndarray:
    """With no class at all, one column of zeros, so that every row still has a best."""
    return probabilities if probabilities.shape[1] else np.zeros((len(probabilities), 1), np.float32)
