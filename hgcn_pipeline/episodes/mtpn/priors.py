"""Prior prototypes: the auxiliary classifier's directions, which an episode's supports choose among and then move."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import dgl
import numpy as np
import pandas as pd
import torch
from dgl.ops import copy_u_mean, copy_u_sum, edge_softmax, u_dot_v, u_mul_e_sum
from scipy.optimize import linear_sum_assignment
from torch import Tensor, nn
from torch.nn.functional import pad

from graph_builders.episodes import prior_graph
from hgcn_pipeline.episodes.graphs import score_table
from stages.episodes import Episode

_ODDS_OF_A_MATCH = 3  # before any support is seen, however many scales there are
_SHOTS_FOR_HALF = 50  # left to training, it lets a few unusual supports overturn a sound prior


class Chosen(NamedTuple):
    weights: Tensor  # (prior-prototype edge, 1)
    unmatched: Tensor  # (episode,): the probability that no scale fits the supports


class Priors(nn.Module):
    """A prior is one output of the auxiliary classifier: a label l of a scale t, with weights a and bias b.

        evidence(prior, class) = β Σ log((1 − ε) p(l | h, t) / share(l | t) + ε)        over the class's supports h
        weight(prior, class) = the posterior over the scales, and their matchings of labels with classes
        prototype = s Σ weight (a, b − γ log share)
        prototype += η n / (n + 50) · mean (1 − p(class | h)) φ(h)                       over its n supports

    φ centres and scales h. A query scores (h, 1) · prototype. One more hypothesis is that no scale fits: its evidence
    is 0, and its weight goes to the metric network's scores. A prototype node's `name_evidence` adds to its evidence.
    """

    shares: Tensor
    centre: Tensor
    spread: Tensor

    def __init__(self, scales: Sequence[str], width: int) -> None:
        """`scales` has each output's scale."""
        super().__init__()
        self.scales = torch.from_numpy(pd.factorize(np.array(scales))[0])
        self.scale_sizes = self.scales.bincount().tolist()
        self.register_buffer("shares", 1 / self.scales.bincount()[self.scales])
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("spread", torch.ones(()))
        first = {
            "log_evidence": -0.5,  # β
            "noise_logit": -3.0,  # ε
            "log_scale": -0.5,  # s
            "balance": 0.5,  # γ
            "log_rate": 0.0,  # η
        }
        self.scalars = nn.ParameterDict({name: torch.tensor(value) for name, value in first.items()})

    def start_from(self, counts: Tensor, vectors: Tensor) -> None:
        """`counts` has each output's number of training texts, and `vectors` the h of some."""
        self.shares.copy_(counts / self.scales.bincount(counts)[self.scales])
        self.centre.copy_(vectors.mean(0))
        self.spread.copy_(vectors.var(0).sum().sqrt().clamp(min=1e-6))

    def forward(self, graph: dgl.DGLGraph, auxiliary: nn.Linear, metric_scores: Tensor) -> Tensor:
        """The scores as (query, class)."""
        if not graph.num_nodes("prior"):
            return metric_scores
        chosen = self.choose(graph, auxiliary)
        biases = auxiliary.bias - self.scalars["balance"] * self.shares.log()
        priors = torch.cat([auxiliary.weight, biases[:, None]], dim=1)[graph.nodes["prior"].data["slot"]]
        prototypes = self.scalars["log_scale"].exp() * u_mul_e_sum(graph["prior-prototype"], priors, chosen.weights)
        matched = 1 - chosen.unmatched.repeat_interleave(graph.batch_num_nodes("prototype"))[:, None]
        prototypes = prototypes + matched * self._pull(graph, prototypes)
        scores = score_table(graph, u_dot_v(graph["prototype-query"], prototypes, _with_one(graph, "query")))
        unmatched = chosen.unmatched.repeat_interleave(graph.batch_num_nodes("query"))[:, None]
        return scores + unmatched * metric_scores.nan_to_num(neginf=0)

    def within_scales(self, logits: Tensor) -> Tensor:
        """(text, output): a softmax over each scale's labels."""
        return torch.cat([part.softmax(1) for part in logits.split(self.scale_sizes, dim=1)], dim=1)

    def choose(self, graph: dgl.DGLGraph, auxiliary: nn.Linear) -> Chosen:
        of_classes = copy_u_sum(graph["support-prototype"], self._evidence(graph, auxiliary))
        of_classes = of_classes + graph.nodes["prototype"].data.get("name_evidence", 0)
        slots = graph.nodes["prior"].data["slot"].split(graph.batch_num_nodes("prior").tolist())
        episodes = zip(of_classes.split(graph.batch_num_nodes("prototype").tolist()), slots, strict=True)
        weights, unmatched = [], []
        for evidence, offered in episodes:
            sizes = self.scales[offered].unique_consecutive(return_counts=True)[1].tolist()
            found = [matchings(evidence[:, labels]) for labels in offered.split(sizes)] if sizes else []
            log_odds = [total + math.log(_ODDS_OF_A_MATCH / len(found)) for total, _ in found]
            posterior = torch.stack([torch.zeros(()), *log_odds]).softmax(0)
            weights += [share * table.T.flatten() for share, (_, table) in zip(posterior[1:], found, strict=True)]
            unmatched.append(posterior[0])
        return Chosen(torch.cat(weights)[:, None], torch.stack(unmatched))

    def _evidence(self, graph: dgl.DGLGraph, auxiliary: nn.Linear) -> Tensor:
        """(support, output). ε caps the harm that one mislabelled support can do."""
        logits, noise = auxiliary(graph.nodes["support"].data["vector"]), self.scalars["noise_logit"].sigmoid()
        likelihoods = self.within_scales(logits)
        return self.scalars["log_evidence"].exp() * ((1 - noise) * likelihoods / self.shares + noise).log()

    def _pull(self, graph: dgl.DGLGraph, prototypes: Tensor) -> Tensor:
        """Each support pulls its own class's prototype, by as much as the prototypes misjudge it."""
        edges, vectors = graph["prototype-support"], graph.nodes["support"].data["vector"]
        judged = edge_softmax(edges, u_dot_v(edges, prototypes, _with_one(graph, "support")))
        supports, own = graph.edges(etype="support-prototype")
        sources, targets = edges.edges()
        is_own = torch.zeros_like(supports).index_put((supports,), own)[targets] == sources
        right = torch.zeros(len(vectors), 1).index_put((targets[is_own],), judged[is_own])
        directions = (vectors - self.centre) / self.spread**2
        with_bias = torch.cat([directions, -(directions @ self.centre)[:, None]], dim=1)
        shots = graph.in_degrees(etype="support-prototype")[:, None]
        rate = self.scalars["log_rate"].exp() * shots / (shots + _SHOTS_FOR_HALF)
        return rate * copy_u_mean(graph["support-prototype"], (1 - right) * with_bias)


