"""The history that a run of format 1 or 2 implies. Reading one changes nothing in its folder."""

from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graph_builders.artifact import MANIFEST
from hgcn_pipeline.settings import CLASS_NAMES
from hgcn_pipeline.texts.labels.label_set import Origin, Use
from hgcn_pipeline.texts.labels.supervision import Sampling
from hgcn_pipeline.texts.store.changes import Change, Kind, Vote, annotator_named, as_ranges
from stages.cache import fingerprint
from stages.corpus import UNLABELLED, label_key
from stages.errors import InputError, counted
from stages.files import read_json

LABELS = "labels.json"

_LEAST_CHANCE = 1e-4

Labels = tuple[dict[str, Vote], dict[str, list[str]], dict[str, Any]]
"""Votes by id, the classes' descriptions, and their values in Python."""


def implied_changes(folder: Path, manifest: Mapping[str, Any]) -> list[Change]:
    """They have the same tokens each time, so two commands that migrate one run at once agree."""
    rows, annotator = _rows(folder, manifest), annotator_named(None)
    votes, declared, values = (
        _format_2(folder, annotator)
        if manifest["format_version"] > 1 or (folder / LABELS).exists()
        else _format_1(folder, manifest, rows, annotator)
    )
    keys, key_of = rows.index.to_numpy(), dict(zip(rows["id"].tolist(), rows.index.tolist(), strict=True))
    votes = {name: vote for name, vote in votes.items() if name in key_of}
    is_dataset = bool(manifest.get("dataset"))

    def of_file(name: str, cell: str) -> Vote | None:
        """What the file said matters even if it was corrected since, or reading the file again would undo that."""
        vote = votes.get(name)
        if vote and vote.origin == Origin.CORPUS:
            return vote._replace(use=Use.WITHHELD if is_dataset else Use.TRAIN)
        if cell.strip() and vote and not manifest["settings"]["labels"].get("multi_label"):
            return Vote((cell,), annotator, Origin.CORPUS, Use.WITHHELD if is_dataset else Use.TRAIN)
        return None

    cells = zip(rows["id"].tolist(), rows["label"].tolist(), strict=True)
    filed = [(key_of[name], vote) for name, cell in cells if (vote := of_file(name, cell))]
    given = [(key_of[name], vote) for name, vote in votes.items() if vote.origin != Origin.CORPUS]
    given = [(key, vote._replace(use=Use.TRAIN) if vote.use == Use.WITHHELD else vote) for key, vote in given]
    by_use = {use: np.array([key_of[name] for name, vote in votes.items() if vote.use == use], int) for use in Use}
    audited = np.array([key for key, vote in given if (vote.use, vote.sampling) == (Use.AUDIT, Sampling.RANDOM)], int)
    numbered = keys if rows["id"].tolist() == list(map(str, keys)) else keys[:0]
    source = {"keys": keys, "rows": rows.drop(columns="label"), "details": {"numbered": as_ranges(numbered)}}
    parts: list[dict[str, Any]] = [
        {"kind": Kind.SOURCE, "summary": f"Read {counted(len(rows), 'row')}", "votes": filed, **source},
        {"kind": Kind.CLASSES, "summary": "Named the classes", "details": {"described": declared, "values": values}},
    ]
    if len(audited):
        draw = {"sampling": "random", "is_audit": True, "population": as_ranges(_population(keys, audited))}
        parts.append({"kind": Kind.DRAW, "summary": "Drew an audit", "keys": audited, "details": draw})
    if given:
        parts.append({"kind": Kind.LABELS, "summary": f"Labelled {counted(len(given), 'text')}", "votes": given})
    if len(by_use[Use.WITHHELD]) or is_dataset:
        shots = {"keys": by_use[Use.TRAIN], "details": {"withheld": as_ranges(by_use[Use.WITHHELD])}}
        parts.append({"kind": Kind.SHOTS, "summary": "Withheld labels", **shots})
    time = datetime.fromtimestamp((folder / MANIFEST).stat().st_mtime, UTC).isoformat(timespec="seconds")
    for part in parts:
        part["summary"] += ", before the run had a history"
        part |= {"annotator": annotator, "time": time, "token": fingerprint(manifest["inputs"], part["kind"])[:16]}
    return [Change(**part) for part in parts]


def _rows(folder: Path, manifest: Mapping[str, Any]) -> pd.DataFrame:
    rows = pd.read_parquet(folder / "graph" / "labels.parquet")
    rows.insert(1, "text", pd.read_parquet(folder / "graph" / "nodes" / "doc.parquet", columns=["text"])["text"])
    if "corpus.parquet" in manifest["files"]:  # a large file, of which the graph holds a sample and any added rows
        whole = pd.read_parquet(folder / "corpus.parquet")
        rows = pd.concat([whole, rows[~rows["id"].isin(whole["id"])]]).fillna("")
    return rows.astype("str").set_axis(np.arange(1, len(rows) + 1))


def _population(keys: np.ndarray, audited: np.ndarray) -> np.ndarray:
    """These formats did not record it. Texts that were added after the audit lie at the end, and have no audit row."""
    return keys if (audited.max() / len(keys)) ** len(audited) > _LEAST_CHANCE else keys[: audited.max()]


def _format_2(folder: Path, annotator: str) -> Labels:
    try:
        content, votes = read_json(folder / LABELS), dict[str, Vote]()
        for group in content["labels"]:
            how = Origin(group["origin"]), Use(group["use"]), Sampling[group["sampling"].upper()]
            votes |= dict.fromkeys(group["ids"], Vote(tuple(group["classes"]), annotator, *how))
        return votes, content["classes"], content["values"]
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(
            f"{folder / LABELS} is missing or damaged. Copy the run again. "
            "Its labels are also in the `given` column of predictions.csv."
        ) from error


def _format_1(folder: Path, manifest: Mapping[str, Any], rows: pd.DataFrame, annotator: str) -> Labels:
    votes, declared, classes = {}, dict[str, list[str]](), manifest["classes"]
    given = pd.read_parquet(folder / "labels.parquet")["given"]
    for name, trained, own in zip(rows["id"], given, rows["label"], strict=True):
        if trained != UNLABELLED:
            origin = Origin.CORPUS if label_key(trained) == label_key(own) else Origin.SHEET
            votes[name] = Vote((trained,), annotator, origin)
        elif own != UNLABELLED:
            votes[name] = Vote((own,), annotator, Origin.CORPUS, Use.WITHHELD)
    if manifest["settings"]["labels"]["descriptions"] != CLASS_NAMES:
        for text, number in manifest["descriptions"]:
            declared.setdefault(classes[number], []).append(text)
    values = zip(classes, manifest.get("python", {}).get("labels", classes), strict=True)
    return votes, declared, {name: value for name, value in values if value != name}
