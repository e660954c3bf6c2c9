"""Scoring ACNet, and reporting what its routing did."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import dgl
import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hgcn_pipeline.episodes.acnet.model import ACNet, episode_graph
from hgcn_pipeline.episodes.artifacts import Results
from hgcn_pipeline.episodes.data import Protocols
from hgcn_pipeline.episodes.graphs import table_lookup
from hgcn_pipeline.episodes.scoring import batches, rows_in, score
from stages.progress import progress
from stages.relations import description_rows

_CURVES_SHOWN = 20


class Answered(NamedTuple):
    chosen: dict[str, dict[str, np.ndarray]]
    """By protocol, each query's class: the `model`'s and, with ACNet's own head, the `plain` and the `described`."""
    curves: dict[str, list[Tensor]]
    """The agreement scores of each routing module."""


def evaluate(model: ACNet, rows: pd.DataFrame, protocols: Protocols) -> Results:
    """Each protocol without descriptions and, where the model and the data have them, with."""
    if not protocols:
        return {"protocols": {}}
    chosen, curves = answer(model, rows, protocols)
    scores = {name: score(episodes, chosen[name]["model"]) for name, episodes in protocols.items()}
    if model.rival:
        return {"protocols": scores}
    described, changes = _described(model, rows), {}
    for name, episodes in protocols.items():
        if all(label in described for episode in episodes for label in episode.labels):
            scores[f"{name} described"] = score(episodes, chosen[name]["described"])
        truth = np.concatenate([episode.answers for episode in episodes])
        changes[name] = _changes(chosen[name]["plain"], chosen[name]["model"], truth)
    routing = {module: _iterations(parts) for module, parts in curves.items() if parts}
    return {"protocols": scores, "routing": routing | {"answers": changes}}


@torch.no_grad()
def answer(model: ACNet, rows: pd.DataFrame, protocols: Protocols) -> Answered:
    head, used, described = model.head, rows_in(protocols), _described(model, rows)
    lookup, found = model.lookup(rows.loc[[*used, *described.values()]]), Answered({}, defaultdict(list))
    if not model.rival:
        adapted, found.curves["memory"] = model.adapt_all(used, lookup)
        supports = table_lookup(used, adapted)

    def scores_by_kind(graph: dgl.DGLGraph) -> dict[str, Tensor]:
        if model.rival:
            return {"model": model(graph)}
        prototypes, routed = head.prototypes(graph, supports(graph.nodes["support"].data["row"]))
        found.curves["query_enhancement"] += [routed.agreement] if routed else []
        kinds = {"model": prototypes, "plain": head.means(graph), "described": head.add_descriptions(graph, prototypes)}
        return {kind: head.scores(graph, vectors) for kind, vectors in kinds.items()}

    for name, episodes in progress(protocols.items(), "scoring", unit="protocol"):
        graphs = batches(episodes, lambda episode: episode_graph(episode, np.arange(0), described), lookup)
        parts = list(map(scores_by_kind, graphs))
        found.chosen[name] = {kind: torch.cat([part[kind].argmax(1) for part in parts]).numpy() for kind in parts[0]}
    return found


def _described(model: ACNet, rows: pd.DataFrame) -> dict[str, int]:
    return description_rows(rows) if model.settings.encoder.descriptions else {}


def describe_routing(routing: dict) -> list[str]:
    lines = [
        f"Routing, {module.replace('_', ' ')}: {min(report['iterations'], key=int)} to "
        f"{max(report['iterations'], key=int)} iterations, {report['mean_iterations']:.1f} on average."
        for module, report in routing.items()
        if module != "answers"
    ]
    total = pd.DataFrame(routing["answers"]).sum(axis=1)
    return [
        *lines,
        f"Routing changed {total['changed']:,} of {total['queries']:,} answers of plain prototypes: "
        f"{total['mended']:,} from wrong to right, {total['spoiled']:,} from right to wrong.",
    ]


def _changes(plain: np.ndarray, routed: np.ndarray, truth: np.ndarray) -> dict[str, int]:
    changed = plain != routed
    masks = {"changed": changed, "mended": changed & (routed == truth), "spoiled": changed & (plain == truth)}
    return {"queries": len(truth)} | {name: int(mask.sum()) for name, mask in masks.items()}


def _iterations(parts: Sequence[Tensor]) -> dict:
    """How many instances took each number of iterations, their mean NAS curves, and some single curves."""
    curves = torch.cat(list(parts)).double()
    taken = curves.isfinite().sum(1)
    counts = taken.unique().tolist()
    shown = torch.linspace(0, len(curves) - 1, _CURVES_SHOWN).long().unique()
    return {
        "mean_iterations": taken.double().mean().item(),
        "iterations": {str(count): int((taken == count).sum()) for count in counts},
        "mean_agreement": {str(n): curves[taken == n, :n].mean(0).round(decimals=4).tolist() for n in counts},
        "agreement": [curves[at, : taken[at]].round(decimals=4).tolist() for at in shown],
    }
