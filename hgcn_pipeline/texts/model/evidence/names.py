"""Evidence from the classes' names and descriptions, which needs no label."""

import numpy as np

from hgcn_pipeline.texts.labels.supervision import Supervision
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.evidence.corpus import Corpus
from hgcn_pipeline.texts.model.evidence.examples import NO_DOC, Examples
from hgcn_pipeline.texts.model.evidence.linear import Head, voter
from hgcn_pipeline.texts.model.evidence.member import Evidence
from stages.rows import unit_rows
from stages.views import SMOOTHED_VIEWS


class Names:
    """The cosine of a text's smoothed views to each name's own, less what all names and all texts have in common."""

    def __init__(self, corpus: Corpus, supervision: Supervision) -> None:
        self._corpus, self._supervision = corpus, supervision
        texts = [template.format(name) for name in supervision.names for template in constants.TEMPLATES]
        classes = np.arange(len(supervision.classes)).repeat(len(constants.TEMPLATES))
        described = [each for each in supervision.descriptions if each[0] != supervision.names[each[1]]]
        vectors = corpus.described([*texts, *(text for text, _ in described)])
        weights = np.r_[np.full(len(texts), 1 / len(constants.TEMPLATES)), np.ones(len(described))]
        members = (np.r_[classes, [number for _, number in described]] == np.unique(classes)[:, None]) * weights
        self._heads: dict[str, Head] = {}
        for view in SMOOTHED_VIEWS:
            means = (members / members.sum(1, keepdims=True)).astype(np.float32) @ vectors[f"plain {view.key}"]
            directions, source = unit_rows(means - (means.mean(0) if len(means) > 1 else 0)).T, f"smoothed {view.key}"
            usual = corpus.weights @ corpus.sample.vectors[source] / corpus.weights.sum()
            self._heads[source] = {"weights": directions, "bias": -usual @ directions}
        vectors = corpus.sample.vectors
        self._scores = np.mean(
            [vectors[at] @ head["weights"] + head["bias"] for at, head in self._heads.items()], axis=0
        )

    def evidence(self, examples: Examples, log_prior: float) -> list[Evidence]:
        each, fits = log_prior - np.log(len(self._heads)), len(examples.weights)
        return [voter("names", at, [head] * fits, each, self._corpus, examples) for at, head in self._heads.items()]

    def added_to(self, examples: Examples) -> Examples:
        """Each description is an example. It does not read like a text, so it also finds texts that stand in for it."""
        corpus, (texts, classes) = self._corpus, zip(*self._supervision.descriptions, strict=True)
        labels = examples.weights[-1] @ examples.targets
        is_lacking = np.isin(np.arange(examples.classes), classes) & (labels < constants.ENOUGH_LABELS)
        # A name's few nearest texts may lie in one corner of its class, so its own meaning keeps half the say.
        found = corpus.described(texts)
        vectors = {source: unit_rows(found[source] + found[source.replace("smoothed", "plain")]) for source in found}
        weights = np.full(len(texts), constants.DESCRIPTION_WEIGHT)
        examples = examples.extended(np.full(len(texts), NO_DOC), vectors, np.array(classes), weights)
        if examples.multi_label:
            return examples
        is_open = (corpus.weights > 0) & ~np.isin(corpus.docs, self._supervision.rows)
        answers, margins = self._scores.argmax(1), np.diff(np.partition(self._scores, -2)[:, -2:]).ravel()
        chosen = [
            _spread_over(np.flatnonzero(is_open & (answers == number) & is_lacking[number]), margins, corpus.weights)
            for number in range(examples.classes)
        ]
        docs, sizes = corpus.docs[np.concatenate(chosen)], np.array(list(map(len, chosen)))
        weights = (constants.PSEUDO_LABELS_WORTH / (labels + 1) ** 2 / sizes.clip(1)).repeat(sizes)
        return examples.extended(docs, corpus.texts(docs).vectors, np.arange(examples.classes).repeat(sizes), weights)


def _spread_over(docs: np.ndarray, margins: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Evenly from the surest of `docs` to the less sure, without the doubtful. Duplicates count as one."""
    if not len(docs):
        return docs
    docs = docs[np.argsort(-margins[docs], kind="stable")]
    passed = weights[docs].cumsum()
    points = np.linspace(0, constants.PSEUDO_LABELS_FROM * passed[-1], constants.PSEUDO_LABELS)
    return docs[np.unique(passed.searchsorted(points))]
