"""What every linker gives."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol


class Annotation(NamedTuple):
    spot: str  # text[start:end]
    start: int
    end: int
    title: str
    rho: float
    abstract: str = ""  # only the web service has one


Links = list[list[Annotation]]
"""For each text, its annotations in the order of their spots."""


class Linker(Protocol):
    def link(self, texts: Sequence[str]) -> Links:
        """Every annotation, whatever its rho. A text's answer does not depend on the other texts."""


def pruned(links: Iterable[list[Annotation]], rho: float) -> Links:
    return [[annotation for annotation in annotations if annotation.rho >= rho] for annotations in links]
