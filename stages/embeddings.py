"""Sentence embeddings from a frozen pretrained encoder."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from stages.cache import cache_root, cached_by_text, fingerprint
from stages.hardware import has_fast_bf16, pick_device
from stages.progress import log
from stages.settings import EncoderSettings

_VERSION = 1
_TOKENS_PER_BATCH = 2048
_ENGLISH_ENCODERS = ("intfloat/e5-small-v2", "sentence-transformers/all-MiniLM-L6-v2")
_MULTILINGUAL_ENCODERS = ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",)
_SAMPLE = 500
_UNREADABLE_SHARE = 0.15
_FRAGMENTED_CHARACTERS_PER_PIECE = 3.0  # English corpora have 3.7 or more; German, French and Spanish about 2.5


def encoder_names(settings: EncoderSettings, language: str) -> list[str]:
    """A folder is named by its full path, so that a run finds it from anywhere."""
    if settings.name == "auto":
        return list(_ENGLISH_ENCODERS if language == "en" else _MULTILINGUAL_ENCODERS)[: settings.count]
    names = (name.strip() for name in settings.name.split(",") if name.strip() != "none")
    return [str(Path(name).resolve()) if Path(name).is_dir() else name for name in names]


class SentenceEncoder:
    """Two vectors for each text, as means over its tokens.

    The *meaning* is the last layer, which gathers texts by subject. The *form* is the two layers at three quarters of
    the depth, which still tell a question about a place from one about a person.
    """

    def __init__(self, name: str, settings: EncoderSettings, device: str = "auto") -> None:
        self.name = name
        self._max_tokens = settings.max_tokens
        self._device = pick_device(device)
        reduced = settings.precision == "bf16" or (settings.precision == "auto" and has_fast_bf16(self._device))
        self._dtype = torch.bfloat16 if reduced else torch.float32
        self.backend = f"torch-{self._device.type}-{'bf16' if reduced else 'fp32'}"
        # The E5 family was trained to see this before every text.
        self._prefix = "query: " if "e5" in Path(name).name.lower().split("-") else ""

    @property
    def key(self) -> str:
        """Equal for encoders that give equal vectors."""
        files = sorted(Path(self.name).glob("*.safetensors"))
        stamps = [(path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        return fingerprint(_VERSION, self.name, stamps, self._max_tokens, self.backend)

    def check_exists(self) -> None:
        """Report a missing encoder now, before the long stages. One that has filled the cache is not loaded."""
        if not (cache_root() / "embeddings" / self.key).is_dir():
            self.encode([""])

    def encode_with_cache(self, texts: Sequence[str]) -> np.ndarray:
        stored = cached_by_text("embeddings", self.key, texts, lambda new: [row.tobytes() for row in self.encode(new)])
        return np.frombuffer(b"".join(stored), np.float16).reshape(len(texts), 2, -1)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """An array of shape (texts, 2, width): meaning, then form."""
        limit = min(self._max_tokens, self._tokenizer.model_max_length)
        pieces = self._tokenizer([self._prefix + text for text in texts], truncation=True, max_length=limit).input_ids
        # A batch holds texts of one length. Nothing is padded, which is faster and keeps texts independent.
        by_length = defaultdict(list)
        for row, ids in enumerate(pieces):
            by_length[len(ids)].append(row)
        vectors = np.zeros((len(texts), 2, self._model.config.hidden_size), np.float16)
        for length, rows in by_length.items():
            size = max(1, _TOKENS_PER_BATCH // max(1, length))
            for start in range(0, len(rows) if length else 0, size):
                batch = rows[start : start + size]
                vectors[batch] = self._pooled(torch.tensor([pieces[row] for row in batch]))
        return vectors

    def cannot_read(self, texts: Sequence[str]) -> bool:
        """Whether the texts come out as unknown pieces, or as far shorter pieces than a known language does."""
        sample = [text for text in texts[:: max(1, len(texts) // _SAMPLE)] if text]
        pieces = [piece for text in sample for piece in self._tokenizer.tokenize(text)]
        words = [piece.lstrip("#▁Ġ") for piece in pieces if piece.lstrip("#▁Ġ").isalpha()]
        unknown = pieces.count(self._tokenizer.unk_token) / max(1, len(pieces))
        fragmented = len(words) > _SAMPLE and np.mean(list(map(len, words))) < _FRAGMENTED_CHARACTERS_PER_PIECE
        return bool(unknown > _UNREADABLE_SHARE or fragmented)

    @torch.inference_mode()
    def _pooled(self, ids: torch.Tensor) -> np.ndarray:
        layers = self._model(input_ids=ids.to(self._device), output_hidden_states=True).hidden_states
        middle = 3 * (len(layers) - 1) // 4
        means = [layers[depth].mean(1, dtype=torch.float32) for depth in (-1, middle, middle + 1)]
        return torch.stack([means[0], (means[1] + means[2]) / 2], dim=1).cpu().numpy()

    @cached_property
    def _tokenizer(self) -> Any:
        from stages.pretrained import load_tokenizer

        return load_tokenizer(self.name)

    @cached_property
    def _model(self) -> Any:
        from stages.pretrained import load_model

        log.info("Loading %s (%s)", self.name, self.backend)
        return load_model(self.name, dtype=self._dtype).to(self._device).eval()
