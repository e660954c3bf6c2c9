"""The non-linearity of capsules (Sabour, Frosst and Hinton 2017)."""

import torch
from torch import Tensor


def squash(vectors: Tensor) -> Tensor:
    """Keeps the direction, and maps the length into [0, 1). It is ACNet's equation 3."""
    length = torch.linalg.vector_norm(vectors, dim=-1, keepdim=True)
    return vectors * length / (1 + length**2)
