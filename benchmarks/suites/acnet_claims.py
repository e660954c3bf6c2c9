"""ACNet's main claims under the paper's recipe: every variant tunes the whole encoder, on the same episodes."""

from functools import cache

import pandas as pd

from benchmarks.episode_runs import (
    LOSSES,
    PRESETS,
    RIVALS,
    episode_accuracies,
    fewrel,
    loss_figures,
    new_acnet,
    paired_figures,
)
from benchmarks.harness import EPISODE_CODE, Suite, Table, grid, show
from hgcn_pipeline.episodes.acnet.data import draw_protocols
from hgcn_pipeline.episodes.acnet.evaluation import answer
from hgcn_pipeline.episodes.acnet.training import fit
from hgcn_pipeline.episodes.settings import EvaluationSettings

SHORTENED = {"base.steps": 400, "episodes.steps": 300}
PROTOCOLS = {f"{name}, {shots}-shot": f"{name.lower()} 5w{shots}s" for name in ("Wiki", "PubMed") for shots in (1, 5)}
VARIANTS = {
    "ACNet": {},
    "Without the memory": {"routing.memory": False},
    "Without query enhancement": {"routing.query_enhancement": False},
    "With 4 capsules": {"routing.capsules": 4},
    **RIVALS,
    "Prototypes, with no episodes": {"episodes.head": "prototypical", "episodes.steps": 0},
    "Prototypes, untrained": {"episodes.head": "prototypical", "episodes.steps": 0, "base.steps": 0},
}
COLUMNS = PROTOCOLS | {"Beside ACNet": show("difference", "+.1%")} | LOSSES


@cache
def protocols():
    drawn = draw_protocols(fewrel(), EvaluationSettings(texts=1280))
    return {name: drawn[name] for name in PROTOCOLS.values()}


@cache
def outcome(recipe, variant, seed):
    preset, shortened = ("paper-small", SHORTENED) if recipe == "short" else (recipe, {})
    model = new_acnet(shortened | VARIANTS[variant], preset)
    records = fit(model, fewrel(), seed)
    chosen = answer(model, fewrel(), protocols()).chosen
    accuracies = {name: episode_accuracies(episodes, chosen[name]["model"]) for name, episodes in protocols().items()}
    return pd.DataFrame(accuracies), records


def measure(corpus, labels, variant, seed):
    accuracies, records = outcome(labels, variant, seed)
    return paired_figures(accuracies, outcome(labels, "ACNet", seed)[0]) | loss_figures(records)


SUITE = Suite(
    measure,
    trials=grid("fewrel", "short", ["ACNet", "With 4 capsules", *RIVALS]) + grid("fewrel", PRESETS, VARIANTS),
    tables={
        "short": Table("variant", COLUMNS, labels="short"),
        "whole": Table(["labels", "variant"], COLUMNS, labels=PRESETS),
    },
    code=EPISODE_CODE,
)
