"""What the classes' names say about which class is which, where the auxiliary classifier understands them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from hgcn_pipeline.episodes.mtpn.model import MTPN
from hgcn_pipeline.episodes.mtpn.priors import matchings

# Alone, an arbitrary word can seem as clear as "awful". Only one with a meaning stays so in every sentence.
_TEMPLATES = ("{}", "It is {}.", "My verdict: {}", "I bought this last week. Overall, {}.")
_CLEAR = 0.9
_NATS = 4.0  # for the matching that the names suggest: a little less than one clear support of each class gives
_SHORTEST_ABBREVIATION = 3


@torch.no_grad()
def name_evidence(model: MTPN, names: Sequence[str]) -> Tensor | None:
    """In nats, as (class, output). None unless, on some scale, each name clearly stands for a label of its own."""
    if model.priors is None or not model.settings.priors.names or len(names) < 2:
        return None
    words = [_spelled_out(name.replace("_", " "), model.outputs.levels[1]) for name in names]
    logits = model.auxiliary(model.encode([template.format(word) for word in words for template in _TEMPLATES]))
    chances = model.priors.within_scales(logits).unflatten(0, (len(names), -1))  # (class, template, output)
    is_clear, tables = False, []
    for scale in chances.split(model.priors.scale_sizes, dim=2):
        least, labels = scale.amin(1).max(1)
        is_clear |= bool(least.min() >= _CLEAR) and len(labels.unique()) == len(names)
        evidence = scale.clamp(min=1e-6).log().mean(1)
        tables.append(matchings(evidence)[1] if scale.shape[2] >= len(names) else 0 * evidence)
    return _NATS / len(names) * torch.cat(tables, dim=1) if is_clear else None


def _spelled_out(name: str, labels: Sequence[str]) -> str:
    """`pos` is short for the training label `positive`, whatever it means in a review."""
    full = [label for label in labels if label.casefold().startswith(name.casefold())]
    return full[0] if len(full) == 1 and len(name) >= _SHORTEST_ABBREVIATION else name
