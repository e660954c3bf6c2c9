import numpy as np
import pandas as pd
import pytest
import torch

from hgcn_pipeline.episodes.artifacts import open_run
from hgcn_pipeline.episodes.mtpn.predictor import SentimentPredictor
from hgcn_pipeline.episodes.predicting import Asked

# `foo` and `bar` seem to have a meaning until they stand in a sentence, and `goo` has the opposite of `good`'s.
IN_ANY_TEXT = {"good": 6, "great": 6, "fine": 2, "fair": 1.5, "poor": -6, "bad": -6, "goo": -6}
ALONE = {"foo": -6, "bar": 6}
QUERIES = pd.DataFrame({"text": ["great", "poor"]})


@pytest.fixture
def model(runs):
    """A trained MTPN that reads texts by the word lists above, and whose metric network is silent."""
    model = open_run(runs["mtpn"], "cpu").requires_grad_(False)

    def encode(texts):
        leanings = [ALONE.get(t, sum(IN_ANY_TEXT.get(word.strip("."), 0) for word in t.split())) for t in texts]
        return torch.tensor(leanings)[:, None] * torch.eye(model.settings.reader.width)[0]

    model.encode = encode
    model.auxiliary.weight.zero_()[:, 0] = torch.tensor([(label == "good") - 0.5 for _, label in model.outputs])
    model.auxiliary.bias.zero_()
    model.metric.log_scale.fill_(-30)
    model.priors.scalars["log_rate"].fill_(-30)
    return model


def chances_of_the_truth(model, texts, names):
    """The texts and `names` are of the good class and the bad class in turn."""
    predictor = SentimentPredictor(model, pd.DataFrame({"text": texts, "label": np.resize(names, len(texts))}), "")
    return predictor.probabilities(QUERIES, Asked())[[0, 1], [predictor.classes.index(name) for name in names]]


@pytest.mark.parametrize("names", [["good", "bad"], ["great", "poor"], ["goo", "bad"]])
def test_names_settle_supports_that_are_alike(model, names):
    assert chances_of_the_truth(model, ["fair", "fine"], names).min() > 0.8


@pytest.mark.parametrize("names", [["foo", "bar"], ["good", "great"], ["fine", "bad"], ["0", "1"]])
def test_without_a_clear_meaning_in_the_names_the_confidence_shows_the_doubt(model, names):
    assert 0.3 < chances_of_the_truth(model, ["fair", "fine"], names).min() < 0.5


def test_clear_supports_win_against_their_names(model):
    assert chances_of_the_truth(model, ["great", "poor", "good", "bad"], ["bad", "good"]).min() > 0.8
