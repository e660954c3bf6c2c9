"""Texts linked in a second of one thread's CPU time, with the starter knowledge base and no cache."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from stages.datasets.corpora import load_corpus
from stages.entities.kb.sources import find_kb
from stages.entities.linkers.local import LocalLinker
from stages.files import write_json

REPEATS = 3


def rate(linker, batches):
    start = time.process_time()
    for batch in batches:
        linker.link(batch)
    return round(sum(map(len, batches)) / (time.process_time() - start))


def main():
    linker = LocalLinker(find_kb("starter").open())
    rows = []
    for name in ("agnews-tagme", "snippets", "agnews"):
        texts = load_corpus(name)["text"].tolist()
        rows.append(
            {
                "corpus": name,
                "words a text": round(float(np.mean([len(text.split()) for text in texts])), 1),
                "in bulk": [rate(linker, [texts]) for _ in range(REPEATS)],
                "one at a time": [rate(linker, [[text] for text in texts[:500]]) for _ in range(REPEATS)],
            }
        )
    print(pd.DataFrame(rows).to_string(index=False))
    write_json(Path(__file__).parent / "results" / "linking_speed.json", rows)


if __name__ == "__main__":
    main()
