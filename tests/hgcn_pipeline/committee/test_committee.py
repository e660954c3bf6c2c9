import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy

from graph_builders.sthin.stored import NewTexts
from hgcn_pipeline.texts.labels.splits import stratified_folds
from hgcn_pipeline.texts.model.catch_all import CatchAll
from hgcn_pipeline.texts.model.ensemble import Ensemble
from hgcn_pipeline.texts.model.evidence.examples import Examples


def answers(toy, corpus, supervision):
    return toy.fit(corpus, supervision).probabilities.argmax(1)


@pytest.mark.parametrize("multi_label", [False, True])
def test_answers_depend_on_neither_storage_nor_the_batch_nor_earlier_fits(toy, multi_label):
    classes = np.arange(2100) % 3
    views, truth = toy.views(classes, 0.4), np.eye(3, dtype=bool)[classes] if multi_label else classes
    corpus, supervision = toy.corpus(views), toy.supervision(truth, np.arange(30))
    toy.fit(corpus, toy.supervision(truth, np.arange(50, 60), described=[0]))
    committee = toy.fit(corpus, supervision)
    expected = toy.fit(toy.corpus(views), supervision).probabilities
    stored = safetensors.numpy.load(safetensors.numpy.save(committee.learner.tensors()))
    stored = Ensemble.from_tensors(stored, corpus.sthin, multi_label)
    np.testing.assert_array_equal(committee.probabilities, expected)
    np.testing.assert_allclose(
        stored.probabilities(NewTexts([], toy.features(views[::3]), {})), expected[::3], atol=1e-5
    )


def test_the_labels_decide_whether_the_graph_is_trusted(toy):
    classes = np.arange(600) % 3
    supervision, plain = toy.supervision(classes, np.arange(30)), toy.views(classes, 0.4)
    helped = toy.corpus(plain, toy.views(classes, 0.1))
    misled = toy.corpus(plain, toy.views(np.random.default_rng(1).permutation(classes), 0.1))

    def attention_on_the_graph(corpus):
        ensemble = toy.fit(corpus, supervision).learner
        return ensemble.weights @ ["smoothed" in member.reads for member in ensemble.members] / ensemble.weights.sum()

    assert attention_on_the_graph(helped) > 0.75 and attention_on_the_graph(misled) < 0.25
    assert (answers(toy, misled, supervision) == classes).mean() > 0.85


def test_self_training_does_not_wander_off_to_clusters_that_are_not_the_classes(toy):
    classes, subjects = np.arange(2000) % 2, 2 + np.random.default_rng(0).integers(4, size=2000)
    corpus = toy.corpus(0.3 * toy.views(classes, 0.4) + toy.views(subjects, 0))
    assert (answers(toy, corpus, toy.supervision(classes, np.arange(40))) == classes).mean() > 0.8


