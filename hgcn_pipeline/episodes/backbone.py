"""A pretrained transformer whose top layers are tuned."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn

from hgcn_pipeline.episodes.settings import BackboneSettings
from stages.errors import InputError
from stages.hardware import has_fast_bf16
from stages.pretrained import load_model, load_tokenizer
from stages.word_pieces import PADDING

_PADDING_SHARE = 0.12
_TOKENS_AT_LEAST = 256  # smaller matrices multiply slowly
_TOKENS_AT_MOST = 4096
_TOKENS_ON_A_GPU = 8192


class Backbone(nn.Module):
    """Its `state_dict` holds the tuned weights only: the others are the pretrained model's."""

    def __init__(self, settings: BackboneSettings, device: torch.device) -> None:
        super().__init__()
        self.settings = settings
        self.tokenizer = load_tokenizer(settings.name)
        self.network = load_model(settings.name, dtype=torch.float32, attn_implementation="eager")
        self.network.requires_grad_(False).to(device)
        config = self.network.config
        self.width: int = config.hidden_size
        stacks = [part for part in self.network.modules() if isinstance(part, nn.ModuleList)]
        if config.is_encoder_decoder or not stacks:
            raise InputError(f"{settings.name} is not an encoder like BERT. Give --encoder one that is.")
        if settings.max_tokens > (limit := min(config.max_position_embeddings, self.tokenizer.model_max_length)):
            raise InputError(f"{settings.name} reads {limit} tokens at most. Use --set encoder.max_tokens={limit}.")
        layers = stacks[0]
        layers[max(len(layers) - settings.tuned_layers, 0) :].requires_grad_(True)
        for part in layers.modules():
            if self.uses_bf16 and isinstance(part, nn.Linear) and not part.weight.requires_grad:
                part.bfloat16()  # or autocast would convert it again for every batch
        self._frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        self.register_state_dict_post_hook(_leave_out_frozen)
        self.register_load_state_dict_pre_hook(_fill_in_frozen)

    @property
    def device(self) -> torch.device:
        return self.network.device

    @property
    def uses_bf16(self) -> bool:
        precision = self.settings.precision
        return precision == "bf16" or (precision == "auto" and has_fast_bf16(self.device))

    def tuned_parameters(self) -> list[nn.Parameter]:
        return [weight for weight in self.parameters() if weight.requires_grad]

    def train(self, mode: bool = True) -> "Backbone":
        return super().train(mode and self.settings.dropout)

    def forward(self, pieces: Tensor, pool: Callable[[tuple[Tensor, ...], Tensor], Tensor]) -> Tensor:
        """`pool(each layer's states, roles)` for every text. Texts of similar length run together, to save padding.

        Shapes:
            pieces: (text, 2, token), the ids and the roles.
        """
        lengths, order = (pieces[:, 1] != PADDING).sum(1).sort(stable=True)
        results = []
        for group in similar_lengths(lengths.tolist(), self.device):
            ids, roles = pieces[order[group], :, : int(lengths[group][-1])].to(self.device, torch.int64).unbind(1)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bf16):
                output = self.network(input_ids=ids, attention_mask=roles != PADDING, output_hidden_states=True)
            results.append(pool(output.hidden_states, roles))
        return torch.cat(results)[order.argsort()]


def similar_lengths(lengths: list[int], device: torch.device) -> Iterator[slice]:
    """Split ascending lengths into groups that need little padding. On a GPU, another group costs more than padding."""
    least, most = (_TOKENS_AT_LEAST, _TOKENS_AT_MOST) if device.type == "cpu" else (_TOKENS_ON_A_GPU,) * 2
    start, tokens = 0, 0
    for end, length in enumerate(lengths):
        padded = (end - start + 1) * length
        wasteful = tokens >= least and tokens + length < (1 - _PADDING_SHARE) * padded
        if end > start and (wasteful or padded > most):
            yield slice(start, end)
            start, tokens = end, 0
        tokens += length
    yield slice(start, len(lengths))


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    weights = mask / mask.sum(1, keepdim=True).clamp(min=1)
    return torch.einsum("nt,ntd->nd", weights, states.float())


def _leave_out_frozen(backbone: Backbone, state: dict[str, Tensor], prefix: str, _: Any) -> None:
    for name in backbone._frozen:
        del state[prefix + name]


def _fill_in_frozen(backbone: Backbone, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state.update({prefix + name: backbone.get_parameter(name) for name in backbone._frozen})
