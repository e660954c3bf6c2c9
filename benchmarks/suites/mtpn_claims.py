"""MTPN's main claims under the paper's recipe: every variant tunes the whole encoder, on the same episodes."""

from functools import cache

import pandas as pd

from benchmarks.episode_runs import (
    LOSSES,
    PRESETS,
    RIVALS,
    arsc,
    episode_accuracies,
    even_sample,
    loss_figures,
    new_mtpn,
    paired_figures,
    protocol_figures,
)
from benchmarks.harness import EPISODE_CODE, Suite, Table, grid, show
from hgcn_pipeline.episodes.mtpn.data import OFFICIAL, draw_protocols
from hgcn_pipeline.episodes.mtpn.evaluation import answers
from hgcn_pipeline.episodes.mtpn.training import fit
from hgcn_pipeline.episodes.scoring import rows_in, score
from stages.episodes import EpisodeSampler

SHORTENED = {"language_model.steps": 20, "episodes.steps": 160}
SHOTS = (1, 5, 20)
BASIC = {"reader.kind": "transformer"}
VARIANTS = {
    "MTPN": {},
    "Metric loss alone": {"losses.auxiliary": 0},
    "Auxiliary loss alone": {"losses.metric": 0},
    # MTPN-Basic is the prototypical network on a plain Transformer, so the other rivals get that encoder too.
    **{name.replace("Prototypical network", "MTPN-Basic"): BASIC | head for name, head in RIVALS.items()},
    "Prototypes, untrained": {"episodes.head": "prototypical", "reader.kind": "none", "reader.width": 384}
    | {"language_model.steps": 0, "episodes.steps": 0},
}
COLUMNS = (
    {f"{shots}-shot": f"{shots}-shot" for shots in SHOTS}
    | {"Beside MTPN, 5-shot": show("5-shot difference", "+.1%"), "Official": OFFICIAL}
    | LOSSES
)


@cache
def outcome(recipe, variant, seed):
    preset, shortened = ("paper-small", SHORTENED) if recipe == "short" else (recipe, {})
    model, tested = new_mtpn(preset, shortened | VARIANTS[variant], seed), even_sample("target", 45)
    records, official = fit(model, arsc(), seed), draw_protocols(arsc(), model.settings.evaluation)[OFFICIAL]
    lookup, accuracies = model.lookup(arsc().loc[rows_in({OFFICIAL: official})]), {}
    for shots in SHOTS:
        episodes = EpisodeSampler(tested).draw_seeded(1000, 2, shots, 5, seed=1)
        accuracies[f"{shots}-shot"] = episode_accuracies(episodes, answers(model, episodes, lookup))
    fixed = protocol_figures({OFFICIAL: score(official, answers(model, official, lookup), fixed=True)})
    return pd.DataFrame(accuracies), fixed | loss_figures(records)


def measure(corpus, labels, variant, seed):
    accuracies, figures = outcome(labels, variant, seed)
    return paired_figures(accuracies, outcome(labels, "MTPN", seed)[0]) | figures


SUITE = Suite(
    measure,
    trials=grid("arsc", "short", ["MTPN", "MTPN-Basic", "Matching network", "Relation network", "Induction network"])
    + grid("arsc", PRESETS, VARIANTS),
    tables={
        "short": Table("variant", COLUMNS, labels="short"),
        "whole": Table(["labels", "variant"], COLUMNS, labels=PRESETS),
    },
    code=EPISODE_CODE,
)
