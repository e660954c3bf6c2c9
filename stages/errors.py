"""The one error that users are meant to see."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the cure."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest intended one."""
    names = list(known)
    guess = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, names, n=1))
    return InputError(f"There is no {kind} {name!r}.{guess} Choose from: {', '.join(names)}.")


def first_few(items: Iterable[object], limit: int = 5) -> str:
    """`items` for a message: the first few, and how many more there are."""
    shown = [str(item) for item in items]
    rest = f" and {len(shown) - limit:,} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest
