"""`hgcn ask` from the class names alone, with a real language model and with simulated ones.

The variants `85% right` and `100% right` are simulated. The real model's replies are cached.
"""

from dataclasses import dataclass
from functools import cache
from types import SimpleNamespace

import numpy as np

from benchmarks.corpora import rows_of
from benchmarks.harness import TEXT_CODE, Suite, Table, grid, show
from benchmarks.teachers import Cached, Simulated
from hgcn_pipeline import Project
from hgcn_pipeline.texts.asking.question import Question
from hgcn_pipeline.texts.asking.rounds import Asking
from hgcn_pipeline.texts.asking.teachers import Teacher

QUESTIONS = 200
REAL = "google/flan-t5-base"
CORPORA = [f"{name}:2000" for name in ("airline-sentiment", "huffpost", "emotion", "ucinews")]


@dataclass(frozen=True)
class StandIn(Teacher):
    model: Cached | Simulated

    def opened(self, device, stop):
        return SimpleNamespace(classify=self.model.classify, close=lambda: None)


@cache
def from_names(corpus):
    rows = rows_of(corpus)
    project = Project.from_texts(rows["text"], ids=rows["id"])
    project.add_classes(sorted(set(rows["label"])))
    return project.refit()


def measure(corpus, labels, variant, seed):
    rows, names = rows_of(corpus), from_names(corpus)
    model = Cached(variant) if variant == REAL else Simulated(rows, int(variant.partition("%")[0]) / 100, seed)
    asking = Asking(names._job, StandIn(variant, None, 1, model), QUESTIONS)
    asking.run(None, None, train=True)
    taught, sample = Project(asking.job), rows[:QUESTIONS]  # the rows are in random order
    drawn, random = rows.sample(QUESTIONS, random_state=seed), names.snapshot()
    random.label(dict(zip(drawn["id"], drawn["label"], strict=True)))

    def accuracy(project, seen):
        is_right = project.answers["label"].to_numpy() == rows["label"].to_numpy()
        return is_right[~rows["text"].isin(seen)].mean()

    question, asked = Question(dict.fromkeys(names.classes, ())), rows["text"][list(taught.labels.model_labelled)]
    replies = [model.classify(question, text).content for text in sample["text"]]
    return {
        "teacher": np.mean(sample["label"] == replies),
        "names": accuracy(names, asked),
        "run": accuracy(taught, asked),
        "random true labels": accuracy(random.refit(), drawn["text"]),
        "weight": taught.run.teachers.get(variant, 0),
    }


SUITE = Suite(
    measure,
    trials=[
        *grid(CORPORA, "names", REAL, seeds=[0]),
        *grid(CORPORA, "names", ["85% right", "100% right"], seeds=range(2)),
    ],
    tables={
        "real": Table(
            "corpus",
            {
                "flan-t5-base": "teacher",
                "Names alone": "names",
                "After `ask`": "run",
                "Its share": show("weight", ".2f"),
            },
            variant=REAL,
        ),
        "simulated": Table(
            "corpus",
            {
                "Teacher 85% right": show("run", variant="85% right"),
                "Teacher always right": show("run", variant="100% right"),
                "200 random true labels": show("random true labels", variant="85% right"),
            },
        ),
    },
    code=(*TEXT_CODE, "benchmarks/teachers.py"),
)
