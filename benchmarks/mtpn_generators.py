"""MTPN's prototype generators (the paper's tables 4, 10 and 11), each trained on the default encoder's cached outputs.

`distance` runs from a 5-shot prototype to the mean of 50 other reviews of its class. Each generator has a projection of
its own, so the unit is the distance between the two classes' means.
"""

from typing import get_args

import numpy as np
import torch

from benchmarks.episode_models import arsc, report, trained_mtpn
from benchmarks.mtpn_ablations import plot_shots, protocols_over_shots, scored
from hgcn_pipeline.settings.sentiment import Generator
from stages.episodes import EpisodeSampler

SHOTS = (1, 3, 5, 10, 20, 50)
STEPS = 250


@torch.no_grad()
def distance_to_the_truth(model):
    tested = arsc().query("split == 'target'")
    lookup, distances = model.lookup(tested), []
    for episode in EpisodeSampler(tested).draw_seeded(200, 2, 5, 50, seed=3):
        supports, others = (model.metric.projection(lookup(rows)) for rows in (episode.supports, episode.queries))
        truth = torch.stack([others[episode.answers == label].mean(0) for label in range(2)])
        prototypes = model.generator.combine(supports.unflatten(0, (2, 5)))
        distances.append((prototypes - truth).norm(dim=1).mean() / truth.diff(dim=0).norm())
    return round(float(np.mean(distances)), 2)


def main():
    protocols, rows = protocols_over_shots(SHOTS), []
    for kind in get_args(Generator):
        model = trained_mtpn({"prototypes.generator": kind, "prototypes.steps": STEPS})
        rows.append({"variant": kind} | scored(model, protocols) | {"distance": distance_to_the_truth(model)})
    report("mtpn_generators", rows)
    plot_shots(rows, ["bigru-attention", "transformer", "attention", "mean"], SHOTS, "mtpn-generators.png")


if __name__ == "__main__":
    main()
