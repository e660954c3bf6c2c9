import numpy as np
import pytest
import torch

from hgcn_pipeline import Project
from hgcn_pipeline.registry import MODELS
from stages.embeddings import SentenceEncoder
from stages.hub import ENGLISH
from stages.rows import unit_rows
from stages.settings import EncoderSettings

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")

GPU, LABELLED, STORED = "cuda", 60, 200
BRIEF = {"entities.linker": "none", "topics.sweeps": 20, "training.epochs": 30, "model.hidden": 32}


def project_on(device, demo, preset="default", changes=None):
    labels = demo["label"][:STORED].where(demo.index[:STORED] < LABELLED)
    return Project.from_texts(
        demo["text"][:STORED], labels, preset=preset, settings=BRIEF | (changes or {}), device=device
    )


@pytest.mark.parametrize("name", ENGLISH)
@pytest.mark.parametrize(("precision", "least"), [("fp32", 0.9999), ("auto", 0.995)])
def test_an_encoder_gives_the_vectors_that_it_gives_on_the_processor(demo, name, precision, least):
    texts = [*demo["text"][:40], "", "word " * 400]
    on_gpu = SentenceEncoder(name, EncoderSettings(precision=precision), GPU)
    exact = SentenceEncoder(name, EncoderSettings(precision="fp32"), "cpu")
    found, wanted = (unit_rows(np.vstack(each.encode(texts)).astype(np.float32)) for each in (on_gpu, exact))
    assert on_gpu.uses_gpu
    assert (found * wanted).sum(1).min() > least


@pytest.mark.parametrize("tuning", ["never", "always"])
def test_a_run_from_a_gpu_answers_the_same_without_one(demo, tuning, tmp_path):
    project, new = project_on(GPU, demo, changes={"training.tuning": tuning}).train(), demo[STORED:]
    assert all(encoder.uses_gpu for encoder in project.graph.encoders)
    project.save(tmp_path / "run")
    project.export_model(tmp_path / "model")
    here = project.predict(new["text"])
    assert (here["label"].to_numpy() == new["label"]).mean() > 0.85
    for folder in ("run", "model"):
        there = Project.open(tmp_path / folder, device="cpu").predict(new["text"])
        assert (there["label"] == here["label"]).mean() >= 0.95
        np.testing.assert_allclose(there["confidence"], here["confidence"], atol=0.08)


def test_a_run_from_the_processor_answers_the_same_beside_a_gpu(demo, tmp_path):
    project = project_on("cpu", demo).train()
    project.save(tmp_path / "run")
    here, there = (each.predict(demo["text"][STORED:]) for each in (project, Project.open(tmp_path / "run")))
    np.testing.assert_allclose(there["confidence"], here["confidence"], atol=1e-3)


def test_the_student_learns_from_vectors_of_the_gpu(demo):
    project, new = project_on(GPU, demo).train(), demo[STORED:]
    assert (project.predict(new["text"], fast=True)["label"].to_numpy() == new["label"]).mean() > 0.7


@pytest.mark.parametrize(
    "model", [name for name, entry in MODELS.items() if entry.task == "texts" and name != "committee"]
)
def test_a_model_of_the_papers_table_answers_as_on_the_processor(demo, model):
    on_gpu, on_cpu = (project_on(device, demo, "paper").train(model).answers for device in (GPU, "cpu"))
    assert (on_gpu["label"] == on_cpu["label"]).mean() > 0.9
