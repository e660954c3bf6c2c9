"""What this machine can do."""

import torch

from stages.errors import InputError


def pick_device(name: str) -> torch.device:
    """`auto` is the GPU if torch sees one."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if name != "cpu" and not torch.cuda.is_available():
        raise InputError(f"torch sees no GPU, so device {name!r} can't be used. Pass --device cpu.")
    return torch.device(name)


def has_fast_bf16(device: torch.device) -> bool:
    """Whether bf16 runs in hardware. Emulated, it is about half as fast as fp32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


def has_fast_int8() -> bool:
    """Whether the processor has AVX2, as those do on which integers were measured to be faster."""
    return bool(torch.cpu.get_capabilities().get("avx2"))
