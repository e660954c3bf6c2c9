"""The default model without each of its parts and constants, on the labels where that one should matter.

These are development corpora, and no encoder is tuned.
"""

from functools import cache, partial
from unittest.mock import patch

import numpy as np

from benchmarks.harness import Suite, Table, grid, show
from benchmarks.text_runs import figures, fit
from hgcn_pipeline.texts.model import class_sizes, constants
from hgcn_pipeline.texts.model.evidence import linear
from hgcn_pipeline.texts.model.network import hgcn_rn

CORPORA = ["trec", "atis", "huffpost", "airline:4000", "airline-sentiment:3000", "snippets:4000", "banking77:5000"]


def without_voters(word):
    def others(*arguments):
        return (each for each in linear.linear_evidence(*arguments) if word not in each.member.name)

    return partial(patch.object, hgcn_rn, "linear_evidence", others)


def with_constants(**values):
    return partial(patch.dict, vars(constants), values)


def replaced(module, name, function):
    return partial(patch.object, module, name, function)


COMMITTEE = {
    "even 10": {
        "No self-training": without_voters("self-trained"),
        "No smoothed views": without_voters("smoothed"),
        "No plain views": without_voters("plain"),
        "No kernel": without_voters("kernel"),
        "Self-training: two rounds": with_constants(SELF_TRAINING_ROUNDS=2),
        "Self-training: no anchor": with_constants(ANCHOR=1),
        "Self-training: no class priors": with_constants(SELF_TRAINING_MARGIN=1e9),
        "Self-training: no covariance": with_constants(SELF_TRAINING_SHRINKAGE=1),
        "Attention: not held near its prior": with_constants(INERTIA=0),
        "Attention: not trained": with_constants(WEIGHING_STEPS=1, WEIGHING_RATE=1e-9),
        "Class priors: uniform": replaced(hgcn_rn, "class_shares", lambda answers, *_: np.copy(answers.even)),
        "Class priors: not strengthened": with_constants(SKEW_POWER=0),
    },
    "1 to 3": {
        "Attention: no prior": with_constants(SMOOTHED_PRIOR=0, SELF_TRAINED_PRIOR=0),
        "Class means: not shrunk": replaced(linear, "_reliability", lambda *_: 1),
        "Confidence: not set by agreement": replaced(hgcn_rn, "expected_margin", lambda *_: 1.5),
    },
    "even 10, 10% wrong": {"Confidence: no label noise": with_constants(LABEL_NOISE=-20, NOISE_SPREAD=0)},
    "random 10": {
        "Class priors: none from the labels": replaced(class_sizes, "_look_random", lambda *_: False),
        "Class priors: the label counts alone": with_constants(CORPUS_WORTH=0),
    },
    "even 1": {"Class priors: not shrunk": with_constants(CHANCE_SKEW=0)},
    "random 2": {"Class priors: label counts not shrunk": replaced(class_sizes, "_steadied", lambda counts: counts)},
    "names": {
        "Names: in no sentence": with_constants(TEMPLATES=("{}",)),
        "Names: no pseudo-labels": with_constants(ENOUGH_LABELS=0),
        "Names: no vote of their own": with_constants(NAMES_SHARE=1e-6),
        "Names: worth one label": with_constants(DESCRIPTION_WEIGHT=1),
    },
}
SLOW = {"With topics and entities": ["doc", "topic", "entity"], "With words too": ["doc", "topic", "entity", "word"]}


@cache
def whole(corpus, labels, seed):
    return figures(*fit(corpus, labels, seed, model="committee"))


def measure(corpus, labels, variant, seed):
    if variant in SLOW:
        found = figures(*fit(corpus, labels, seed, changes={"model.reads": SLOW[variant], "training.tuning": "never"}))
    else:
        with COMMITTEE[labels][variant]():
            found = figures(*fit(corpus, labels, seed, model="committee"))
    return {name: found[name] - whole(corpus, labels, seed)[name] for name in ("accuracy", "calibration_error")}


def changes(trials):
    """Over the corpora, each as the mean of its seeds."""
    by_corpus = trials.groupby(["labels", "variant", "corpus"], sort=False)[["accuracy", "calibration_error"]].mean()
    summary = by_corpus.groupby(["labels", "variant"], sort=False).agg(
        mean=("accuracy", "mean"),
        worst=("accuracy", "min"),
        best=("accuracy", "max"),
        ece=("calibration_error", "mean"),
    )
    columns = {"Mean": "mean", "Lowest": "worst", "Highest": "best", "ECE": "ece"}
    return Table(["variant", "labels"], columns, **show(form="+.1%"))(summary.reset_index())


VARIANTS = [*COMMITTEE.items(), ("even 10", SLOW)]
SUITE = Suite(
    measure,
    trials=[
        trial
        for corpus in CORPORA
        for labels, variants in VARIANTS
        for trial in grid(corpus, labels, variants, range(1 if labels == "names" else 3))
    ],
    tables={"parts": changes},
)
