import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hgcn_pipeline import Project, ShortTextClassifier, load_graph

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
    assert list(answers) == [
        "id",
        "text",
        "label",
        "confidence",
        "given",
        "label_2",
        "confidence_2",
        "truth",
        "best_guess",
    ]
    assert (answers["best_guess"] != "").all()
    assert ((answers["label"] == "") == (answers["confidence"] < 0.5)).all()
    assert (answers["confidence"] >= answers["confidence_2"]).all()
    assert answers["best_guess"].tolist() == ShortTextClassifier.load(run).predict(answers["text"]).tolist()
    assert "is an input" in hgcn("predict", "moved", "new.csv", "--out", "new.csv").error
    assert "--support" in hgcn("predict", "moved", "new.csv", "--support", "new.csv").error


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


def test_format_1_gives_the_probabilities_that_it_gave():
    expected = json.loads((FORMAT_1 / "new-texts.json").read_text())
    found = ShortTextClassifier.load(FORMAT_1 / "run").predict_proba(list(expected))
    np.testing.assert_allclose(found, list(expected.values()), atol=0.02)


def test_a_run_of_format_1_is_saved_again_and_carried_on(hgcn, table):
    shutil.copytree(FORMAT_1 / "run", "run")
    before, new = table("run/predictions.csv"), ["A probe orbits Mars", "Shares fall <b>again</b>"]
    Project.open("run").save("copy")
    assert Project.open("copy").predict(new).equals(Project.open("run").predict(new))
    assert table("copy/predictions.csv")["label"].equals(before["label"])
    assert hgcn("train", "committee", "--data", "run").code == 0
    assert table("run/predictions.csv")["given"].equals(before["given"])


def test_the_fast_model_warns_where_it_agrees_little(hgcn, run, demo):
    demo[200:][["text"]].to_csv("new.csv", index=False)
    outcome = hgcn("predict", run, "new.csv", "--fast")
    agreement = float(re.search(r"agreed with the full one on ([\d.]+)%", outcome.err)[1])
    assert ("That is low" in outcome.err) == (agreement < 90) and (agreement < 90 or run.name != "paper")


@pytest.mark.parametrize("run", ["default"], indirect=True)
@pytest.mark.parametrize(("options", "least"), [((), 0.8), (("--fast",), 0.75)])
def test_new_texts_get_their_classes(hgcn, run, demo, table, options, least):
    demo[200:][["text"]].to_csv("new.csv", index=False)
    assert hgcn("predict", run, "new.csv", *options).code == 0
    assert (table("new.predictions.csv")["label"] == demo["label"][200:].array).mean() > least
