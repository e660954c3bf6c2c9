from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from hgcn_pipeline import Project
from hgcn_pipeline.texts.graphs import docs_wanted
from hgcn_pipeline.texts.model.student import Student
from hgcn_pipeline.texts.settings import TextSettings
from stages.embeddings import SentenceEncoder

OPTIONS = ("--set", "training.max_texts=120", "--set", "encoder.count=1", "--blank-label", "NA")


@pytest.fixture
def rows(demo):
    """Labels at the end, and other rows whose label is only a spelling of blank."""
    backwards = demo[::-1].reset_index(drop=True)
    return backwards.assign(label=backwards["label"].where(backwards.index >= 216, "NA"), truth=backwards["label"])


@pytest.fixture
def first(train, rows, table):
    assert "labelled 240 texts" in train(rows, *OPTIONS, model="committee").out
    return table("run/predictions.csv")


def test_every_row_is_answered_in_order_and_only_some_are_encoded(train, rows, table, monkeypatch):
    encoded, encode = set(), SentenceEncoder.encode
    monkeypatch.setattr(SentenceEncoder, "encode", lambda self, texts: encoded.update(texts) or encode(self, texts))
    monkeypatch.setattr(Student, "is_sure", lambda _, found: found.max(1) > np.median(found.max(1)))
    train(rows, *OPTIONS, model="committee")
    answers = table("run/predictions.csv")
    assert answers[["id", "text", "truth"]].to_numpy().tolist() == rows[["id", "text", "truth"]].to_numpy().tolist()
    assert set(answers["route"]) == {"graph", "student", "encoder"}
    assert set(answers["route"][216:]) == {"graph"}
    assert 60 <= (answers["route"] == "graph").sum() <= 84
    assert encoded.isdisjoint(answers["text"][answers["route"] == "student"])
    assert (answers["label"] == answers["truth"])[answers["route"] != "graph"].mean() > 0.7
    project, sent_on = Project.open("run"), answers[answers["route"] == "encoder"]
    assert project.predict(sent_on["text"])["label"].tolist() == sent_on["label"].tolist()
    assert project.answers["label"].tolist() == answers["label"].tolist()
    assert project.metrics["sample"] == {"texts": (answers["route"] == "graph").sum(), "of": 240}
    assert "of its 240 texts" in project.report(None, estimate=False).html


def test_a_run_that_was_stored_with_a_smaller_sample_keeps_it():
    stored = TextSettings().model_dump()
    del stored["training"]["sample_share"]
    rows = SimpleNamespace(order=range(300_000))
    assert [docs_wanted(rows, each) for each in (TextSettings.from_stored(stored), TextSettings())] == [50_000, 100_000]


def test_a_row_that_gets_a_label_joins_the_graph(first, hgcn, table):
    row = first[first["route"] == "student"][:1]
    row[["id", "text"]].assign(label=row["truth"]).to_csv("sheet.csv", index=False)
    assert hgcn("train", "committee", "--data", "run", "--labels", "sheet.csv").code == 0
    answers = table("run/predictions.csv")
    assert answers["id"].tolist() == first["id"].tolist()
    assert answers.loc[row.index, ["given", "route"]].to_numpy().tolist() == [[row["truth"].item(), "graph"]]
    assert (answers["route"] == "graph").sum() == (first["route"] == "graph").sum() + 1


def test_python_labels_and_adds_rows_of_such_a_run(first):
    project, key = Project.open("run"), first["id"][first["route"] != "graph"].iloc[0]
    project.label({key: project.classes[0]})
    project.add(["another text"])
    answers = project.answers
    assert answers["id"].tolist() == [*first["id"], "241"]
    assert answers.set_index("id").loc[key, "given"] == project.classes[0]


@pytest.mark.parametrize("options", [("--set", "training.max_texts=0"), ("--label-column", "truth")])
def test_all_rows_join_the_graph_when_they_are_wanted(first, hgcn, table, options):
    assert hgcn("train", "committee", "--data", "run", *options).code == 0
    answers = table("run/predictions.csv")
    assert len(pd.read_parquet("run/graph/nodes/doc.parquet")) == 240
    assert answers["id"].tolist() == first["id"].tolist()
    assert (answers["given"] != "").sum() == (240 if "truth" in options else 24)
