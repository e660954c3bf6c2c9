"""The share of the exact nearest neighbours that the index finds, on three corpora joined into one."""

import numpy as np
import pandas as pd

from benchmarks.trials import Results, corpus
from stages.corpus import clean
from stages.embeddings import SentenceEncoder, encoder_names
from stages.neighbours import NeighbourSearch, nearest_by_index
from stages.settings import EncoderSettings, NeighbourSettings, TokenSettings
from stages.tokens import fit_tokens
from stages.views import fit_views


def measure(data):
    texts = pd.concat(corpus(name)["text"] for name in data).map(clean).drop_duplicates().tolist()
    encoders = [SentenceEncoder(name, EncoderSettings()) for name in encoder_names(EncoderSettings(), "en")]
    views = fit_views(texts, fit_tokens(texts, TokenSettings(), "en"), encoders).of_corpus()
    exact = NeighbourSearch(views, NeighbourSettings()).nearest(views, are_stored=True)
    found = nearest_by_index(views, NeighbourSettings().count)
    numbered = [edges[0] * len(texts) + edges[1] for edges in (exact, found)]
    return {"texts": len(texts), "recall": float(np.isin(*numbered).mean())}


if __name__ == "__main__":
    print(Results("neighbour_recall").add(measure, data=["snippets", "agnews", "mr"]))
