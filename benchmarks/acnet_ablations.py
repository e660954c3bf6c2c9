"""ACNet's parts (the paper's table 3, and figures 3 to 5). Each head trains on the default encoder's cached outputs.

It has a quarter of the default's episodes. `gain` is over plain prototypes in the same space
and on the same episodes, so its interval is a paired one.
"""

import matplotlib.pyplot as plt

from benchmarks.episode_models import FIGURES, fewrel, percent, report, trained_acnet
from hgcn_pipeline.settings.episodes import EvaluationSettings
from hgcn_pipeline.tasks.relations.data import draw_protocols
from hgcn_pipeline.tasks.relations.evaluation import evaluate

PROTOCOLS = ("wiki 5w1s", "wiki 5w5s", "pubmed 5w1s", "pubmed 5w5s")
SHORT = {"episodes.batch": 1}
PLAIN = {"routing.memory": False, "routing.query_enhancement": False}
VARIANTS = {
    "ACNet": {},
    "plain prototypes": PLAIN,
    "plain prototypes, plain space": PLAIN | {"space.whitening": 0, "space.contrast": False, "space.centring": False},
    "prototypes with query enhancement": {"routing.memory": False},
    "ACNet without query enhancement": {"routing.query_enhancement": False},
    "3 iterations": {"routing.iterations": 3},
    "5 iterations": {"routing.iterations": 5},
    "softmax over capsules": {"routing.softmax_over": "capsules"},
    "no residual path": {"routing.residual": False},
}


def gain(changes):
    mended, spoiled, queries = changes["mended"], changes["spoiled"], changes["queries"]
    return {
        "gain": round(100 * (mended - spoiled) / queries, 2),
        "gain ±": round(196 * (mended + spoiled) ** 0.5 / queries, 2),
    }


def plot(losses, routing):
    figure, (falling, taken, agreement) = plt.subplots(1, 3, figsize=(12, 3.2), layout="constrained")
    for name in ("ACNet", "3 iterations", "5 iterations"):
        falling.plot(range(1, len(losses[name]) + 1), losses[name], label=name)
    falling.set(xlabel="epoch", ylabel="training loss")
    falling.legend()
    for shift, module in ((-0.2, "memory"), (0.2, "query_enhancement")):
        counts = routing[module]["iterations"]
        shares = [count / sum(counts.values()) for count in counts.values()]
        taken.bar([int(number) + shift for number in counts], shares, 0.4, label=module.replace("_", " "))
    taken.set(xlabel="iterations", ylabel="share of instances")
    taken.legend()
    for curve in routing["memory"]["agreement"]:
        agreement.plot(range(1, len(curve) + 1), curve, marker="o", markevery=[-1], linewidth=1)
    agreement.set(xlabel="iteration over the memory", ylabel="NAS of single supports")
    FIGURES.mkdir(exist_ok=True)
    figure.savefig(FIGURES / "acnet-routing.png", dpi=80)


def main():
    drawn = draw_protocols(fewrel(), EvaluationSettings(episodes=600))
    rows, losses, routing = [], {}, {}
    for variant, changes in VARIANTS.items():
        model, records = trained_acnet(SHORT | changes)
        results = evaluate(model, fewrel(), {name: drawn[name] for name in PROTOCOLS})
        losses[variant], routing[variant] = records[1].training_losses, results["routing"]
        for name in PROTOCOLS:
            score = results["protocols"][name]
            row = {"variant": variant, "protocol": name, "accuracy": percent(score), "±": percent(score, "interval")}
            described = percent(results["protocols"][f"{name} described"])
            rows.append(row | gain(results["routing"]["answers"][name]) | {"described": described})
    report("acnet_ablations", rows)
    plot(losses, routing["ACNet"])


if __name__ == "__main__":
    main()