def test_classes_that_no_plane_separates_are_learned(toy):
    corners = np.arange(800) % 4
    views = toy.views(corners // 2, 0.15) + toy.views(2 + corners % 2, 0)
    classes = (corners // 2) ^ (corners % 2)
    assert (answers(toy, toy.corpus(views), toy.supervision(classes, np.arange(40))) == classes).mean() > 0.95


def test_held_out_answers_and_confidence_are_at_chance_for_meaningless_labels(toy):
    right, confidence = [], []
    for seed in range(8):
        corpus, classes = toy.corpus(toy.views(np.zeros(200, int), 1, seed)), np.arange(200) % 2
        committee = toy.fit(corpus, toy.supervision(classes, np.arange(40)))
        right.append(committee.held_out.argmax(1) == classes[:40])
        confidence.append(committee.probabilities[40:].max(1))
    assert np.mean(right) < 0.6 and np.mean(confidence) < 0.67


def test_a_class_with_one_label_is_answered_and_never_held_out(toy):
    classes = np.arange(600) % 3
    corpus, supervision = (
        toy.corpus(toy.views(classes, 0.2)),
        toy.supervision(classes, toy.first_of_each(classes, [20, 20, 1])),
    )
    assert (answers(toy, corpus, supervision)[classes == 2] == 2).mean() > 0.8
    np.testing.assert_array_equal(np.isnan(toy.fit(corpus, supervision).held_out).any(1), supervision.labels == 2)


@pytest.mark.parametrize("labelled", [0, 20])
def test_copies_of_one_template_count_as_one_text(toy, labelled):
    classes = np.arange(300) % 3
    views = np.vstack([toy.views(classes, 0.4), toy.views(np.array([7]), 0.1)])
    once = toy.fit(toy.corpus(views), toy.supervision(np.r_[classes, 0], np.r_[:15, 300 : 300 + min(labelled, 1)]))
    groups = np.r_[:300, np.full(150, 300)]
    copied = toy.supervision(np.r_[classes, 0][groups], np.r_[:15, 300 : 300 + labelled])
    folds = toy.supervision(np.r_[classes, 0], np.r_[:15, 300 : 300 + min(labelled, 1)]).folds
    copied = replace(copied, folds=folds[np.minimum(np.arange(15 + labelled), 15)])
    found = [
        committee.learner.probabilities(NewTexts([], toy.features(views), {}))
        for committee in (once, toy.fit(toy.corpus(views[groups], groups=groups), copied))
    ]
    assert np.abs(found[0] - found[1]).mean() < 0.01


@pytest.mark.parametrize("multi_label", [False, True])
@pytest.mark.parametrize(("texts", "rows", "noise"), [(2, 2, 0.1), (3, 2, 0), (12, 12, 0.1), (12, 0, 0.1), (60, 60, 0)])
def test_tiny_and_degenerate_corpora_give_probabilities(toy, multi_label, texts, rows, noise):
    classes = np.arange(texts) % 2
    corpus = toy.corpus(toy.views(classes * (noise > 0), noise))
    truth = np.eye(2, dtype=bool)[classes] if multi_label else classes
    supervision = toy.supervision(truth, np.arange(rows), described=[] if rows else [0, 1])
    probabilities = toy.fit(corpus, supervision).probabilities
    if not multi_label:
        assert np.isfinite(CatchAll.fit(corpus, supervision, probabilities).strayness(corpus.sthin.features)).all()
        np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-5)
    assert ((probabilities >= 0) & (probabilities <= 1)).all()


def test_answering_imports_nothing_slow():
    check = "import sys, hgcn_pipeline.texts.model.answers; print(*{'torch', 'dgl', 'sklearn'} & set(sys.modules))"
    assert not subprocess.run([sys.executable, "-c", check], capture_output=True, check=True).stdout.strip()


@pytest.mark.parametrize("seed", range(6))
def test_a_few_wrong_labels_among_one_a_class_cost_little(toy, seed):
    classes, random = np.arange(600) % 15, np.random.default_rng(seed)
    corpus, given, wrong = toy.corpus(toy.views(classes, 0.15)), classes.copy(), 15 + random.permutation(500)[:2]
    given[wrong] = (classes[wrong] + random.integers(1, 15, 2)) % 15
    right = (answers(toy, corpus, toy.supervision(given, np.sort(np.r_[:15, wrong]))) == classes).mean()
    assert right > (answers(toy, corpus, toy.supervision(classes, np.arange(15))) == classes).mean() - 0.1
    assert Examples.of(corpus, toy.supervision(given, np.sort(np.r_[:15, wrong]))).judges.sum() < 1


def test_light_labels_count_for_little_and_do_not_judge_where_enough_others_do(toy):
    classes, rows = np.arange(600) % 3, np.arange(150)
    corpus, given = toy.corpus(toy.views(classes, 0.3)), np.where(np.arange(600) < 30, classes, (classes + 1) % 3)
    light = toy.supervision(given, rows, weights=np.where(rows < 30, 1, 0.02))
    assert (answers(toy, corpus, light) == classes).mean() > 0.9
    assert (answers(toy, corpus, toy.supervision(given, rows)) == classes).mean() < 0.3
    np.testing.assert_array_equal(Examples.of(corpus, light).judges > 0, rows < 30)
    assert Examples.of(corpus, replace(light, weights=np.where(rows < 5, 1, 0.02))).judges.all()


@pytest.mark.parametrize("multi_label", [False, True])
def test_the_order_of_the_classes_changes_no_answer(toy, multi_label):
    truth = (
        np.random.default_rng(0).random((400, 4)) < 0.3 if multi_label else np.eye(4, dtype=bool)[np.arange(400) % 4]
    )
    corpus, rows, found = toy.corpus(toy.views(truth, 0.5)), np.arange(40), []
    for targets in (truth[rows], truth[rows, ::-1]):
        folds = stratified_folds(targets, rows.tolist(), keep_classes=not multi_label)
        found.append(
            toy.fit(corpus, toy.supervision(truth, rows, targets=targets, folds=folds, multi_label=multi_label))
        )
    np.testing.assert_allclose(found[0].probabilities, found[1].probabilities[:, ::-1], atol=1e-3)
