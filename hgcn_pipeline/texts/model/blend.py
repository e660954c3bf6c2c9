"""Several fits as one model: a weighted sum of their scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from graph_builders.sthin.stored import NewTexts, Sthin
from hgcn_pipeline.texts.model.ensemble import Ensemble
from hgcn_pipeline.texts.model.probabilities import as_probabilities

_TINY = 1e-7


@dataclass(frozen=True, eq=False)
class Blend:
    parts: Sequence["Ensemble | Blend"]
    shares: np.ndarray
    multi_label: bool

    def probabilities(self, new: NewTexts) -> np.ndarray:
        return blended([part.probabilities(new) for part in self.parts], self.shares, self.multi_label)

    def tensors(self) -> dict[str, np.ndarray]:
        stored = {f"{at}:{name}": array for at, part in enumerate(self.parts) for name, array in part.tensors().items()}
        return stored | {"shares": self.shares}

    @classmethod
    def from_tensors(cls, tensors: dict[str, np.ndarray], sthin: Sthin, multi_label: bool) -> "Blend":
        def part(prefix: str) -> Ensemble:
            own = {name.removeprefix(prefix): array for name, array in tensors.items() if name.startswith(prefix)}
            return Ensemble.from_tensors(own, sthin, multi_label)

        return cls([part(f"{at}:") for at in range(len(tensors["shares"]))], tensors["shares"], multi_label)


def blended(probabilities: Sequence[np.ndarray], shares: np.ndarray, multi_label: bool) -> np.ndarray:
    parts = np.stack(probabilities)
    scores = np.log(parts + _TINY) - (np.log(1 - parts + _TINY) if multi_label else 0)
    return as_probabilities(np.tensordot(shares.astype(parts.dtype), scores, 1), multi_label)
