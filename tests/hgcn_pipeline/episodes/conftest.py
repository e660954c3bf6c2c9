import pytest

from hgcn_pipeline.cli.tasks import commands_for
from hgcn_pipeline.registry import MODELS, TASKS
from hgcn_pipeline.requests import TrainRequest
from hgcn_pipeline.settings import resolve
from tests import tiny_bert

SHORT = {
    "acnet": {
        "base.steps": 10,
        "episodes.steps": 4,
        "episodes.batch": 2,
        "episodes.calibration_steps": 4,
        "open_set.episodes": 100,
    },
    "mtpn": {
        "language_model.steps": 2,
        "episodes.steps": 15,
        "prototypes.steps": 4,
        "priors.steps": 4,
        "reader.width": 16,
    },
}


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny_bert.save(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    tiny_bert.relations().to_csv(folder / "acnet.csv", index=False)
    tiny_bert.reviews().to_csv(folder / "mtpn.csv", index=False)
    return {model: folder / f"{model}.csv" for model in SHORT}


@pytest.fixture(scope="session")
def short(bert):
    """The changes that make a model's training take a moment."""
    shared = {"encoder.name": bert, "encoder.precision": "fp32", "encoder.max_tokens": 32, "evaluation.episodes": 10}
    return {model: changes | shared for model, changes in SHORT.items()}


@pytest.fixture(scope="session")
def train(tmp_path_factory, files, short):
    def run(model, changes=None, preset="default", **request):
        entry, out = TASKS[MODELS[model].task], tmp_path_factory.mktemp("run")
        settings = resolve(entry.settings_class(), preset, {}, short[model] | (changes or {}))
        commands_for(MODELS[model].task).train(
            TrainRequest(**{"model": model, "data": str(files[model]), "out": out, **request}), settings
        )
        return out

    return run


@pytest.fixture(scope="session")
def runs(train):
    return {model: train(model) for model in SHORT}


@pytest.fixture(params=list(SHORT))
def model(request):
    return request.param
