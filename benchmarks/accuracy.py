"""Ten labels per class on each corpus, beside the teacher and logistic regression."""

from benchmarks.trials import FEW_SEEDS, Results, corpus, figures, settings_for, trial

CORPORA = ["snippets", "agnews", "mr", "stackoverflow", "banking77", "trec"]
SETUPS = {
    "default": ("default", {}),
    "paper": ("paper", {}),
    "bf16": ("default", {"encoder.precision": "bf16"}),
    "sampled": ("default", {"training.sample_above": 0}),
    "quick": ("quick", {}),
    "MiniLM": ("default", {"encoder.name": "sentence-transformers/all-MiniLM-L6-v2"}),
    "default, zh": ("default", {"language": "zh"}),
    "paper, zh": ("paper", {"language": "zh"}),
}
TRIALS = [
    ("snippets", "paper", range(10)),
    *((data, setup, range(10)) for setup in ("default", "bf16") for data in CORPORA),
    *((data, "sampled", FEW_SEEDS) for data in CORPORA),
    ("mr", "MiniLM", range(10)),
    ("snippets", "quick", FEW_SEEDS),
    ("thucnews", "default, zh", FEW_SEEDS),
    ("thucnews", "paper, zh", FEW_SEEDS),
]


def measure(data, setup, seed):
    run, split = trial(corpus(data), settings_for(*SETUPS[setup]), seed)
    return figures(run, corpus(data), split, with_plain=bool(run.sthin.encoders))


if __name__ == "__main__":
    results = Results("accuracy")
    for data, setup, seeds in TRIALS:
        for seed in seeds:
            results.add(measure, data=data, setup=setup, seed=seed)
    results.show(
        ["data", "setup"], ["accuracy", "macro_f1", "calibration_error", "teacher", "logistic", "logistic_joint"]
    )
