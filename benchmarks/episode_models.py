"""What the benchmarks of ACNet and MTPN share: their data and trained models, by way of the cache."""

from functools import cache
from pathlib import Path

import pandas as pd

from hgcn_pipeline.models import acnet, mtpn
from hgcn_pipeline.models.acnet import training as acnet_training
from hgcn_pipeline.models.mtpn import training as mtpn_training
from hgcn_pipeline.settings.relations import RelationSettings
from hgcn_pipeline.settings.resolve import resolve
from hgcn_pipeline.settings.sentiment import SentimentSettings
from hgcn_pipeline.tasks.relations.data import base_relations, load_relations
from hgcn_pipeline.tasks.requests import GraphRequest
from hgcn_pipeline.tasks.sentiment.data import auxiliary_outputs, load_reviews
from hgcn_pipeline.training.seeds import seed_everything
from stages.files import write_json
from stages.hardware import pick_device

RESULTS = Path(__file__).parent / "results"
FIGURES = Path(__file__).parents[1] / "docs" / "plots"


@cache
def fewrel():
    return load_relations(GraphRequest(data="fewrel", out=Path()), RelationSettings()).rows


@cache
def arsc():
    return load_reviews(GraphRequest(data="arsc", out=Path()), SentimentSettings()).rows


def new_acnet(changes, preset="default"):
    seed_everything(0)
    return acnet.ACNet(resolve(RelationSettings, preset, changes), base_relations(fewrel()), pick_device("auto"))


def new_mtpn(changes, preset="default"):
    seed_everything(0)
    return mtpn.MTPN(resolve(SentimentSettings, preset, changes), auxiliary_outputs(arsc()), pick_device("auto"))


def trained_acnet(changes):
    model = new_acnet(changes)
    return model, acnet_training.fit(model, fewrel(), seed=0)


def trained_mtpn(changes, preset="default", rows=None):
    model = new_mtpn(changes, preset)
    mtpn_training.fit(model, arsc() if rows is None else rows, seed=0)
    return model


def percent(score, name="accuracy"):
    return round(100 * score[name], 2)


def report(name, rows):
    """Store and print a table."""
    write_json(RESULTS / f"{name}.json", rows)
    print(pd.DataFrame(rows).to_string(index=False))
