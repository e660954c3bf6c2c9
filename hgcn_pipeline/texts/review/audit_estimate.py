"""A model's accuracy on the audit, with an interval that allows for all that the audit doesn't know."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hgcn_pipeline.texts.labels.cells import Names, as_cell
from hgcn_pipeline.texts.labels.label_set import LabelSet
from hgcn_pipeline.texts.model.answers import cells_of
from hgcn_pipeline.texts.model.run import TextRun
from hgcn_pipeline.texts.review.audit import AuditSample, audit_sample
from hgcn_pipeline.texts.review.estimate import Estimate, compared
from hgcn_pipeline.texts.review.intervals import exact
from stages.corpus import UNLABELLED

_MOST_DOUBT_UNBIASED = 0.05


@dataclass(frozen=True, eq=False, kw_only=True)
class AuditEstimate(Estimate):
    """`answers` has the drawn rows that got a label."""

    sample: AuditSample
    surely_right: np.ndarray
    perhaps_right: np.ndarray
    """For each drawn row. The two differ where it has no label, or one that was changed."""

    def summary(self) -> dict[str, Any]:
        """Weighted by cohort, on Kish's effective sample size (Korn and Graubard 1998)."""
        sample, uncovered = self.sample, self.uncovered
        weights = sample.weights
        least, most = (float(np.average(each, weights=weights)) for each in (self.surely_right, self.perhaps_right))
        low, high = exact(least, most, weights.sum() ** 2 / (weights**2).sum())
        return super().summary() | {
            "accuracy": float(np.average(self.is_correct, weights=weights[np.isin(sample.rows, self.answers.index)])),
            "low": (1 - uncovered) * low,
            "high": (1 - uncovered) * high + uncovered,
            "unbiased": self.is_unbiased,
            "unanswered": int((~sample.is_answered).sum()),
            "corrected": int((sample.is_answered & (self.surely_right != self.perhaps_right)).sum()),
            "uncovered": uncovered,
        }

    @property
    def uncovered(self) -> float:
        return len(self.sample.uncovered) / len(self.sample.population)

    @property
    def doubt(self) -> float:
        """The share of the population on which the audit is silent or of two minds."""
        undecided = np.average(self.surely_right != self.perhaps_right, weights=self.sample.weights)
        return float(self.uncovered + (1 - self.uncovered) * undecided)

    @property
    def is_unbiased(self) -> bool:
        """Whether the figure itself can be trusted. The interval holds for any random audit."""
        return self.sample.is_random and self.doubt <= _MOST_DOUBT_UNBIASED

    @property
    def caveats(self) -> list[str]:
        if not self.sample.is_random:
            return ["These texts are not known to be a random draw from the whole corpus, so the figure may be biased."]
        figures = self.summary()
        reasons = {
            "unanswered": "Drawn texts with no label: {unanswered:,}. The interval is wider until they get one.",
            "corrected": "Audit labels that were changed later: {corrected:,}. The interval holds for both labels.",
            "uncovered": "{uncovered:.0%} of the texts were added after the audit, so the figure says nothing of them, "
            "and the interval is wider. A further audit draws those first.",
        }
        return [reason.format(**figures) for name, reason in reasons.items() if figures[name] >= 0.005]

    def __str__(self) -> str:
        return " ".join([f"{super().__str__()}.", *self.caveats])


def audit_estimate(run: TextRun, labels: LabelSet) -> AuditEstimate | None:
    if (sample := audit_sample(run.sthin, labels, run.given != UNLABELLED)) is None:
        return None
    least, cells, most = outcomes(sample, run, run.probabilities[sample.rows])
    given = np.full(len(labels.ids), UNLABELLED, object)
    given[sample.rows] = cells
    rows = sample.rows[cells != UNLABELLED]
    answers = compared(run, rows, given, run.probabilities[rows])
    return AuditEstimate(answers, labels.multi_label, sample=sample, surely_right=least, perhaps_right=most)


def outcomes(sample: AuditSample, run: TextRun, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each drawn row: whether the answer is surely right, the label that it is scored by, and whether it may be.

    People correct the labels that the model disagrees with, and may give in to it. So a first label keeps its say.
    """

    def as_cells(labels: list[Names | None]) -> np.ndarray:
        return np.array([UNLABELLED if names is None else as_cell(names) for names in labels], object)

    now, first = as_cells(sample.labels), as_cells(sample.first_labels)
    answers = cells_of(probabilities, run.classes, run.threshold)
    agrees, agreed = now == answers, first == answers
    return agrees & agreed, np.where(now == UNLABELLED, first, now), agrees | agreed | (now == UNLABELLED)
