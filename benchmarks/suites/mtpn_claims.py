"""MTPN's main claims under `paper-small`: every variant tunes the whole encoder, on the same episodes."""

from functools import cache

import pandas as pd

from benchmarks.episode_runs import (
    RIVALS,
    arsc,
    episode_accuracies,
    even_sample,
    loss_figures,
    new_mtpn,
    paired_figures,
)
from benchmarks.harness import EPISODE_CODE, Suite, Table, grid, show
from hgcn_pipeline.episodes.mtpn.evaluation import answers
from hgcn_pipeline.episodes.mtpn.training import fit
from stages.episodes import EpisodeSampler

LENGTHS = {"short": {"language_model.steps": 20, "episodes.steps": 160}, "full": {}}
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


@cache
def outcome(length, variant, seed):
    model, tested = new_mtpn("paper-small", LENGTHS[length] | VARIANTS[variant], seed), even_sample("target", 45)
    record, lookup, accuracies = fit(model, arsc(), seed)[-1], model.lookup(tested), {}
    for shots in SHOTS:
        episodes = EpisodeSampler(tested).draw_seeded(1000, 2, shots, 5, seed=1)
        accuracies[f"{shots}-shot"] = episode_accuracies(episodes, answers(model, episodes, lookup))
    return pd.DataFrame(accuracies), record


def measure(corpus, labels, variant, seed):
    accuracies, record = outcome(labels, variant, seed)
    return paired_figures(accuracies, outcome(labels, "MTPN", seed)[0]) | loss_figures(record)


SUITE = Suite(
    measure,
    trials=grid("arsc", LENGTHS, VARIANTS),
    tables={
        length: Table(
            "variant",
            {f"{shots}-shot": f"{shots}-shot" for shots in SHOTS}
            | {"Beside MTPN, 5-shot": show("5-shot difference", "+.1%")}
            | {"First loss": show("first loss", ".2f"), "Last loss": show("last loss", ".2f")},
            labels=length,
        )
        for length in LENGTHS
    },
    code=EPISODE_CODE,
)
