"""Training a large file on a sample: what it costs in accuracy on real corpora, and its time on made-up titles."""

import numpy as np
import pandas as pd

from benchmarks.corpora import rows_of
from benchmarks.harness import PRODUCT_CODE, Suite, Table, grid, show
from benchmarks.processes import HGCN, cold_cache, scratch, usage_of
from benchmarks.projects import accuracy_of, given_labels

ROUTES = ("graph", "student", "encoder")
SHARES = {f"`{route}`": show(route, ".0%") for route in ROUTES}


def made_up(size):
    """Each text joins the halves of two StackOverflow titles of one class. The first 200 are labelled."""
    random, by_class = np.random.default_rng(0), rows_of("stackoverflow").groupby("label")["text"]
    titles = {label: [text.split() for text in texts] for label, texts in by_class}
    labels = np.resize(list(titles), size)
    pairs = ([titles[label][row] for row in random.integers(len(titles[label]), size=2)] for label in labels)
    texts = [" ".join(first[: len(first) // 2 + 1] + second[len(second) // 2 :]) for first, second in pairs]
    return pd.DataFrame({"text": texts, "label": np.where(np.arange(size) < 200, labels, "")})


def trained(table, model, *options, cold=False):
    """The command's use of the machine, the share of the rows that took each route, and the answers."""
    with scratch() as folder:
        table.to_csv(folder / "texts.csv", index=False)
        command = [*HGCN, "train", model, "--data", "texts.csv", "--out", "run", *options]
        usage = usage_of(command, folder, cold_cache(folder) if cold else None)
        answers = pd.read_csv(folder / "run" / "predictions.csv", keep_default_na=False)
    routes = {route: (answers["route"] == route).mean() for route in ROUTES} if "route" in answers else {}
    return usage, routes, answers["label"]


def measure(corpus, labels, variant, seed):
    if corpus.startswith("made-up:"):
        usage, routes, _ = trained(made_up(int(corpus.partition(":")[2])), variant, cold=True)
        return usage | routes
    given, found = given_labels(rows := rows_of(corpus), labels, seed), {}
    for name, most in {"whole": 0, "sampled": len(rows) - 1}.items():
        options = ["--seed", seed, "--set", f"training.max_texts={most}"]
        _, routes, answers = trained(rows[["text"]].assign(label=given), variant, *options)
        found |= routes | {name: accuracy_of(answers, rows, rows["text"][given != ""])}
    return found


SUITE = Suite(
    measure,
    trials=[
        *grid(["snippets", "banking77", "stackoverflow"], "even 10", "committee", range(3)),
        *grid("made-up:1000000", variant="hgcn-rn"),
    ],
    tables={
        "sample": Table(
            "corpus",
            {"Accuracy, whole graph": "whole", "On a sample": "sampled"} | SHARES,
            variant="committee",
        ),
        "million": Table(
            "corpus",
            SHARES | {"Seconds": show("seconds", ",.0f"), "Peak GB": show("peak GB", ".1f")},
            timed=True,
            variant="hgcn-rn",
        ),
    },
    code=PRODUCT_CODE,
)
