"""How often MTPN swaps two classes, with names that mean nothing, that fit the supports and that contradict them."""

from functools import cache

import numpy as np
import torch

from benchmarks.episode_runs import arsc, episode_accuracies, trained_mtpn, with_interval
from benchmarks.harness import EPISODE_CODE, Suite, Table, grid, show
from hgcn_pipeline.episodes.mtpn.names import name_evidence
from hgcn_pipeline.episodes.scoring import batches
from hgcn_pipeline.texts.review.scores import calibration_error
from stages.episodes import EpisodeSampler, sample_rows

NAMES = {
    "foo and bar": {"positive": "foo", "negative": "bar"},
    "good and bad": {"positive": "good", "negative": "bad"},
    "good and bad, swapped": {"positive": "bad", "negative": "good"},
}


@cache
def trained():
    model, tested = trained_mtpn("quick", {}, seed=0), sample_rows(arsc().query("split == 'target'"), 2400)
    return model, model.lookup(tested), EpisodeSampler(tested)


def measure(corpus, labels, variant, seed):
    model, lookup, sampler = trained()
    episodes = sampler.draw_seeded(1000, 2, int(labels.removesuffix("-shot")), 12, seed)
    evidence = cache(lambda labels: name_evidence(model, [NAMES[variant][label] for label in labels]))
    with torch.no_grad():
        graphs = batches(episodes, lambda episode: model.graph(episode, evidence(episode.labels)), lookup)
        confidences, chosen = (each.numpy() for each in torch.cat([model(graph) for graph in graphs]).softmax(1).max(1))
    accuracies, truth = episode_accuracies(episodes, chosen), np.concatenate([each.answers for each in episodes])
    is_inverted = np.repeat(accuracies < 1 / 3, [len(each.queries) for each in episodes])
    return with_interval("accuracy", accuracies) | {
        "inverted": (accuracies < 1 / 3).sum(),
        "confidence if inverted": confidences[is_inverted].mean() if is_inverted.any() else None,
        "confidence otherwise": confidences[~is_inverted].mean(),
        "calibration_error": calibration_error(confidences, chosen == truth),
    }


SUITE = Suite(
    measure,
    trials=grid("arsc", ["1-shot", "5-shot"], NAMES),
    tables={
        "names": Table(
            ["labels", "variant"],
            {
                "Balanced accuracy": "accuracy",
                "Inverted draws": show("inverted", ".0f"),
                "Confidence in those": "confidence if inverted",
                "In the others": "confidence otherwise",
                "ECE": "calibration_error",
            },
        )
    },
    code=EPISODE_CODE,
)
