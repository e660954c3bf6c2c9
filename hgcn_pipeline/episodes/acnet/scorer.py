"""ACNet's scores for one episode of any size, with "none of these" and the queries' own messages on request."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from dgl.ops import copy_u_mean
from torch import Tensor

from graph_builders.episodes import prototype_graph, routing_graph
from hgcn_pipeline.episodes.acnet.model import ACNet
from hgcn_pipeline.episodes.acnet.together import Messages, messages_of_queries
from hgcn_pipeline.episodes.graphs import Lookup, with_vectors
from stages.episodes import Episode

_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Scorer:
    """`adapted` holds the episode's supports after adaptive induction. `descriptions` has a row a class, or none."""

    model: ACNet
    lookup: Lookup
    adapted: Tensor
    descriptions: np.ndarray

    def messages(self, episode: Episode) -> Messages:
        """What the queries send, starting from mean prototypes: routed ones differ from query to query."""
        graph = with_vectors(prototype_graph(episode), self.lookup)
        one_each = routing_graph(with_queries(episode, slice(1)), np.arange(0), self.descriptions)
        means = copy_u_mean(graph["support-prototype"], self.adapted)
        prototypes = self.model.head.add_descriptions(with_vectors(one_each, self.lookup), means)
        return messages_of_queries(self.model.head, graph, prototypes)

    def scores(self, episode: Episode, open_set: bool = False, messages: Messages | None = None) -> Tensor:
        step = max(1, _PAIRS_AT_ONCE // len(episode.supports))
        parts = (with_queries(episode, slice(at, at + step)) for at in range(0, len(episode.queries), step))
        return torch.cat([self._scores(part, open_set, messages) for part in parts])

    def _scores(self, episode: Episode, open_set: bool, messages: Messages | None) -> Tensor:
        graph = with_vectors(routing_graph(episode, np.arange(0), self.descriptions), self.lookup)
        head, rejects = self.model.head, open_set and can_reject(self.model)
        if self.model.rival:
            scores = self.model.rival(graph)
        else:
            prototypes = moved = head.add_descriptions(graph, head.prototypes(graph, self.adapted)[0])
            if messages:
                shots = graph.in_degrees(etype="support-prototype")[:, None]
                moved = messages.moved(prototypes, shots, graph.nodes["prototype"].data["class"])
            scores = head.scores(graph, moved) + (messages.log_shares if messages else 0)
            if rejects and not self.model.none_of_these:
                return head.with_none(graph, prototypes, scores)
        if rejects and self.model.none_of_these:
            return self.model.none_of_these(with_vectors(prototype_graph(episode), self.lookup), scores)
        return scores


def can_reject(model: ACNet) -> bool:
    """Runs without the regression, as those of format 1, have one learned cosine for "none of these"."""
    if model.none_of_these:
        return model.none_of_these.is_fitted
    return bool(model.settings.episodes.calibration_steps) and not model.rival


def with_queries(episode: Episode, kept: slice | np.ndarray) -> Episode:
    return replace(episode, queries=episode.queries[kept], answers=episode.answers[kept])
