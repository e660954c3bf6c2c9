import logging
from functools import partial

import numpy as np
import pytest
import torch

from hgcn_pipeline.episodes import caching
from hgcn_pipeline.episodes.artifacts import open_run
from hgcn_pipeline.episodes.backbone import Backbone
from hgcn_pipeline.episodes.estimator import FewShotClassifier
from hgcn_pipeline.training.checkpoint import Checkpoint
from stages.files import read_json
from tests import tiny_bert

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no GPU")

EXAMPLES = {"acnet": tiny_bert.relations(["sold", "met", "hired"], 6), "mtpn": tiny_bert.reviews(["sofa"], 8)}
GPU = "cuda"


def probabilities(run, model, device):
    supports, queries = EXAMPLES[model][::2], EXAMPLES[model][1::2]
    return FewShotClassifier(run, device=device).fit(supports, supports["label"]).predict_proba(queries)


@pytest.mark.parametrize("trained_on", [GPU, "cpu"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 5e-3), ("auto", 0.1)])
def test_a_run_learns_on_either_device_and_answers_the_same_on_both(train, model, trained_on, precision, tolerance):
    run = train(model, {"encoder.precision": precision}, device=trained_on)
    assert read_json(run / "metrics.json")["accuracy"] >= 0.8
    assert [part.device.type for part in open_run(run, GPU).modules() if isinstance(part, Backbone)] == [GPU]
    np.testing.assert_allclose(probabilities(run, model, GPU), probabilities(run, model, "cpu"), atol=tolerance)


@pytest.mark.parametrize("head", ["own", "prototypical", "matching", "relation", "induction"])
def test_the_papers_recipe_has_the_same_losses_on_both_devices(train, model, head, tmp_path, monkeypatch):
    def losses(device):
        monkeypatch.setenv("HGCN_CACHE", str(tmp_path / device))
        run = train(model, {"episodes.head": head, "episodes.steps": 10}, "paper-small", device=device)
        phases = read_json(run / "metrics.json")["runs"][0]["phases"]
        return [loss for phase in phases for loss in phase["training_losses"]]

    np.testing.assert_allclose(losses(GPU), losses("cpu"), rtol=0.02, atol=0.01)


def test_a_training_that_was_stopped_on_the_gpu_resumes_there(train, runs, model, empty_cache, monkeypatch, caplog):
    save = Checkpoint.save

    def save_and_stop(checkpoint, path):
        save(checkpoint, path)
        if checkpoint.optimizer:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(caching, "Trainer", partial(caching.Trainer, checkpoint_seconds=0))
        patch.setattr(Checkpoint, "save", save_and_stop)
        train(model, device=GPU)
    caplog.set_level(logging.INFO, "hgcn")
    resumed = train(model, device=GPU)
    assert "Resuming" in caplog.text
    np.testing.assert_allclose(probabilities(resumed, model, GPU), probabilities(runs[model], model, GPU), atol=0.01)
