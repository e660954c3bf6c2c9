"""The one error that users are meant to see, and the wording of those that come from the system."""

import errno
import re
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the cure."""


def explained(error: Exception) -> str:
    """The cause and the cure."""
    if is_out_of_memory(error):
        return "The memory ran out. Close other programs, or train on a sample of the texts and predict the rest."
    if not isinstance(error, OSError):
        return str(error)
    is_short_write = type(error) is OSError and error.errno is None  # NumPy reports one with no errno
    full = is_short_write or error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    cure = _how_to_make_room(error.filename) if full else "Check the path and its permissions"
    cause = ": ".join(str(part) for part in (error.filename, error.strerror or error) if part)
    return f"{cause}. {cure}, and run the command again."


def _how_to_make_room(path: object) -> str:
    from stages.cache import cache_root  # slow to import, and `--help` imports this module

    if path is None:
        return "Free some space on the disks of the output and of the cache"
    in_cache = Path(str(path)).absolute().is_relative_to(cache_root().absolute())
    return "Free some space, or move the cache with HGCN_CACHE" if in_cache else "Free some space on that disk"


def is_out_of_memory(error: Exception) -> bool:
    """torch has no class of its own for this on a CPU."""
    by_number = isinstance(error, OSError) and error.errno == errno.ENOMEM
    by_wording = isinstance(error, RuntimeError) and re.search("allocate memory|out of memory|bad_alloc", str(error))
    return bool(isinstance(error, MemoryError) or by_number or by_wording)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest intended one."""
    names = list(known)
    guess = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, names, n=1))
    return InputError(f"There is no {kind} {name!r}.{guess} Choose from: {', '.join(names)}.")


def counted(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """`items` for a message: the first few, and how many more there are."""
    shown = [str(item) for item in items]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest
