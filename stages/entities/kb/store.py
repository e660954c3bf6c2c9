"""A knowledge base on disk: plain arrays, opened memory-mapped."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from stages.entities.arrays import Ragged, index_in
from stages.entities.phrases import string_hash
from stages.errors import InputError
from stages.files import read_json

FORMAT = "hgcn-kb"
FORMAT_VERSION = 1
SUMMARY = "kb.json"

LINKING_FILES = (
    "anchor_keys.npy",
    "link_probability.npy",
    "sense_starts.npy",
    "senses.npy",
    "commonness.npy",
    "in_link_starts.npy",
    "in_links.npy",
    "titles.arrow",
)
FILES = (*LINKING_FILES, "title_keys.npy", "title_entities.npy", "descriptions.arrow", "vectors.npy")


def read_summary(folder: Path) -> dict:
    try:
        summary = read_json(folder / SUMMARY)
    except (OSError, ValueError):
        summary = None
    if not isinstance(summary, dict) or summary.get("format") != FORMAT:
        raise InputError(f"{folder} is not a knowledge base: it has no sound {SUMMARY}. `hgcn kb build` makes one.")
    if summary["format_version"] > FORMAT_VERSION:
        raise InputError(f"The knowledge base {folder} was built by a newer release. Upgrade hgcn-pipeline.")
    return summary


def is_whole(path: Path, summary: dict) -> bool:
    """By size alone, since a checksum would read what opening is meant to leave on disk."""
    return path.is_file() and path.stat().st_size == summary["bytes"][path.name]


def write_strings(path: Path, strings: Sequence[str]) -> None:
    table = pa.table({"value": pa.array(strings, pa.large_string())}).combine_chunks()
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)


class KnowledgeBase:
    """Entities are numbered in the order of their titles, anchors in the order of their keys."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary = read_summary(folder)
        self.anchor_keys = self._array("anchor_keys")
        self.link_probability = self._array("link_probability")
        self.senses = Ragged(self._array("sense_starts"), self._array("senses"))  # the commonest first
        self.commonness = self._array("commonness")
        self.in_links = Ragged(self._array("in_link_starts"), self._array("in_links"))
        self._titles = self._strings("titles")

    @cached_property
    def vectors(self) -> np.ndarray:
        return self._array("vectors")

    def titles(self, entities: np.ndarray) -> list[str]:
        return self._titles.take(entities).to_pylist()

    def descriptions(self, entities: np.ndarray) -> list[str]:
        return self._strings("descriptions").take(entities).to_pylist()

    def find(self, titles: Sequence[str]) -> np.ndarray:
        """The entity that each title names or redirects to, or -1."""
        rows = index_in(self._array("title_keys"), np.array([string_hash(title) for title in titles], dtype=np.uint64))
        return np.where(rows >= 0, self._array("title_entities")[rows], -1)

    def _array(self, name: str) -> np.ndarray:
        return np.asarray(np.load(self._checked(f"{name}.npy"), mmap_mode="r"))

    def _strings(self, name: str) -> pa.ChunkedArray:
        return pa.ipc.open_file(pa.memory_map(str(self._checked(f"{name}.arrow")))).read_all()["value"]

    def _checked(self, name: str) -> Path:
        path = self.folder / name
        if not is_whole(path, self.summary):
            raise InputError(f"{path} is missing or cut short. Copy the knowledge base again, or rebuild it.")
        return path
