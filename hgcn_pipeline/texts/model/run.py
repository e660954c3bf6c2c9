"""A fitted model with its graph: its answers, and its files."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd
import safetensors.numpy

from graph_builders.artifact import Manifest, read_manifest
from graph_builders.sthin.links import linked_cells
from graph_builders.sthin.stored import Features, NewTexts, Sthin
from hgcn_pipeline.registry import COMMITTEE
from hgcn_pipeline.runs import Snapshot, stored_settings
from hgcn_pipeline.texts.labels.supervision import Descriptions
from hgcn_pipeline.texts.model import constants
from hgcn_pipeline.texts.model.blend import Blend
from hgcn_pipeline.texts.model.catch_all import CatchAll
from hgcn_pipeline.texts.model.ensemble import Ensemble
from hgcn_pipeline.texts.settings import TextSettings
from stages.corpus import LABEL_SEPARATOR
from stages.progress import progress
from stages.shards import map_shards

_TEXTS_PER_SHARD = 4096
_MODEL, _CATCH_ALL = "model.safetensors", "catch_all.safetensors"


class Learner(Protocol):
    def probabilities(self, new: NewTexts) -> np.ndarray: ...


class Predicted(NamedTuple):
    probabilities: np.ndarray
    is_empty: np.ndarray
    is_stray: np.ndarray
    """Whether each text fits no class."""
    closeness: np.ndarray
    """To the corpus, as `TextRun.closeness` has it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TextRun:
    """What a model says by itself. The user's labels are laid over that in `answers`."""

    sthin: Sthin
    settings: TextSettings
    model_name: str
    learner: Callable[[], Learner]
    """A stored network is built on the first call, so that a run opens without torch."""
    seed: int
    classes: list[str]
    """The columns of every array of probabilities. The class of `--other` comes last."""
    trained_on: pd.DataFrame
    """For each doc the label that the model was `given`, and whether it only `validates`."""
    probabilities: np.ndarray
    threshold: float | None = None
    """With several labels a text, the probability from which a class applies."""
    held_out: np.ndarray | None = None
    """The voters' cross-validated probabilities for the docs that were given a label, or NaN."""
    catch_all: CatchAll | None = None
    """It finds strays in any run with an encoder and one label a text, and answers only with `--other`."""
    descriptions: Descriptions = field(default_factory=list)
    history: list[dict[str, Any]] = field(default_factory=list)
    teachers: dict[str, float] = field(default_factory=dict)
    """For each language model, the share of the answers that comes from a fit with its labels."""

    @property
    def given(self) -> np.ndarray:
        return self.trained_on["given"].to_numpy(object)

    @property
    def other(self) -> str | None:
        """The class of `--other`."""
        return self.classes[-1] if self.catch_all and self.settings.labels.other else None

    def answer(self, new: NewTexts) -> np.ndarray:
        return self.with_other(self.learner().probabilities(new), new.features)

    def with_other(self, probabilities: np.ndarray, features: Features) -> np.ndarray:
        """The learner's probabilities, and with `--other` one more column."""
        if self.catch_all is None or self.other is None:
            return probabilities
        other = np.maximum(self.catch_all.strayness(features), self.is_unfamiliar(self.closeness(features)))[:, None]
        return np.hstack([probabilities * (1 - other), other]).astype(np.float32)

    def predict(self, texts: Sequence[str], columns: pd.DataFrame | None = None) -> Predicted:
        """For any number of new texts. `columns` has a row for each, with the values of any linked columns."""
        (is_empty, is_stray), closeness = np.zeros((2, len(texts)), bool), np.empty(len(texts), np.float32)
        found = Predicted(np.empty((len(texts), len(self.classes)), np.float32), is_empty, is_stray, closeness)
        cells = {name: linked_cells(columns, name) or [""] * len(texts) for name in self.sthin.links.values()}
        linked = pd.DataFrame(cells, range(len(texts)))
        by_length = np.argsort(list(map(len, texts)), kind="stable")  # like lengths share the encoder's batches
        shards = [by_length[at : at + _TEXTS_PER_SHARD].tolist() for at in range(0, len(texts), _TEXTS_PER_SHARD)]
        parts: list[Any] = [([texts[row] for row in rows], linked.iloc[rows]) for rows in shards]
        gpu = any(encoder.uses_gpu for encoder in self.sthin.encoders)
        with progress(None, "predicting", total=len(texts), unit="text") as bar:
            for number, part in map_shards(self._predict_shard, parts, gpu):
                for whole, values in zip(found, part, strict=True):
                    whole[shards[number]] = values
                bar.update(len(shards[number]))
        return found

    def is_stray(self, features: Features) -> np.ndarray:
        if self.catch_all is None:
            return np.zeros(features["doc"].shape[0], bool)
        return self.catch_all.strayness(features) > 0.5

    def closeness(self, features: Features) -> np.ndarray:
        """Each text's mean cosine to its nearest stored texts. It is 1 where the graph has no such measure."""
        return np.asarray(features.get("doc_closeness", np.ones(features["doc"].shape[0], np.float32)))

    def is_unfamiliar(self, closeness: np.ndarray) -> np.ndarray:
        """Whether each text is further from the corpus than all but a few of the corpus's own."""
        return closeness < self._least_closeness

    @cached_property
    def _least_closeness(self) -> float:
        closeness, weights = self.closeness(self.sthin.features), self.sthin.doc_weights
        return float(np.quantile(closeness, constants.UNFAMILIAR_SHARE, weights=weights, method="inverted_cdf"))

    def _predict_shard(self, part: Any) -> Predicted:
        """`part` is some texts and their linked columns."""
        new = self.sthin.attach(*part)
        return Predicted(self.answer(new), new.is_empty, self.is_stray(new.features), self.closeness(new.features))

    def __reduce__(self) -> tuple[Any, tuple]:
        """A stored run goes to another machine as its path."""
        return _reopened, (self.sthin.folder.parent, self.sthin.home, self.sthin.device)

    def with_class_renamed(self, old: str, new: str) -> "TextRun":
        def renamed(cell: str) -> str:
            names = cell.split(LABEL_SEPARATOR) if self.threshold is not None else [cell]
            return LABEL_SEPARATOR.join(sorted(new if name == old else name for name in names))

        trained_on = self.trained_on.assign(given=self.trained_on["given"].map(renamed))
        return replace(self, classes=[new if name == old else name for name in self.classes], trained_on=trained_on)

    def details(self) -> Manifest:
        """The model's part of the run's manifest."""
        return {
            "model": self.model_name,
            "seed": self.seed,
            "classes": self.classes,
            "threshold": self.threshold,
            "descriptions": self.descriptions,
            "teachers": self.teachers,
        }

    def write(self, folder: Path) -> None:
        learner: Any = self.learner
        tensors = safetensors.numpy.load_file(learner.file) if isinstance(learner, _Stored) else learner().tensors()
        _write_tensors(tensors, folder / _MODEL)
        self.trained_on.to_parquet(folder / "labels.parquet", index=False)
        np.save(folder / "probabilities.npy", self.probabilities)
        if self.held_out is not None:
            np.save(folder / "held_out.npy", self.held_out)
        if self.catch_all:
            _write_tensors(self.catch_all.tensors(), folder / _CATCH_ALL)


