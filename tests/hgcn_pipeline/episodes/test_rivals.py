import dgl
import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

from graph_builders.episodes import prototype_graph, routing_graph
from hgcn_pipeline import FewShotClassifier, InputError
from hgcn_pipeline.episodes.graphs import with_vectors
from hgcn_pipeline.episodes.rivals import rival_head
from stages.episodes import Episode
from stages.files import read_json
from tests import tiny_bert

WIDTH = 8
FIRST = Episode(("a", "b"), np.arange(7), np.array([0, 1, 0, 0, 1, 1, 1]), np.array([7, 8, 9]), np.array([0, 1, 1]))
SECOND = Episode(("c", "d", "e"), np.arange(10, 15), np.array([2, 0, 1, 2, 2]), np.array([15]), np.array([2]))
GRAPHS = [prototype_graph, lambda episode: routing_graph(episode, np.arange(0), np.arange(0))]
SUPPORTS = {"acnet": tiny_bert.relations(["sold", "met", "hired"], 4), "mtpn": tiny_bert.reviews(["sofa"], 4)}


def prototypical(head, supports, query):
    return -head.log_scale.exp() * (query - supports.mean(0)).square().sum()


def matching(head, supports, query):
    return (head.log_scale.exp() * supports @ query).logsumexp(0)


def relation(head, supports, query):
    p, q = WIDTH**0.5 * normalize(supports.sum(0), dim=0), WIDTH**0.5 * query
    return head.relation(torch.cat([p, q, p * q, (p - q).abs()]))[0]


def induction(head, supports, query):
    def squash(x):
        return x.norm() ** 2 / (1 + x.norm() ** 2) * x / x.norm()

    inputs, logits = torch.stack([squash(head.transform(each)) for each in supports]), torch.zeros(len(supports))
    for _ in range(3):
        induced = squash(logits.softmax(0) @ inputs)
        logits = logits + inputs @ induced
    return head.weights @ (induced @ head.slices @ query).relu()


EQUATIONS = {each.__name__: each for each in (prototypical, matching, relation, induction)}


@pytest.mark.parametrize("build", GRAPHS)
@pytest.mark.parametrize("name", EQUATIONS)
def test_a_batch_of_either_graph_follows_the_equations(name, build):
    torch.manual_seed(0)
    head, vectors = rival_head(name, WIDTH), torch.randn(16, WIDTH) + 0.5
    for weight in head.parameters():
        weight.data += 0.2 * torch.randn_like(weight)
    unit, expected = normalize(vectors), torch.full((4, 3), -torch.inf)
    asked = [(episode, query) for episode in (SECOND, FIRST) for query in episode.queries]
    for row, (episode, query) in enumerate(asked):
        for label in range(len(episode.labels)):
            expected[row, label] = EQUATIONS[name](head, unit[episode.supports[episode.classes == label]], unit[query])
    found = head(with_vectors(dgl.batch([build(SECOND), build(FIRST)]), vectors.__getitem__))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
    found.log_softmax(1)[:, 0].sum().backward()
    assert all(weight.grad.isfinite().all() for weight in head.parameters())


@pytest.mark.parametrize("name", EQUATIONS)
def test_a_rival_trains_is_stored_and_classifies(train, model, name):
    run = train(model, {"episodes.head": name, "episodes.steps": 20, "episodes.learning_rate": 3e-3})
    assert read_json(run / "metrics.json")["accuracy"] >= 0.75
    supports = SUPPORTS[model]
    assert FewShotClassifier(run).fit(supports, supports["label"]).score(supports, supports["label"]) >= 0.75
    with pytest.raises(InputError, match="together"):
        FewShotClassifier(run, together=True).fit(supports, supports["label"])
