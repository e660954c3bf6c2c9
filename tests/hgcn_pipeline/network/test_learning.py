"""Real trainings, on a random encoder: the verb decides the class, and words, tuning or a column can find that out."""

import random
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from graph_builders.sthin.stored import Sthin
from hgcn_pipeline import InputError
from hgcn_pipeline.settings import resolve
from hgcn_pipeline.texts.graphs import write_graph
from hgcn_pipeline.texts.labels.supervision import Supervision
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.ensemble import Ensemble
from hgcn_pipeline.texts.model.evidence.corpus import Corpus
from hgcn_pipeline.texts.model.evidence.tuned import Tuned
from hgcn_pipeline.texts.model.evidence.tuned_encoder import TunedEncoder
from hgcn_pipeline.texts.model.network import hgcn_rn
from hgcn_pipeline.texts.model.torch_learner import fit_model
from hgcn_pipeline.texts.settings import TextSettings
from tests import tiny_bert

DOCS, LABELLED, CLASSES = 400, 120, tiny_bert.VERBS[:3]
TRUTH = np.arange(DOCS) % 3
AUTHORS = np.random.default_rng(0).integers(30, size=DOCS)
NEW = ["ada founded here", "today bob married again once", "painted", "", "zzz"]
TUNED = {"training.tuning": "always", "model.reads": ["doc"]}


class Verbs:
    def __init__(self, folder):
        draw, others = random.Random(0), tiny_bert.PEOPLE + tiny_bert.GOODS + tiny_bert.FILLER
        texts = [" ".join(draw.sample([CLASSES[number], *draw.sample(others, 5)], 6)) for number in TRUTH]
        self.changes = {
            "encoder.name": tiny_bert.save(folder / "bert"),
            "encoder.precision": "fp32",
            "cleaning.enabled": False,
            "entities.linker": "none",
            "topics.sweeps": 2,
            "model.hidden": 8,
            "training.tuning": "never",
        }
        rows = pd.DataFrame({"id": np.arange(DOCS).astype(str), "text": texts, "label": "", "by": AUTHORS.astype(str)})
        write_graph(rows, self.settings({"link_columns": ["by"]}), folder / "graph")
        self.sthin = Sthin(folder / "graph")

    def settings(self, changes=None):
        return resolve(TextSettings, "default", self.changes | (changes or {}))

    def fit(self, supervision, changes=None):
        return hgcn_rn.HgcnRn(Corpus(self.sthin), supervision, self.settings(changes), seed=0).fit(slow=True)

    def fit_other(self, model, supervision, changes=None):
        validates = np.zeros(len(supervision.rows), bool)
        return fit_model(model, self.sthin, supervision, self.settings(changes), validates=validates)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return Verbs(tmp_path_factory.mktemp("verbs"))


@pytest.fixture(scope="module")
def tuned(corpus):
    return corpus.fit(labels(), TUNED)


@pytest.fixture
def evidence_of(corpus, monkeypatch):
    """The evidence of a fit's last weighing, by the members' names."""

    def fit(*arguments):
        seen, weighing = {}, hgcn_rn.Weighing

        def watched(evidence, *more):
            seen.update({each.member.name: each for each in evidence})
            return weighing(evidence, *more)

        with monkeypatch.context() as patch:
            patch.setattr(hgcn_rn, "Weighing", watched)
            corpus.fit(*arguments)
        return seen

    return fit


def labels(count=LABELLED, truth=TRUTH, **more):
    rows, targets = np.arange(count), np.eye(3, dtype=bool)[truth[:count]]
    return Supervision(classes=CLASSES, rows=rows, targets=targets, folds=rows % 5, sampling=0 * rows, **more)


def weight_of(name, fitted):
    return dict(zip((member.name for member in fitted.learner.members), fitted.learner.weights, strict=True))[name]


