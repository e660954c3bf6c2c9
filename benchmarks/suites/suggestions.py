"""Two rounds of `hgcn suggest`, each of three labels a class on average, against as many random labels."""

import pandas as pd

from benchmarks.corpora import rows_of
from benchmarks.harness import Suite, Table, grid
from benchmarks.projects import accuracy_of, project_of, true_labels

ROUND_PER_CLASS = 3
CORPORA = ["banking77:5000", "snippets:4000", "atis", "agnews:3000", "trec", "stackoverflow:4000"]


def measure(corpus, labels, variant, seed):
    rows = rows_of(corpus)
    count, answers, sheets = ROUND_PER_CLASS * rows["label"].nunique(), {}, []
    shuffled = rows.drop_duplicates("text").sample(frac=1, random_state=seed)
    for way in ("suggested", "random"):
        project = project_of(rows, seed=seed)
        for turn in (1, 2):
            sheets.append(
                project.suggest(count, seed=seed) if way == "suggested" else shuffled[: turn * count][-count:]
            )
            project.label(true_labels(rows, sheets[-1]["id"]))
            answers[f"{way} {turn}"] = project.refit().answers["label"]
    return {name: accuracy_of(found, rows, pd.concat(sheets)["text"]) for name, found in answers.items()}


SUITE = Suite(
    measure,
    trials=grid(CORPORA, seeds=range(3)),
    tables={
        "rounds": Table(
            "corpus",
            {"One round, suggested": "suggested 1", "One round, random": "random 1"}
            | {"Two rounds, suggested": "suggested 2", "Two rounds, random": "random 2"},
        )
    },
)
