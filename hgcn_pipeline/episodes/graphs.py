"""Putting vectors on an episode's nodes, and collecting its scores from the edges."""

from collections.abc import Callable, Sequence

import dgl
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from stages.episodes import Episode

Lookup = Callable[[Tensor], Tensor]
"""From rows to their vectors, by an encoder or from a table."""

_TEXT_TYPES = ("support", "query", "description")


def with_vectors(graph: dgl.DGLGraph, lookup: Lookup) -> dgl.DGLGraph:
    """A view of `graph` whose text nodes carry a `vector`. A row is looked up once, however often it occurs."""
    graph = graph.local_var()
    nodes = [graph.nodes[node_type].data for node_type in _TEXT_TYPES if node_type in graph.ntypes]
    rows, places = torch.cat([data["row"] for data in nodes]).unique(return_inverse=True)
    for data, vectors in zip(nodes, lookup(rows)[places].split([len(data["row"]) for data in nodes]), strict=True):
        data["vector"] = vectors
    return graph


def unit_vectors(graph: dgl.DGLGraph, node_type: str) -> Tensor:
    return normalize(graph.nodes[node_type].data["vector"])


def table_lookup(rows: Sequence[int] | np.ndarray, vectors: Tensor) -> Lookup:
    places = torch.full((max(rows) + 1,), len(vectors))  # out of range, for a row that has no vector
    places[torch.tensor(np.array(rows))] = torch.arange(len(vectors))
    return lambda wanted: vectors[places[wanted]]


def labelled_batch(episodes: Sequence[Episode], build: Callable[[Episode], dgl.DGLGraph]) -> dgl.DGLGraph:
    """Episodes for training: each query carries its `answer`."""
    graph = dgl.batch([build(episode) for episode in episodes])
    graph.nodes["query"].data["answer"] = torch.from_numpy(np.concatenate([episode.answers for episode in episodes]))
    return graph


def score_table(graph: dgl.DGLGraph, scores: Tensor) -> Tensor:
    """The scores on the prototype-query edges as (query, class). A class with no edge gets -inf."""
    prototypes, queries = graph.edges(etype="prototype-query")
    classes = graph.nodes["prototype"].data["class"]
    table = scores.new_full((graph.num_nodes("query"), int(classes.max()) + 1), -torch.inf)
    return table.index_put((queries, classes[prototypes]), scores.flatten())
