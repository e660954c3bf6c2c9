"""Array idioms that the knowledge base and the linker share."""

from typing import NamedTuple

import numpy as np


class Ragged(NamedTuple):
    """Rows of different lengths. Row i is `values[starts[i] : starts[i + 1]]`."""

    starts: np.ndarray
    values: np.ndarray

    def lengths(self, rows: np.ndarray) -> np.ndarray:
        return self.starts[rows + 1] - self.starts[rows]

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Where the values of these rows lie, one row after another."""
        return ranges(self.starts[rows], self.lengths(rows))


def starts_of(sorted_rows: np.ndarray, row_count: int) -> np.ndarray:
    return np.searchsorted(sorted_rows, np.arange(row_count + 1))


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each pair, joined."""
    return np.repeat(starts - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())


def distinct(values: np.ndarray) -> np.ndarray:
    """As `np.unique`, whose hash table takes several times the time and memory of a sort."""
    values = np.sort(values)
    return np.delete(values, np.flatnonzero(values[1:] == values[:-1]))


def index_in(sorted_keys: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The position of each wanted key, or -1."""
    if not len(sorted_keys):
        return np.full(len(wanted), -1)
    positions = np.searchsorted(sorted_keys, wanted).clip(max=len(sorted_keys) - 1)
    return np.where(sorted_keys[positions] == wanted, positions, -1)
