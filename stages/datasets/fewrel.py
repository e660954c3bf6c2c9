"""FewRel's files, as tables of relation examples."""

import hashlib
from pathlib import Path

import pandas as pd

from stages.downloads import download, fetch, in_mirror, sources
from stages.errors import InputError
from stages.files import read_json

# The official training file is known by its git object name alone.
_TRAINING_BLOB = "4fee283724b455bab1fcbf76bfdef02283bb44f5"


def training_file() -> Path:
    """The official file, or a mirror's lower-cased copy, which an uncased encoder reads alike."""
    official = in_mirror("fewrel/train_wiki.json")
    if official is None and (uncased := in_mirror("fewrel/train_wiki_uncased.json")):
        return uncased
    path = official or download("fewrel/train_wiki.json", sources()["fewrel"][0]["url"] + "train_wiki.json", None)
    content = path.read_bytes()
    if hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() != _TRAINING_BLOB:
        raise InputError(f"{path} does not match its checksum. Remove it to download a fresh copy.")
    return path


def read_fewrel(path: Path) -> pd.DataFrame:
    """One row for each sentence, with character offsets, and the relation's name as its label."""
    names = read_json(fetch("fewrel/pid2name.json"))
    rows = []
    for relation, instances in read_json(path).items():
        label, description = names.get(relation, (relation, ""))
        for number, instance in enumerate(instances):
            tokens = instance["tokens"]
            row = {"id": f"{relation}-{number}", "text": " ".join(tokens), "label": label, "description": description}
            for role in ("head", "tail"):
                mention = instance[role[0]][2][0]
                row[role] = " ".join(tokens[mention[0] : mention[-1] + 1])
                row[f"{role}_start"] = sum(len(token) + 1 for token in tokens[: mention[0]])
            rows.append(row)
    return pd.DataFrame(rows)
