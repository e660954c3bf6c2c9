"""One fit: from a graph and its labels to a run."""

from contextlib import ExitStack
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np
import pandas as pd

from graph_builders.sthin.stored import Sthin
from hgcn_pipeline.registry import COMMITTEE, MODELS, NETWORK, find_model
from hgcn_pipeline.texts.labels.label_set import LabelSet, Use
from hgcn_pipeline.texts.labels.splits import validation_rows
from hgcn_pipeline.texts.labels.supervision import Supervision
from hgcn_pipeline.texts.model.catch_all import CatchAll
from hgcn_pipeline.texts.model.class_sizes import threshold_for
from hgcn_pipeline.texts.model.evidence.corpus import Corpus
from hgcn_pipeline.texts.model.giveaways import warn_of_giveaways
from hgcn_pipeline.texts.model.run import Learner, TextRun
from hgcn_pipeline.texts.model.teaching import catch_all_name, supervision_of
from hgcn_pipeline.texts.settings import TextSettings
from stages.corpus import UNLABELLED
from stages.errors import InputError
from stages.progress import log


class Fitter:
    """Fits any model on one graph, and keeps between fits what does not depend on the labels."""

    def __init__(self, sthin: Sthin, settings: TextSettings) -> None:
        self.sthin, self.settings = sthin, settings

    def fit(self, labels: LabelSet, model_name: str, seed: int = 0, checkpoints: ExitStack | None = None) -> TextRun:
        """It sees `TRAIN` labels and language models'. A checkpoint is kept until `checkpoints` closes."""
        check_model(model_name, self.settings)
        sthin, settings = self.sthin, self.settings
        supervision, given = supervision_of(labels, sthin, settings.labels), labels.cells(Use.TRAIN)
        validates, held_out, teachers = np.zeros(len(given), bool), None, dict[str, float]()
        learner: Learner
        # Both import torch, which opening a run does not need.
        if model_name == COMMITTEE or (
            settings.training.self_training and find_model(model_name).path == MODELS[NETWORK].path
        ):
            from hgcn_pipeline.texts.model.model_labels import fit_with_model_labels
            from hgcn_pipeline.texts.model.network.hgcn_rn import Fitted, HgcnRn

            def fit_on(examples: Supervision, slow: bool) -> Fitted:
                return HgcnRn(self._corpus, examples, settings, seed).fit(slow=slow, checkpoints=checkpoints)

            warn_of_giveaways(sthin, supervision)
            slow = model_name != COMMITTEE
            if labels.asked:
                fitted, teachers = fit_with_model_labels(supervision, labels.asked, sthin.repeat_groups, fit_on, slow)
            else:
                fitted = fit_on(supervision, slow)
            learner, probabilities, history = fitted.learner, fitted.probabilities, fitted.history
            rows = np.flatnonzero(given != UNLABELLED)
            held_out = np.full((len(rows), len(supervision.classes)), np.nan, np.float32)
            held_out[rows.searchsorted(supervision.rows)] = fitted.held_out
            supervision = fitted.supervision
        else:
            from hgcn_pipeline.texts.model.torch_learner import fit_model

            if sthin.links and model_name in MODELS:
                log.warning(
                    "Only the committee and hgcn-rn with an encoder read linked columns, so %s does without.",
                    model_name,
                )
            if labels.asked:
                log.warning(
                    "%s can't weigh a language model's labels with these settings, and does without.", model_name
                )
            validates[supervision.rows] = self._validation_rows(supervision, given, seed)
            learner = model = fit_model(
                model_name,
                sthin,
                supervision,
                settings,
                validates=validates[supervision.rows],
                seed=seed,
                keep_checkpoint=checkpoints,
            )
            probabilities, history = model.of_corpus, model.history

        threshold, catch_all = None, None
        if labels.multi_label:
            weights = self._corpus.counted_once(supervision)
            threshold = threshold_for(
                probabilities[self._corpus.docs], self._corpus.weights, supervision.targets, weights
            )
        elif sthin.encoders:
            catch_all = CatchAll.fit(self._corpus, supervision, probabilities)
        other = catch_all and catch_all_name(labels, settings.labels)
        run = TextRun(
            sthin=sthin,
            settings=settings,
            model_name=model_name,
            learner=lambda: learner,
            seed=seed,
            classes=[*supervision.classes, other] if other else supervision.classes,
            trained_on=pd.DataFrame({"given": given, "validates": validates}),
            probabilities=probabilities,
            threshold=threshold,
            held_out=held_out,
            catch_all=catch_all,
            descriptions=supervision.descriptions,
            teachers=teachers,
            history=list(map(asdict, history)) if model_name != COMMITTEE else [],
        )
        return replace(run, probabilities=run.with_other(probabilities, sthin.features))

    @cached_property
    def _corpus(self) -> Corpus:
        return Corpus(self.sthin)

    def _validation_rows(self, supervision: Supervision, given: np.ndarray, seed: int) -> np.ndarray:
        share, rows = self.settings.labels.validation, supervision.rows
        validates = validation_rows(self.sthin.repeat_groups[rows], given[rows], share, seed)
        if share and not validates.any():
            log.warning(
                "There are too few labels to hold any out, so there is no validation score and no early stopping."
            )
        return validates


def check_model(model_name: str, settings: TextSettings) -> None:
    if model_name == COMMITTEE and settings.encoder.name == "none":
        raise InputError("The committee needs an encoder. Use the default or the quick preset, or train hgcn-rn.")
