"""What the suites on ACNet and MTPN share. Every stage is cached, so the variants of a head share one encoder."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.harness import show
from hgcn_pipeline.episodes.acnet import training as acnet_training
from hgcn_pipeline.episodes.acnet.data import base_relations, load_relations
from hgcn_pipeline.episodes.acnet.model import ACNet
from hgcn_pipeline.episodes.acnet.settings import RelationSettings
from hgcn_pipeline.episodes.mtpn import training as mtpn_training
from hgcn_pipeline.episodes.mtpn.data import auxiliary_outputs, load_reviews
from hgcn_pipeline.episodes.mtpn.model import MTPN
from hgcn_pipeline.episodes.mtpn.settings import SentimentSettings
from hgcn_pipeline.requests import GraphRequest
from hgcn_pipeline.settings import resolve
from hgcn_pipeline.training.checkpoint import PhaseRecord
from hgcn_pipeline.training.seeds import seed_everything
from stages.episodes import Episode, sample_rows
from stages.hardware import pick_device

TESTED_SENTENCES = 3200
Z_95 = 1.96
PRESETS = ["paper-small", "paper"]
LOSSES = {"First loss": show("first loss", ".2f"), "Last loss": show("last loss", ".2f")}
RIVALS = {
    f"{name.capitalize()} network": {"episodes.head": name}
    for name in ("prototypical", "matching", "relation", "induction")
}


@cache
def fewrel() -> pd.DataFrame:
    return load_relations(GraphRequest(data="fewrel", out=Path()), RelationSettings()).rows


@cache
def arsc() -> pd.DataFrame:
    return load_reviews(GraphRequest(data="arsc", out=Path()), SentimentSettings()).rows


def tested_sentences(split: str) -> pd.DataFrame:
    return sample_rows(fewrel()[fewrel()["split"] == split], TESTED_SENTENCES)


def even_sample(split: str, count: int = 70) -> pd.DataFrame:
    """The first reviews of each class in `sample_rows`' order, so that samples share their cached vectors."""
    reviews = arsc()[arsc()["split"] == split]
    return reviews.sample(frac=1, random_state=0).groupby(["task", "label"]).head(count).sort_index()


def new_acnet(changes: Mapping[str, Any], preset: str = "quick") -> ACNet:
    seed_everything(0)
    return ACNet(resolve(RelationSettings, preset, {}, dict(changes)), base_relations(fewrel()), pick_device("auto"))


@cache
def quick_acnet() -> ACNet:
    acnet_training.fit(model := new_acnet({}), fewrel(), seed=0)
    return model.requires_grad_(False)


def new_mtpn(preset: str, changes: Mapping[str, Any], seed: int) -> MTPN:
    seed_everything(seed)
    return MTPN(resolve(SentimentSettings, preset, {}, dict(changes)), auxiliary_outputs(arsc()), pick_device("auto"))


def trained_mtpn(preset: str, changes: Mapping[str, Any], seed: int, rows: pd.DataFrame | None = None) -> MTPN:
    """`seed` draws the head's first weights. The encoder and the training episodes stay the same."""
    mtpn_training.fit(model := new_mtpn(preset, changes, seed), arsc() if rows is None else rows, seed=0)
    return model


def with_interval(name: str, values: np.ndarray) -> dict[str, float]:
    """The mean over episodes, and half the width of its 95% interval."""
    return {name: np.mean(values), f"{name} interval": Z_95 * np.std(values) / len(values) ** 0.5}


def episode_accuracies(episodes: Sequence[Episode], chosen: np.ndarray) -> np.ndarray:
    """Each episode's balanced accuracy. `chosen` has a class for each query of each episode in turn."""
    table = pd.DataFrame({"truth": np.concatenate([episode.answers for episode in episodes])})
    table["episode"] = np.repeat(np.arange(len(episodes)), [len(episode.queries) for episode in episodes])
    recalls = (table["truth"] == chosen).groupby([table["episode"], table["truth"]]).mean()
    return recalls.groupby("episode").mean().to_numpy()


def paired_figures(ours: pd.DataFrame, theirs: pd.DataFrame) -> dict[str, float]:
    """From two models' accuracies as (episode, protocol): ours, and the differences by protocol and over all."""
    columns = dict(ours.items())
    if ours is not theirs:
        columns |= dict((ours - theirs).add_suffix(" difference").items()) | {"difference": (ours - theirs).stack()}
    return {key: value for name, values in columns.items() for key, value in with_interval(name, values).items()}


def loss_figures(records: Sequence[PhaseRecord]) -> dict[str, float]:
    """The mean training loss over the first and the last fifth of the episodes."""
    [losses] = [record.training_losses for record in records if record.name == "episodes"]
    fifth = max(1, len(losses) // 5)
    return {"first loss": np.mean(losses[:fifth]), "last loss": np.mean(losses[-fifth:])} if losses else {}


def protocol_figures(protocols: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """From the `protocols` of an evaluation."""
    names = {"": "accuracy", " interval": "interval", " balanced": "balanced_accuracy"}
    names[" balanced interval"] = "balanced_interval"
    return {
        protocol + suffix: score[name]
        for protocol, score in protocols.items()
        for suffix, name in names.items()
        if name in score
    }


def routing_gain(name: str, *answers: Mapping[str, int]) -> dict[str, float]:
    """ACNet's accuracy less that of plain prototypes on the same vectors and episodes, with its paired interval."""
    mended, spoiled, queries = (sum(each[count] for each in answers) for count in ("mended", "spoiled", "queries"))
    return {
        f"{name} gain": (mended - spoiled) / queries,
        f"{name} gain interval": Z_95 * (mended + spoiled) ** 0.5 / queries,
    }
