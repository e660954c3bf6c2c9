"""Which texts a language model is asked about, and which it is shown as examples."""

from dataclasses import replace
from itertools import chain, zip_longest

import numpy as np

from hgcn_pipeline.registry import COMMITTEE
from hgcn_pipeline.texts.asking.question import Question
from hgcn_pipeline.texts.job import Job
from hgcn_pipeline.texts.labels.label_set import GIVEN, Label, Origin, Use
from hgcn_pipeline.texts.model.teaching import learned_classes
from hgcn_pipeline.texts.review import suggest_rows
from hgcn_pipeline.texts.store.erasing import examples_quoting

_EXAMPLES_A_CLASS, _MOST_EXAMPLES, _DESCRIPTIONS_A_CLASS = 2, 12, 3
_VARIED_TEXTS = 100


def question_of(job: Job) -> Question:
    """A class's descriptions may quote texts of the corpus, and so of the audit."""
    labels, texts = job.labels, job.sthin.rows["text"]
    audited = np.flatnonzero(of_the_audit(job)).tolist()
    barred = set(examples_quoting(job.journal.changes, [*texts[audited], *(job.sthin.texts[doc] for doc in audited)]))
    classes = {
        name: [text for text in labels.declared.get(name, ()) if text not in barred][:_DESCRIPTIONS_A_CLASS]
        for name in learned_classes(labels, job.settings.labels)
    }
    given = labels.by_row(Use.TRAIN)
    return Question(classes, [(texts[doc], given[doc].classes) for doc in _example_docs(job)], job.multi_label)


def check_docs(job: Job, model: str) -> list[int]:
    """Texts with a person's label that the model has not seen, in random order. Its replies show how right it is."""
    groups, docs = job.sthin.repeat_groups, _labelled_docs(job)
    seen = [*_example_docs(job), *_replied(job, model)]
    return docs[~np.isin(groups[docs], groups[seen])].tolist()


def open_docs(job: Job, model: str) -> np.ndarray:
    """Those that nobody has labelled, that are not of the audit, and that this model was never asked about."""
    labels, groups = job.labels, job.sthin.repeat_groups
    disputed = np.flatnonzero(labels.ids.isin(labels.disputed))
    taken = [*labels.rows(*GIVEN), *disputed, *chain(*labels.asked.values()), *_replied(job, model)]
    return np.flatnonzero(~(np.isin(groups, groups[taken]) | of_the_audit(job) | job.sthin.is_empty))


def next_round(job: Job, model: str, count: int) -> list[int]:
    """As `suggest` would choose, had a person given the models' labels: varied texts first, then uncertain ones."""
    labels, is_open = job.labels, np.isin(np.arange(len(job.labels.ids)), open_docs(job, model))
    if not is_open.any():
        return []
    assert job.graph is not None
    by_id = {labels.ids[doc]: Label(names, Origin.MODEL) for doc, names in labels.model_labelled.items()}
    by_id |= {name: label for name, label in labels.by_id.items() if label.use in GIVEN}
    seen = replace(labels, by_id=by_id, disputed=set(labels.ids[~is_open]))
    if len(labels.asked.get(model, {}).keys() - labels.by_row(Use.TRAIN).keys()) < _VARIED_TEXTS:
        return suggest_rows(job.sthin, seen, None, count, job.seed)
    return suggest_rows(job.sthin, seen, job.graph.fitter.fit(labels, COMMITTEE, job.seed), count, job.seed)


def _example_docs(job: Job) -> list[int]:
    """The classes take turns."""
    given, by_class = job.labels.by_row(Use.TRAIN), dict[object, list[int]]()
    for doc in _labelled_docs(job).tolist():
        by_class.setdefault(given[doc].classes, []).append(doc)
    in_turns = chain(*zip_longest(*(docs[:_EXAMPLES_A_CLASS] for docs in by_class.values())))
    return [doc for doc in in_turns if doc is not None][:_MOST_EXAMPLES]


def _labelled_docs(job: Job) -> np.ndarray:
    """The undisputed training texts of the classes on offer, one of each group of duplicates, in random order."""
    labels, classes = job.labels, set(learned_classes(job.labels, job.settings.labels))
    is_barred = of_the_audit(job) | job.sthin.is_empty | labels.ids.isin(labels.disputed)
    docs = np.array([doc for doc, label in labels.by_row(Use.TRAIN).items() if classes >= set(label.classes)], int)
    docs = docs[~is_barred[docs]]
    return np.random.default_rng(job.seed).permutation(
        docs[np.unique(job.sthin.repeat_groups[docs], return_index=True)[1]]
    )


def of_the_audit(job: Job) -> np.ndarray:
    """Whether each doc was drawn for the audit, or is a near-duplicate of one that was."""
    assert job.graph_keys is not None
    draws, groups = job.labels.draws, job.sthin.repeat_groups
    drawn = [*np.flatnonzero(job.graph_keys.isin(list(job.state.audited))), *chain(*(draws.rows if draws else ()))]
    return np.isin(groups, groups[drawn])


def _replied(job: Job, model: str) -> list[int]:
    assert job.graph_keys is not None
    return np.flatnonzero(job.graph_keys.isin([key for name, key in job.state.replies if name == model])).tolist()
