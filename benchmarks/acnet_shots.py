"""ACNet and plain prototypes over the number of shots, on the Wiki validation relations (the paper's figure 2)."""

import matplotlib.pyplot as plt
import pandas as pd

from benchmarks.acnet_ablations import gain
from benchmarks.episode_models import FIGURES, fewrel, percent, report, trained_acnet
from hgcn_pipeline.tasks.relations.evaluation import evaluate
from stages.episodes import EpisodeSampler

SHAPES = [(ways, shots) for ways in (5, 10) for shots in (1, 2, 3, 5, 10, 20)]
EPISODES = 300


def main():
    sampler = EpisodeSampler(fewrel().query("split == 'wiki'"))
    protocols = {f"{ways}w{shots}s": sampler.draw_seeded(EPISODES, ways, shots, 1, seed=1) for ways, shots in SHAPES}
    results, rows = evaluate(trained_acnet({})[0], fewrel(), protocols), []
    for (ways, shots), name in zip(SHAPES, protocols, strict=True):
        score, gained = results["protocols"][name], gain(results["routing"]["answers"][name])
        row = {"ways": ways, "shots": shots, "ACNet": percent(score), "±": percent(score, "interval"), **gained}
        row["plain prototypes"] = round(row["ACNet"] - row["gain"], 2)
        rows.append(row | {"ACNet with descriptions": percent(results["protocols"][f"{name} described"])})
    report("acnet_shots", rows)
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.2), layout="constrained")
    for axis, (ways, table) in zip(axes, pd.DataFrame(rows).groupby("ways"), strict=True):
        table.plot(x="shots", y=["plain prototypes", "ACNet", "ACNet with descriptions"], marker="o", ax=axis)
        axis.set(title=f"{ways}-way", ylabel="accuracy, %", xticks=table["shots"])
    figure.savefig(FIGURES / "acnet-shots.png", dpi=80)


if __name__ == "__main__":
    main()
