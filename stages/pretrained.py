"""Loading a pretrained transformer by name or folder."""

from collections.abc import Callable
from functools import partial
from typing import Any

import transformers
from transformers import AutoConfig, AutoModel, AutoTokenizer

from stages.errors import InputError


def load_tokenizer(name: str) -> Any:
    def read(**where: Any) -> Any:
        tokenizer = AutoTokenizer.from_pretrained(name, **where)
        # Given only a model's configuration, transformers makes up a tokenizer that knows no word.
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise OSError("Its tokenizer's files are missing.")
        return tokenizer

    return _load(name, read)


def load_model(name: str, auto_class: Any = AutoModel, **options: Any) -> Any:
    return _load(name, partial(auto_class.from_pretrained, name, use_safetensors=True, **options))


def load_config(name: str) -> Any:
    return _load(name, partial(AutoConfig.from_pretrained, name))


def _load(name: str, read: Callable[..., Any]) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        try:
            # Weights already on disk need no network, and never change under a stored run.
            return read(local_files_only=True, trust_remote_code=False)
        except (OSError, ValueError):
            return read(trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"Can't load the encoder {name!r}: {reason} Check its name and your connection to huggingface.co, "
            "or give --encoder a folder that holds a model with safetensors weights."
        ) from error
