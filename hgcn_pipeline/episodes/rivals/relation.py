"""Sung, Yang, Zhang, Xiang, Torr and Hospedales 2018, "Learning to compare: relation network for few-shot learning"."""

import dgl
import torch
from dgl.ops import copy_u_mean
from torch import Tensor, nn
from torch.nn.functional import normalize

from hgcn_pipeline.episodes.graphs import score_table, unit_vectors

_HIDDEN = 128


class RelationNetwork(nn.Module):
    """A two-layer network scores [p ‖ q ‖ p ⊙ q ‖ |p − q|], for a query q and the sum p of a class's supports.

    The paper's convolutions see p and q side by side at each pixel. For vectors, the last two parts do that.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.relation = nn.Sequential(nn.Linear(4 * width, _HIDDEN), nn.ReLU(), nn.Linear(_HIDDEN, 1))
        self._length = width**0.5  # at which a vector's entries have the variance that the first layer expects

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        prototypes = normalize(copy_u_mean(graph["support-prototype"], unit_vectors(graph, "support")))
        senders, receivers = graph.edges(etype="prototype-query")
        p, q = self._length * prototypes[senders], self._length * unit_vectors(graph, "query")[receivers]
        return score_table(graph, self.relation(torch.cat([p, q, p * q, (p - q).abs()], dim=1)))
