"""SetFit and HGCN-RN with one encoder, on one split. Needs `pip install setfit`."""

from tempfile import TemporaryDirectory

import numpy as np
import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments

from benchmarks.trials import Results, corpus, settings_for, trial
from stages.hardware import has_fast_bf16

ENCODER = "intfloat/e5-small-v2"
SCORED_ROWS = 2000


def measure(data, seed):
    rows = corpus(data)
    run, split = trial(rows, settings_for(changes={"encoder.name": ENCODER}), seed)
    scored = np.random.default_rng(seed).permutation(np.flatnonzero(split.scored))[:SCORED_ROWS]
    texts, labels, given = "query: " + rows["text"], np.searchsorted(run.classes, rows["label"]), split.given != ""

    model = SetFitModel.from_pretrained(ENCODER)
    examples = Dataset.from_dict({"text": texts[given].tolist(), "label": labels[given].tolist()})
    bf16 = has_fast_bf16(torch.device("cpu"))
    with TemporaryDirectory() as scratch, torch.autocast("cpu", enabled=bf16, cache_enabled=False):
        quiet = {"output_dir": scratch, "save_strategy": "no", "report_to": "none", "show_progress_bar": False}
        Trainer(model, TrainingArguments(num_iterations=20, max_length=128, seed=seed, **quiet), examples).train()
        answers = model.predict(texts[scored].tolist(), as_numpy=True, use_labels=False)
    ours = run.probabilities[scored].argmax(1)
    return {"hgcn": float(np.mean(ours == labels[scored])), "setfit": float(np.mean(answers == labels[scored])), "bf16": bf16}


if __name__ == "__main__":
    results = Results("setfit_peer")
    for data in ["mr", "snippets", "agnews"]:
        results.add(measure, data=data, seed=0)
    print(results.table().to_string())
