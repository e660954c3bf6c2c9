"""MTPN's embeddings, encoders, losses and prototype generators, each on the token vectors of `quick`'s encoder."""

from functools import cache

import numpy as np
import torch

from benchmarks.episode_runs import arsc, even_sample, protocol_figures, trained_mtpn
from benchmarks.harness import EPISODE_CODE, Suite, Table, grid, show
from hgcn_pipeline.episodes.mtpn.data import OFFICIAL, draw_protocols
from hgcn_pipeline.episodes.mtpn.evaluation import answers, evaluate
from hgcn_pipeline.episodes.scoring import score
from hgcn_pipeline.episodes.settings import EvaluationSettings
from stages.episodes import EpisodeSampler

SHOTS = (1, 3, 5, 10, 20, 50)
# The paper has no priors, and they would hide what its own parts do.
SMALL = {"language_model.steps": 30, "episodes.steps": 120, "episodes.texts": 2000, "prototypes.steps": 200}
SMALL |= {"priors.steps": 0}
PLAIN = {"reader.projection": False, "losses.auxiliary": 0, "prototypes.generator": "mean"}
REPEATED = {
    "MTPN": {},
    "MTPN-Basic": PLAIN | {"reader.kind": "transformer"},
    "Plain prototypes": PLAIN | {"reader.kind": "none"},
    "No language modelling": {"language_model.steps": 0},
}
PARTS = REPEATED | {
    "Nor a sentence vector": {"language_model.steps": 0, "reader.sentence_vector": "none"},
    "Static word pieces": {"reader.tokens": "static"},
    "Metric loss alone": {"losses.auxiliary": 0},
    "Auxiliary loss alone": {"losses.metric": 0},
    "Transformer": {"reader.kind": "transformer"},
    "BiGRU": {"reader.kind": "bigru"},
    "No projection": {"reader.projection": False},
}
GENERATORS = {
    f"Generator: {kind}": {"prototypes.generator": kind}
    for kind in ("bigru-attention", "bigru", "attention", "transformer", "mean", "max", "median")
}
TRANSFER = "Trained on everyday goods"
# The paper names four of its ten.
EVERYDAY = {
    *("apparel", "baby", "beauty", "sports_outdoors"),
    *("automotive", "gourmet_food", "grocery", "health_personal_care", "jewelry_watches", "office_products"),
}
UNSEEN = ("kitchen_housewares", "outdoor_living", "books", "dvd", "magazines", "electronics", "camera_photo")


def of_domains(rows, domains):
    return rows[rows["task"].str.partition(".")[0].isin(domains)]


@cache
def protocols():
    sampler = EpisodeSampler(even_sample("target"))
    resampled = {f"{count}-shot": sampler.draw_seeded(300, 2, count, 10, seed=1) for count in SHOTS}
    return {OFFICIAL: draw_protocols(arsc(), EvaluationSettings(texts=2000))[OFFICIAL]} | resampled


@torch.no_grad()
def distance_to_the_truth(model):
    """From a 5-shot prototype to the mean of 50 other reviews of its class, over that between the classes' means."""
    lookup, distances = model.lookup(tested := even_sample("target")), []
    for episode in EpisodeSampler(tested).draw_seeded(200, 2, 5, 50, seed=3):
        supports, others = (model.metric.projection(lookup(rows)) for rows in (episode.supports, episode.queries))
        truth = torch.stack([others[episode.answers == label].mean(0) for label in range(2)])
        prototypes = model.generator.combine(supports.unflatten(0, (2, 5)))
        distances.append((prototypes - truth).norm(dim=1).mean() / truth.diff(dim=0).norm())
    return np.mean(distances)


def on_unseen_domains(seed):
    model, scores = trained_mtpn("quick", SMALL | {"language_model.steps": 0}, seed, of_domains(arsc(), EVERYDAY)), {}
    for domain in UNSEEN:
        tested = of_domains(even_sample("target"), [domain])
        tested = tested if len(tested) else of_domains(even_sample("base"), [domain])
        episodes = EpisodeSampler(tested).draw_seeded(200, 2, 5, 10, seed=1)
        scores[domain] = score(episodes, answers(model, episodes, model.lookup(tested)))
    return protocol_figures(scores)


def measure(corpus, labels, variant, seed):
    if variant == TRANSFER:
        return on_unseen_domains(seed)
    model = trained_mtpn("quick", SMALL | (PARTS | GENERATORS)[variant], seed)
    scores = evaluate(model, arsc(), protocols())["protocols"]
    found = protocol_figures({OFFICIAL: scores[OFFICIAL]})
    # Two tasks have too few negative reviews to fill a 50-shot episode's queries, so the classes are weighed.
    for name in (f"{count}-shot" for count in SHOTS):
        found |= {name: scores[name]["balanced_accuracy"], f"{name} interval": scores[name]["interval"]}
    return found | ({"distance": distance_to_the_truth(model)} if variant in GENERATORS else {})


SUITE = Suite(
    measure,
    trials=[*grid("arsc", variant=[*PARTS, *GENERATORS, TRANSFER]), *grid("arsc", variant=REPEATED, seeds=[1, 2])],
    tables={
        "parts": Table(
            "variant",
            {f"{count}-shot": f"{count}-shot" for count in (1, 5, 50)} | {"Distance": show("distance", ".2f")},
        ),
        "domains": Table({TRANSFER: {}}, {name.partition("_")[0].capitalize(): name for name in UNSEEN}),
    },
    code=EPISODE_CODE,
)
