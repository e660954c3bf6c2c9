"""A run, loaded once, that answers requests as `hgcn predict` answers a file."""

from abc import ABC, abstractmethod
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graph_builders.artifact import read_manifest
from hgcn_pipeline.texts.labels.tree import theme_of
from hgcn_pipeline.texts.model.answers import UNFAMILIAR_NOTE
from hgcn_pipeline.texts.project import Project
from hgcn_pipeline.web.contract import Options, RelationRequest, SentimentRequest, TextRequest
from hgcn_pipeline.web.records import linked_values, own_part, text_of
from stages.corpus import merge_spellings
from stages.errors import InputError

_SUPPORT_SETS_KEPT = 4


class Served(ABC):
    request_class: type[Options]
    batches_at_once = 1

    def __init__(self, model_name: str, defaults: dict[str, Any]) -> None:
        self.model_name, self._defaults = model_name, defaults

    def predictions(self, request: Options) -> list[dict[str, Any]]:
        """The request's own options win over the command's."""
        unset = {name: value for name, value in self._defaults.items() if name not in request.model_fields_set}
        columns = self._columns(request.model_copy(update=unset))
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    def may_share_a_batch(self, first: Options, second: Options) -> bool:
        return False

    @abstractmethod
    def _columns(self, request: Any) -> dict[str, np.ndarray]: ...


class ServedTexts(Served):
    request_class = TextRequest
    batches_at_once = 2  # only the encoders use every core, so one batch is encoded while the other is in Python

    def __init__(self, project: Project, model_name: str, defaults: dict[str, Any]) -> None:
        super().__init__(model_name, defaults)
        self._predictor, self._reading = project.predictor, project.reading
        self._linked = self._predictor.run.settings.link_columns
        self._has_themes = any(map(theme_of, self._predictor.run.classes))
        self.predictions(TextRequest(texts=["The first text loads the model, and shows whether the options suit it."]))

    def may_share_a_batch(self, first: Options, second: Options) -> bool:
        options = [request.model_dump(exclude={"texts"}, exclude_unset=True) for request in (first, second)]
        return options[0] == options[1]

    def predictions(self, request: Any) -> list[dict[str, Any]]:
        """A text that came as an object gets back its id and its text columns."""
        return [
            (own_part(item, self._reading) if isinstance(item, dict) else {})
            | {k: v for k, v in found.items() if v or k != "note"}
            for item, found in zip(request.texts, super().predictions(request), strict=True)
        ]

    def _columns(self, request: TextRequest) -> dict[str, np.ndarray]:
        """`Project.predict` without its DataFrames, which would cost half as much again as encoding a text."""
        needed = self._predictor.confidence_needed(request.min_confidence, request.precision, request.fast)
        texts = [text_of(item, self._reading) if isinstance(item, dict) else item for item in request.texts]
        records = [item if isinstance(item, dict) else {} for item in request.texts]
        answers = self._predictor.answers(texts, request.fast, linked_values(records, self._linked))
        columns = answers.columns(request.top_k, needed)
        usual = {"label": columns["label"], "confidence": columns["confidence"]}  # no key may depend on the batch
        usual |= {"best_guess": columns["label"]} if needed else {}
        usual |= {"theme": np.full(len(texts), "")} if self._has_themes else {}
        return usual | columns | {"note": np.where(answers.notes == UNFAMILIAR_NOTE, UNFAMILIAR_NOTE, "")}


class ServedEpisodes(Served):
    def __init__(self, run: Path, device: str, encoder: str | None, defaults: dict[str, Any]) -> None:
        if defaults.keys() - Options.model_fields:
            raise InputError("--precision and --fast are for runs on a corpus of short texts. Leave them out.")
        from hgcn_pipeline.episodes.acnet.predictor import RelationPredictor
        from hgcn_pipeline.episodes.artifacts import open_run
        from hgcn_pipeline.episodes.mtpn.predictor import SentimentPredictor

        manifest = read_manifest(run, "run")
        super().__init__(manifest["model"], defaults)
        is_relations = manifest["task"] == "relations"
        self.request_class = RelationRequest if is_relations else SentimentRequest
        self._kind = RelationPredictor if is_relations else SentimentPredictor
        self._model = open_run(run, device, encoder)
        # A client usually sends the same supports each time, and encoding them costs more than its texts do.
        self._predictor = lru_cache(_SUPPORT_SETS_KEPT)(self._new_predictor)

    def _columns(self, request: RelationRequest | SentimentRequest) -> dict[str, np.ndarray]:
        from hgcn_pipeline.episodes.predicting import Asked

        predictor = self._predictor(tuple(tuple(example) for example in request.support))
        queries = self._rows(
            [{"text": text} if isinstance(text, str) else dict(text) for text in request.texts], "texts"
        )
        asked = Asked(**request.model_dump(include={field.name for field in fields(Asked)}))
        return predictor.answers(queries, asked, request.top_k)

    def _new_predictor(self, examples: tuple) -> Any:
        labels = merge_spellings(dict(example)["label"] for example in examples)
        return self._kind(self._model, self._rows(list(map(dict, examples)), "support").assign(label=labels), "support")

    def _rows(self, records: list[dict[str, Any]], source: str) -> pd.DataFrame:
        table = pd.DataFrame(records, columns=["text", *self._kind.required, *self._kind.optional], dtype=object)
        return self._kind.checked(table.fillna("").astype(str), source, "item")


def open_served(run: Path, defaults: dict[str, Any], device: str = "auto", encoder: str | None = None) -> Served:
    """`defaults` are those of `predict`'s options that the command was given."""
    manifest = read_manifest(run, "run")
    if manifest["task"] != "texts":
        return ServedEpisodes(run, device, encoder, defaults)
    return ServedTexts(Project.open(run, device=device, moved_encoder=encoder), manifest["model"], defaults)
