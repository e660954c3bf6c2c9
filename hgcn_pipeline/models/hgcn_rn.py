"""HGCN-RN (Yuan, Gao, Cao and Chen 2021): two dual-attention convolutions on the STHIN, with neighbour removal."""

from functools import cached_property

import dgl
import numpy as np
import torch
from scipy import sparse
from torch import nn
from torch.nn.functional import cross_entropy, normalize

from graph_builders.sthin.stored import Features, NewTexts
from graph_builders.topology import read_from
from hgcn_pipeline.models.layers.convolution import HeterogeneousConvolution, Inputs
from hgcn_pipeline.models.layers.dual_attention import Messages, States
from hgcn_pipeline.models.layers.neighbour_removal import remove_neighbours
from hgcn_pipeline.models.teacher.committee import teach
from hgcn_pipeline.models.training_data import HIDDEN, TrainingData
from hgcn_pipeline.training.phase import Phase

_GIVEN_LABELS_WEIGHT = 0.1
_WARM_UP_STEPS = 3
# Unit vectors this long let the first layer learn within a few dozen steps.
_PLAIN_LENGTH, _SMOOTHED_LENGTH = 4, 3
_SMOOTHED_WIDTH = 128  # smoothing leaves little in the later principal axes
# At equal scales, five labels a class are memorised through entities and rare words before the topics are learned.
_WORD_FEATURE_SCALES = {"doc": 0.5, "topic": 2.0, "entity": 0.08}


class HgcnRn(nn.Module):
    """Z = conv(ReLU(conv(X))), whose softmax is the answer (equations 5 and 6)."""

    targets: torch.Tensor

    def __init__(self, data: TrainingData) -> None:
        super().__init__()
        self._data, self._settings = data, data.settings.model
        self._inputs = _inputs(data.features)
        widths = {name: features.shape[1] for name, features in self._inputs.items()}
        self.first = HeterogeneousConvolution(widths, self._settings.hidden, self._settings)
        self.dropout = nn.Dropout(self._settings.dropout)
        hidden = dict.fromkeys(widths, self._settings.hidden)
        self.second = HeterogeneousConvolution(hidden, len(data.classes), self._settings)
        if data.settings.training.self_training:
            self.register_buffer("targets", torch.zeros(len(data.texts), len(data.classes)))

    def phases(self) -> list[Phase]:
        training = self._data.settings.training
        supervised = self._data.supervised_phase(self)
        if not training.self_training:
            return [supervised]
        return [
            Phase(
                name="self-training",
                start=self._ask_teacher,
                epochs=training.epochs,
                graphs=supervised.graphs,
                loss=self._imitation_loss,
                learning_rate=training.learning_rate,
                schedule=lambda step: min((step + 1) / _WARM_UP_STEPS, 1, 3 * (1 - step / training.epochs)),
                weight_decay=training.weight_decay,
                validate=supervised.validate,
                patience=training.patience,
            )
        ]

    def forward(self, graph: dgl.DGLGraph, docs: torch.Tensor | None = None) -> torch.Tensor:
        """The class scores of every doc, or of `docs`, for which only their two-hop neighbourhood is computed."""
        graph = read_from(graph, self._settings.reads)
        if self.training:
            graph = remove_neighbours(graph, self._settings.removal_rate)
        if docs is None:
            states = self._projections(graph)[1]
            return self.second(graph, states, {"doc": states["doc"]})["doc"]
        near = dgl.to_block(dgl.in_subgraph(graph, {"doc": docs}), {"doc": docs})
        far = dgl.to_block(dgl.in_subgraph(graph, near.srcdata[dgl.NID]), near.srcdata[dgl.NID])
        states = self.first.project(
            {name: self._inputs[name][ids.cpu().numpy()] for name, ids in far.srcdata[dgl.NID].items()}
        )
        targets = {name: z[: far.num_dst_nodes(name)] for name, z in states.items()}
        states = self.second.project(self._activated(self.first(far, states, targets)))
        return self.second(near, states, {"doc": states["doc"][: len(docs)]})["doc"]

    def read(self, new: NewTexts) -> tuple[torch.Tensor, dict[str, Messages]]:
        """New texts' class scores, and the last layer's attention on `new.block`. They read the stored states."""
        block = read_from(new.block, self._settings.reads)
        first, second = (
            {name: z[name][block.srcnodes[name].data[dgl.NID]] for name in block.srctypes} for z in self._stored
        )
        own = self.second.project(self._activated(self.first(block, first, self.first.project(_inputs(new.features)))))
        return self.second(block, second, own)["doc"], self.second.attention.weights(block, second, "doc", own["doc"])

    @cached_property
    def _stored(self) -> tuple[States, States]:
        with torch.no_grad():
            return self._projections(read_from(self._data.graph, self._settings.reads))

    def _projections(self, graph: dgl.DGLGraph) -> tuple[States, States]:
        first = self.first.project(self._inputs)
        return first, self.second.project(self._activated(self.first(graph, first, first)))

    def _activated(self, states: States) -> States:
        return {name: self.dropout(state.relu()) for name, state in states.items()}

    def _ask_teacher(self) -> None:
        self.targets.copy_(torch.from_numpy(teach(self._data).probabilities))

    def _imitation_loss(self, graph: dgl.DGLGraph) -> torch.Tensor:
        scores = self(graph)
        on_given = cross_entropy(scores, self._data.labels.to(scores.device), ignore_index=HIDDEN)
        return cross_entropy(scores, self.targets) + _GIVEN_LABELS_WEIGHT * on_given


def _inputs(features: Features) -> Inputs:
    """X_τ. With an encoder, a doc has its joint and form views, which both hold the meaning, and its smoothed views."""
    inputs = {
        name: matrix if sparse.issparse(matrix) else torch.from_numpy(matrix.astype(np.float32))
        for name, matrix in features.items()
    }
    if sparse.issparse(inputs["doc"]):
        return {name: _WORD_FEATURE_SCALES[name] * matrix for name, matrix in inputs.items()}
    if "doc_smoothed" in inputs:
        plain = _PLAIN_LENGTH * inputs["doc"][:, 1:]
        smoothed = _SMOOTHED_LENGTH * normalize(inputs.pop("doc_smoothed"), dim=2)[:, :, :_SMOOTHED_WIDTH]
        inputs["doc"] = torch.cat([plain.flatten(1), smoothed.flatten(1)], dim=1)
    return inputs
