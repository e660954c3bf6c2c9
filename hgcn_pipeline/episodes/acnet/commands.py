"""The relation between two entities, from a few examples: ACNet's task."""

from functools import partial

import numpy as np
import pandas as pd

from hgcn_pipeline.episodes.acnet.data import base_relations, draw_protocols, load_relations
from hgcn_pipeline.episodes.acnet.evaluation import describe_routing, evaluate
from hgcn_pipeline.episodes.acnet.model import ACNet, episode_graph
from hgcn_pipeline.episodes.acnet.predictor import RelationPredictor
from hgcn_pipeline.episodes.acnet.settings import RelationSettings
from hgcn_pipeline.episodes.acnet.training import fit
from hgcn_pipeline.episodes.artifacts import (
    Results,
    describe_scores,
    refuse_foreign_flags,
    write_episodes,
    write_run,
)
from hgcn_pipeline.requests import GraphRequest, PredictRequest, TrainRequest
from hgcn_pipeline.training.checkpoint import PhaseRecord
from stages.relations import description_rows


def build_graph(request: GraphRequest, settings: RelationSettings) -> str:
    data = load_relations(request, settings)
    relations, examples = base_relations(data.rows), data.rows[["id", "text", "head", "tail", "label"]]
    memory = np.arange(len(relations) if settings.routing.memory else 0)
    described = description_rows(data.rows) if settings.encoder.descriptions else {}
    texts = {"support": examples, "query": examples, "description": examples[["text", "label"]]}
    texts["memory"] = pd.DataFrame({"text": relations, "label": relations})
    build = partial(episode_graph, memory=memory, descriptions=described)
    protocols = draw_protocols(data.rows, settings.evaluation)
    return write_episodes(request, "relations", settings, data, protocols, build, texts)


def train(request: TrainRequest, settings: RelationSettings) -> str:
    refuse_foreign_flags(request)
    data = load_relations(request, settings)
    protocols = draw_protocols(data.rows, settings.evaluation)

    def train_once(model: ACNet, seed: int) -> tuple[list[PhaseRecord], Results]:
        return fit(model, data.rows, seed), evaluate(model, data.rows, protocols)

    results = write_run(request, settings, data, base_relations(data.rows), train_once)
    routing = describe_routing(results["routing"]) if "routing" in results else []
    return "\n".join([*describe_scores(results["protocols"]), *routing, f"Wrote {request.out}"])


def predict(request: PredictRequest) -> str:
    return RelationPredictor.predict_file(request)
