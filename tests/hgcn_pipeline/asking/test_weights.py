import numpy as np
import pandas as pd
import pytest

from hgcn_pipeline import Project
from hgcn_pipeline.texts.labels.label_set import LabelSet, Origin, Use
from hgcn_pipeline.texts.labels.supervision import Supervision
from hgcn_pipeline.texts.model.blend import blended
from hgcn_pipeline.texts.model.model_labels import share_by_agreement, share_by_labels
from hgcn_pipeline.texts.model.probabilities import as_probabilities

TRUTH = np.eye(4, dtype=bool)[np.arange(40) % 4]
RIGHT = 0.05 + 0.8 * TRUTH
SWAPPED = np.roll(RIGHT, 1, axis=1)


def people(count):
    rows = np.arange(count)
    return Supervision(classes=list("abcd"), rows=rows, targets=TRUTH[:count], folds=rows % 2, sampling=0 * rows)


def test_the_share_falls_as_the_student_departs_from_the_base():
    some_poured_into_one_class = np.where(np.arange(40)[:, None] < 8, RIGHT[0], RIGHT)
    assert share_by_agreement(RIGHT, RIGHT) == pytest.approx(1)
    assert 0 < share_by_agreement(RIGHT, some_poured_into_one_class) < 0.8
    assert share_by_agreement(RIGHT, SWAPPED) < 0


def test_peoples_labels_overrule_that_share_either_way():
    assert share_by_labels(0.6, RIGHT[:0], SWAPPED[:0], people(0)) == pytest.approx(0.6)
    assert share_by_labels(1, RIGHT, SWAPPED, people(40)) < 0.2
    assert share_by_labels(-3, SWAPPED, RIGHT, people(40)) > 0.8


@pytest.mark.parametrize("multi_label", [False, True])
def test_a_blend_averages_the_scores(multi_label):
    scores = np.random.default_rng(0).normal(size=(2, 5, 3))
    found = blended([as_probabilities(each, multi_label) for each in scores], np.array([0.3, 0.7]), multi_label)
    np.testing.assert_allclose(found, as_probabilities(0.3 * scores[0] + 0.7 * scores[1], multi_label), atol=1e-5)


def test_a_stored_blend_answers_as_it_did(folder, oracle, monkeypatch):
    monkeypatch.setattr("hgcn_pipeline.texts.model.model_labels.share_by_labels", lambda *_: 0.4)
    project = Project.open(folder)
    project.ask("oracle", url=oracle.url, budget=40)
    texts = ["my parcel never came", "I was charged twice"]
    assert len(project.run.learner().parts) == 2
    before = project.predict(texts)
    project.save()
    pd.testing.assert_frame_equal(Project.open(folder).predict(texts), before)


def test_a_withheld_label_leaves_no_copy_to_train_on():
    labels = LabelSet(pd.Index(["1", "2"]), asked={"m": {0: ("a",), 1: ("b",)}}).with_labels({"1": "a"}, Origin.PYTHON)
    assert labels.with_use([0], Use.WITHHELD).asked == {"m": {1: ("b",)}}


def test_a_good_teacher_is_learned_from_and_marked(folder, oracle, truth):
    project = Project.open(folder)
    before, asked = project.answers, project.ask("oracle", url=oracle.url, budget=80)
    after, right = project.answers, before["text"].map(truth)
    assert asked.weight > 0.5
    assert (after["label"] == right).sum() > (before["label"] == right).sum()
    is_marked = after["note"].str.startswith("model-labelled")
    assert is_marked.equals(after["text"].isin(oracle.texts) & (after["given"] == ""))
    assert (after["confidence"][is_marked] < 1).all()
    assert (after["note"][is_marked] == "model-labelled").equals((after["label"] == right)[is_marked])

    for name in ("labels.csv", "labels.jsonl", "labels.json"):
        project.export_labels(out := folder.parent / name)
        assert out.read_text().count("model-labelled") == is_marked.sum()
    project.save()
    project = Project.open(folder)
    assert project.is_current
    project.read_labels(folder / "predictions.csv")
    assert project.answers["given"].equals(before["given"])


def test_a_poor_teacher_changes_no_answer(folder, serve, truth):
    project = Project.open(folder)
    before, wrong = project.answers, dict(zip(project.classes, np.roll(project.classes, 1).tolist(), strict=True))
    server = serve(lambda request: wrong[truth[request["messages"][-1]["content"]]])
    asked = project.ask("confused", url=server.url, budget=80)
    assert asked.weight == 0
    assert "left out" in str(asked)
    assert project.answers["label"].equals(before["label"])
