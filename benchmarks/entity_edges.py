"""Whether entity edges mean something: how many pairs pass δ, and how often neighbours share a Vital Articles topic.

The topics are not read when the knowledge base is built.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from stages.corpus import clean
from stages.datasets.corpora import load_corpus
from stages.downloads import fetch
from stages.entities.edges import similar_pairs
from stages.entities.kb.sources import find_kb
from stages.entities.settings import EntityEdgeSettings, EntitySettings
from stages.entities.stage import fit_entities
from stages.files import read_json, write_json


def vital_topics():
    summaries = read_json(fetch("wikipedia/summaries_en-us.json"))
    return {title: entry["topic"] for title, entry in summaries.items() if entry["topic"] != "Uncategorized"}


def share_above(vectors, delta):
    units = vectors[vectors.any(axis=1)]
    units = units / np.linalg.norm(units, axis=1, keepdims=True)
    above = sum(int((block @ units.T > delta).sum()) for block in np.array_split(units, 20)) - len(units)
    return above / (len(units) * (len(units) - 1))


def measure(titles, vectors, delta):
    topic_of = vital_topics()
    pairs = similar_pairs(vectors, EntityEdgeSettings(delta=delta))
    ends = [(topic_of[titles[u]], topic_of[titles[v]]) for u, v in pairs.T if {titles[u], titles[v]} <= topic_of.keys()]
    # Chance joins the same edge ends at random, so a topic with many edges does not flatter the result.
    shares = np.array(list(Counter(topic for pair in ends for topic in pair).values())) / (2 * len(ends))
    return {
        "delta": delta,
        "entities": len(titles),
        "pairs above": round(share_above(vectors, delta), 5),
        "edges": pairs.shape[1],
        "entities joined": round(len(np.unique(pairs)) / len(titles), 3),
        "edges with topics": len(ends),
        "same topic": round(float(np.mean([a == b for a, b in ends])), 3),
        "chance": round(float((shares**2).sum()), 3),
    }


def main():
    corpus = load_corpus("snippets")
    stage = fit_entities(corpus["id"].tolist(), [clean(text) for text in corpus["text"]], EntitySettings(), "en")
    kb, vital = find_kb("starter").open(), sorted(vital_topics())
    found = kb.find(vital)
    groups = {
        "snippets": (stage.table["title"].tolist(), stage.vectors),
        "vital articles": (kb.titles(found[found >= 0]), kb.vectors[found[found >= 0]].astype(np.float32)),
    }
    rows = [{"of": name} | measure(*group, delta) for name, group in groups.items() for delta in (0.3, 0.5, 0.7)]
    print(pd.DataFrame(rows).to_string(index=False))
    write_json(Path(__file__).parent / "results" / "entity_edges.json", rows)


if __name__ == "__main__":
    main()
