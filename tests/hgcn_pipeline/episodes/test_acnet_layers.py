import dgl
import numpy as np
import pytest
import torch
from scipy.linalg import fractional_matrix_power
from torch.nn.functional import cosine_similarity, normalize

from graph_builders.episodes import routing_graph
from hgcn_pipeline.episodes.acnet.induction import Induction
from hgcn_pipeline.episodes.acnet.settings import RelationSettings
from hgcn_pipeline.episodes.acnet.whitening import Whitening
from hgcn_pipeline.episodes.graphs import with_vectors
from stages.episodes import Episode

WIDTH, SLOTS = 24, 6
FIRST = Episode(("a", "b"), np.arange(7), np.array([0, 1, 0, 0, 1, 1, 1]), np.array([7, 8, 9]), np.array([0, 1, 1]))
SECOND = Episode(("c", "d", "e"), np.arange(10, 15), np.array([2, 0, 1, 2, 2]), np.array([15]), np.array([2]))
FORMS = [{}, {"residual": False, "softmax_over": "capsules"}, {"iterations": 3}, {"iterations": 5}]


def build(**settings):
    torch.manual_seed(0)
    head, vectors = Induction(WIDTH, SLOTS, RelationSettings(routing=settings)), torch.randn(30, WIDTH)
    head.start_from(torch.randn(SLOTS, WIDTH), vectors)
    head.scalars["memory_gate"].data.fill_(0.4)
    head.scalars["query_gate"].data.fill_(0.7)
    # Stopping and the kernel's edge are thresholds, which single precision could round to either side.
    return head.double(), head.space(vectors.double())


def graph_of(episode, vectors):
    descriptions = 20 + np.arange(len(episode.labels))
    return with_vectors(routing_graph(episode, np.arange(SLOTS), descriptions), vectors.__getitem__)


def centred_scores(query, prototypes):
    shared = prototypes.sum(0) / (len(prototypes) + 1)
    return 12 * cosine_similarity(query[None] - shared, prototypes - shared)


def test_the_space_follows_its_equations():
    torch.manual_seed(0)
    vectors = torch.randn(500, 6) @ torch.randn(6, 6) + 3
    space = Whitening(6, whitening=0.25, contrast=True)
    space.fit(vectors)
    covariance = np.cov(vectors.T)
    matrix = fractional_matrix_power(covariance * 6 / covariance.trace() + np.eye(6) / 2, -0.25)
    h, t = ((vectors - vectors.mean(0)) @ torch.tensor(matrix).float()).chunk(2, dim=1)
    expected = normalize(torch.hstack([normalize(torch.hstack([h + t, 2 * (h - t)])), normalize(h * t) / 2]))
    torch.testing.assert_close(space(vectors), expected, atol=1e-3, rtol=0)


def algorithm_1(routing, inputs, guide):
    """One instance, dense: the output capsules, the inputs' shares and the NAS curve."""
    settings = routing.settings

    def capsules(vector):
        x = routing.transform(vector).view(settings.capsules, -1)
        length = x.norm(dim=1, keepdim=True)
        return length**2 / (1 + length**2) * x / length

    def pearson():
        return torch.tensor([[np.corrcoef(a, b)[0, 1] for a, b in zip(row, e, strict=True)] for row in m]).tanh()

    m, e = torch.stack([capsules(vector) for vector in inputs]), capsules(guide)
    v = ((1 / len(m) + pearson())[..., None] * m).sum(0)
    logits, curve = m.new_zeros(m.shape[:2]), []
    while True:
        c = logits.softmax(0 if settings.softmax_over == "inputs" else 1)
        inside = (v - m).norm(dim=2) < 1
        pull = c * torch.where(inside.any(0), inside, True)
        shares = pull / pull.sum(0)
        v = (shares[..., None] * m).sum(0)
        kernel = (1 - (v - m).norm(dim=2).clamp(min=1e-3)).clamp(min=0)  # the floor keeps gradients finite
        logits = logits + settings.step * (kernel + pearson())
        e = (e + v) / 2
        curve.append(((c * kernel).sum() + 1e-6).log())
        settled = not settings.iterations and len(curve) > 1 and abs(curve[-1] - curve[-2]) < settings.tolerance
        if settled or len(curve) == (settings.iterations or settings.max_iterations):
            return v.flatten(), shares.mean(1), torch.stack(curve)


