"""The one interface of all members."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from hgcn_pipeline.texts.model.evidence.corpus import Texts


@dataclass(frozen=True, eq=False)
class Member(ABC):
    """A fitted source of class scores. These three fields are all that a run stores of it."""

    name: str
    reads: str
    """A view of the text, or the type of node that it hears from."""
    arrays: dict[str, np.ndarray]

    @abstractmethod
    def scores(self, texts: Texts) -> np.ndarray:
        """Shape (texts, classes), as if all classes had one size. No text's scores depend on the others."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence:
    """A member that saw all labels, and what the weighing needs to judge it."""

    member: Member
    held_out: np.ndarray
    """The scores of the held-out examples, each from a fit that never saw its label. NaN where there is no such fit."""
    receivers: np.ndarray | None = None
    """If `held_out` has a row for each edge, the number of the held-out example that it leads to."""
    log_prior: float = 0
    """Of a voter: its share of the attention before any label is seen."""
    gate: str | None = None
    """A member that can't answer alone is no voter. It is added through a gate, whose prior is `GATES[gate]`."""
    typical: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Of a voter: its scores for the corpus's typical docs."""
    fits: Sequence[Member] = ()
    """Of a voter: itself as fitted without each fold, and last with all labels."""
