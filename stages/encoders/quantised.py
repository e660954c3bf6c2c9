"""A BERT-like encoder in 8-bit integers, on ONNX Runtime. It is converted once, and kept in the cache."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from stages.cache import cached_folder, fingerprint
from stages.encoders.pooling import Operation, is_plain_bert, pooled_depths
from stages.encoders.source import EncoderSource
from stages.files import read_json, write_json
from stages.hardware import thread_count
from stages.progress import log

_VERSION = 3


class QuantisedEncoder:
    backend = "onnx-cpu-int8"
    tokens_per_batch = 256  # the activations then stay in the core's own cache

    def __init__(self, name: str, folder: Path) -> None:
        self._name, self._folder = name, folder
        sizes = read_json(folder / "sizes.json")
        self.width: int = sizes["width"]
        self.max_tokens: int = sizes["max_tokens"]
        self._depths = pooled_depths(sizes["layers"])
        self._lower_sessions: dict[int, Any] = {}

    def pieces(self, texts: list[str], cut_at: int | None = None) -> list[list[int]]:
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        if cut_at:
            room = cut_at - self._tokenizer.num_special_tokens_to_add(False)
            for encoding in encodings:
                encoding.truncate(room)
        return [self._tokenizer.post_process(encoding).ids for encoding in encodings]

    def vectors(self, batches: Sequence[np.ndarray], pool: Operation | None) -> list[Sequence[np.ndarray]]:
        """As `PlainEncoder.vectors`."""
        session = self._session
        last, lower, upper = self._depths
        outputs = [f"states{last}" if pool else f"mean{last}", f"mean{lower}", f"mean{upper}"]

        def run(ids: np.ndarray) -> list[np.ndarray]:
            found = dict(zip(distinct := list(set(outputs)), session.run(distinct, {"ids": ids}), strict=True))
            first, *others = (found[name] for name in outputs)
            return [pool(first) if pool else first, *others]

        return _side_by_side(run, batches)

    def states(self, batches: Sequence[np.ndarray], depth: int) -> list[np.ndarray]:
        """As `PlainEncoder.states`. The runtime computes all of a graph, so a shorter one is cut from it."""

        def cut(folder: Path) -> None:
            import onnx

            whole = onnx.utils.Extractor(onnx.load(self._folder / "encoder.onnx"))
            onnx.save(whole.extract_model(["ids"], [f"states{depth}"]), folder / "encoder.onnx")

        if depth not in self._lower_sessions:
            folder = cached_folder("quantised-layers", fingerprint(self._folder.name, depth), cut, is_installed=True)
            self._lower_sessions[depth] = _open_session(folder)
        return _side_by_side(lambda ids: self._lower_sessions[depth].run(None, {"ids": ids})[0], batches)

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        log.info("Loading %s (%s)", self._name, self.backend)
        return _open_session(self._folder)


def quantised_encoder(source: EncoderSource) -> QuantisedEncoder | None:
    """None for a model of another architecture."""
    key = fingerprint(_VERSION, source.checksum)
    folder = cached_folder("quantised-encoder", key, partial(_convert, source), is_installed=True)
    return QuantisedEncoder(source.name, folder) if (folder / "encoder.onnx").exists() else None


def _convert(source: EncoderSource, folder: Path) -> None:
    import torch

    from stages.encoders.bert_graph import write_quantised
    from stages.encoders.plain import load_encoder
    from stages.pretrained import load_config, load_tokenizer

    config = load_config(str(source.folder))
    if is_plain_bert(config) and hasattr(tokenizer := load_tokenizer(str(source.folder)), "backend_tokenizer"):
        layers, longest = config.num_hidden_layers, min(tokenizer.model_max_length, config.max_position_embeddings)
        write_quantised(load_encoder(source, torch.float32), pooled_depths(layers), folder / "encoder.onnx")
        (folder / "tokenizer.json").write_text(tokenizer.backend_tokenizer.to_str(), encoding="utf-8")
        write_json(folder / "sizes.json", {"width": config.hidden_size, "max_tokens": longest, "layers": layers})


def _open_session(folder: Path) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # the runtime reports to its maker unless this is set first
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(folder / "encoder.onnx", options, providers=["CPUExecutionProvider"])


def _side_by_side(run: Callable[[np.ndarray], Any], batches: Sequence[np.ndarray]) -> list[Any]:
    """This uses the cores better than threads within a batch do. No thread outlives it, so a fork loses none."""
    if len(batches) == 1:
        return [run(batches[0])]
    with ThreadPoolExecutor(thread_count()) as threads:
        return list(threads.map(run, batches))
