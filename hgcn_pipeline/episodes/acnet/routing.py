"""The self-adaptive induction algorithm (the paper's algorithm 1), as message passing."""

from typing import NamedTuple

import dgl
import torch
from dgl.ops import copy_e_sum, e_div_v, edge_softmax, u_add_v
from torch import Tensor, nn
from torch.nn.functional import normalize

from hgcn_pipeline.episodes.acnet.capsule_products import dots, weighted_sums
from hgcn_pipeline.episodes.acnet.settings import RoutingSettings
from hgcn_pipeline.episodes.squash import squash

_TINY = 1e-6
_CAPSULE_NORM = 2.0  # squashed to 0.8, so that similar capsules fall within the kernel and others outside


class Routed(NamedTuple):
    capsules: Tensor  # (instance, capsule, width): v
    weights: Tensor  # (edge, 1): each input's share in v, averaged over the capsules
    agreement: Tensor  # (instance, iteration): NAS, and NaN once the instance has stopped


class AdaptiveRouting(nn.Module):
    """Routes the inputs m that point to an instance into its output capsules v, guided by its own vector e.

    m̂ = squash(W m + b),  ê = squash(W e + b),  p = tanh(Pearson(m̂, ê)),  v = Σ (1/n + p) m̂
    repeat:  c = softmax(logits)
             v = Σ c k'(|v − m̂|) m̂ / Σ c k'(|v − m̂|)          mean shift, with k(x) = max(1 − x, 0)
             logits += α (k(|v − m̂|) + p)
             ê = (ê + v) / 2, and p anew
    until NAS = log Σ c k(|v − m̂|) changes by less than δ, for each instance by itself.
    """

    def __init__(self, width: int, capsule_width: int, settings: RoutingSettings) -> None:
        super().__init__()
        self.settings = settings
        self.transform = nn.Linear(width, settings.capsules * capsule_width)

    @torch.no_grad()
    def initialise(self, directions: Tensor, vectors: Tensor) -> None:
        """Start the transform as a projection on `directions`, scaled to suit `vectors`."""
        norms = (vectors @ directions.T).unflatten(1, (self.settings.capsules, -1)).norm(dim=2)
        self.transform.weight.copy_(directions * _CAPSULE_NORM / norms.mean().clamp(min=_TINY))
        self.transform.bias.zero_()

    def capsules(self, vectors: Tensor) -> Tensor:
        """Equations 1 and 2."""
        return squash(self.transform(vectors).unflatten(1, (self.settings.capsules, -1)))

    def forward(self, edges: dgl.DGLGraph, inputs: Tensor, guides: Tensor) -> Routed:
        """Shapes: `inputs` (source, capsule, width) and `guides` (instance, capsule, width), from `capsules`."""
        settings, instance_of = self.settings, edges.edges()[1]
        standard_inputs, input_squares = _standardised(inputs), inputs.square().sum(2, keepdim=True)

        def correction(guides: Tensor) -> Tensor:
            return dots(edges, standard_inputs, _standardised(guides)).tanh()  # (edge, capsule, 1)

        def kernel(outputs: Tensor) -> Tensor:
            squares = u_add_v(edges, input_squares, outputs.square().sum(2, keepdim=True))
            return (1 - (squares - 2 * dots(edges, inputs, outputs)).clamp(min=_TINY).sqrt()).relu()

        pearson = correction(guides)
        logits = weights = torch.zeros_like(pearson)
        outputs = weighted_sums(edges, inputs, pearson + 1 / edges.in_degrees()[instance_of, None, None])
        closeness = kernel(outputs)
        running = torch.ones(len(guides), dtype=torch.bool)
        agreement: list[Tensor] = []
        for _ in range(settings.iterations or settings.max_iterations):
            coupling = edge_softmax(edges, logits) if settings.softmax_over == "inputs" else logits.softmax(1)
            # With no input inside the kernel, _TINY turns the 0/0 into the mean weighted by c.
            pull = coupling * ((closeness > 0) + _TINY) + _TINY**3
            weights = torch.where(
                running[instance_of, None, None], e_div_v(edges, pull, copy_e_sum(edges, pull)), weights
            )
            outputs = weighted_sums(edges, inputs, weights)
            closeness = kernel(outputs)
            logits = logits + settings.step * (closeness + pearson)
            score = (copy_e_sum(edges, (coupling * closeness).detach()).sum((1, 2)) + _TINY).log()
            agreement.append(score.where(running, torch.nan))
            if settings.iterations is None and len(agreement) > 1:
                running = running & ((score - agreement[-2]).abs() >= settings.tolerance)
            if not running.any():
                break
            guides = (guides + outputs) / 2
            pearson = correction(guides)
        curves = torch.full((len(guides), settings.iterations or settings.max_iterations), torch.nan)
        curves[:, : len(agreement)] = torch.stack(agreement, dim=1)
        return Routed(outputs, weights.mean(1), curves)


def _standardised(capsules: Tensor) -> Tensor:
    """The dot product of two results is Pearson's correlation (equation 5)."""
    return normalize(capsules - capsules.mean(2, keepdim=True), dim=2)