def sthin_of(snapshot: Snapshot, device: str, moved_encoder: str | None) -> Sthin:
    inside = "graph" if snapshot.manifest["kind"] == "run" else ""
    folder, home = snapshot.folder / inside, snapshot.home / inside
    sthin = Sthin(folder, device, manifest=read_manifest(folder, "graph"), home=home, encoder=moved_encoder)
    snapshot.scratch.keep_for(sthin)
    return sthin


def read_run(folder: Path, manifest: Manifest, sthin: Sthin) -> TextRun:
    """`folder` must stay as it is while the run is in use."""
    settings, files = stored_settings(manifest), manifest["files"]
    learned = manifest["classes"][:-1] if settings.labels.other else manifest["classes"]
    catch_all = CatchAll.from_tensors(safetensors.numpy.load_file(folder / _CATCH_ALL)) if _CATCH_ALL in files else None
    return TextRun(
        sthin=sthin,
        settings=settings,
        model_name=manifest["model"],
        learner=_Stored(
            folder / _MODEL, cache(partial(_load, folder / _MODEL, manifest["model"], sthin, learned, settings))
        ),
        seed=manifest["seed"],
        classes=manifest["classes"],
        trained_on=pd.read_parquet(folder / "labels.parquet"),
        probabilities=np.load(folder / "probabilities.npy"),
        threshold=manifest.get("threshold"),
        held_out=np.load(folder / "held_out.npy") if "held_out.npy" in files else None,
        catch_all=catch_all,
        descriptions=[(text, number) for text, number in manifest["descriptions"]],
        teachers=manifest.get("teachers", {}),
    )


@dataclass(frozen=True)
class _Stored:
    file: Path
    load: Callable[[], Learner]

    def __call__(self) -> Learner:
        return self.load()


def _load(file: Path, model_name: str, sthin: Sthin, classes: list[str], settings: TextSettings) -> Learner:
    """The tensors' names tell which release stored them."""
    tensors = safetensors.numpy.load_file(file)
    if "members" in tensors or "shares" in tensors:
        return (Ensemble if "members" in tensors else Blend).from_tensors(tensors, sthin, settings.labels.multi_label)
    if model_name == COMMITTEE:
        from hgcn_pipeline.texts.model.released.committee import ReleasedCommittee

        return ReleasedCommittee(tensors)
    if "direct.prior" in tensors:
        from hgcn_pipeline.texts.model.released.network import ReleasedNetwork

        return ReleasedNetwork(sthin, classes, settings, tensors)
    from hgcn_pipeline.texts.model.torch_learner import load_model

    return load_model(model_name, sthin, classes, settings, tensors)


def _reopened(folder: Path, home: Path, device: str) -> TextRun:
    return read_run(folder, read_manifest(folder, "run"), Sthin(folder / "graph", device, home=home))


def _write_tensors(tensors: dict[str, np.ndarray], path: Path) -> None:
    path.write_bytes(safetensors.numpy.save({name: np.require(array, None, "C") for name, array in tensors.items()}))
