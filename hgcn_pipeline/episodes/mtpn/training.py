"""MTPN's training: language modelling, episodes with both losses, the prototype generator, then the priors."""

from collections.abc import Callable
from itertools import cycle

import dgl
import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from graph_builders.episodes import prototype_graph
from hgcn_pipeline.episodes.caching import rows_key, train_cached, weights_key
from hgcn_pipeline.episodes.graphs import Lookup, labelled_batch, with_vectors
from hgcn_pipeline.episodes.mtpn.language_model import LanguageModel
from hgcn_pipeline.episodes.mtpn.model import MTPN
from hgcn_pipeline.episodes.mtpn.priors import graph_with_priors
from hgcn_pipeline.episodes.schedule import phase_of_steps
from hgcn_pipeline.training.checkpoint import PhaseRecord
from hgcn_pipeline.training.phase import Phase
from hgcn_pipeline.training.seeds import seed_everything
from stages.episodes import Episode, EpisodeSampler, sample_rows

_ALL_WAYS = 20
_SHOTS = (1, 2, 3, 5, 5, 5, 5, 10, 20)
_PRIOR_SHOTS = (1, 3, 5, 5, 10, 20, 50)
_SCALAR_LEARNING_RATE = 0.05
_EPISODES_IN_A_STEP = 12
_QUERIES_PER_CLASS = 16
_VALIDATION_EPISODES = 200


