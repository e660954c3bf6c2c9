"""Geng, Li, Li, Zhu, Jian and Sun 2019, "Induction networks for few-shot text classification"."""

import dgl
import torch
from dgl.ops import edge_softmax, u_dot_v, u_mul_e_sum
from torch import Tensor, nn

from hgcn_pipeline.episodes.graphs import score_table, unit_vectors
from hgcn_pipeline.episodes.squash import squash

_ITERATIONS = 3
_SLICES = 16  # the paper's 100 would hold more weights than a small encoder
_FIRST_LENGTH, _FIRST_SCALE = 3.0, 30.0


class InductionNetwork(nn.Module):
    """Dynamic routing induces a class vector c from the supports e, and a neural tensor layer compares it with q.

        ê = squash(W e + b);  three times:  d = softmax(logits),  c = squash(Σ d ê),  logits += ê · c
        score = wᵀ ReLU(cᵀ M q)

    W and each slice of M start near the identity, as routing from a random start stays at chance for long.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.transform = nn.Linear(width, width)
        self.transform.load_state_dict({"weight": _FIRST_LENGTH * torch.eye(width), "bias": torch.zeros(width)})
        self.slices = nn.Parameter(torch.eye(width) + 0.1 / width**0.5 * torch.randn(_SLICES, width, width))
        self.weights = nn.Parameter(torch.full([_SLICES], _FIRST_SCALE / _SLICES))

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        edges, inputs = graph["support-prototype"], squash(self.transform(unit_vectors(graph, "support")))
        logits = inputs.new_zeros(edges.num_edges(), 1)
        for _ in range(_ITERATIONS):
            classes = squash(u_mul_e_sum(edges, inputs, edge_softmax(edges, logits)))
            logits = logits + u_dot_v(edges, inputs, classes)
        by_slice = torch.einsum("pi,sij->psj", classes, self.slices).contiguous()
        compared = u_dot_v(graph["prototype-query"], by_slice, unit_vectors(graph, "query")[:, None])
        return score_table(graph, compared[..., 0].relu() @ self.weights)
