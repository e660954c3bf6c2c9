"""The scores, CPU time and memory of `hgcn train MODEL --preset PRESET`. For a true time, empty HGCN_CACHE first."""

import argparse
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from stages.files import read_json, write_json


def rounded(value):
    if isinstance(value, dict):
        return {name: rounded(item) for name, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["acnet", "mtpn"])
    parser.add_argument("preset", choices=["default", "quick"])
    parser.add_argument("--out", type=Path, help="Keep the run here.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = options.out or Path(scratch, "run")
        command = ["train", options.model, "--preset", options.preset, "--out", str(run)]
        done = subprocess.run([sys.executable, "-m", "hgcn_pipeline", *command], stderr=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        [metrics], manifest = read_json(run / "metrics.json")["runs"], read_json(run / "manifest.json")
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = {
        "cpu_minutes": (used.ru_utime + used.ru_stime) / 60,
        "peak_gb": used.ru_maxrss / 2**20,
        "not_timed": sorted({line for line in done.stderr.splitlines() if line.endswith("cached") or "Resum" in line}),
        "precision": manifest["precision"],
    }
    metrics["phases"] = {
        phase["name"]: phase["training_losses"][:: len(phase["training_losses"]) - 1] for phase in metrics["phases"]
    }
    write_json(Path(__file__).parent / "results" / f"{options.model}_{options.preset}.json", rounded(cost | metrics))
    print(cost)


if __name__ == "__main__":
    main()
