"""The default HGCN-RN: gather the evidence, weigh it, and correct for the classes' sizes.

The committee is the same without the slow members: words, topics, entities and the tuned encoder.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch

from hgcn_pipeline.texts.labels.supervision import Supervision
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.blend import Blend
from hgcn_pipeline.texts.model.class_sizes import CorpusAnswers, class_shares
from hgcn_pipeline.texts.model.ensemble import Ensemble
from hgcn_pipeline.texts.model.evidence.corpus import Corpus, Texts
from hgcn_pipeline.texts.model.evidence.examples import Examples
from hgcn_pipeline.texts.model.evidence.linear import linear_evidence
from hgcn_pipeline.texts.model.evidence.member import Evidence
from hgcn_pipeline.texts.model.evidence.messages import message_evidence
from hgcn_pipeline.texts.model.evidence.names import Names
from hgcn_pipeline.texts.model.network.agreement import expected_margin
from hgcn_pipeline.texts.model.network.tuning import Tuning
from hgcn_pipeline.texts.model.network.weighing import Weighing
from hgcn_pipeline.texts.model.network.words import WordTraining
from hgcn_pipeline.texts.model.probabilities import as_probabilities
from hgcn_pipeline.texts.settings import TextSettings
from hgcn_pipeline.training.checkpoint import PhaseRecord, checkpoint_file
from hgcn_pipeline.training.seeds import random_state_kept
from hgcn_pipeline.training.trainer import Trainer
from stages.cache import fingerprint
from stages.progress import log

_ON_EVERY_VIEW = ("discriminant", "close ridge", "loose ridge")


@dataclass(frozen=True)
class Fitted:
    learner: Ensemble | Blend
    probabilities: np.ndarray
    """(docs, classes)."""
    held_out: np.ndarray
    """(labelled rows, classes): the fast members' cross-validated probabilities, NaN for a row never held out."""
    history: list[PhaseRecord]
    supervision: Supervision