def fit(model: MTPN, rows: pd.DataFrame, seed: int) -> list[PhaseRecord]:
    """`rows` holds the splits `base` and `validation`, which may be empty."""
    base, held_out = (rows[rows["split"] == split] for split in ("base", "validation"))
    count = model.settings.episodes.texts
    sample, held_out = sample_rows(base, count), sample_rows(held_out, count // 4)
    records = _fit_language_model(model, base, seed)
    records += _fit_episodes(model, base if model.settings.episodes.tune_encoder else sample, seed)
    records += _fit_prototypes(model, sample, held_out, seed)
    return records + _fit_priors(model, base, sample, held_out, seed)


def _fit_language_model(model: MTPN, rows: pd.DataFrame, seed: int) -> list[PhaseRecord]:
    settings = model.settings
    if not (settings.language_model.steps and settings.encoder.tuned_layers and settings.reader.tokens == "contextual"):
        return []
    seed_everything(seed)
    module = LanguageModel(model.backbone)
    phase = module.phase(rows["text"].tolist(), settings.language_model)
    inputs = (rows_key(rows), settings.encoder, settings.language_model)
    return train_cached("language model", module, [phase], seed, *inputs)


def _fit_episodes(model: MTPN, rows: pd.DataFrame, seed: int) -> list[PhaseRecord]:
    settings, module = model.settings, _heads(model)
    if settings.episodes.tune_encoder:
        module.append(model.backbone)
    lookup = (live_lookup if settings.episodes.tune_encoder else _token_lookup)(model, rows)
    inputs = (rows_key(rows), settings.encoder, settings.reader, settings.losses, settings.episodes)
    generator = None if settings.prototypes.steps else settings.prototypes.generator
    phase = episode_phase(model, rows, lookup)
    return train_cached("episodes", module, [phase], seed, *inputs, generator, weights_key(model.backbone))


def _fit_prototypes(model: MTPN, rows: pd.DataFrame, held_out: pd.DataFrame, seed: int) -> list[PhaseRecord]:
    settings, seen = model.settings, pd.concat([rows, held_out])
    if not (settings.prototypes.steps and settings.losses.metric) or model.rival:
        return []
    phase = prototype_phase(model, rows, held_out, model.lookup(seen))
    earlier = nn.ModuleList([model.backbone, model.reader, model.auxiliary, model.metric, model.generator])
    inputs = (rows_key(seen), settings.reader, settings.prototypes, settings.episodes, weights_key(earlier))
    return train_cached("prototypes", nn.ModuleList([model.metric, model.generator]), [phase], seed, *inputs)


def _fit_priors(
    model: MTPN, base: pd.DataFrame, sample: pd.DataFrame, held_out: pd.DataFrame, seed: int
) -> list[PhaseRecord]:
    """On held-out texts, where there are enough: on its training texts the auxiliary classifier is overconfident."""
    if model.priors is None:
        return []
    rows = held_out if EpisodeSampler(held_out).tasks else sample
    lookup, counts = model.lookup(rows), base.groupby(["scale", "label"]).size()[model.outputs]
    model.priors.start_from(torch.tensor(counts.to_numpy()).float(), lookup(torch.tensor(rows.index.to_numpy())))
    settings = model.settings
    inputs = (rows_key(rows), settings.reader, settings.priors.steps, settings.episodes, weights_key(model))
    return train_cached("priors", model.priors, [prior_phase(model, rows, lookup)], seed, *inputs)


def _heads(model: MTPN) -> nn.ModuleList:
    """What the episodes with both losses train, beside the encoder."""
    if model.rival:
        return nn.ModuleList([model.reader, model.rival])
    generator = [] if model.settings.prototypes.steps else [model.generator]
    return nn.ModuleList([model.reader, model.auxiliary, model.metric, *generator])


def live_lookup(model: MTPN, rows: pd.DataFrame) -> Lookup:
    return lambda wanted: model.encode(rows.loc[wanted.numpy(), "text"].tolist())


def _token_lookup(model: MTPN, rows: pd.DataFrame) -> Lookup:
    tokens = dict(zip(rows.index, model.tokens_cached(rows["text"].tolist()), strict=True))
    return lambda wanted: model.reader([tokens[row] for row in wanted.tolist()]).cpu()


def episode_phase(model: MTPN, rows: pd.DataFrame, lookup: Lookup) -> Phase:
    """σ · auxiliary loss + τ · metric loss. Unless the generator trains here too, a prototype is a mean."""
    settings, sampler = model.settings.episodes, EpisodeSampler(rows)
    generator = None if model.settings.prototypes.steps else model.generator

    def draw() -> dgl.DGLGraph:
        shape = (_ALL_WAYS, settings.shots, settings.queries, settings.balanced)
        return labelled_batch([sampler.draw(*shape) for _ in range(settings.batch)], prototype_graph)

    def loss(graph: dgl.DGLGraph) -> Tensor:
        graph = with_vectors(graph, lookup)
        texts = [graph.nodes[kind].data for kind in ("support", "query")]
        truth = rows.loc[torch.cat([data["row"] for data in texts]).numpy(), ["scale", "label"]]
        classified = model.classify(torch.cat([data["vector"] for data in texts]), truth["scale"])
        auxiliary = cross_entropy(
            classified, torch.from_numpy(model.outputs.get_indexer(pd.MultiIndex.from_frame(truth)))
        )
        scores = model.rival(graph) if model.rival else model.metric(graph, generator)
        metric = cross_entropy(scores, graph.nodes["query"].data["answer"])
        return model.settings.auxiliary_weight * auxiliary + model.settings.losses.metric * metric

    groups: list[dict] = [{"params": list(_heads(model).parameters())}]
    if settings.tune_encoder:
        groups.append({"params": model.backbone.tuned_parameters(), "lr": settings.encoder_learning_rate})
    return phase_of_steps(
        settings.steps, 5, draw, name="episodes", loss=loss, learning_rate=settings.learning_rate, parameters=groups
    )


def prototype_phase(model: MTPN, rows: pd.DataFrame, held_out: pd.DataFrame, lookup: Lookup) -> Phase:
    """Learning what a few supports say about a task takes thousands of episodes, which cached vectors make cheap."""
    settings, sampler, balanced = model.settings.prototypes, EpisodeSampler(rows), model.settings.episodes.balanced

    def draw() -> dgl.DGLGraph:
        shape = (_ALL_WAYS, np.random.choice(_SHOTS), _QUERIES_PER_CLASS, balanced)
        return labelled_batch([sampler.draw(*shape) for _ in range(_EPISODES_IN_A_STEP)], prototype_graph)

    def loss(graph: dgl.DGLGraph) -> Tensor:
        return cross_entropy(
            model.metric(with_vectors(graph, lookup), model.generator), graph.nodes["query"].data["answer"]
        )

    return phase_of_steps(
        settings.steps,
        50,
        draw,
        name="prototypes",
        loss=loss,
        learning_rate=settings.learning_rate,
        parameters=[*model.metric.parameters(), *model.generator.parameters()],
        validate=_validation(EpisodeSampler(held_out), balanced, loss),
    )


def prior_phase(model: MTPN, rows: pd.DataFrame, lookup: Lookup) -> Phase:
    """A user's scale may be new, so half the episodes hide their own. A quarter have their task's skewed queries."""
    sampler = EpisodeSampler(rows.assign(task=rows["scale"]))  # a scale's tasks are pooled, to have many shots

    def episode(number: int) -> Episode:
        balanced = model.settings.episodes.balanced or number % 4 > 0
        return sampler.draw(_ALL_WAYS, np.random.choice(_PRIOR_SHOTS), _QUERIES_PER_CLASS, balanced)

    def draw() -> dgl.DGLGraph:
        hides = cycle([False, True, False, True, True, False])
        return labelled_batch(
            [episode(number) for number in range(_EPISODES_IN_A_STEP)],
            lambda drawn: graph_with_priors(drawn, model.scales, hidden=drawn.task if next(hides) else None),
        )

    def loss(graph: dgl.DGLGraph) -> Tensor:
        return cross_entropy(model(with_vectors(graph, lookup)), graph.nodes["query"].data["answer"])

    steps = model.settings.priors.steps
    return phase_of_steps(steps, 25, draw, name="priors", loss=loss, learning_rate=_SCALAR_LEARNING_RATE)


def _validation(
    sampler: EpisodeSampler, balanced: bool, loss: Callable[[dgl.DGLGraph], Tensor]
) -> Callable[[], float] | None:
    if not sampler.tasks:
        return None
    episodes = sampler.draw_seeded(_VALIDATION_EPISODES, _ALL_WAYS, 5, _QUERIES_PER_CLASS, 0, balanced)
    graph = labelled_batch(episodes, prototype_graph)
    return lambda: loss(graph).item()
