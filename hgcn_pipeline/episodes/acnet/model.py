"""ACNet: Zhang, Dou, Chen and Tang 2022, "Adaptive capsule network for few-shot relation extraction"."""

import json
from collections.abc import Mapping, Sequence

import dgl
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from graph_builders.episodes import memory_graph, routing_graph
from hgcn_pipeline.episodes.acnet.encoder import RelationEncoder
from hgcn_pipeline.episodes.acnet.induction import Induction
from hgcn_pipeline.episodes.acnet.none_of_these import NoneOfThese
from hgcn_pipeline.episodes.acnet.settings import RelationSettings
from hgcn_pipeline.episodes.caching import encode_cached
from hgcn_pipeline.episodes.graphs import Lookup, table_lookup, with_vectors
from hgcn_pipeline.episodes.rivals import rival_head
from stages.episodes import Episode
from stages.relations import marked_examples
from stages.word_pieces import Marked

_SUPPORTS_AT_ONCE = 512


class ACNet(nn.Module):
    def __init__(self, settings: RelationSettings, base_relations: Sequence[str], device: torch.device) -> None:
        super().__init__()
        self.settings = settings
        self.base_relations = list(base_relations)
        self.encoder = RelationEncoder(settings.encoder, len(base_relations), device)
        self.head = Induction(self.encoder.width, len(base_relations), settings)
        self.rival = rival_head(settings.episodes.head, self.head.space.width)
        self.none_of_these = NoneOfThese() if settings.open_set.episodes else None

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        """The scores as (query, class), for episodes whose text nodes carry a `vector`."""
        return (self.rival or self.head)(graph)

    def encode(self, rows: pd.DataFrame) -> Tensor:
        return self.encoder(self.encoder.pieces(marked_examples(rows))).cpu()

    def encode_cached(self, rows: pd.DataFrame) -> Tensor:
        def encode(shard: list[str]) -> list[Tensor]:
            examples = [Marked(text, tuple(head), tuple(tail)) for text, head, tail in map(json.loads, shard)]
            return list(self.encoder(self.encoder.pieces(examples)))

        texts = [json.dumps(example) for example in marked_examples(rows)]
        return torch.stack(
            encode_cached("relation vectors", self.encoder, texts, encode, self.settings.encoder)
        ).float()

    def lookup(self, rows: pd.DataFrame) -> Lookup:
        """The rows' vectors in the head's space."""
        return table_lookup(rows.index, self.head.space(self.encode_cached(rows)))

    def adapt_all(self, supports: np.ndarray, lookup: Lookup) -> tuple[Tensor, list[Tensor]]:
        """The adjusted supports and their agreement curves. They depend on no episode, so once is enough."""
        memory, adapted, curves = np.arange(len(self.base_relations)), [], []
        for start in range(0, len(supports), _SUPPORTS_AT_ONCE):
            graph = memory_graph(supports[start : start + _SUPPORTS_AT_ONCE], memory)
            vectors, routed = self.head.adapt(with_vectors(graph, lookup))
            adapted.append(vectors)
            curves += [routed.agreement] if routed else []
        return torch.cat(adapted), curves


def episode_graph(episode: Episode, memory: np.ndarray, descriptions: Mapping[str, int]) -> dgl.DGLGraph:
    """`descriptions` gives a label's row. They are used only if every class has one, lest those few be favoured."""
    rows = [descriptions[label] for label in episode.labels if label in descriptions]
    return routing_graph(episode, memory, np.array(rows if len(rows) == len(episode.labels) else [], dtype=np.int64))
