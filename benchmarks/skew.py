"""Classes thinned to 100:1, with ten labels each."""

import numpy as np
import pandas as pd

from benchmarks.trials import FEW_SEEDS, Results, corpus, plain_classifier, scores_of, settings_for, trial


def thinned(data, seed):
    """The largest class stays whole. The others, in a seeded order, shrink geometrically to a hundredth of it."""
    rows, random = corpus(data), np.random.default_rng(seed)
    sizes = rows["label"].value_counts()
    order = [sizes.index[0], *random.permutation(sizes.index[1:])]
    wanted = np.geomspace(sizes.max(), sizes.max() / 100, len(order)).round().astype(int)
    parts = [
        rows[rows["label"] == label].sample(frac=1, random_state=seed)[:size]
        for label, size in zip(order, wanted, strict=True)
    ]
    return pd.concat(parts).sort_index().reset_index(drop=True), order


def measure(data, seed):
    rows, order = thinned(data, seed)
    run, split = trial(rows, settings_for(), seed)
    answers = {
        "": run.probabilities,
        "logistic_": plain_classifier(run, 0),
        "logistic_joint_": plain_classifier(run, 1),
    }
    found = {}
    for prefix, probabilities in answers.items():
        result = scores_of(probabilities, run.classes, rows, split)
        classes = [result["classes"][label] for label in order]
        found[f"{prefix}macro_f1"] = result["macro_f1"]
        found[f"{prefix}rarest_recall"] = classes[-1]["recall"]
        found[f"{prefix}shares"] = [round(each["predicted_share"], 3) for each in classes]
    return found | {"true_shares": [round(each["rows"] / result["scored_rows"], 3) for each in classes]}


if __name__ == "__main__":
    results = Results("skew")
    for data in ["snippets", "agnews"]:
        for seed in FEW_SEEDS:
            results.add(measure, data=data, seed=seed)
    results.show("data", [name for name in results.table() if name.endswith(("f1", "recall"))])
    shares = results.table().groupby("data")[["true_shares", "shares", "logistic_shares"]]
    print(shares.agg(lambda lists: str((100 * np.mean(list(lists), axis=0)).round(1))).T.to_string())
