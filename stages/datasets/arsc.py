"""The Amazon reviews of ARSC, as one table."""

import pandas as pd

from stages.downloads import fetch, sources

_SOURCE_SPLITS = {"train": "base", "dev": "validation"}
_TARGET_SPLITS = {"train": "support", "test": "target"}
_LABELS = {"1": "positive", "-1": "negative"}


def arsc_files() -> dict[str, str]:
    """The split that each file in use belongs to. Target tasks' dev files are never read."""
    targets = fetch("arsc/workspace.target.list").read_text(encoding="utf-8").split()
    names = sorted(name for source in sources()["arsc"] for name in source["sha256"])
    splits = {
        name: (_TARGET_SPLITS if name.split(".")[0] in targets else _SOURCE_SPLITS).get(name.split(".")[-1])
        for name in names
    }
    return {name: split for name, split in splits.items() if split}


def read_arsc() -> pd.DataFrame:
    """A task is `DOMAIN.tN`, and its `scale` is `tN`: positive means at least N stars."""
    rows = []
    for name, split in arsc_files().items():
        domain, scale, _ = name.split(".")
        lines = fetch(f"arsc/{name}").read_text(encoding="utf-8").rstrip("\n").split("\n")
        for number, line in enumerate(lines, 1):
            text, _, label = line.rpartition("\t")
            rows.append((f"{name}:{number}", text, _LABELS[label], f"{domain}.{scale}", scale, split))
    return pd.DataFrame(rows, columns=["id", "text", "label", "task", "scale", "split"])
