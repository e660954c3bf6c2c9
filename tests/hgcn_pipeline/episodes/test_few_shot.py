import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from hgcn_pipeline import InputError
from hgcn_pipeline.episodes.estimator import FewShotClassifier
from tests import tiny_bert

SUPPORTS = {"acnet": tiny_bert.relations(["sold", "met", "hired"], 4)[3:], "mtpn": tiny_bert.reviews(["sofa"], 4)[1:]}
QUERIES = {"acnet": tiny_bert.relations(["sold", "met", "hired"], 5, 1), "mtpn": tiny_bert.reviews(["tent"], 6, 1)}


@pytest.fixture
def predict(hgcn, runs, tmp_path):
    def run(model, queries, supports, *flags, refused=False):
        queries.to_csv("queries.csv", index=False)
        supports.to_csv("examples.csv", index=False)
        outcome = hgcn("predict", runs[model], "queries.csv", "--support", "examples.csv", *flags)
        if refused:
            return outcome.error
        assert outcome.code == 0, outcome.err
        return pd.read_csv(tmp_path / "queries.predictions.csv", keep_default_na=False)

    return run


def fitted(run, supports, **options):
    return FewShotClassifier(run, **options).fit(supports, supports["label"])


def test_the_command_and_the_class_agree(predict, runs, model):
    table = predict(model, QUERIES[model].assign(note="mine"), SUPPORTS[model], "--top-k", 2)
    assert table.columns.tolist()[:7] == ["id", "text", "label", "confidence", "given", "label_2", "confidence_2"]
    assert set(table["note"]) == {"mine"}
    assert (table["label"] == table["given"]).mean() >= 0.8
    classifier = fitted(runs[model], SUPPORTS[model])
    assert classifier.predict(QUERIES[model]).tolist() == table["label"].tolist()
    np.testing.assert_allclose(classifier.predict_proba(QUERIES[model]).max(1), table["confidence"], atol=1e-4)


def test_an_answer_depends_on_neither_the_other_queries_nor_the_supports_order(runs, model):
    classifier, queries = fitted(runs[model], SUPPORTS[model]), QUERIES[model]
    together = classifier.predict_proba(queries)
    alone = [classifier.predict_proba([query])[0] for query in queries.to_dict("records")]
    np.testing.assert_allclose(np.log(alone), np.log(together), atol=5e-3)
    shuffled = fitted(runs[model], SUPPORTS[model].sample(frac=1, random_state=0))
    np.testing.assert_array_equal(shuffled.predict_proba(queries), together)


def test_a_threshold_answers_none_of_these(predict, runs):
    queries = pd.concat([QUERIES["acnet"], tiny_bert.relations(["taught"], 5)])
    closed = fitted(runs["acnet"], SUPPORTS["acnet"])
    confidence = fitted(runs["acnet"], SUPPORTS["acnet"], min_confidence=0).predict_proba(queries).max(1)
    assert (confidence < closed.predict_proba(queries).max(1)).all()
    assert confidence[15:].mean() < confidence[:15].mean() - 0.1
    threshold = np.sort(confidence)[4:6].mean()
    expected = np.where(confidence < threshold, None, closed.predict(queries)).tolist()
    assert closed.set_params(min_confidence=threshold).predict(queries).tolist() == expected
    table = predict("acnet", queries, SUPPORTS["acnet"], "--min-confidence", threshold)
    assert table["label"].tolist() == [label or "" for label in expected]


def test_descriptions_count_only_when_every_relation_has_one(runs):
    coded = SUPPORTS["acnet"].replace({"label": {"hired": "R1", "met": "R2", "sold": "R3"}})
    names = SUPPORTS["acnet"]["label"]
    plain, partly, described, named = (
        fitted(runs["acnet"], supports).predict_proba(QUERIES["acnet"])
        for supports in (
            coded,
            coded.assign(description=names.where(names == "met")),
            coded.assign(description=names),
            SUPPORTS["acnet"],
        )
    )
    np.testing.assert_allclose(partly, plain, atol=1e-4)
    np.testing.assert_allclose(named, described, atol=1e-4)
    assert not np.allclose(np.log(described), np.log(plain), atol=0.01)