def test_word_nodes_find_the_deciding_word_and_new_texts_read_them(corpus):
    fitted, new = corpus.fit(labels()), corpus.sthin.attach(NEW[:3])
    assert (fitted.probabilities.argmax(1) == TRUTH).mean() > 0.98
    found = fitted.learner.probabilities(new)
    wordless = fitted.learner.probabilities(corpus.sthin.with_edges(new, {"word": 0 * new.edges["word"]}))
    assert found.argmax(1).tolist() == [0, 1, 2] and wordless.diagonal().sum() < found.diagonal().sum()


def test_words_earn_no_weight_from_labels_that_they_can_only_memorise(corpus):
    fitted = corpus.fit(labels(truth=np.random.default_rng(1).integers(3, size=DOCS)))
    assert weight_of("words", fitted) < 0.1


def test_a_linked_column_tells_what_the_text_does_not(corpus):
    fitted, new = corpus.fit(labels(truth=AUTHORS % 3)), pd.DataFrame({"By": ["0", "1", "2", "99", ""]})
    assert (fitted.probabilities.argmax(1) == AUTHORS % 3)[LABELLED:].mean() > 0.85
    found = fitted.learner.probabilities(corpus.sthin.attach(["ada here"] * 5, new))
    assert found[:3].argmax(1).tolist() == [0, 1, 2]
    np.testing.assert_allclose(found[3], found[4], atol=1e-6)


def test_messages_equal_the_dense_equation(corpus, evidence_of):
    member, texts = evidence_of(labels())["by"].member, Corpus(corpus.sthin).sample
    weights = corpus.sthin.doc_weights
    others = ((AUTHORS[:, None] == AUTHORS) & ~np.eye(DOCS, dtype=bool)) * weights
    usual = np.average(member.answers, 0, weights)
    expected = np.log((others @ member.answers + usual) / (others.sum(1, keepdims=True) + 1) / usual)
    np.testing.assert_allclose(member.scores(texts), expected, atol=1e-3)


def test_held_out_scores_do_not_depend_on_their_own_labels(evidence_of, monkeypatch):
    monkeypatch.setattr(constants, "FEWEST_STEPS", 5)
    in_fold, changes = np.arange(DOCS) % 5 == 0, {"training.tuning": "always"}
    first, second = (evidence_of(labels(truth=truth), changes) for truth in (TRUTH, (TRUTH + in_fold) % 3))
    for name in ("words", "tuned encoder"):
        np.testing.assert_allclose(*(each[name].held_out[in_fold[:LABELLED]] for each in (first, second)), atol=1e-2)


