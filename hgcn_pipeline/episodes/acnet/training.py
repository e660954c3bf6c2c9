"""ACNet's training: the base relations, their episodes (equation 19), then calibration on held-out relations."""

from collections.abc import Callable

import dgl
import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot

from hgcn_pipeline.episodes.acnet.encoder import base_stage
from hgcn_pipeline.episodes.acnet.model import ACNet, episode_graph
from hgcn_pipeline.episodes.caching import rows_key, train_cached, weights_key
from hgcn_pipeline.episodes.graphs import Lookup, labelled_batch, with_vectors
from hgcn_pipeline.episodes.schedule import phase_of_steps
from hgcn_pipeline.training.checkpoint import PhaseRecord
from hgcn_pipeline.training.phase import Phase
from stages.episodes import Episode, EpisodeSampler, sample_rows
from stages.relations import class_wordings, description_rows, marked_examples

_SCALAR_LEARNING_RATE = 0.03
_VALIDATION_TEXTS = 1200
_VALIDATION_EPISODES = 20
_CACHED_STEPS_IN_AN_EPOCH = 25


def fit(model: ACNet, rows: pd.DataFrame, seed: int) -> list[PhaseRecord]:
    """`rows` holds the splits `base`, `validation` (perhaps empty) and `description`."""
    settings = model.settings
    base, held_out, descriptions = (rows[rows["split"] == split] for split in ("base", "validation", "description"))
    inputs = (rows_key(base), settings.encoder, settings.base)
    records = train_cached("relation encoder", model.encoder, [base_phase(model, base)], seed, *inputs)

    sample, held_out = sample_rows(base, settings.episodes.texts), sample_rows(held_out, _VALIDATION_TEXTS)
    model.head.start_from(model.encoder.memory.cpu(), model.encode_cached(sample))
    head_inputs = (
        *inputs,
        rows_key(rows),
        settings.space,
        settings.routing,
        settings.episodes,
        weights_key(model.encoder),
    )
    if settings.episodes.tune_encoder:
        phase = episode_phase(model, base, descriptions, live_lookup(model, rows))
        records += train_cached("relation episodes", model, [phase], seed, *head_inputs)
        if not (settings.episodes.calibration_steps or model.none_of_these):
            return records
    lookup, phases = model.lookup(pd.concat([sample, held_out, descriptions])), []
    if not settings.episodes.tune_encoder:
        phases.append(episode_phase(model, sample, descriptions, lookup, _validation(model, held_out, lookup)))
    if len(held_out) and not model.rival:
        phases.append(calibration_phase(model, held_out, descriptions, lookup))
    records += train_cached("relation head", model.rival or model.head, phases, seed, *head_inputs)
    if model.none_of_these and (sampler := EpisodeSampler(held_out)).tasks:
        model.none_of_these.fit(sampler, lookup, settings.open_set.episodes, seed)
    return records


def live_lookup(model: ACNet, rows: pd.DataFrame) -> Lookup:
    return lambda wanted: model.head.space(model.encode(rows.loc[wanted.numpy()]))


def base_phase(model: ACNet, base: pd.DataFrame) -> Phase:
    relations, wordings = base.groupby("label"), class_wordings(base)
    examples = [marked_examples(relations.get_group(label)) for label in model.base_relations]
    return base_stage(model.encoder, examples, [wordings[label] for label in model.base_relations], model.settings.base)


def episode_phase(
    model: ACNet,
    rows: pd.DataFrame,
    descriptions: pd.DataFrame,
    lookup: Lookup,
    validate: Callable[[], float] | None = None,
) -> Phase:
    settings, head = model.settings.episodes, model.head
    matrices = [head.memory, *head.over_memory.parameters(), *head.over_supports.parameters()]
    groups = [{"params": matrices}, {"params": list(head.scalars.values()), "lr": 10 * settings.learning_rate}]
    if model.rival:
        groups = [{"params": list(model.rival.parameters())}]
    if settings.tune_encoder:
        groups.append({"params": model.encoder.backbone.tuned_parameters(), "lr": model.settings.base.learning_rate})
    return phase_of_steps(
        settings.steps,
        5 if settings.tune_encoder else _CACHED_STEPS_IN_AN_EPOCH,
        _episode_drawer(model, rows, descriptions),
        name="episodes",
        loss=lambda graph: cross_entropy(model(with_vectors(graph, lookup)), graph.nodes["query"].data["answer"]),
        learning_rate=settings.learning_rate,
        parameters=groups,
        validate=validate,
    )


def calibration_phase(model: ACNet, held_out: pd.DataFrame, descriptions: pd.DataFrame, lookup: Lookup) -> Phase:
    """Fit the scalar weights on held-out relations: on the base relations, the encoder is overconfident."""
    head = model.head

    def loss(graph: dgl.DGLGraph) -> Tensor:
        graph = with_vectors(graph, lookup)
        prototypes, answers = head.induce(graph), graph.nodes["query"].data["answer"]
        closed = cross_entropy(head.scores(graph, prototypes), answers)
        return closed + _open_set_loss(head.open_scores(graph, prototypes), answers)

    return phase_of_steps(
        model.settings.episodes.calibration_steps,
        _CACHED_STEPS_IN_AN_EPOCH,
        _episode_drawer(model, held_out, descriptions),
        name="calibration",
        loss=loss,
        learning_rate=_SCALAR_LEARNING_RATE,
        parameters=list(head.scalars.values()),
    )


def _open_set_loss(offered: Tensor, answers: Tensor) -> Tensor:
    """Each query is asked twice: with its own class on offer, and without it, when "none" is right."""
    none = torch.full_like(answers, offered.shape[1] - 1)
    withheld = offered.masked_fill(one_hot(answers, offered.shape[1]).bool(), -torch.inf)
    return (cross_entropy(offered, answers) + cross_entropy(withheld, none)) / 2


def _episode_drawer(model: ACNet, rows: pd.DataFrame, descriptions: pd.DataFrame) -> Callable[[], dgl.DGLGraph]:
    settings, sampler, described = model.settings.episodes, EpisodeSampler(rows), description_rows(descriptions)

    def build(episode: Episode) -> dgl.DGLGraph:
        return episode_graph(episode, _visible_memory(model, episode), described if np.random.rand() < 0.5 else {})

    def draw() -> dgl.DGLGraph:
        shots = np.random.choice([1, np.random.randint(1, settings.shots + 1), settings.shots], settings.batch)
        return labelled_batch([sampler.draw(settings.ways, count, queries=1) for count in shots], build)

    return draw


def _visible_memory(model: ACNet, episode: Episode) -> np.ndarray:
    hidden = episode.labels if model.settings.episodes.hide_own_memory else ()
    return np.array([slot for slot, label in enumerate(model.base_relations) if label not in hidden], dtype=np.int64)


def _validation(model: ACNet, held_out: pd.DataFrame, lookup: Lookup) -> Callable[[], float] | None:
    if not len(held_out):
        return None
    settings, sampler = model.settings.episodes, EpisodeSampler(held_out)
    episodes = [
        episode
        for shots in (1, settings.shots)
        for episode in sampler.draw_seeded(_VALIDATION_EPISODES, settings.ways, shots, queries=3, seed=0)
    ]
    graph = labelled_batch(episodes, lambda episode: episode_graph(episode, _visible_memory(model, episode), {}))
    return lambda: cross_entropy(model(with_vectors(graph, lookup)), graph.nodes["query"].data["answer"]).item()
