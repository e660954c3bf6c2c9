"""Scoring MTPN, beside the controls that show where its accuracy comes from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch

from graph_builders.episodes import prototype_graph
from hgcn_pipeline.episodes.artifacts import Results
from hgcn_pipeline.episodes.data import Protocols
from hgcn_pipeline.episodes.graphs import Lookup
from hgcn_pipeline.episodes.mtpn.controls import with_another_threshold, with_random_labels
from hgcn_pipeline.episodes.mtpn.data import OFFICIAL
from hgcn_pipeline.episodes.mtpn.model import MTPN
from hgcn_pipeline.episodes.mtpn.prototypes import Metric
from hgcn_pipeline.episodes.scoring import batches, rows_in, score
from stages.episodes import Episode


@torch.no_grad()
def evaluate(model: MTPN, rows: pd.DataFrame, protocols: Protocols) -> Results:
    """Each protocol, and the controls on the first one."""
    if not protocols:
        return {"protocols": {}}
    lookup = model.lookup(rows.loc[rows_in(protocols)])
    chosen = {name: answers(model, episodes, lookup) for name, episodes in protocols.items()}
    scores = {name: score(episodes, chosen[name], name == OFFICIAL) for name, episodes in protocols.items()}
    first, episodes = next(iter(protocols.items()))
    for name, found in without_supports(model, rows, episodes, lookup).items():
        scores[f"{first}, {name}"] = score(episodes, found, first == OFFICIAL)
    scores[f"{first}, plain prototypes"] = score(episodes, plain_answers(episodes, lookup), first == OFFICIAL)
    if altered := with_another_threshold(episodes, rows):
        scores[f"{first}, another threshold"] = score(altered, answers(model, altered, lookup), first == OFFICIAL)
    shuffled = with_random_labels(episodes, model.settings.evaluation.seed)
    scores[f"{first}, random labels"] = score(shuffled, answers(model, shuffled, lookup))
    return {"protocols": scores}


@torch.no_grad()
def answers(model: MTPN, episodes: Sequence[Episode], lookup: Lookup) -> np.ndarray:
    return torch.cat([model(graph).argmax(1) for graph in batches(episodes, model.graph, lookup)]).numpy()


@torch.no_grad()
def plain_answers(episodes: Sequence[Episode], lookup: Lookup) -> np.ndarray:
    """The class whose supports' mean vector is nearest."""
    plain = Metric(1, projection=False)
    return torch.cat([plain(graph).argmax(1) for graph in batches(episodes, prototype_graph, lookup)]).numpy()


def without_supports(
    model: MTPN, rows: pd.DataFrame, episodes: Sequence[Episode], lookup: Lookup
) -> dict[str, np.ndarray]:
    """Answers that need the target's labels, or even its scale, to be those of the source tasks."""
    counts, scales = rows.loc[rows["split"] == "base", "label"].value_counts(), model.outputs.levels[0]
    if model.rival or not all(label in counts for episode in episodes for label in episode.labels):
        return {}
    chosen: dict[str, list] = {"commonest label": [], "supports ignored": [], "auxiliary classifier": []}
    for episode in episodes:
        chosen["commonest label"] += [counts[list(episode.labels)].argmax()] * len(episode.queries)
        vectors = lookup(torch.from_numpy(episode.queries))
        votes = torch.from_numpy(model.outputs.get_level_values("label").to_numpy()[:, None] == episode.labels).float()
        by_scale = {scale: model.classify(vectors, [scale]).softmax(1) @ votes for scale in scales}
        chosen["supports ignored"] += torch.stack(list(by_scale.values())).sum(0).argmax(1).tolist()
        if (scale := rows.at[episode.queries[0], "scale"]) in by_scale:
            chosen["auxiliary classifier"] += by_scale[scale].argmax(1).tolist()
    return {name: np.array(found) for name, found in chosen.items() if len(found) == len(chosen["commonest label"])}
