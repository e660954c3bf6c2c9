"""`--min-confidence` with ACNet: 5-way episodes in which half the queries belong to none of the relations offered."""

from dataclasses import replace

import numpy as np
import torch

from benchmarks.episode_models import fewrel, report, trained_acnet
from hgcn_pipeline.models.acnet import episode_graph
from hgcn_pipeline.tasks.episodic.scoring import batches
from stages.episodes import EpisodeSampler

WAYS, EPISODES = 5, 300


def with_half_withheld(episode):
    offered = episode.classes < WAYS
    return replace(
        episode, labels=episode.labels[:WAYS], supports=episode.supports[offered], classes=episode.classes[offered]
    )


def main():
    model, rows = trained_acnet({})[0].requires_grad_(False), []
    memory = np.arange(len(model.base_relations))
    for split in ("wiki", "pubmed"):
        tested = fewrel()[fewrel()["split"] == split]
        lookup = model.lookup(tested)
        for shots in (1, 5):
            episodes = [
                *map(with_half_withheld, EpisodeSampler(tested).draw_seeded(EPISODES, 2 * WAYS, shots, 1, seed=2))
            ]
            graphs = batches(episodes, lambda one: episode_graph(one, memory, {}), lookup)
            scores = torch.cat([model.head.with_none(graph, model.head.induce(graph)) for graph in graphs])
            confidence, chosen = scores.exp()[:, :WAYS].max(1)
            truth = torch.from_numpy(np.concatenate([episode.answers for episode in episodes]))
            for threshold in (0.3, 0.5, 0.7):
                answered = confidence >= threshold
                rates = {
                    "offered, right": (answered & (chosen == truth))[truth < WAYS],
                    "withheld, none": ~answered[truth >= WAYS],
                }
                row = {"data": split, "shots": shots, "threshold": threshold}
                rows.append(row | {name: round(100 * hits.double().mean().item(), 1) for name, hits in rates.items()})
    report("acnet_none_of_these", rows)


if __name__ == "__main__":
    main()
