"""How often the cross-validated estimate is shown, and how often its interval then holds the true accuracy."""

import numpy as np

from benchmarks.corpora import rows_of
from benchmarks.harness import Suite, Table, grid, show
from benchmarks.labels import draw_labels
from benchmarks.text_runs import figures, fitter_of
from hgcn_pipeline.texts.labels.label_set import Use
from hgcn_pipeline.texts.review import cross_validate

ROUNDS, TEXTS_A_ROUND = 2, 25


def measure(corpus, labels, variant, seed):
    """A variant adds the texts that the model is least or most sure of, and does not say how they were chosen."""
    rows = rows_of(corpus)
    fitter, given = fitter_of(rows), draw_labels(rows, labels, seed)
    for _ in range(ROUNDS if variant else 0):
        open_rows = given.rows(Use.WITHHELD)
        order = np.argsort(fitter.fit(given, "committee").probabilities[open_rows].max(1))
        given = given.with_use(open_rows[order[:: 1 if "uncertain" in variant else -1][:TEXTS_A_ROUND]], Use.TRAIN)

    truth, estimate = (
        figures(fitter.fit(given, "committee"), given)["accuracy"],
        cross_validate(fitter, given, "committee"),
    )
    if estimate is None:
        return {"shown": 0}
    found = estimate.summary()
    return {"shown": 1, "holds": found["low"] <= truth <= found["high"], "width": found["high"] - found["low"]}


def share(trials):
    """Means without their spread, which says nothing of a yes or no."""
    kept = trials.reindex(columns=["labels", "variant", "shown", "holds", "width"])
    means = kept.groupby(["labels", "variant"], sort=False, as_index=False).mean()
    columns = {"Shown": "shown", "Holds the truth, if shown": "holds", "Interval's width": "width"}
    return Table(["labels", "variant"], columns, **show(form=".0%"))(means)


CORPORA = ["atis:1500", "huffpost:1500", "snippets:1500", "agnews:1500", "emotion:1500"]
SUITE = Suite(
    measure,
    trials=[
        trial
        for corpus in CORPORA
        for trial in (
            *grid(corpus, ["random 10"] if "atis" in corpus else ["even 5", "random 10"], "", range(6)),
            *grid(corpus, "random 3", ["then uncertain texts", "then sure texts"], range(6)),
        )
    ],
    tables={"coverage": share},
)
