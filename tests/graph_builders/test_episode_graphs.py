import numpy as np

from graph_builders.episodes import prototype_graph, routing_graph
from stages.episodes import Episode

EPISODE = Episode(("a", "b"), np.array([10, 11, 12]), np.array([1, 0, 1]), np.array([20, 21]), np.array([0, 1]))


def edges(graph, source, target):
    """Each edge as the rows, slots or classes at its ends."""
    ends = zip((source, target), graph.edges(etype=f"{source}-{target}"), strict=True)
    return sorted(zip(*(next(iter(graph.nodes[kind].data.values()))[ids].tolist() for kind, ids in ends), strict=True))


def test_mtpn_has_a_prototype_for_each_class():
    graph = prototype_graph(EPISODE)
    assert edges(graph, "support", "prototype") == [(10, 1), (11, 0), (12, 1)]
    assert edges(graph, "prototype", "query") == [(0, 20), (0, 21), (1, 20), (1, 21)]


def test_acnet_has_a_prototype_for_each_class_and_query():
    graph = routing_graph(EPISODE, memory=np.array([0, 3]), descriptions=np.array([30, 31]))
    assert graph.num_nodes("prototype") == 4
    assert edges(graph, "memory", "support") == [(slot, row) for slot in (0, 3) for row in (10, 11, 12)]
    assert edges(graph, "support", "prototype") == sorted([(10, 1), (11, 0), (12, 1)] * 2)
    assert edges(graph, "description", "prototype") == sorted([(30, 0), (31, 1)] * 2)
    assert edges(graph, "prototype", "query") == [(0, 20), (0, 21), (1, 20), (1, 21)]
    assert [end.tolist() for end in graph.edges(etype="query-prototype")] == [[0, 1, 0, 1], [0, 1, 2, 3]]
    assert set(graph.nodes["query"].data) == {"row"}
