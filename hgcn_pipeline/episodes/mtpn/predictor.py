"""MTPN on a user's own examples. It sees the supports and their labels, and no task's name or scale."""

import pandas as pd
import torch
from torch import Tensor

from hgcn_pipeline.episodes.graphs import Lookup, with_vectors
from hgcn_pipeline.episodes.mtpn.model import MTPN
from hgcn_pipeline.episodes.mtpn.names import name_evidence
from hgcn_pipeline.episodes.predicting import Asked, Predictor, chunks
from hgcn_pipeline.episodes.support_checks import warn_if_inseparable
from stages.episodes import Episode
from stages.progress import log

SURELY_UNMATCHED = 0.9


class SentimentPredictor(Predictor):
    @torch.no_grad()
    def __init__(self, model: MTPN, supports: pd.DataFrame, source: str) -> None:
        super().__init__(model, supports, source)
        self._vectors = torch.cat([model.encode(part["text"].tolist()) for part in chunks(self.supports)])
        compared = self._vectors if model.rival else model.metric.projection(self._vectors)
        warn_if_inseparable(compared, self.supports["label"], source)
        self._names = name_evidence(model, self.classes)
        if self._names is not None:
            log.info("The classes' names have a clear meaning, and help to decide which class is which.")
        if unmatched_share(model, self.episode(0, 0), self._vectors.__getitem__) > SURELY_UNMATCHED:
            log.warning(
                "%s: these labels contradict the model, as they fit none of the tasks that it was trained on. The "
                "answers rest on the examples alone. Check the labels, or train on data like yours.",
                source,
            )

    def scores(self, queries: pd.DataFrame, asked: Asked) -> Tensor:
        vectors = torch.cat([self._vectors, self.model.encode(queries["text"].tolist())])
        graph = self.model.graph(self.episode(len(self._vectors), len(queries)), self._names)
        return self.model(with_vectors(graph, vectors.__getitem__))


def unmatched_share(model: MTPN, episode: Episode, lookup: Lookup) -> float:
    """The probability that none of the model's priors fits the supports, or 0 if it has none to offer."""
    graph = with_vectors(model.graph(episode), lookup)
    if not (model.priors and graph.num_nodes("prior")):
        return 0
    return model.priors.choose(graph, model.auxiliary).unmatched.item()