class HgcnRn:
    """One fit."""

    def __init__(self, corpus: Corpus, supervision: Supervision, settings: TextSettings, seed: int) -> None:
        self._corpus, self._supervision, self._settings, self._seed = corpus, supervision, settings, seed
        self._examples, self._history = Examples.of(corpus, supervision), list[PhaseRecord]()
        self._names = Names(corpus, supervision) if supervision.descriptions else None
        if self._names:
            self._examples = self._names.added_to(self._examples)

    def fit(self, *, slow: bool, checkpoints: ExitStack | None = None) -> Fitted:
        """A checkpoint of the tuning is kept until `checkpoints` closes."""
        sthin, model, examples = self._corpus.sthin, self._settings.model, self._examples
        gates = dict.fromkeys(sthin.links, "link") | {
            name: name for name in ("topic", "entity") if slow and name in model.reads
        }
        with random_state_kept():
            evidence = list(self._voters)
            weighing = self._weighed(evidence)
            if gates:
                evidence += message_evidence(self._corpus, examples, gates, self._answers_by_fit(evidence, weighing))
            if slow and self._reads_words():
                words = WordTraining(sthin, examples, model.node_attention)
                self._history += Trainer(words, seed=self._seed).fit(words.phases())
                evidence.append(words.evidence())
            if slow or gates:
                weighing = self._weighed(evidence)
            held_out = self._held_out(evidence, weighing)
            if slow and self._tunes(weighing) and (tuned := self._tuned(evidence, checkpoints)):
                weighing = self._weighed(evidence := [*evidence, tuned])
        return self._finished(evidence, weighing, held_out)

    @cached_property
    def _margin(self) -> float:
        return expected_margin(self._voters, constants.WITH_NAMES_POWER if self._names else constants.AGREEMENT_POWER)

    @cached_property
    def _voters(self) -> list[Evidence]:
        voters = list(linear_evidence(self._corpus, self._examples))
        if self._names:
            odds = constants.NAMES_SHARE / (1 - constants.NAMES_SHARE)
            voters += self._names.evidence(
                self._examples, np.log(odds * sum(np.exp(each.log_prior) for each in voters))
            )
        reads_docs = "doc" in self._settings.model.reads
        return [each for each in voters if reads_docs or not each.member.reads.startswith("smoothed")]

    def _reads_words(self) -> bool:
        model = self._settings.model
        has_words = "word" in model.reads and "word" in self._corpus.sthin.features
        return has_words and model.direct_scores and bool(self._examples.judges.any())

    def _weighed(self, evidence: Sequence[Evidence]) -> Weighing:
        model = self._settings.model
        removal_rate = model.removal_rate * any(each.receivers is not None for each in evidence)
        weighing = Weighing(evidence, self._examples, self._margin, removal_rate, model.type_attention)
        self._history += Trainer(weighing, seed=self._seed).fit(weighing.phases())
        return weighing

    def _answers_by_fit(self, voters: Sequence[Evidence], weighing: Weighing) -> Iterator[np.ndarray]:
        """What the docs send to their nodes. A held-out label has no part in the answers that come back to it."""
        for fit in range(len(self._examples.weights)):
            ensemble = replace(self._ensemble(voters, weighing), members=[each.fits[fit] for each in voters])
            scores = np.vstack([ensemble.first_scores(texts) for texts in self._corpus.shards()])
            yield as_probabilities(scores + self._bias(scores, weighing), self._examples.multi_label)

    def _tunes(self, weighing: Weighing) -> bool:
        wish, targets = self._settings.training.tuning, self._supervision.targets
        if wish == "never" or not self._settings.model.direct_scores or not self._examples.judges.any():
            return False
        is_enough = (
            len(targets) >= constants.FEWEST_TO_TUNE
            and targets.sum() >= constants.FEWEST_A_CLASS_TO_TUNE * targets.shape[1]
        )
        is_enough &= len(self._corpus.docs) >= constants.FEWEST_TEXTS_TO_TUNE
        return wish == "always" or (is_enough and self._wording_decides(weighing))

    @staticmethod
    def _wording_decides(weighing: Weighing) -> bool:
        """Whether a text's own form may tell its class as well as its neighbours do. Only then does tuning pay."""
        alike = {each: loss for each, loss in weighing.losses_alone().items() if each.name.startswith(_ON_EVERY_VIEW)}
        own, neighbours = (
            min((loss for each, loss in alike.items() if each.reads.startswith(view)), default=np.inf)
            for view in ("plain form", "smoothed")
        )
        return own < neighbours + constants.NATS_AGAINST_TUNING

    def _tuned(self, evidence: Sequence[Evidence], checkpoints: ExitStack | None) -> Evidence | None:
        sthin, examples = self._corpus.sthin, self._examples
        tuning = Tuning(sthin, examples)
        if sum(weight.numel() for weight in tuning.parameters()) > constants.MOST_TUNED_WEIGHTS:
            log.info("%s is too large to be tuned.", sthin.encoders[0].name)
            return None

        def earns_its_place(trial: Evidence) -> bool:
            return bool(self._weighed([*evidence, trial]).weights()[-1] >= constants.LEAST_TUNED_WEIGHT)

        key = fingerprint(
            sthin.manifest["inputs"], examples.docs, examples.targets, examples.weights, self._settings, self._seed
        )
        with ExitStack() as own:
            path, seconds = (
                (checkpoints or own).enter_context(checkpoint_file(key)),
                self._settings.training.checkpoint_seconds,
            )
            phases = Trainer(tuning, seed=self._seed, checkpoint=path, checkpoint_seconds=seconds).fit(
                tuning.phases(earns_its_place)
            )
        self._history += phases
        return tuning.evidence() if len(phases) > 1 else None

    def _held_out(self, evidence: Sequence[Evidence], weighing: Weighing) -> np.ndarray:
        """Of the members that every fold has: the voters."""
        scores = np.full(self._supervision.targets.shape, np.nan, np.float32)
        weighted = zip(evidence, weighing.weights(), strict=True)
        scores[self._examples.held_rows] = sum(weight * each.held_out for each, weight in weighted if each.gate is None)
        return scores

    def _ensemble(self, evidence: Sequence[Evidence], weighing: Weighing) -> Ensemble:
        return Ensemble(
            sthin=self._corpus.sthin,
            multi_label=self._examples.multi_label,
            members=[each.member for each in evidence],
            weights=weighing.weights(),
            bias=np.zeros(self._examples.classes, np.float32),
            centres=self._corpus.centres,
        )

    def _bias(self, scores: np.ndarray, weighing: Weighing) -> np.ndarray:
        """The correction for class sizes, for these scores of all docs."""
        corpus, examples = self._corpus, self._examples
        if examples.multi_label:
            return weighing.bias(torch.tensor(examples.log_shares(examples.weights[-1]))).detach().numpy()
        answers = CorpusAnswers(scores[corpus.docs], corpus.weights)
        return answers.shift_to(class_shares(answers, self._supervision, examples.weights[-1]))

    def _finished(self, evidence: Sequence[Evidence], weighing: Weighing, held_out: np.ndarray) -> Fitted:
        corpus, ensemble = self._corpus, self._ensemble(evidence, weighing)
        scores = np.vstack([ensemble.first_scores(texts) for texts in corpus.shards()])
        ensemble = replace(ensemble, bias=self._bias(scores, weighing))
        held_out = as_probabilities(held_out + ensemble.bias, ensemble.multi_label)
        if evidence[-1].gate == "tuned":
            doubts = ensemble.doubts(scores)
            order = np.argsort(-doubts, kind="stable")
            is_too_many = (
                np.array(list(map(len, corpus.sthin.texts)))[order].cumsum() > constants.MOST_CHARACTERS_REREAD
            )
            ensemble = replace(
                ensemble, least_doubt=max([constants.LEAST_DOUBT, *doubts[order][is_too_many][:1].tolist()])
            )
            scores = ensemble.reread(scores, Texts(corpus.sthin, {}, np.arange(len(scores))))
            ensemble = replace(ensemble, bias=self._bias(scores, weighing))
        probabilities = as_probabilities(scores + ensemble.bias, ensemble.multi_label).astype(np.float32, copy=False)
        return Fitted(ensemble, probabilities, held_out, self._history, self._supervision)
