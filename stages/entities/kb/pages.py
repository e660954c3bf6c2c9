"""Pages as the builder reads them, their shards on disk, and which of them are no entities."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from stages.files import atomic_file

PAGES_PER_SHARD = 2000
CHARACTERS_PER_SHARD = 4_000_000
TEMPLATE_PREFIX = "Template:"
DISAMBIGUATION_SWITCH = "__disambig__"

_DISAMBIGUATION_TEMPLATES = (
    f"{DISAMBIGUATION_SWITCH}|disambiguation|disambig|disamb|dab|geodis|hndis|numberdis|set index article|surname|"
    "given name|begriffsklärung|homonymie|desambiguación|desambiguação|disambigua|ujednoznacznienie|förgrening|"
    "неоднозначность|消歧义|消歧義|aimai"
)
_LIST_OR_DISAMBIGUATION = re.compile(
    r"^(Lists? of|Liste (der|des|von|de|du)|Lista (de|di|dei|degli|delle|över)|Lijst van|Список|Списък|Seznam|"
    r"Daftar|Danh sách|قائمة|فهرست) |^Liste d['’]|(列表|一覧| 목록| listesi)$|"
    r"\((disambiguation|Begriffsklärung|homonymie|desambiguación|desambiguação|disambigua|значения|пояснение|"
    r"消歧义|消歧義|曖昧さ回避)\)$"
)


class Page(NamedTuple):
    title: str
    redirect: str = ""
    lead: str = ""  # the first paragraph
    text: str = ""  # all its prose
    names: Sequence[str] = ()  # what it calls its subject, beside the title
    anchors: Sequence[str] = ()
    targets: Sequence[str] = ()  # one for each anchor
    templates: Sequence[str] = ()  # in lower case


PageReader = Callable[[int], Iterator[Page]]
"""Yields a source's pages, after skipping as many as it is told."""

_SCHEMA = pa.schema(
    [(name, pa.list_(pa.string()) if Page._field_defaults.get(name) == () else pa.string()) for name in Page._fields]
)


def write_shards(read: PageReader, folder: Path) -> list[Path]:
    """Store the pages, going on after the shards that an earlier attempt finished."""
    complete = folder / "complete"
    if not complete.exists():
        folder.mkdir(parents=True, exist_ok=True)
        done = _shards(folder)
        pages = read(sum(pq.read_metadata(shard).num_rows for shard in done))
        for number, shard in enumerate(_in_shards(pages), len(done)):
            with atomic_file(folder / f"{number:06}.parquet") as partial:
                pq.write_table(pa.Table.from_pylist(shard, _SCHEMA), partial)
        complete.touch()
    return _shards(folder)


def read_shard(shard: Path, *fields: str) -> list[Page]:
    """The pages with their titles and these fields."""
    with pq.ParquetFile(shard) as file:
        return [Page(**row) for row in file.read(["title", *fields], use_threads=False).to_pylist()]


def has_excluded_title(title: str) -> bool:
    return bool(_LIST_OR_DISAMBIGUATION.search(title))


def disambiguation_templates(uses: Mapping[str, Sequence[str]]) -> set[str]:
    """The well-known names, and in any language the templates that lead to MediaWiki's own marker."""
    marking = set(_DISAMBIGUATION_TEMPLATES.split("|"))
    while more := {name for name, used in uses.items() if name not in marking and not marking.isdisjoint(used)}:
        marking |= more
    return marking


def _in_shards(pages: Iterator[Page]) -> Iterator[list[dict]]:
    """Later steps hold one shard's words in memory, so long articles make short shards."""
    shard, characters = [], 0
    for page in pages:
        shard.append(page._asdict())
        characters += len(page.text)
        if len(shard) == PAGES_PER_SHARD or characters >= CHARACTERS_PER_SHARD:
            yield shard
            shard, characters = [], 0
    if shard:
        yield shard


def _shards(folder: Path) -> list[Path]:
    return sorted(folder.glob("[0-9]*.parquet"))