def matchings(evidence: Tensor) -> tuple[Tensor, Tensor]:
    """From (class, label) to the log of the matchings' mean likelihood, and each pair's posterior.

    A matching gives each class a label of its own. Only the best and those one swap from it are counted: with two
    labels, that is all of them.
    """
    classes, labels = evidence.shape
    square = pad(evidence, (0, 0, 0, labels - classes))
    best = torch.from_numpy(linear_sum_assignment(square.detach().numpy(), maximize=True)[1])
    ordered, is_class = square[:, best], torch.arange(labels) < classes
    kept, swaps = ordered.diagonal(), (is_class | is_class[:, None]).fill_diagonal_(False)
    odds = (ordered + ordered.T - kept - kept[:, None]).exp() * swaps
    total = 1 + odds.sum() / 2
    posterior = odds / total + torch.diag(1 - odds.sum(1) / total)
    log_count = math.lgamma(labels + 1) - math.lgamma(labels - classes + 1)
    return kept.sum() + total.log() - log_count, posterior[:classes, best.argsort()]


def graph_with_priors(episode: Episode, scales: pd.Index, hidden: str | None = None) -> dgl.DGLGraph:
    """`scales` has each output's scale. One takes part if it has a label for each of the episode's classes."""
    codes = pd.factorize(scales)[0]
    return prior_graph(episode, np.flatnonzero((np.bincount(codes)[codes] >= len(episode.labels)) & (scales != hidden)))


def _with_one(graph: dgl.DGLGraph, node_type: str) -> Tensor:
    return pad(graph.nodes[node_type].data["vector"], (0, 1), value=1)
