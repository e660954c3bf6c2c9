"""ACNet above its encoder: adaptive induction, query enhancement and the cosine classifier (§2.2 to §2.4)."""

import dgl
import torch
from dgl.ops import copy_u_mean, copy_u_sum, u_dot_v, u_mul_e_sum
from torch import Tensor, nn
from torch.nn.functional import normalize

from hgcn_pipeline.models.acnet.routing import AdaptiveRouting, Routed
from hgcn_pipeline.models.episodic.graphs import score_table
from hgcn_pipeline.settings.relations import RoutingSettings
from stages.errors import InputError

_CAPSULE_WIDTH = 64
_FIRST_SCALE = 16.0
_FIRST_GATE = 0.05  # not 0, which would leave routing without a gradient


class Induction(nn.Module):
    """Scores an episode whose text nodes carry a `vector` that `space` has mapped.

    With w the routing weights and g learned gates, the residual form is

        e' = e + g_m Σ w M                                          adaptive induction
        prototype = mean e' + g_q (Σ w e' − mean e') + λ d / K      query enhancement; d describes the class

    and the paper's form takes the output capsules themselves: e' = AIM(M, e) and prototype = AIM({e'}, query).
    """

    centre: Tensor
    whitening: Tensor

    def __init__(self, width: int, base_relations: int, settings: RoutingSettings) -> None:
        super().__init__()
        if width % settings.capsules or width < 2 * settings.capsules:
            raise InputError(
                f"{settings.capsules} capsules can't share vectors of width {width}. Try routing.capsules=4."
            )
        self.settings = settings
        self.memory = nn.Parameter(normalize(torch.randn(base_relations, width)))
        capsule_width = min(width // settings.capsules, _CAPSULE_WIDTH if settings.residual else width)
        self.over_memory = AdaptiveRouting(width, capsule_width, settings)
        self.over_supports = AdaptiveRouting(width, capsule_width, settings)
        first = {
            "log_scale": torch.tensor(_FIRST_SCALE).log(),
            "memory_gate": torch.tensor(_FIRST_GATE),
            "query_gate": torch.tensor(_FIRST_GATE),
            "description_weight": torch.tensor(1.0),
            "none_cosine": torch.tensor(0.3),
        }
        self.scalars = nn.ParameterDict(first)
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("whitening", torch.eye(width))

    @torch.no_grad()
    def start_from(self, memory: Tensor, vectors: Tensor, relations: Tensor, whitening: float) -> None:
        """Take over the base stage's memory, and fit the space to the base relations' `vectors`."""
        self.centre.copy_(vectors.mean(0))
        if whitening:
            members = nn.functional.one_hot(relations).float()
            within = vectors - members @ (members.T @ vectors / members.sum(0).clamp(min=1)[:, None])
            variances, axes = torch.linalg.eigh(within.T @ within)
            damped = whitening * variances / variances.mean().clamp(min=1e-9) + 1 - whitening
            self.whitening.copy_(axes * damped.rsqrt() @ axes.T)
        self.memory.copy_(normalize(memory @ self.whitening))
        mapped = self.space(vectors)
        directions = torch.eye(len(self.centre))
        if self.settings.residual:  # the main axes, dealt out to the capsules in turn
            axes = torch.linalg.eigh(mapped.T @ mapped).eigenvectors.T.flip(0)[
                : self.over_memory.transform.out_features
            ]
            directions = axes.unflatten(0, (-1, self.settings.capsules)).transpose(0, 1).flatten(0, 1)
        for routing in (self.over_memory, self.over_supports):
            routing.aim(directions, mapped)

    def space(self, vectors: Tensor) -> Tensor:
        return normalize((vectors - self.centre) @ self.whitening)

    def forward(self, graph: dgl.DGLGraph) -> Tensor:
        """The scores as (query, class)."""
        prototypes, _ = self.prototypes(graph, self.adapt(graph)[0])
        return self.scores(graph, self.described(graph, prototypes))

    def adapt(self, graph: dgl.DGLGraph) -> tuple[Tensor, Routed | None]:
        """e' = AIM(M, e) for each support."""
        supports = graph.nodes["support"].data["vector"]
        if not self.settings.memory:
            return supports, None
        edges, routing, slots = graph["memory-support"], self.over_memory, graph.nodes["memory"].data["slot"]
        memory = normalize(self.memory)
        routed = routing(edges, routing.capsules(memory)[slots], routing.capsules(supports))
        if not self.settings.residual:
            return normalize(routed.capsules.flatten(1)), routed
        return normalize(
            supports + self.scalars["memory_gate"] * u_mul_e_sum(edges, memory[slots], routed.weights)
        ), routed

    def means(self, graph: dgl.DGLGraph) -> Tensor:
        """Plain prototypes, with no routing at all."""
        return copy_u_mean(graph["support-prototype"], graph.nodes["support"].data["vector"])

    def prototypes(self, graph: dgl.DGLGraph, supports: Tensor) -> tuple[Tensor, Routed | None]:
        """Equation 13, for each pair of class and query."""
        edges, routing = graph["support-prototype"], self.over_supports
        means = copy_u_mean(edges, supports)
        if not self.settings.query_enhancement:
            return means, None
        guides = copy_u_sum(graph["query-prototype"], routing.capsules(graph.nodes["query"].data["vector"]))
        routed = routing(edges, routing.capsules(supports), guides)
        if not self.settings.residual:
            return normalize(routed.capsules.flatten(1)), routed
        return means + self.scalars["query_gate"] * (u_mul_e_sum(edges, supports, routed.weights) - means), routed

    def described(self, graph: dgl.DGLGraph, prototypes: Tensor) -> Tensor:
        """A class's description counts as λ more supports."""
        if not graph.num_edges("description-prototype"):
            return prototypes
        descriptions = copy_u_sum(graph["description-prototype"], graph.nodes["description"].data["vector"])
        shots = graph.in_degrees(etype="support-prototype").clamp(min=1)[:, None]
        return prototypes + self.scalars["description_weight"] / shots * descriptions

    def scores(self, graph: dgl.DGLGraph, prototypes: Tensor) -> Tensor:
        """Equation 16: τ cos(query, prototype), on the prototype-query edges."""
        cosines = u_dot_v(graph["prototype-query"], normalize(prototypes), graph.nodes["query"].data["vector"])
        return score_table(graph, self.scalars["log_scale"].exp() * cosines)

    def with_none(self, scores: Tensor) -> Tensor:
        """Add a last column for "none of these", which scores like a class at a learned cosine."""
        none = self.scalars["log_scale"].exp().detach() * self.scalars["none_cosine"]
        return torch.cat([scores, none.expand(len(scores), 1)], dim=1)
