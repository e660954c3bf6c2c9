import copy
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from hgcn_pipeline import InputError, ShortTextClassifier, load_graph

BRIEF = {"entities.linker": "none", "training.epochs": 15}
FORMAT_1 = Path(__file__).parents[2] / "fixtures/format-1"


def test_no_answer_depends_on_its_batch(run, demo):
    classifier, texts = ShortTextClassifier.load(run), [*demo["text"][200:], "", "zzqx"]
    together = classifier.predict_proba(texts)
    np.testing.assert_allclose(together.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(
        np.vstack([classifier.predict_proba([text]) for text in texts[1::5]]), together[1::5], atol=0.02
    )
    np.testing.assert_allclose(classifier.predict_proba(texts[::-1]), together[::-1], atol=0.02)
    assert classifier.predict([]).shape == (0,)


def test_a_moved_run_labels_new_texts_with_an_empty_cache(hgcn, run, demo, table, empty_cache):
    shutil.copytree(run, "moved")
    demo[200:].rename(columns={"label": "truth"}).to_csv("new.csv", index=False)
    assert hgcn("predict", "moved", "new.csv", "--top-k", "2", "--min-confidence", "0.5", "--out", "new.xlsx").code == 0
    answers = pd.read_excel("new.xlsx", keep_default_na=False)
    assert list(answers) == ["id", "text", "label", "confidence", "given", "label_2", "confidence_2", "truth"]
    assert ((answers["label"] == "") == (answers["confidence"] < 0.5)).all()
    assert (answers["confidence"] >= answers["confidence_2"]).all()
    assert run.name == "paper" or (answers["label"] == answers["truth"]).mean() > 0.8
    assert "is an input" in hgcn("predict", "moved", "new.csv", "--out", "new.csv").error
    assert "--support" in hgcn("predict", "moved", "new.csv", "--support", "new.csv").error


@pytest.mark.parametrize("names", [["z", "b", "a", "NA", "007", "-1"], [10, 2, -1, 0, 33, 4]])
def test_the_classifier_keeps_one_order_of_classes(demo, tmp_path, names):
    truth = demo["label"].map(dict(zip(demo["label"][:6], names, strict=True)))
    labels = [*truth[:24], *[None] * 176]
    classifier = ShortTextClassifier(settings=BRIEF).fit(demo["text"][:200], labels)
    new = demo["text"][200:]
    probabilities = classifier.predict_proba(new)
    assert classifier.classes_.tolist() == sorted(names)
    assert (classifier.predict(new) == classifier.classes_[probabilities.argmax(1)]).all()
    assert classifier.score(new, truth[200:]) > 0.8 and (classifier.transduction_ == truth[:200]).mean() > 0.8
    classifier.save(tmp_path / "run")
    for again in (ShortTextClassifier.load(tmp_path / "run"), copy.deepcopy(classifier)):
        np.testing.assert_array_equal(again.transduction_, classifier.transduction_)
        np.testing.assert_allclose(again.predict_proba(new), probabilities, atol=1e-6)
        assert again.get_params() == classifier.get_params()


def test_cross_validation_in_a_pipeline_with_unlabelled_texts(demo):
    classifier = ShortTextClassifier(preset="quick", settings=BRIEF, unlabelled=demo["text"][48:].tolist())
    pipeline = make_pipeline(FunctionTransformer(lambda rows: rows[["text"]]), clone(classifier))
    assert cross_val_score(pipeline, demo[:48], demo["label"][:48], cv=2, error_score="raise").mean() > 0.7


def test_mistakes_in_python():
    with pytest.raises(InputError, match="3 texts but 2 labels"):
        ShortTextClassifier().fit(["a", "b", "c"], ["x", "y"])
    with pytest.raises(InputError, match="one string"):
        ShortTextClassifier().fit("ab", ["x", "y"])
    with pytest.raises(NotFittedError):
        ShortTextClassifier().predict(["a"])


def test_format_1_still_opens_whole(hgcn, table):
    assert (
        load_graph(FORMAT_1 / "graph").to_networkx().nodes["doc:1"]["text"]
        == "Telescope finds water vapour on a distant planet"
    )
    assert (
        hgcn("train", "hgcn-rn", "--data", FORMAT_1 / "graph", "--set", "training.epochs=2", "--out", "run").code == 0
    )
    classifier, stored = ShortTextClassifier.load(FORMAT_1 / "run"), table(FORMAT_1 / "run/predictions.csv")
    assert classifier.transduction_.tolist() == stored["label"].tolist()
    new = ["The goalkeeper saves a penalty", "A probe orbits Mars", "Fry the onions in butter"]
    assert classifier.predict(new).tolist() == ["sport", "space", "food"]
