"""Any pretrained encoder, on any device, through transformers."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from stages.progress import log


def pooled_depths(layers: int) -> tuple[int, int, int]:
    """The last hidden state, and the two at three quarters of the depth."""
    return layers, 3 * layers // 4, 3 * layers // 4 + 1


class PlainEncoder:
    tokens_per_batch = 2048

    def __init__(self, name: str, max_tokens: int, device: torch.device, *, bf16: bool) -> None:
        self._name, self._max_tokens, self._device = name, max_tokens, device
        self._dtype = torch.bfloat16 if bf16 else torch.float32
        self.backend = f"torch-{device.type}-{'bf16' if bf16 else 'fp32'}"

    @property
    def width(self) -> int:
        return self._model.config.hidden_size

    def pieces(self, texts: list[str]) -> list[list[int]]:
        limit = min(self._max_tokens, self._tokenizer.model_max_length)
        return self._tokenizer(texts, truncation=True, max_length=limit).input_ids

    def means(self, batches: Sequence[np.ndarray]) -> list[Sequence[np.ndarray]]:
        """For each batch of ids, the mean over the tokens at each of the pooled depths."""
        return [self._means(torch.from_numpy(ids).to(self._device)) for ids in batches]

    @torch.inference_mode()
    def _means(self, ids: torch.Tensor) -> list[np.ndarray]:
        layers = self._model(input_ids=ids, output_hidden_states=True).hidden_states
        return [layers[depth].mean(1, dtype=torch.float32).cpu().numpy() for depth in pooled_depths(len(layers) - 1)]

    @cached_property
    def _tokenizer(self) -> Any:
        from stages.pretrained import load_tokenizer

        return load_tokenizer(self._name)

    @cached_property
    def _model(self) -> Any:
        from stages.pretrained import load_model

        log.info("Loading %s (%s)", self._name, self.backend)
        return load_model(self._name, dtype=self._dtype).to(self._device).eval()
