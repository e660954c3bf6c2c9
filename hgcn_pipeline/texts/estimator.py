"""A Project as a scikit-learn classifier."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from hgcn_pipeline.registry import COMMITTEE, NETWORK
from hgcn_pipeline.settings import described_fields, flatten, resolve
from hgcn_pipeline.texts.estimator_targets import Shape, read_targets, shaped
from hgcn_pipeline.texts.inputs import as_texts
from hgcn_pipeline.texts.labels.cells import name_of
from hgcn_pipeline.texts.model.answers import Answers, chosen
from hgcn_pipeline.texts.project import Project
from hgcn_pipeline.texts.settings import TextSettings
from stages.corpus import label_key
from stages.errors import InputError


class ShortTextClassifier(ClassifierMixin, BaseEstimator):
    """Classifies short texts from a few labels, by way of a graph of all the texts that `fit` is given.

    Args:
        model: "hgcn-rn", or "committee" for the fast model.
        preset: "default", "accurate", "quick" or "paper".
        encoder: A model on huggingface.co, or a folder. By default the preset's.
        language: A two-letter code.
        other: The label for texts that are far from every class.
        classes: Classes that need no label: a list of names, or a dict with descriptions.
        settings: Any other settings by name, such as `{"topics.count": 20}`.
        unlabelled: More texts for the graph of every `fit`. Use it with `cross_val_score`, which rejects None labels.
        fast: Answer new texts with the student, which has no transformer.
        random_state: The seed.
        device: "auto", "cpu" or "cuda".

    Attributes:
        classes_: The labels in sorted order, which is that of `predict_proba`'s columns.
        transduction_: The answer for each text that `fit` was given.
        label_distributions_: Those texts' class probabilities.
        project_: The `Project`, which also suggests, explains and estimates.
    """

    def __init__(
        self,
        *,
        model: str = NETWORK,
        preset: str = "default",
        encoder: str | None = None,
        language: str = "en",
        other: Any = None,
        classes: Sequence[Any] | Mapping[Any, Any] | None = None,
        settings: Mapping[str, Any] | None = None,
        unlabelled: Sequence[str] | None = None,
        fast: bool = False,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        device: str = "auto",
    ) -> None:
        self.model = model
        self.preset = preset
        self.encoder = encoder
        self.language = language
        self.other = other
        self.classes = classes
        self.settings = settings
        self.unlabelled = unlabelled
        self.fast = fast
        self.random_state = random_state
        self.device = device

    def fit(self, X: Any, y: Any = None) -> Self:
        """`X` holds texts, or a table whose columns are joined. In `y`, None, NaN or "" marks an unlabelled text.

        Lists of labels or an indicator matrix make the task multi-label, and predictions then come in the same shape.
        """
        texts = as_texts(X, "X")
        targets = read_targets([None] * len(texts) if y is None else y)
        if len(texts) != len(targets.labels):
            raise InputError(
                f"There are {len(texts)} texts but {len(targets.labels)} labels. Give None for each unlabelled text."
            )
        more = [] if self.unlabelled is None else as_texts(self.unlabelled, "unlabelled")
        project = Project.from_texts(
            texts + more,
            targets.labels + [None] * len(more),
            multi_label=targets.multi_label,
            preset=self.preset,
            settings=self._changes(),
            seed=self._seed(),
            device=self.device,
        )
        if self.classes is not None:
            project.add_classes(self.classes)
        if self.other is not None and not project.settings.labels.multi_label:
            project.add_classes([self.other])  # so that it comes back as the caller's own value
        project.train(self.model)
        shape: Shape = "lists" if project.labels.multi_label and targets.shape == "values" else targets.shape
        python = {"fitted_rows": len(texts), "shape": shape, "columns": list(map(name_of, targets.columns))}
        return self._adopt(project.with_notes({"python": python}), targets.columns)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Class probabilities of new texts. No text's answer depends on the others."""
        return self._in_our_order(self._answers(X).probabilities)

    def predict(self, X: Any) -> np.ndarray:
        """The classes of new texts, in the type and shape of the labels that `fit` was given."""
        return self._shaped(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of texts whose answer is exactly their label, or their set of labels."""

        def keys(labels: Any) -> set[str]:
            return {label_key(name_of(label)) for label in (labels if isinstance(labels, list) else [labels])}

        answers, truth = shaped(self._chosen(self.predict_proba(X)), self.classes_, "lists"), read_targets(y)
        if len(answers) != len(truth.labels):
            raise InputError(f"There are {len(answers)} texts but {len(truth.labels)} labels. Give one for each.")
        if truth.shape == "indicator" and len(truth.columns) == len(self.classes_):
            named = dict(zip(truth.columns, self.classes_, strict=True))
            truth = replace(truth, labels=[row and [named[column] for column in row] for row in truth.labels])
        right = [keys(ours) == keys(theirs) - {""} for ours, theirs in zip(answers, truth.labels, strict=True)]
        return float(np.average(right, weights=sample_weight))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a run folder, which `load` and the `hgcn` command open."""
        check_is_fitted(self)
        self.project_.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Open what `save` or `hgcn train` wrote. What happens to the folder afterwards does not affect it."""
        project = Project.open(Path(path))
        run, settings = project.predictor.run, flatten(project.settings.model_dump())
        preset, language = settings.pop("preset"), settings.pop("language")
        usual = flatten(resolve(TextSettings, preset, {}).model_dump())
        offered = [name for name, _ in described_fields(TextSettings) if name in settings]
        changed = {name: settings[name] for name in offered if settings[name] != usual[name]}
        name = COMMITTEE if run.model_name == COMMITTEE else NETWORK
        model = cls(model=name, preset=preset, language=language, settings=changed or None, random_state=run.seed)
        return model._adopt(project)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array, tags.classifier_tags.multi_label = True, False, True
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """A fitted classifier travels as its run's files, so that joblib and `copy` work on it."""
        state = self.get_params()
        if hasattr(self, "project_"):
            with TemporaryDirectory() as scratch:
                self.project_.with_notes({}, detached=True).save(folder := Path(scratch, "run"))
                files = (path for path in folder.rglob("*") if path.is_file())
                state["files"] = {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
            state["values"] = dict(self.project_.notes["values"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        files, values = state.pop("files", None), state.pop("values", None)
        self.__dict__.update(vars(type(self)()) | state)
        if files:
            with TemporaryDirectory() as scratch:
                for name, content in files.items():
                    Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                    Path(scratch, name).write_bytes(content)
                project = Project.open(Path(scratch))
            self._adopt(project.with_notes({"values": values or {}}, detached=True))

    def _changes(self) -> dict[str, Any]:
        other = None if self.other is None else name_of(self.other)
        named = {"language": self.language, "encoder.name": self.encoder and str(self.encoder), "labels.other": other}
        return {name: value for name, value in named.items() if value is not None} | flatten(self.settings or {})

    def _seed(self) -> int:
        if isinstance(self.random_state, int | np.integer) and self.random_state >= 0:
            return int(self.random_state)
        if isinstance(self.random_state, np.random.Generator):
            return int(self.random_state.integers(2**31))
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31))
        raise InputError(f"random_state must be None, a RandomState or an integer from 0, not {self.random_state!r}.")

    def _adopt(self, project: Project, columns: Sequence[Any] = ()) -> Self:
        # The classifier keeps the model that it was fitted with, whatever is done with `project_` afterwards.
        self.project_, self._as_fitted = project, project.predictor
        run, python = self._as_fitted.run, project.notes.get("python", {})
        self._shape: Shape = python.get("shape", "values" if run.threshold is None else "lists")
        values = {name: project.notes["values"].get(name, name) for name in run.classes}
        if self._shape == "indicator":
            names = list(dict.fromkeys([*python["columns"], *run.classes]))  # a later command may have added classes
            values |= {name: values.get(name, name) for name in names} | dict(zip(names, columns, strict=False))
        else:
            names = _sorted_by_value(values)
        self._columns = np.array([run.classes.index(name) if name in run.classes else -1 for name in names])
        self.classes_ = _array([values[name] for name in names])
        if project.has_texts:
            probabilities = project.answer_arrays.probabilities
            self.label_distributions_ = self._in_our_order(probabilities[: python.get("fitted_rows")])
            self.transduction_ = self._shaped(self.label_distributions_)
        return self

    def _answers(self, X: Any) -> Answers:
        check_is_fitted(self)
        return self._as_fitted.answers(as_texts(X, "X"), self.fast)

    def _in_our_order(self, probabilities: np.ndarray) -> np.ndarray:
        """An indicator matrix may have a column that no text has."""
        return np.where(self._columns >= 0, probabilities[:, self._columns], 0)

    def _chosen(self, probabilities: np.ndarray) -> np.ndarray:
        return chosen(probabilities, self._as_fitted.run.threshold)

    def _shaped(self, probabilities: np.ndarray) -> np.ndarray:
        return shaped(self._chosen(probabilities), self.classes_, self._shape)


def _sorted_by_value(values: Mapping[str, Any]) -> list[str]:
    try:
        return sorted(values, key=values.__getitem__)
    except TypeError:  # mixed types, or an Enum
        return sorted(values)


def _array(values: list[Any]) -> np.ndarray:
    kinds = set(map(type, values))
    is_plain = kinds in ({str}, {bool}) or kinds <= {int, float}
    return np.array(values) if is_plain else np.fromiter(values, object, len(values))
