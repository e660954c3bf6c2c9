"""Ridge regression from the student's features to the teacher's scores, by conjugate gradients on its dual."""

import numpy as np

from hgcn_pipeline.texts.model.student.features import Block

_PENALTY = 0.7
_PAIR_WEIGHT = 0.4
_TOLERANCE = 0.04
_MOST_STEPS = 60


class Ridge:
    """A piece's weights are a linear map of its vector, so that pieces outside the corpus get theirs too.

    With X for the centred features, the weights are Xᵀa, where (XXᵀ + λI)a = Y.
    """

    def __init__(self, blocks: dict[str, Block], piece_vectors: np.ndarray | None) -> None:
        self._sparse = {"grams": (blocks["grams"], 1.0), "pairs": (blocks["pairs"], _PAIR_WEIGHT)}
        self._piece_vectors = piece_vectors
        self._dense = np.zeros((blocks["grams"].of_texts.shape[0], 0), np.float32)
        if piece_vectors is not None:
            self._dense = blocks["pieces"].scores(piece_vectors)
        self._dense_weight = 1 / max(float(self._dense.var(0).sum()), 1e-9)

    def solve(self, targets: np.ndarray, fitted: np.ndarray, start: np.ndarray | None = None) -> np.ndarray:
        """`a` of shape (texts, classes), zero outside the `fitted` texts. Every class takes its own steps."""

        def centred(values: np.ndarray) -> np.ndarray:
            return np.where(fitted[:, None], values - values[fitted].mean(0), 0)

        def product(dual: np.ndarray) -> np.ndarray:
            return centred(self.scores(dual)) + _PENALTY * dual

        dual = np.zeros_like(targets) if start is None else start.copy()
        direction = residual = centred(targets) - product(dual)
        size, enough = _dot(residual, residual), _TOLERANCE**2 * np.square(centred(targets)).sum()
        for _ in range(_MOST_STEPS):
            if size.sum() <= enough:
                break
            moved = product(direction)
            step = size / _dot(direction, moved).clip(1e-20)
            dual += step * direction
            residual = residual - step * moved
            size, previous = _dot(residual, residual), size
            direction = residual + size / previous.clip(1e-20) * direction
        return dual

    def scores(self, dual: np.ndarray) -> np.ndarray:
        """XXᵀa for every text, without the bias."""
        scores = self._dense @ self._dense_map(dual)
        for name, weights in self._sparse_weights(dual).items():
            block = self._sparse[name][0]
            scores += block.of_texts @ (block.of_parts @ weights)
        return scores

    def weights(self, dual: np.ndarray) -> dict[str, np.ndarray]:
        pieces = {} if self._piece_vectors is None else {"pieces": self._piece_vectors @ self._dense_map(dual)}
        return self._sparse_weights(dual) | pieces

    def _dense_map(self, dual: np.ndarray) -> np.ndarray:
        return self._dense_weight * (self._dense.T @ dual)

    def _sparse_weights(self, dual: np.ndarray) -> dict[str, np.ndarray]:
        return {
            name: block.of_parts.T @ (block.of_texts.T @ (weight * dual))
            for name, (block, weight) in self._sparse.items()
        }


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("tc,tc->c", first, second)
