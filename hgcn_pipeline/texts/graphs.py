"""The graph of a run's rows. That of a large file holds a sample of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from graph_builders.artifact import copy_artifact, read_manifest, writing_artifact
from graph_builders.sthin.settings import SthinSettings
from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.texts.model.fitting import Fitter
from hgcn_pipeline.texts.settings import TextSettings
from hgcn_pipeline.texts.store.rows import Rows
from stages.cache import cache_root, fingerprint
from stages.folder_lock import holding
from stages.progress import log
from stages.scratch import ScratchFolder


@dataclass(frozen=True, eq=False)
class Graph:
    sthin: Sthin
    settings: TextSettings
    sample_of: str | None = None
    """If it holds a sample, a fingerprint of the rows that it was drawn from."""
    _keys: WeakKeyDictionary[Rows, pd.Index | None] = field(default_factory=WeakKeyDictionary, init=False)

    @cached_property
    def fitter(self) -> Fitter:
        return Fitter(self.sthin, self.settings)

    def keys_in(self, rows: Rows) -> pd.Index | None:
        """The key of each doc. None if the rows have changed since the graph was built."""
        if rows not in self._keys:
            self._keys[rows] = self._matched(rows)
        return self._keys[rows]

    def _matched(self, rows: Rows) -> pd.Index | None:
        docs, table = self.sthin.rows.drop(columns="label"), rows.table
        if len(docs) < len(table) and self.sample_of == mark_of_rows(rows):
            table = table[table["id"].isin(docs["id"])]
            table = table.iloc[pd.Index(table["id"]).get_indexer(docs["id"])] if len(table) == len(docs) else table

        def agrees(name: str) -> bool:
            return bool((_column(docs, name) == _column(table, name)).all())

        return table.index if len(docs) == len(table) and all(map(agrees, {*docs, *table})) else None


def mark_of_rows(rows: Rows) -> str:
    return fingerprint(np.sort(rows.order))


def docs_wanted(rows: Rows, settings: TextSettings, at_most: int | None = None) -> int:
    """How many rows the graph must hold. Without an encoder there is little to save by sampling."""
    size, limit = len(rows.order), settings.training.max_texts
    if settings.encoder.name == "none":
        return size
    return min(max(2, round(settings.training.sample_share * limit)) if 0 < limit < size else size, at_most or size)


def sample_keys(rows: Rows, settings: TextSettings, count: int, needed: Collection[int]) -> np.ndarray:
    """The `needed` rows, and a sample that no seed moves, that added rows change little, and that larger ones hold."""
    ranks = np.random.default_rng(0).random(rows.next_key)[rows.order]
    is_kept = (ranks <= np.partition(ranks, count - 1)[count - 1]) | np.isin(rows.order, list(needed))
    if count == docs_wanted(rows, settings):
        log.info(
            "The graph holds the labelled texts and a sample, %s of %s. To use them all: --set training.max_texts=0",
            *map("{:,}".format, (is_kept.sum(), len(is_kept))),
        )
    return rows.order[is_kept]


def write_graph(
    table: pd.DataFrame,
    settings: TextSettings,
    out: Path,
    device: str = "auto",
    dataset: str | None = None,
    taught: Sequence[str] | None = None,
) -> None:
    """`table` has `id`, `text`, the file's `label` and the user's other columns."""
    from graph_builders.sthin.build import SthinBuilder

    with holding(cache_root(), shared=True):  # so that erasing a text does not clear the cache under our feet
        SthinBuilder(table, graph_settings(settings), device, taught=taught).write(out, settings.preset, dataset)


def built_graph(
    table: pd.DataFrame, settings: TextSettings, device: str, dataset: str | None, taught: Sequence[str]
) -> Sthin:
    scratch = ScratchFolder()
    write_graph(table, settings, folder := scratch.path / "graph", device, dataset, taught)
    sthin = Sthin(folder, device, manifest=read_manifest(folder))
    scratch.keep_for(sthin)
    return sthin


def graph_settings(settings: TextSettings) -> SthinSettings:
    return SthinSettings(**{name: getattr(settings, name) for name in SthinSettings.model_fields})


def copy_graph(sthin: Sthin, out: Path) -> None:
    with writing_artifact(out, "graph", sthin.manifest) as folder:
        copy_artifact(sthin.folder, folder)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    return table[name].reset_index(drop=True) if name in table else pd.Series("", range(len(table)), "str")
