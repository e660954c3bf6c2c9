"""What the suites on short texts share: graphs, fits and scores."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.corpora import is_multi_label, rows_of
from benchmarks.labels import draw_labels
from graph_builders.sthin.settings import SthinSettings
from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.registry import MODELS
from hgcn_pipeline.settings import resolve
from hgcn_pipeline.texts.labels.label_set import LabelSet, Use
from hgcn_pipeline.texts.model.fitting import Fitter
from hgcn_pipeline.texts.model.run import TextRun
from hgcn_pipeline.texts.review.scores import score
from hgcn_pipeline.texts.settings import TextSettings
from stages.scratch import ScratchFolder
from stages.views import View

Changes = Mapping[str, Any] | None

_latest: dict[str, Any] = {}


def settings_for(preset: str = "default", changes: Changes = None, model: str = "hgcn-rn") -> TextSettings:
    return resolve(TextSettings, preset, {}, {**MODELS[model].changes, **(changes or {})})


def graph_of(rows: pd.DataFrame, settings: TextSettings | None = None) -> Sthin:
    """The same graph as long as the rows and the graph's settings are."""
    from graph_builders.sthin.build import SthinBuilder

    settings = settings or settings_for()
    wanted = SthinSettings(**{name: getattr(settings, name) for name in SthinSettings.model_fields})
    if _latest.get("rows") is not rows or _latest["settings"] != wanted:
        _latest.clear()
        scratch = ScratchFolder()
        SthinBuilder(rows, wanted).write(scratch.path / "graph", settings.preset)
        scratch.keep_for(sthin := Sthin(scratch.path / "graph"))
        _latest.update(rows=rows, settings=wanted, sthin=sthin)
    return _latest["sthin"]


def fitter_of(rows: pd.DataFrame, settings: TextSettings | None = None) -> Fitter:
    """The same fitter as long as the rows and all settings are."""
    settings = settings or settings_for()
    sthin = graph_of(rows, settings)
    if "fitter" not in _latest or _latest["fitter"].settings != settings:
        _latest["fitter"] = Fitter(sthin, settings)
    return _latest["fitter"]


def fit(
    corpus: str, labels: str, seed: int, model: str = "hgcn-rn", preset: str = "default", changes: Changes = None
) -> tuple[TextRun, LabelSet]:
    rows, multi_label = rows_of(corpus), is_multi_label(corpus)
    settings = settings_for(preset, {"labels.multi_label": multi_label, **(changes or {})}, model)
    drawn = draw_labels(rows, labels, seed, multi_label)
    return fitter_of(rows, settings).fit(drawn, model, seed), drawn


def scored_rows(sthin: Sthin, labels: LabelSet) -> np.ndarray:
    """As `hgcn train` scores: the withheld rows that are no duplicate or near-duplicate of a training text."""
    rows, groups = labels.rows(Use.WITHHELD), sthin.repeat_groups
    return rows[~np.isin(groups[rows], groups[labels.rows(Use.TRAIN)]) & ~sthin.is_empty[rows]]


def scores_of(run: TextRun, labels: LabelSet, probabilities: np.ndarray | None = None) -> dict[str, Any]:
    """All scores of the run's answers, or of other `probabilities` for its classes."""
    rows, truth = scored_rows(run.sthin, labels), labels.by_row(Use.WITHHELD)
    names = [truth[row].classes if labels.multi_label else truth[row].classes[0] for row in rows.tolist()]
    answers = run.probabilities if probabilities is None else probabilities
    return score(answers[rows], run.classes, names, run.threshold)


def figures(run: TextRun, labels: LabelSet, probabilities: np.ndarray | None = None) -> dict[str, float]:
    found = scores_of(run, labels, probabilities)
    return {name: found[name] for name in ("accuracy", "macro_f1", "micro_f1", "calibration_error") if name in found}


def logistic_regression(run: TextRun, view: View) -> np.ndarray:
    """The probabilities of a classifier with no graph, on the run's labels and one view of its sentence vectors."""
    from sklearn.linear_model import LogisticRegression

    vectors, labelled = run.sthin.features["doc"][:, view].astype(np.float32), run.given != ""
    model = LogisticRegression(C=10, max_iter=1000).fit(vectors[labelled], run.given[labelled])
    return (
        pd.DataFrame(model.predict_proba(vectors), columns=model.classes_)
        .reindex(columns=run.classes, fill_value=0)
        .to_numpy()
    )