@pytest.mark.parametrize("pairs_per_edge", [0, 1000], ids=["along the edges", "for all pairs"])
@pytest.mark.parametrize("settings", FORMS)
@torch.no_grad()
def test_scores_follow_the_equations(settings, pairs_per_edge, monkeypatch):
    monkeypatch.setattr("hgcn_pipeline.episodes.acnet.capsule_products._PAIRS_PER_EDGE", pairs_per_edge)
    head, vectors = build(**settings)
    memory, adapted, expected = normalize(head.memory), [], []
    for e in vectors[FIRST.supports]:
        v, shares, _ = algorithm_1(head.over_memory, memory, e)
        adapted.append(normalize(e + 0.4 * shares @ memory if head.settings.residual else v, dim=0))
    for query in vectors[FIRST.queries]:
        prototypes = []
        for label in range(2):
            own = torch.stack(adapted)[FIRST.classes == label]
            v, shares, _ = algorithm_1(head.over_supports, own, query)
            prototype = 0.3 * own.mean(0) + 0.7 * shares @ own if head.settings.residual else normalize(v, dim=0)
            prototypes.append((len(own) * prototype + vectors[20 + label]) / (len(own) + 1))
        expected.append(centred_scores(query, torch.stack(prototypes)))
    torch.testing.assert_close(head(graph_of(FIRST, vectors)), torch.stack(expected), atol=2e-4, rtol=0)


@torch.no_grad()
def test_each_instance_stops_by_its_own_agreement():
    head, vectors = build()
    _, routed = head.adapt(graph_of(FIRST, vectors))
    for e, curve in zip(vectors[FIRST.supports], routed.agreement, strict=True):
        expected = algorithm_1(head.over_memory, normalize(head.memory), e)[2]
        torch.testing.assert_close(curve[curve.isfinite()].double(), expected, atol=2e-4, rtol=0)
    assert len(routed.agreement.isfinite().sum(1).unique()) > 1


@torch.no_grad()
def test_without_routing_the_prototypes_are_plain():
    head, vectors = build(memory=False, query_enhancement=False)
    graph = with_vectors(routing_graph(FIRST, np.arange(SLOTS), np.arange(0)), vectors.__getitem__)
    means = torch.stack([vectors[FIRST.supports[FIRST.classes == label]].mean(0) for label in range(2)])
    torch.testing.assert_close(
        head(graph), torch.stack([centred_scores(query, means) for query in vectors[FIRST.queries]])
    )


@pytest.mark.parametrize("source", ["memory", "support", "description", "query", "prototype"])
def test_removing_an_edge_changes_the_scores(source):
    head, vectors = build()
    graph = graph_of(FIRST, vectors)
    [relation] = [name for name in graph.etypes if name.startswith(source)]
    cut = head(dgl.remove_edges(graph, torch.tensor([0]), etype=relation))
    assert not torch.allclose(cut, head(graph), atol=1e-4, rtol=0)
    if source != "memory":  # that edge belongs to the first query alone
        torch.testing.assert_close(cut[1:], head(graph)[1:])


@pytest.mark.parametrize("settings", FORMS)
def test_an_episode_scores_the_same_alone_and_in_a_batch(settings):
    head, vectors = build(**settings)
    first, second = graph_of(FIRST, vectors), graph_of(SECOND, vectors)
    together = head(dgl.batch([second, first]))
    torch.testing.assert_close(together[:1], head(second), atol=1e-3, rtol=0)
    torch.testing.assert_close(together[1:, :2], head(first), atol=1e-3, rtol=0)
    assert together[1:, 2].isneginf().all()


@pytest.mark.parametrize("settings", FORMS[:2])
@pytest.mark.parametrize("identical", [False, True])
def test_every_weight_gets_a_finite_gradient(settings, identical):
    head, vectors = build(**settings)
    head(graph_of(FIRST, vectors[:1].expand_as(vectors) if identical else vectors))[:, 0].sum().backward()
    for weight in (head.memory, head.over_memory.transform.weight, head.over_supports.transform.weight):
        assert weight.grad.isfinite().all()
        assert identical or weight.grad.abs().sum() > 0
