"""The share of the exact nearest neighbours that the index finds, on the six English corpora joined into one."""

import numpy as np
import pandas as pd

from benchmarks.accuracy import CORPORA
from benchmarks.trials import Results, corpus
from stages.corpus import clean
from stages.embeddings import SentenceEncoder, encoder_names
from stages.neighbour_index import nearest_by_index
from stages.settings import EncoderSettings, NeighbourSettings, TokenSettings
from stages.tokens import fit_tokens
from stages.views import VIEWS, fit_views

CHECKED_TEXTS = 1000


def measure(view):
    texts = pd.concat(corpus(name)["text"] for name in CORPORA).map(clean).drop_duplicates().tolist()
    encoders = [SentenceEncoder(name, EncoderSettings()) for name in encoder_names(EncoderSettings(), "en")]
    vectors = fit_views(texts, fit_tokens(texts, TokenSettings(), "en"), encoders).of_corpus()[:, VIEWS.index(view)]
    count, checked = NeighbourSettings().count, np.random.default_rng(0).permutation(len(texts))[:CHECKED_TEXTS]
    cosines = vectors[checked].astype(np.float32) @ vectors.astype(np.float32).T
    cosines[np.arange(len(checked)), checked] = -np.inf
    exact, found = np.argpartition(-cosines, count)[:, :count], nearest_by_index(vectors, count)
    recall = np.isin(checked[:, None] * len(texts) + exact, found[0] * len(texts) + found[1]).mean()
    return {"texts": len(texts), "recall": float(recall)}


if __name__ == "__main__":
    results = Results("neighbour_recall")
    for view in VIEWS[:2]:
        results.add(measure, view=view)
