"""The peak memory of one `hgcn train`, which builds the graph too, in a process of its own with an empty cache."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.timed_command import timed_train
from benchmarks.trials import Results, corpus

TICKETS, WORDS = 50_000, 150
# The encoders' batches hold a fixed number of tokens, so a shorter cut saves time and changes little memory.
SHORT_CUT = ["--set", "encoder.max_tokens=8"]
CASES = {
    "snippets": ["--data", "snippets"],
    "snippets, paper": ["--data", "snippets", "--preset", "paper"],
    "tickets": ["--data", "tickets.csv", *SHORT_CUT, "--set", "training.epochs=3"],
}


def write_tickets(path):
    """Each ticket is news items of one class, strung together and cut to length. The first 200 are labelled."""
    random, items = np.random.default_rng(0), corpus("agnews").groupby("label")["text"].agg(list)
    labels = random.choice(items.index, TICKETS)
    strung = (" ".join(items[label][row] for row in random.integers(len(items[label]), size=7)) for label in labels)
    texts = [" ".join(text.split()[:WORDS]) for text in strung]
    pd.DataFrame({"text": texts, "label": np.where(np.arange(TICKETS) < 200, labels, "")}).to_csv(path, index=False)


def measure(case):
    with TemporaryDirectory() as scratch:
        if case == "tickets":
            write_tickets(Path(scratch, "tickets.csv"))
        return timed_train(scratch, *CASES[case])


if __name__ == "__main__":
    results = Results("memory")
    for case in CASES:
        results.add(measure, case=case)
    print(results.table()[["case", "peak_gb"]].to_string(index=False))
