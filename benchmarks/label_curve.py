"""Accuracy over the number of labels, and with the classes' names as evidence."""

from matplotlib.figure import Figure

from benchmarks.trials import FEW_SEEDS, Results, corpus, figures, plot, save_plot, settings_for, trial

CORPORA = ["snippets", "agnews"]
SHOTS = [1, 2, 5, 10, 20, 50, 200]


def measure(data, shots, names, seed):
    run, split = trial(
        corpus(data), settings_for(changes={"labels.descriptions": "names"} if names else {}), seed, shots
    )
    return figures(run, corpus(data), split, with_plain=True)


if __name__ == "__main__":
    results = Results("label_curve")
    for data in CORPORA:
        for shots, names in [*((shots, False) for shots in SHOTS), (1, True), (10, True)]:
            for seed in FEW_SEEDS:
                results.add(measure, data=data, shots=shots, names=names, seed=seed)
    results.show(["data", "names", "shots"], ["accuracy", "logistic", "logistic_joint"])
    figure, table = Figure((10, 3.6), layout="constrained"), results.table()
    for axes, data in zip(figure.subplots(1, 2), CORPORA, strict=True):
        curves = {"accuracy": "HGCN-RN", "logistic_joint": "logistic regression"}
        plot(axes, table[(table["data"] == data) & ~table["names"]], "shots", curves)
        axes.set(title=data, xscale="log", xlabel="labels per class")
        axes.set_xticks(SHOTS, SHOTS)
        axes.legend()
    save_plot(figure, "label_curve")
