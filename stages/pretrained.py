"""Loading a pretrained transformer by name or folder."""

from typing import Any

import transformers
from transformers import AutoModel, AutoTokenizer

from stages.errors import InputError


def load_tokenizer(name: str) -> Any:
    return _load(AutoTokenizer, name)


def load_model(name: str, auto_class: Any = AutoModel, **options: Any) -> Any:
    return _load(auto_class, name, use_safetensors=True, **options)


def _load(auto_class: Any, name: str, **options: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        try:
            # Weights already on disk need no network, and never change under a stored run.
            return auto_class.from_pretrained(name, local_files_only=True, trust_remote_code=False, **options)
        except (OSError, ValueError):
            return auto_class.from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        reason = str(error).strip().splitlines()[0]
        raise InputError(
            f"Can't load the encoder {name!r}: {reason} Check its name and your connection to huggingface.co, "
            "or give --encoder a folder that holds a model with safetensors weights."
        ) from error
