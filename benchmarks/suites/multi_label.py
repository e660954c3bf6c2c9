"""Multi-label classification: micro-F1, and the calibration of the confidence in a whole set of classes."""

from benchmarks.harness import Suite, Table, grid, show
from benchmarks.text_runs import figures, fit

LABELS = {"nlupp": "random 100 in all", "goemotions:3000": "random 200 in all"}


def measure(corpus, labels, variant, seed):
    changes = {"training.tuning": "never"} | ({"labels.descriptions": "names"} if "names" in labels else {})
    return figures(*fit(corpus, labels, seed, model=variant, changes=changes))


SUITE = Suite(
    measure,
    trials=[
        trial
        for corpus, labels in LABELS.items()
        for trial in grid(corpus, [labels, f"{labels}, names"], ["hgcn-rn", "committee"], range(3))
    ],
    tables={
        "micro_f1": Table(
            ["corpus", "labels"],
            {"HGCN-RN": show("micro_f1", variant="hgcn-rn"), "Committee": show("micro_f1", variant="committee")}
            | {"HGCN-RN's ECE": show("calibration_error", variant="hgcn-rn")},
        )
    },
)
