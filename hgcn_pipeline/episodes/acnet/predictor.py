"""ACNet on a user's own examples."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from hgcn_pipeline.episodes.acnet.model import ACNet
from hgcn_pipeline.episodes.acnet.scorer import Scorer, can_reject, with_queries
from hgcn_pipeline.episodes.predicting import Asked, Predictor, chunks
from hgcn_pipeline.episodes.support_checks import warn_if_inseparable
from stages.errors import InputError
from stages.progress import log
from stages.relations import ENTITIES, OPTIONAL_COLUMNS, description_rows, locate_entities, with_descriptions


class RelationPredictor(Predictor):
    required, optional = ENTITIES, OPTIONAL_COLUMNS
    checked = staticmethod(locate_entities)

    @torch.no_grad()
    def __init__(self, model: ACNet, supports: pd.DataFrame, source: str) -> None:
        super().__init__(model, supports, source)
        rows = with_descriptions(self.supports.assign(split="support"), self.supports)
        described = description_rows(rows) if model.settings.encoder.descriptions and not model.rival else {}
        if len(described) == len(self.classes):
            log.info("The relations' names and descriptions are used as extra examples.")
        elif described:
            log.warning("Some relations have no name or description, so none is used. Describe them all.")
            described = {}
        self._descriptions = np.array([described[label] for label in self.classes if described], dtype=np.int64)
        self._vectors = torch.cat([self._encode(part) for part in chunks(rows)])
        self._adapted = model.adapt_all(np.arange(len(self.supports)), self._vectors.__getitem__)[0]
        warn_if_inseparable(self._adapted, self.supports["label"], source)

    def check(self, asked: Asked) -> None:
        if asked.together and self.model.rival:
            raise InputError("--together needs ACNet's own head, and this run has a rival's. Leave it out.")
        if asked.none_of_these and not can_reject(self.model):
            raise InputError(
                'This run was not calibrated to answer "none of these". Leave out --none-of-these, or train with '
                "the default preset on enough relations to hold some out."
            )

    def scores(self, queries: pd.DataFrame, asked: Asked) -> Tensor:
        vectors = torch.cat([self._vectors, *map(self._encode, chunks(queries))])
        episode = self.episode(len(self._vectors), len(queries))
        scorer, messages = Scorer(self.model, vectors.__getitem__, self._adapted, self._descriptions), None
        if asked.together:
            distinct = ~queries.duplicated(self.columns).to_numpy()  # or repeats would pull a prototype
            messages = scorer.messages(with_queries(episode, distinct))
        return scorer.scores(episode, asked.open_set, messages)

    def _encode(self, rows: pd.DataFrame) -> Tensor:
        return self.model.head.space(self.model.encode(rows))
