"""Snell, Swersky and Zemel 2017, "Prototypical networks for few-shot learning"."""

import dgl
import torch
from dgl.ops import copy_u_mean, u_sub_v
from torch import Tensor, nn

from hgcn_pipeline.episodes.graphs import score_table, unit_vectors

_FIRST_SCALE = 6.0


class PrototypicalNetwork(nn.Module):
    """A query scores −s |query − mean of the class's supports|², with s learned."""

    def __init__(self) -> None:
        super().__init__()
        self.log_scale = nn.Parameter(torch.tensor(_FIRST_SCALE).log())

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        prototypes = copy_u_mean(graph["support-prototype"], unit_vectors(graph, "support"))
        distances = u_sub_v(graph["prototype-query"], prototypes, unit_vectors(graph, "query")).square().sum(1)
        return score_table(graph, -self.log_scale.exp() * distances)
