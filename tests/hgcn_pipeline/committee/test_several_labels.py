import numpy as np
import pytest
from sklearn.metrics import f1_score

from hgcn_pipeline.texts.model.answers import confidences
from hgcn_pipeline.texts.model.class_sizes import threshold_for

TRUTH = np.random.default_rng(0).random((1000, 5)) < [0.4, 0.3, 0.2, 0.1, 0.1]


def answered(toy, corpus, supervision):
    found = toy.fit(corpus, supervision).probabilities
    return found >= threshold_for(found, corpus.weights, supervision.targets, supervision.weights)


def test_texts_get_several_classes_or_none_and_as_many_as_the_labelled_ones(toy):
    answers = answered(toy, toy.corpus(toy.views(TRUTH, 0.2)), toy.supervision(TRUTH, np.arange(80)))
    assert f1_score(TRUTH, answers, average="micro") > 0.9
    assert (~answers[~TRUTH.any(1)].any(1)).mean() > 0.8
    assert answers.sum(1).mean() == pytest.approx(TRUTH[:80].sum(1).mean(), abs=0.1)


def test_the_confidence_is_the_chance_that_the_whole_set_is_right():
    random = np.random.default_rng(0)
    probabilities = random.beta(0.2, 1, (20_000, 6))
    is_right = ((probabilities >= 0.3) == (random.random(probabilities.shape) < probabilities)).all(1)
    found = confidences(probabilities, 0.3)
    for rows in np.array_split(found.argsort(), 4):
        assert found[rows].mean() == pytest.approx(is_right[rows].mean(), abs=0.02)


@pytest.mark.parametrize(("positives", "described"), [(1, []), (0, [4])])
def test_a_class_needs_only_one_example_or_a_description(toy, positives, described):
    rows = np.sort(np.r_[np.flatnonzero(~TRUTH[:, 4])[:60], np.flatnonzero(TRUTH[:, 4])[:positives]])
    answers = answered(toy, toy.corpus(toy.views(TRUTH, 0.15)), toy.supervision(TRUTH, rows, described=described))
    assert f1_score(TRUTH[:, 4], answers[:, 4]) > 0.5


def test_held_out_answers_know_nothing_of_meaningless_labels(toy):
    corpus = toy.corpus(toy.views(np.zeros(1000, int), 1))
    held_out = toy.fit(corpus, toy.supervision(TRUTH, np.arange(100))).held_out
    assert np.corrcoef((held_out - held_out.mean(0)).ravel(), TRUTH[:100].ravel())[0, 1] < 0.1


def test_a_clear_class_is_answered_though_the_labelled_texts_have_fewer(toy):
    rows = np.flatnonzero(TRUTH.sum(1) <= 1)[:100]
    answers = answered(toy, toy.corpus(toy.views(TRUTH, 0.05)), toy.supervision(TRUTH, rows))
    assert answers[TRUTH].mean() > 0.85


def test_one_class_and_its_absence_are_enough(toy):
    truth = TRUTH[:, :1]
    assert (
        f1_score(truth, answered(toy, toy.corpus(toy.views(truth, 0.2)), toy.supervision(truth, np.arange(40)))) > 0.85
    )
