"""The settings of one command or project: the data's own, then the model's, then the user's. Quick to import."""

from pathlib import Path
from typing import Any

from graph_builders.artifact import read_manifest
from graph_builders.sthin.settings import SthinSettings
from hgcn_pipeline.registry import MODELS, TASKS, ModelEntry
from hgcn_pipeline.runs import stored_settings
from hgcn_pipeline.settings import CLASS_NAMES, Changes, flatten, resolve
from stages.datasets.registry import DATASETS
from stages.errors import InputError, unknown_name

# They describe the data, so they hold under any preset.
_FACTS_OF_A_RUN = ("language", "link_columns", "labels.other", "labels.multi_label", "labels.blank")


def settings_for(entry: ModelEntry, data: str, preset: str | None, changes: Changes) -> Any:
    """A graph's or a run's own settings hold, unless a preset is named."""
    stored: Changes = {}
    dataset = data if data in DATASETS else None
    if dataset:
        _check_task(data, DATASETS[data].task, entry)
    elif Path(data).is_dir():
        manifest = read_manifest(Path(data), None if entry.task == "texts" else "graph")
        _check_task(data, manifest["task"], entry)
        dataset, stored = manifest.get("dataset"), _carried_on(manifest)
        if preset is None and entry.preset == "default":
            preset = manifest["settings"]["preset"]
        else:
            stored = {name: stored[name] for name in _FACTS_OF_A_RUN if manifest["kind"] == "run"}
    elif data != "-" and not Path(data).exists():
        if Path(data).suffix or Path(data).name != data:
            raise InputError(f"{data} does not exist. Check the path.")
        raise unknown_name("file or data set", data, DATASETS)
    if dataset in DATASETS and DATASETS[dataset].multi_label:
        stored["labels.multi_label"] = True
    return resolve(TASKS[entry.task].settings_class(), preset or entry.preset, changes, stored | entry.changes)


def _carried_on(manifest: dict[str, Any]) -> Changes:
    if manifest["task"] == "texts" and manifest["kind"] == "graph":
        own = {name: value for name, value in manifest["settings"].items() if name != "preset"}
        return flatten(SthinSettings.from_stored(own).model_dump(mode="json"))
    stored = flatten(stored_settings(manifest).model_dump(mode="json", exclude={"preset"}))
    if stored.get("labels.descriptions") != CLASS_NAMES:
        stored.pop("labels.descriptions", None)  # the run's labels hold what that file said
    return stored


def _check_task(data: str, task: str, entry: ModelEntry) -> None:
    if task != entry.task:
        suited = ", ".join(name for name, other in MODELS.items() if other.task == task)
        raise InputError(f"{data} does not suit this model. Use it with: {suited}.")
