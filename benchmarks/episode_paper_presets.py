"""The `paper` presets of ACNet and MTPN, cut to a few steps: each phase's loss before and after.

Both losses are taken on the same graphs, which are drawn apart from those that are trained on.
"""

from dataclasses import replace

import torch

from benchmarks.episode_models import arsc, fewrel, new_acnet, new_mtpn, report
from hgcn_pipeline.models.acnet import training as acnet
from hgcn_pipeline.models.mtpn import training as mtpn
from hgcn_pipeline.models.mtpn.language_model import LanguageModel
from hgcn_pipeline.training.seeds import seed_everything
from hgcn_pipeline.training.trainer import Trainer

STEPS = 15


def before_and_after(name, module, phase):
    seed_everything(1)
    module.eval()
    if phase.start:
        phase.start()
    graphs = list(phase.graphs())

    @torch.no_grad()
    def loss():
        return round(sum(phase.loss(graph).item() for graph in graphs) / len(graphs), 3)

    before = loss()
    [record] = Trainer(module, seed=0).fit([replace(phase, start=None)])
    return {"model": name, "phase": phase.name, "steps": record.steps, "before": before, "after": loss()}


def acnet_phases():
    model, rows = new_acnet({"base.steps": STEPS, "episodes.steps": STEPS}, "paper"), fewrel()
    base = rows[rows["split"] == "base"]
    yield before_and_after("acnet", model.encoder, acnet.base_phase(model, base))
    model.head.start_from(model.encoder.memory.cpu(), model.encode_cached(base.groupby("label").head(3)))
    phase = acnet.episode_phase(model, base, base[:0], acnet.live_lookup(model, base))
    yield before_and_after("acnet", model, phase)


def mtpn_phases():
    model, rows = new_mtpn({"language_model.steps": STEPS, "episodes.steps": STEPS}, "paper"), arsc()
    base, module = rows[rows["split"] == "base"], LanguageModel(model.backbone)
    yield before_and_after("mtpn", module, module.phase(base["text"].tolist(), model.settings.language_model))
    yield before_and_after("mtpn", model, mtpn.episode_phase(model, base, mtpn.live_lookup(model, base)))


if __name__ == "__main__":
    report("episode_paper_presets", [*acnet_phases(), *mtpn_phases()])
