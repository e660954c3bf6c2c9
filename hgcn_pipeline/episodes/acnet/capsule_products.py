"""Routing's two products along the edges, capsule by capsule.

DGL's kernels are slow where an edge has a weight for each capsule. So where the edges join a fair share of all pairs
of nodes, as within one episode, the products are taken for every pair at once.
"""

import dgl
import torch
from dgl.ops import u_dot_v, u_mul_e_sum
from torch import Tensor

_PAIRS_PER_EDGE = 12


def dots(edges: dgl.DGLGraph, sources: Tensor, targets: Tensor) -> Tensor:
    """Shapes: two of (node, capsule, width) to (edge, capsule, 1)."""
    if not _is_dense(edges):
        return u_dot_v(edges, sources, targets)
    return torch.einsum("scw,tcw->stc", sources, targets)[edges.edges()][..., None]


def weighted_sums(edges: dgl.DGLGraph, sources: Tensor, weights: Tensor) -> Tensor:
    """Shapes: (source, capsule, width) and (edge, capsule, 1) to (target, capsule, width)."""
    if not _is_dense(edges):
        return u_mul_e_sum(edges, sources, weights)
    table = weights.new_zeros(len(sources), edges.num_dst_nodes(), weights.shape[1])
    return torch.einsum("stc,scw->tcw", table.index_put(edges.edges(), weights[..., 0]), sources)


def _is_dense(edges: dgl.DGLGraph) -> bool:
    return edges.num_src_nodes() * edges.num_dst_nodes() <= _PAIRS_PER_EDGE * edges.num_edges()
