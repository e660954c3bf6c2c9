"""Vinyals, Blundell, Lillicrap, Kavukcuoglu and Wierstra 2016, "Matching networks for one shot learning"."""

import dgl
import torch
from torch import Tensor, nn

from hgcn_pipeline.episodes.graphs import score_table, unit_vectors

_FIRST_SCALE = 12.0


class MatchingNetwork(nn.Module):
    """A query attends to every support by softmax(s cos), and a class gets the attention paid to its supports.

    That is the softmax of the scores log Σ exp(s cos(query, support)). There are no full context embeddings.
    """

    def __init__(self) -> None:
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(_FIRST_SCALE).log())

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        prototypes, queries = graph.edges(etype="prototype-query")
        supports, _ = graph.in_edges(prototypes, etype="support-prototype")
        pairs = torch.repeat_interleave(graph.in_degrees(prototypes, etype="support-prototype"))
        cosines = (unit_vectors(graph, "support")[supports] * unit_vectors(graph, "query")[queries[pairs]]).sum(1)
        attention = (self.log_scale.exp() * cosines).exp()
        return score_table(graph, attention.new_zeros(len(queries)).index_add(0, pairs, attention).log())
