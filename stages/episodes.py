"""Drawing few-shot episodes from a table with `task` and `label` columns. Rows are named by the table's index."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

UNKNOWN = -1

_KEPT_PER_CLASS = 12


@dataclass(frozen=True)
class Episode:
    """A class is a position in `labels`. `answers` holds the queries' classes, or UNKNOWN."""

    labels: tuple[str, ...]
    supports: np.ndarray
    classes: np.ndarray
    queries: np.ndarray
    answers: np.ndarray
    task: str = ""


def fixed_episode(supports: pd.DataFrame, queries: pd.DataFrame, task: str = "") -> Episode:
    labels = pd.Index(sorted(set(supports["label"])))
    classes, answers = (labels.get_indexer(rows["label"]) for rows in (supports, queries))
    return Episode(tuple(labels), np.array(supports.index), classes, np.array(queries.index), answers, task)


class EpisodeSampler:
    """An episode's classes come from one task. A class needs two rows, and a task two such classes."""

    def __init__(self, rows: pd.DataFrame) -> None:
        tasks: dict[str, dict[str, np.ndarray]] = {}
        for (task, label), members in rows.groupby(["task", "label"]).groups.items():
            if len(members) >= 2:
                tasks.setdefault(task, {})[label] = np.array(members)
        self.tasks = {task: classes for task, classes in tasks.items() if len(classes) >= 2}

    @property
    def most_ways(self) -> int:
        return max(map(len, self.tasks.values()), default=0)

    @property
    def most_shots(self) -> int:
        """The most supports that a typical class can give, and still have a query."""
        return int(np.median([len(rows) for classes in self.tasks.values() for rows in classes.values()])) - 1

    def draw(
        self, ways: int, shots: int, queries: int, balanced: bool = True, rng: np.random.Generator | None = None
    ) -> Episode:
        """Up to `shots` supports and `queries` queries a class. Unbalanced queries follow the classes' sizes.

        Without `rng`, it follows NumPy's global seed, which the trainer sets.
        """
        rng = rng or np.random.default_rng(np.random.randint(1 << 31))
        task = list(self.tasks)[rng.integers(len(self.tasks))]
        labels = [list(self.tasks[task])[number] for number in rng.permutation(len(self.tasks[task]))[:ways]]
        members = [rng.permutation(self.tasks[task][label]) for label in labels]
        sizes = np.array([len(rows) for rows in members])
        wanted = [queries] * len(labels) if balanced else rng.multinomial(queries * len(labels), sizes / sizes.sum())
        supports = [rows[: min(shots, len(rows) - 1)] for rows in members]
        asked = [rows[len(shown) :][:count] for rows, shown, count in zip(members, supports, wanted, strict=True)]
        return Episode(tuple(labels), *_with_classes(supports), *_with_classes(asked), task)

    def draw_seeded(
        self, count: int, ways: int, shots: int, queries: int, seed: int, balanced: bool = True
    ) -> list[Episode]:
        rng = np.random.default_rng([seed, ways, shots])
        return [self.draw(ways, shots, queries, balanced, rng) for _ in range(count)]


def sample_rows(rows: pd.DataFrame, count: int | None, seed: int = 0) -> pd.DataFrame:
    """About `count` rows, with the classes in proportion, but none thinned to less than an episode needs."""
    if count is None or len(rows) <= count:
        return rows
    classes = rows.sample(frac=1, random_state=seed).groupby(["task", "label"])
    kept = classes.cumcount() < (classes["label"].transform("size") * count / len(rows)).clip(lower=_KEPT_PER_CLASS)
    return rows[kept.sort_index()]


def _with_classes(members: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    return np.concatenate(members), np.repeat(np.arange(len(members)), [len(rows) for rows in members])
