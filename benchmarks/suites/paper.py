"""The HGCN-RN paper's experiments in the `paper` preset: its table of models, and its sweeps on AG News."""

from benchmarks.harness import Suite, Table, grid, show
from benchmarks.text_runs import figures, fit

MODELS = {"hgcn-rn": "HGCN-RN", "hgat": "HGAT", "textgcn": "TextGCN", "cnn": "CNN", "lstm": "LSTM", "tfidf": "TF-IDF"}
MODELS_OVER_SHOTS, SEEDS = ["hgcn-rn", "hgat"], range(10)
# The preset's own value comes first.
SWEEPS = {
    "model.removal_rate": [0.05, 0, 0.2, 0.4],
    "topics.count": [15, 5, 30],
    "topics.per_text": [2, 1, 4],
    "entity_edges.delta": [0.5, 0.75, 0.9],
}
CHANGES = {f"{setting}={value}": {setting: value} for setting, values in SWEEPS.items() for value in values[1:]}


def measure(corpus, labels, variant, seed):
    model = "hgcn-rn" if variant in CHANGES else variant
    recorded_links = {"entities.linker": corpus} if corpus == "agnews-tagme" else {}
    return figures(*fit(corpus, labels, seed, model, "paper", recorded_links | CHANGES.get(variant, {})))


def draw_sweeps(trials, figure):
    def curve(axes, chosen, x, name):
        groups = (100 * chosen["accuracy"]).groupby(x)
        axes.errorbar(groups.mean().index, groups.mean(), groups.std(), marker="o", capsize=3, label=MODELS[name])

    trials = trials[trials["corpus"] == "agnews"]
    figure.set_size_inches(12, 6.5)
    panels = {name: figure.add_subplot(2, 3, at) for at, name in enumerate(["labels a class", *SWEEPS], 1)}
    for model in MODELS_OVER_SHOTS:
        chosen = trials[trials["variant"] == model]
        curve(panels["labels a class"], chosen, chosen["labels"].str.removeprefix("even ").astype(int), model)
    for setting, (usual, *others) in SWEEPS.items():
        values, chosen = {"hgcn-rn": usual} | {f"{setting}={x}": x for x in others}, trials.query("labels == 'even 10'")
        curve(panels[setting], chosen, chosen["variant"].map(values), "hgcn-rn")
    for name, axes in panels.items():
        axes.set(xlabel=name, ylabel="accuracy, %")
        axes.grid(alpha=0.3)
        axes.legend()


SUITE = Suite(
    measure,
    trials=[
        *grid(["agnews-tagme", "agnews", "snippets", "mr"], "even 10", MODELS, SEEDS),
        *grid("agnews", ["even 2", "even 40"], MODELS_OVER_SHOTS, range(3)),
        *grid("agnews", "even 10", CHANGES, SEEDS),
    ],
    tables={
        "models": Table(
            {title: show(variant=model) for model, title in MODELS.items()},
            "corpus",
            figure="accuracy",
            labels="even 10",
        )
    },
    plots={"paper_sweeps": draw_sweeps},
)
