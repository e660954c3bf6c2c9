"""MTPN's embeddings, encoders and losses (the paper's tables 3 and 7 to 9, and figure 8), over the number of shots.

Each variant trains briefly on the cached token vectors of `quick`'s encoder, which has seen no label, and is scored on
the same 3,000 target reviews. The `N-shot` columns are resampled episodes with the tasks' own class shares.
"""

import matplotlib.pyplot as plt
import pandas as pd

from benchmarks.episode_models import FIGURES, arsc, percent, report, trained_mtpn
from hgcn_pipeline.settings.episodes import EvaluationSettings
from hgcn_pipeline.tasks.sentiment.data import OFFICIAL, draw_protocols
from hgcn_pipeline.tasks.sentiment.evaluation import evaluate
from stages.episodes import EpisodeSampler, sample_rows

SHOTS = (1, 3, 5, 10, 20)
TESTED = 3000
SHORT = {"episodes.steps": 120, "episodes.texts": 2400, "prototypes.steps": 200}
PLAIN = {"reader.projection": False, "losses.auxiliary": 0, "prototypes.generator": "mean"}
VARIANTS = {
    "MTPN": {},
    "MTPN-Basic": PLAIN | {"reader.kind": "transformer"},
    "plain prototypes": PLAIN | {"reader.kind": "none"},
    "metric loss alone": {"losses.auxiliary": 0},
    "auxiliary loss alone": {"losses.metric": 0},
    "static word pieces": {"reader.tokens": "static"},
    "no language modelling": {"language_model.steps": 0},
    "no language modelling, no sentence vector": {"language_model.steps": 0, "reader.sentence_vector": "none"},
    "Transformer": {"reader.kind": "transformer"},
    "BiGRU": {"reader.kind": "bigru"},
    "no projection": {"reader.projection": False},
}


def protocols_over_shots(shots, texts=None):
    sampler = EpisodeSampler(sample_rows(arsc().query("split == 'target'"), texts))
    resampled = {f"{count}-shot": sampler.draw_seeded(300, 2, count, 16, seed=1, balanced=False) for count in shots}
    return {OFFICIAL: draw_protocols(arsc(), EvaluationSettings(texts=texts))[OFFICIAL]} | resampled


def scored(model, protocols):
    scores = evaluate(model, arsc(), protocols)["protocols"]
    return {
        OFFICIAL: percent(scores[OFFICIAL]),
        "±": percent(scores[OFFICIAL], "interval"),
        "balanced": percent(scores[OFFICIAL], "balanced_accuracy"),
        "auxiliary": percent(scores[f"{OFFICIAL}, auxiliary classifier"]),
        **{name: percent(scores[name]) for name in protocols if name != OFFICIAL},
        "5-shot ±": percent(scores["5-shot"], "interval"),
    }


def plot_shots(rows, shown, shots, name):
    table = pd.DataFrame(rows).set_index("variant").loc[shown, [f"{count}-shot" for count in shots]]
    figure, axis = plt.subplots(figsize=(6, 3.4), layout="constrained")
    table.set_axis(shots, axis=1).T.plot(marker="o", logx=True, ax=axis, xlabel="shots", ylabel="accuracy, %")
    axis.set_xticks(shots, map(str, shots))
    axis.minorticks_off()
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / name, dpi=80)


def main():
    protocols, rows = protocols_over_shots(SHOTS, TESTED), []
    for variant, changes in VARIANTS.items():
        rows.append({"variant": variant} | scored(trained_mtpn(SHORT | changes, "quick"), protocols))
        report("mtpn_ablations", rows)
    plot_shots(rows, ["MTPN", "MTPN-Basic", "plain prototypes", "Transformer", "BiGRU"], SHOTS, "mtpn-shots.png")


if __name__ == "__main__":
    main()
