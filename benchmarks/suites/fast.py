"""`predict --fast` beside `predict`, on texts that are left out of the graph."""

from benchmarks.corpora import rows_of
from benchmarks.harness import Suite, Table, grid
from benchmarks.projects import project_of

MOST_NEW_TEXTS = 1000


def measure(corpus, labels, variant, seed):
    rows = rows_of(corpus).drop_duplicates("text")
    new = rows.sample(min(MOST_NEW_TEXTS, len(rows) // 6), random_state=0)
    project = project_of(rows.drop(new.index).reset_index(drop=True), labels, seed).train(variant)
    full, fast = (project.predict(new["text"], fast=fast)["label"].to_numpy() for fast in (False, True))
    truth = new["label"].to_numpy()
    return {"predict": (full == truth).mean(), "fast": (fast == truth).mean(), "agreement": (full == fast).mean()}


SUITE = Suite(
    measure,
    trials=grid(["banking77:4000", "mr:3000"], "even 10", "committee", range(3)),
    tables={
        "accuracy": Table(
            "corpus", {"`predict`": "predict", "`predict --fast`": "fast", "Their agreement": "agreement"}
        )
    },
)
