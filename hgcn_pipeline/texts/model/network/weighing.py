"""The one weighing: HGCN-RN's type-level attention over the kinds of evidence, trained on the held-out labels."""

import math
from collections.abc import Sequence

import dgl
import numpy as np
import torch
from dgl import ops
from torch import nn
from torch.nn.functional import logsigmoid

from graph_builders.topology import relation
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.evidence.examples import Examples
from hgcn_pipeline.texts.model.evidence.member import Evidence, Member
from hgcn_pipeline.texts.model.layers.losses import label_losses
from hgcn_pipeline.texts.model.layers.neighbour_removal import remove_neighbours
from hgcn_pipeline.training.phase import Phase

_LOG_FACTORS = np.linspace(-1.4, 1.4, 9).tolist()


class Weighing(nn.Module):
    """z_v = (1 - g_t) (m Σ_τ α_τ z_vτ + Σ_κ g_κ mean_u z_uκ) + g_t z_vt.

    α is the attention over the voters τ, and m the mean margin that they deserve together. κ runs over the types of
    neighbour u, each behind a gate g. The tuned encoder t reads the same text anew, so its share comes off the rest.
    """

    def __init__(
        self, evidence: Sequence[Evidence], examples: Examples, margin: float, removal_rate: float, attends: bool
    ) -> None:
        super().__init__()
        self._evidence, self._examples, self._margin, self._removal_rate = evidence, examples, margin, removal_rate
        self._voters, self._gated = ([e for e in evidence if (e.gate is None) == votes] for votes in (True, False))
        self._graph = self._judges()
        self._usual_gates, self._gate_spreads = (
            torch.tensor([constants.GATES[str(each.gate)] for each in self._gated]).view(-1, 2).T
        )
        self._start = torch.tensor([each.log_prior for each in self._voters], dtype=torch.float32).log_softmax(0)
        self.attention = nn.Parameter(self._start.clone(), requires_grad=attends)
        # The other parameters count standard deviations from their priors.
        self.margin, self.gates = nn.Parameter(torch.zeros(())), nn.Parameter(torch.zeros(len(self._gated)))
        self.noise = nn.Parameter(torch.zeros(()))
        self.odds = nn.Parameter(torch.zeros(2), requires_grad=examples.multi_label)

    def phases(self) -> list[Phase]:
        if not self._graph.num_nodes("doc"):
            return []
        steps = constants.WEIGHING_STEPS
        phase = Phase(
            name="weighing",
            epochs=1,
            graphs=lambda: (remove_neighbours(self._graph, self._removal_rate) for _ in range(steps)),
            loss=self._loss,
            learning_rate=constants.WEIGHING_RATE,
            schedule=lambda step: min(1, 2 * (1 - step / steps)),
        )
        return [phase]

    def forward(self, graph: dgl.DGLGraph) -> torch.Tensor:
        docs, (votes, gates) = graph.nodes["doc"].data, self._weights()
        scores = votes @ docs["votes"]
        for number, (each, gate) in enumerate(zip(self._gated, gates, strict=True)):
            edges = graph[relation(str(number), "doc")]
            heard = ops.copy_u_mean(edges, edges.srcdata["scores"]) if edges.num_edges() else 0
            replaced = (each.gate == "tuned") * gate.clamp(max=1) * (edges.in_degrees() > 0)[:, None]
            scores = (1 - replaced) * scores + gate * heard
        return scores + self.bias(docs["log_shares"])

    def bias(self, log_shares: torch.Tensor) -> torch.Tensor:
        """The scores are for even classes, and the labels need not be even. A sigmoid also needs an intercept."""
        return (1 + self.odds[0]) * log_shares + self.odds[1] + constants.USUAL_INTERCEPT

    @torch.no_grad()
    def weights(self) -> np.ndarray:
        """The factor on each member's scores, in the order of the evidence."""
        found = dict(zip([*self._voters, *self._gated], torch.cat(self._weights()).tolist(), strict=True))
        return np.array([found[each] for each in self._evidence], np.float32)

    @torch.no_grad()
    def losses_alone(self) -> dict[Member, float]:
        """Each voter's loss on the held-out labels by itself, at the margin that suits it best."""
        docs = self._graph.nodes["doc"].data
        votes, bias = self._margin * docs["votes"].transpose(0, 1), self.bias(docs["log_shares"])
        losses = [self._losses(math.exp(log) * votes + bias, docs) + log**2 / 2 for log in _LOG_FACTORS]
        return dict(zip((each.member for each in self._voters), torch.stack(losses).amin(0).tolist(), strict=True))

    def _weights(self) -> tuple[torch.Tensor, torch.Tensor]:
        spread = constants.MULTI_LABEL_SPREAD if self._examples.multi_label else constants.MARGIN_SPREAD
        # Voters that hardly agree don't prove that none is right, so a usual margin stays within two deviations.
        spread = max(spread, math.log(constants.USUAL_MARGIN / self._margin) / 2)
        margin = self._margin * (spread * self.margin).exp()
        return margin * self.attention.softmax(0), (self._usual_gates + self._gate_spreads * self.gates).relu()

    def _loss(self, graph: dgl.DGLGraph) -> torch.Tensor:
        logs = self.attention.log_softmax(0)
        surprise = sum(each.square().sum() for each in (self.margin, self.gates, self.noise, self.odds)) / 2
        moved = constants.INERTIA * logs.exp() @ (logs - self._start)
        return self._losses(self(graph), graph.nodes["doc"].data) + moved + surprise

    def _losses(self, scores: torch.Tensor, docs: dict[str, torch.Tensor]) -> torch.Tensor:
        """The labels' negative log-likelihood, if a few of them are arbitrary."""
        losses = label_losses(scores, docs["targets"], self._examples.multi_label)
        odds = constants.LABEL_NOISE + constants.NOISE_SPREAD * self.noise
        return -torch.logaddexp(logsigmoid(-odds) - losses, logsigmoid(odds) - docs["by_chance"]) @ docs["weight"]

    def _judges(self) -> dgl.DGLGraph:
        """The held-out docs, which carry the voters' scores, and a node for each message that reaches one."""
        examples = self._examples
        # Those that the fewest members scored come last.
        unscored = sum(
            (np.isnan(each.held_out[:, 0]) for each in self._gated if each.receivers is None), 0 * examples.judges
        )
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(examples.judges))
        rows = shuffled[np.argsort(unscored[shuffled], kind="stable")][
            : constants.MOST_JUDGED_SCORES // examples.classes
        ]
        places = np.full(len(examples.held_rows), -1)
        places[rows] = np.arange(len(rows))
        edges, sent = {relation("doc", "doc"): (places[:0], places[:0])}, {}
        for number, each in enumerate(self._gated):
            receivers = places if each.receivers is None else places[each.receivers]
            is_sent = (receivers >= 0) & ~np.isnan(each.held_out[:, 0])
            edges[relation(str(number), "doc")] = np.arange(is_sent.sum()), receivers[is_sent]
            sent[str(number)] = torch.tensor(each.held_out[is_sent])
        graph = dgl.heterograph(edges, {"doc": len(rows), **{name: len(scores) for name, scores in sent.items()}})
        for name, scores in sent.items():
            graph.nodes[name].data["scores"] = scores
        first = 0
        for name in graph.canonical_etypes:
            count = graph.num_edges(name)
            graph.edges[name].data.update(weight=torch.ones(count), pair=torch.arange(first, first := first + count))
        judging = np.zeros(len(examples.docs), np.float32)
        judging[examples.held_rows[rows]] = examples.judges[rows]
        log_shares = examples.log_shares(
            examples.weights if examples.multi_label else np.tile(judging, (len(examples.weights), 1))
        )
        docs = graph.nodes["doc"].data
        docs["votes"] = torch.tensor(np.stack([each.held_out[rows] for each in self._voters], axis=1))
        docs["targets"], docs["weight"] = (
            torch.tensor(examples.targets[examples.held_rows[rows]]),
            torch.tensor(examples.judges[rows]),
        )
        docs["log_shares"] = torch.tensor(log_shares[examples.held_fits[rows]])
        docs["by_chance"] = label_losses(docs["log_shares"], docs["targets"], examples.multi_label)
        return graph