def test_tuning_changes_every_layer_and_a_stored_run_answers_the_same_in_any_batch(corpus, tuned):
    assert [record.name for record in tuned.history][-4:-1] == ["weighing", "tuning trial", "tuning"]
    before = TunedEncoder(corpus.sthin, 3).layers
    arrays = tuned.learner.members[-1].arrays
    for name in (f"encoder/layer/{layer}/output/dense/weight" for layer in (0, 1)):
        assert np.abs(arrays[f"layers.{name}"] - before[name].detach().numpy()).max() > 1e-3
    opened = Ensemble.from_tensors(tuned.learner.tensors(), corpus.sthin, multi_label=False)
    alone = np.vstack([opened.probabilities(corpus.sthin.attach([text])) for text in NEW])
    np.testing.assert_allclose(alone, tuned.learner.probabilities(corpus.sthin.attach(NEW)), atol=1e-4)
    assert alone[:3].argmax(1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("dies_at", [8, 45])
def test_an_interrupted_tuning_resumes_to_the_same_weights(corpus, tuned, dies_at, monkeypatch, caplog):
    calls, forward = iter(range(1000)), TunedEncoder.forward

    def mortal(self, vectors):
        if next(calls) == dies_at:
            raise KeyboardInterrupt
        return forward(self, vectors)

    monkeypatch.setattr(TunedEncoder, "forward", mortal)
    with pytest.raises(KeyboardInterrupt):
        corpus.fit(labels(), TUNED | {"training.checkpoint_seconds": 0})
    with caplog.at_level("INFO", "hgcn"):
        resumed = corpus.fit(labels(), TUNED | {"training.checkpoint_seconds": 0})
    assert "Resuming" in caplog.text
    np.testing.assert_equal(resumed.learner.tensors(), tuned.learner.tensors())


def test_only_so_many_texts_are_encoded_again(corpus, monkeypatch):
    monkeypatch.setattr(constants, "MOST_CHARACTERS_REREAD", 500)
    monkeypatch.setattr(constants, "LEAST_DOUBT", 0)
    read, scores = [], Tuned.scores
    monkeypatch.setattr(Tuned, "scores", lambda self, texts: read.extend(texts.strings()) or scores(self, texts))
    corpus.fit(labels(), TUNED)
    assert 450 < sum(map(len, read)) <= 500


@pytest.mark.parametrize(("count", "texts", "tries"), [(120, DOCS, True), (40, DOCS, False), (120, DOCS + 1, False)])
def test_tuning_is_tried_only_with_enough_labels_and_texts(corpus, count, texts, tries, monkeypatch):
    monkeypatch.setattr(constants, "FEWEST_TEXTS_TO_TUNE", texts)
    fitted = corpus.fit(labels(count), {"training.tuning": "auto"})
    assert ("tuning trial" in [record.name for record in fitted.history]) == tries


def test_several_labels_a_text_take_the_same_path(corpus):
    truth = np.array([[word in text.split() for word in ("ada", "tent", "married")] for text in corpus.sthin.texts])
    fitted = corpus.fit(replace(labels(multi_label=True), targets=truth[:LABELLED]), {"training.tuning": "always"})
    assert ((fitted.probabilities >= 0.5) == truth).mean() > 0.95
    assert {"words", "topic", "by"} < {member.name for member in fitted.learner.members}


@pytest.mark.parametrize("changes", [{}, {"training.sample_above": 0}], ids=str)
def test_the_convolutions_learn_from_an_encoders_features_and_label_new_texts(corpus, changes):
    model = corpus.fit_other("hgcn-rn", labels(), changes)
    assert (model.of_corpus.argmax(1) == TRUTH)[LABELLED:].mean() > 0.6
    assert np.isfinite(model.probabilities(corpus.sthin.attach(NEW))).all()


@pytest.mark.parametrize("texts", [["ada", "bob", "eve", "dan"], ["ada bob", "ada bob", "eve", "?"]], ids=str)
def test_a_corpus_with_few_word_nodes_or_none_is_learned(corpus, texts, tmp_path):
    settings = corpus.settings({"training.tuning": "always"})
    write_graph(pd.DataFrame({"id": list("abcd"), "text": texts, "label": ""}), settings, tmp_path / "graph")
    sthin = Sthin(tmp_path / "graph")
    fitted = hgcn_rn.HgcnRn(Corpus(sthin), labels(3), settings, seed=0).fit(slow=True)
    for answers in (fitted.probabilities, fitted.learner.probabilities(sthin.attach(NEW))):
        np.testing.assert_allclose(answers.sum(1), 1, atol=1e-5)


def test_fitting_leaves_the_global_generators_alone(corpus):
    def states():
        return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()

    before = states()
    corpus.fit(labels())
    assert states() == before


class OneClassATime(torch.nn.Module):
    def phases(self):
        return []


def test_what_a_model_cannot_do_is_refused(corpus, monkeypatch):
    with pytest.raises(InputError, match="class names alone"):
        corpus.fit_other("tfidf", labels(0))
    with pytest.raises(InputError, match="only the texts that it was trained with"):
        corpus.fit_other("tfidf", labels()).probabilities(corpus.sthin.attach(NEW))
    monkeypatch.setattr(tiny_bert, "Own", OneClassATime, raising=False)
    with pytest.raises(InputError, match="one class"):
        corpus.fit_other("tests.tiny_bert:Own", labels(multi_label=True))
