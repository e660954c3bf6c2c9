import numpy as np
import pytest
import torch

from stages.datasets.corpora import load_corpus
from stages.embeddings import SentenceEncoder
from stages.neighbours import NeighbourSearch, nearest_by_index, smooth, smooth_new
from stages.pretrained import load_model, load_tokenizer
from stages.settings import EncoderSettings, NeighbourSettings

NAME = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["A short one", "A rather longer text about the price of oil", "", "Another short one"]


def test_vectors_equal_padded_mean_pooling():
    batch = load_tokenizer(NAME)(TEXTS, padding=True, return_tensors="pt")
    mask = batch.attention_mask.unsqueeze(2)
    with torch.no_grad():
        expected = (load_model(NAME)(**batch).last_hidden_state * mask).sum(1) / mask.sum(1)
    np.testing.assert_allclose(
        SentenceEncoder(NAME, EncoderSettings(precision="fp32")).encode(TEXTS)[:, 0], expected, atol=5e-3
    )


@pytest.mark.parametrize(("has_bf16", "backend"), [(True, "torch-cpu-bf16"), (False, "torch-cpu-fp32")])
def test_bf16_only_where_the_processor_has_it(monkeypatch, has_bf16, backend):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bf16)
    assert SentenceEncoder(NAME, EncoderSettings(), "cpu").backend == backend


def test_an_english_encoder_knows_what_it_cannot_read():
    encoder = SentenceEncoder(NAME, EncoderSettings())
    assert not encoder.cannot_read(load_corpus("demo")["text"].tolist())
    for foreign in [
        "港股缩量回调股民观望",
        "Цены на нефть снова растут",
        "Die Lieferung ist leider beschädigt angekommen",
    ]:
        assert encoder.cannot_read([foreign] * 100), foreign


def test_neighbours_and_smoothing_against_dense_matrices():
    views = np.random.default_rng(0).normal(size=(30, 3, 8)).astype(np.float16)
    edges = NeighbourSearch(views, NeighbourSettings(count=3)).nearest(views, are_stored=True)
    expected = np.zeros((30, 30))
    for view in views.astype(float).transpose(1, 0, 2)[:2]:
        np.put_along_axis(expected, np.argsort(-view @ view.T + np.diag([np.inf] * 30))[:, :3], 1, axis=1)
    np.testing.assert_array_equal(edges, np.nonzero(expected))

    adjacency = np.maximum(expected, expected.T)
    degrees = adjacency.sum(1)
    a_hat, state = adjacency / np.sqrt(np.outer(degrees, degrees)), views[:, 1].astype(float)
    for _ in range(10):
        state = 0.9 * a_hat @ state + 0.1 * views[:, 1]
    smoothed = smooth(views, np.stack(np.nonzero(np.triu(adjacency))))
    np.testing.assert_allclose(smoothed[:, 1], state, atol=2e-3)
    again = smooth_new(views, np.stack(np.nonzero(adjacency)), smoothed, degrees)
    np.testing.assert_allclose(again[:, 1], 0.9 * a_hat @ state + 0.1 * views[:, 1], atol=2e-3)


def test_the_index_finds_nearly_all_of_the_exact_neighbours():
    random = np.random.default_rng(0)
    views = (random.normal(size=(40, 3, 16)).repeat(50, axis=0) + random.normal(0, 0.5, (2000, 3, 16))).astype(np.float16)
    exact = NeighbourSearch(views, NeighbourSettings(count=5)).nearest(views, are_stored=True)
    found = nearest_by_index(views, 5)
    assert (found[0] != found[1]).all() and np.bincount(found[0]).max() <= 10
    assert np.isin(exact[0] * 2000 + exact[1], found[0] * 2000 + found[1]).mean() > 0.98
