"""HGCN-RN on agnews-tagme with the recorded TagMe links, with the starter linker's, and with none."""

import subprocess
import sys
import tempfile
from itertools import product
from pathlib import Path

import pandas as pd

from stages.files import read_json, write_json

RUNS = 3


def train(preset, linker):
    with tempfile.TemporaryDirectory() as scratch:
        options = ["--data", "agnews-tagme", "--preset", preset, "--linker", linker, "--runs", str(RUNS)]
        command = [sys.executable, "-m", "hgcn_pipeline", "train", "hgcn-rn", *options, "--out", "run"]
        subprocess.run(command, cwd=scratch, check=True)
        return read_json(Path(scratch, "run", "metrics.json"))


def main():
    rows = []
    for preset, linker in product(("paper", "default"), ("agnews-tagme", "local", "none")):
        metrics = train(preset, linker)
        scores = {name: round(metrics[name], 4) for name in ("accuracy", "accuracy_std", "macro_f1")}
        runs = [round(run["accuracy"], 4) for run in metrics["runs"]]
        rows.append({"preset": preset, "linker": linker, **scores, "runs": runs})
    print(pd.DataFrame(rows).to_string(index=False))
    write_json(Path(__file__).parent / "results" / "linker_accuracy.json", rows)


if __name__ == "__main__":
    main()
