"""One entry of a run's history. A row is known by its key, a number that never changes and is never reused."""

import getpass
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from secrets import token_hex
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hgcn_pipeline.texts.labels.cells import Names
from hgcn_pipeline.texts.labels.label_set import Origin, Use
from hgcn_pipeline.texts.labels.supervision import Sampling
from stages.errors import InputError


class Kind(StrEnum):
    SOURCE = "source"  # a version of the corpus's own file, whose order the rows take
    ADD = "add"
    ERASE = "erase"
    LABELS = "labels"
    CLASSES = "classes"
    RENAME = "rename"
    DRAW = "draw"
    SHOTS = "shots"
    ASK = "ask"  # a language model was asked
    REPLY = "reply"  # about one text, as a part of an ask
    VERSION = "version"
    UNDO = "undo"
    MARK = "mark"  # what a front end remembers


class Vote(NamedTuple):
    """What one annotator says of one row."""

    classes: Names | None
    """None takes the annotator's label back."""
    annotator: str
    origin: Origin
    use: Use = Use.TRAIN
    sampling: Sampling = Sampling.UNKNOWN
    settles: bool = False
    """It ends a disagreement, and outweighs the other annotators."""


Votes = Sequence[tuple[int, Vote]]


@dataclass(frozen=True, kw_only=True, eq=False)
class Change:
    kind: Kind
    annotator: str
    summary: str = ""
    origin: Origin = Origin.PYTHON
    details: Mapping[str, Any] = field(default_factory=dict)
    keys: np.ndarray | None = None
    """The rows that a file listed, or that were drawn, erased or trained on, in that order."""
    rows: pd.DataFrame | None = None
    """The new and the changed rows by key: `id`, `text` and the user's other columns."""
    votes: Votes = ()
    answers: bytes | None = None
    token: str = field(default_factory=lambda: token_hex(8))
    """The same in every copy of the run, unlike the change's number."""
    time: str = field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))


def annotator_named(name: str | None) -> str:
    """By default `HGCN_ANNOTATOR`, or else the account's name."""
    if name is None:
        try:
            return os.environ.get("HGCN_ANNOTATOR", "").strip() or getpass.getuser()
        except (KeyError, OSError):  # a container's account may have no name
            return "user"
    if not str(name).strip():
        raise InputError("An annotator needs a name. Give one, or leave the option out.")
    return " ".join(str(name).split())


def as_ranges(keys: Iterable[int] | np.ndarray) -> list[list[int]]:
    """A set of keys in little space, since most are consecutive."""
    keys = np.sort(keys if isinstance(keys, np.ndarray) else np.fromiter(keys, int))
    breaks = np.flatnonzero(np.diff(keys) > 1)
    return np.c_[np.r_[keys[:1], keys[breaks + 1]], np.r_[keys[breaks], keys[-1:]]].tolist()


def from_ranges(ranges: Sequence[Sequence[int]]) -> np.ndarray:
    return np.concatenate([np.zeros(0, int), *(np.arange(first, last + 1) for first, last in ranges)])
