"""Fitting a job's model, and keeping its answers as a version."""

from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hgcn_pipeline.predictions import DECIMALS
from hgcn_pipeline.registry import COMMITTEE, NETWORK, find_model
from hgcn_pipeline.texts import review
from hgcn_pipeline.texts.job import Fit, Job
from hgcn_pipeline.texts.labels.cells import warn_of_doubtful_classes
from hgcn_pipeline.texts.labels.label_set import LabelSet, Origin, Use
from hgcn_pipeline.texts.labels.repeats import warn_of_conflicts
from hgcn_pipeline.texts.labels.splits import draw_shots
from hgcn_pipeline.texts.model.answers import own_answers
from hgcn_pipeline.texts.model.fitting import check_model
from hgcn_pipeline.texts.model.teaching import learned_classes
from hgcn_pipeline.texts.store.changes import Change, Kind
from hgcn_pipeline.texts.store.editing import shots_change
from hgcn_pipeline.texts.store.versions import version_change
from stages.errors import InputError, counted
from stages.tables.label_columns import label_advice


def trained(job: Job, model: str, shots: int | None = None, runs: int = 1) -> Job:
    if find_model(model).task != "texts":
        raise InputError(f"{model} learns from episodes. Train it with `hgcn train`, and use FewShotClassifier.")
    check_model(model, job.settings)
    seeds, texts = range(job.seed, job.seed + max(1, runs)), job.state.rows.table["text"]
    first = job if shots is None else _with_shots(job, shots, seeds[0])
    try:
        learned_classes(first.all_labels, job.settings.labels)  # to fail before the long stages
    except InputError as error:
        raise InputError(f"{error}{'' if job.state.votes else label_advice(job.state.rows.table)}") from None
    warn_of_conflicts(job.all_labels, texts)
    warn_of_doubtful_classes(dict.fromkeys(job.state.declared, 0) | dict(job.all_labels.sizes(*Use)))
    whole = model not in (COMMITTEE, NETWORK)  # other models may not answer the texts outside a sample
    first = first.with_graph(whole=whole)
    if first.sthin.is_overruled_by(first.labels.cells(Use.TRAIN).tolist()):
        first = first.with_graph(whole=whole, anew=True)
    assert first.graph is not None
    fits, trials = [], list[dict[str, Any]]()
    with ExitStack() as checkpoints:
        for seed in seeds:
            labels: LabelSet = first.labels
            if shots is not None and seed != seeds[0]:
                labels = replace(_with_shots(job, shots, seed), graph=first.graph).labels
            fits.append(run := first.graph.fitter.fit(labels, model, seed, checkpoints))
            trials.append(review.trial_metrics(run, labels))
            del fits[1:]
    return replace(first, fit=Fit(fits[0], first.journal.renames, first.lesson, trials))


def up_to_date(job: Job) -> Job:
    """With a graph of its rows. If that had to be built, any model is fitted again."""
    return job if job.graph_keys is not None else caught_up(job)


def caught_up(job: Job) -> Job:
    """With any model fitted again, if there is anything new for it."""
    if job.fit and job.fit.may_fit_again and job.learnable_classes and not job.is_current:
        return with_version(trained(job, job.fit.run.model_name))
    return job.with_graph()


def cross_validated(job: Job) -> Job:
    model = job.fitted.model_name
    assert job.fit and job.graph
    if not job.fit.may_fit_again:
        raise InputError(f"A run never makes us import the code that it names. Train {model} first.")
    estimate = review.cross_validate(job.graph.fitter, job.labels, model, job.seed)
    return replace(job, fit=replace(job.fit, estimate=estimate))


def with_model_of(job: Job, fitted: Job | None) -> Job:
    """`fitted` began as a copy of `job`, which may have taken more labels since."""
    if fitted is None:
        return replace(job, fit=None, had_model=job.has_had_a_model)
    tokens = {change.token for change in job.journal.changes}
    versions = [change for change in fitted.journal.live(Kind.VERSION) if change.token not in tokens]
    job = job.with_journal(job.journal.plus(*versions))
    return replace(job, graph=fitted.graph, fit=fitted.fit, sample_size=fitted.sample_size)


def with_version(job: Job) -> Job:
    """The model's answers become a version in the history, unless the latest one has them."""
    change, versions = version_of(job), job.journal.live(Kind.VERSION)
    is_kept = versions and (versions[-1].answers, versions[-1].summary) == (change.answers, change.summary)
    return job if is_kept else job.after(change)


def version_of(job: Job) -> Change:
    run = job.fitted
    own = own_answers(run)
    answers = pd.DataFrame({"label": own.labels, "confidence": own.confidences.round(DECIMALS)}, job.graph_keys)
    labels = int(np.count_nonzero(run.given))
    details = {"model": run.model_name, "preset": job.settings.preset, "classes": run.classes, "labels": labels}
    asked = f", {counted(len(job.labels.model_labelled), 'model-labelled text')}" * any(run.teachers.values())
    summary = f"Trained {run.model_name} on {counted(labels, 'label')}{asked} and {counted(len(answers), 'text')}"
    return version_change(job.journal, answers.astype({"label": "str"}), summary, details, job.annotator)


def _with_shots(job: Job, shots: int, seed: int) -> Job:
    kept = (Origin.SHEET, Origin.PYTHON, Origin.PAGE) if job.dataset else ()
    drawn = draw_shots(job.all_labels, job.state.rows.table["text"], shots, seed, kept)
    return job.after(shots_change(drawn, job.state.rows.order, shots, job.annotator))