def test_mtpn_sees_neither_the_task_nor_a_name_without_a_meaning(predict):
    queries, supports = QUERIES["mtpn"], SUPPORTS["mtpn"].replace({"label": {"good": "x", "bad": "y"}})
    swap = {"label": {"x": "y", "y": "x"}}
    first = predict("mtpn", queries, supports)
    second = predict("mtpn", queries.drop(columns="task"), supports.replace(swap).assign(task="kettle"))
    assert second.replace(swap)[["label", "confidence"]].equals(first[["label", "confidence"]])


def test_labels_keep_their_type_and_scikit_learn_works(runs):
    texts, labels = QUERIES["mtpn"]["text"].tolist(), [10] * 6 + [9] * 6
    classifier = clone(FewShotClassifier(runs["mtpn"])).fit([*texts, "unlabelled"], [*labels, None])
    assert classifier.classes_.tolist() == [9, 10]
    assert classifier.score(texts, labels) >= 0.8
    assert cross_val_score(classifier, texts, labels, cv=2).mean() >= 0.8
    assert classifier.predict_proba([]).shape == (0, 2)
    np.testing.assert_allclose(classifier.predict_proba(["", None, "great " * 100_000]).sum(1), 1)


def test_a_moved_run_gives_the_same_answers(runs, model, tmp_path, empty_cache):
    shutil.copytree(runs[model], tmp_path / "moved")
    here, there = (
        fitted(run, SUPPORTS[model]).predict_proba(QUERIES[model]) for run in (runs[model], tmp_path / "moved")
    )
    np.testing.assert_array_equal(here, there)


def test_columns_can_have_other_names(predict):
    names = {"text": "Sentence", "head": "subject", "label": "relation"}
    queries, supports = QUERIES["acnet"].drop(columns="label"), SUPPORTS["acnet"]
    flags = [part for role, name in names.items() for part in (f"--{role}-column", name)]
    renamed = predict("acnet", queries.rename(columns=names), supports.rename(columns=names), *flags)
    assert renamed.equals(predict("acnet", queries, supports))


def test_bad_files_are_named(predict, hgcn, runs):
    queries, supports = QUERIES["acnet"], SUPPORTS["acnet"]
    wrong = queries.assign(head=queries["head"].where(queries.index != 2, "Zed"))
    assert "queries.csv, line 4: the head 'Zed' is not in" in predict("acnet", wrong, supports, refused=True)
    assert "no column 'tail'" in predict("acnet", queries.drop(columns="tail"), supports, refused=True)
    assert "no column 'label'" in predict("acnet", queries, supports.drop(columns="label"), refused=True)
    assert "no labelled example" in predict("acnet", queries, supports.assign(label=""), refused=True)
    assert "Leave out --head-column" in predict("mtpn", queries, supports, "--head-column", "head", refused=True)
    assert "--support" in hgcn("predict", runs["mtpn"], "queries.csv").error


@pytest.mark.parametrize(
    ("examples", "labels", "message"),
    [
        (SUPPORTS["acnet"], ["a"], "9 examples but 1 labels"),
        (["ada met bob"], ["a"], "lack head and tail"),
        ([("ada met bob", "ada", "bob")], ["a"], "not lists"),
        ("ada met bob", ["a"], "must be a list"),
        ([{"text": "ada met bob", "head": "eve", "tail": "bob"}], ["a"], "row 0: the head 'eve'"),
    ],
)
def test_bad_examples_are_explained(runs, examples, labels, message):
    with pytest.raises(InputError, match=message):
        FewShotClassifier(runs["acnet"]).fit(examples, labels)
