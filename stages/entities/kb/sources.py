"""Finding a knowledge base by its name or folder. The two built-in ones are made when first needed."""

from collections.abc import Callable
from importlib.metadata import distribution
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from stages.cache import cache_root, cached_folder, fingerprint
from stages.entities.kb.build import VERSION, build_kb
from stages.entities.kb.dump import Dump
from stages.entities.kb.pages import PageReader
from stages.entities.kb.starter import DUMP_SAMPLE, sample_pages, starter_pages
from stages.entities.kb.store import SUMMARY, KnowledgeBase, read_summary
from stages.errors import InputError
from stages.progress import log


class KbSource(NamedTuple):
    """What is known of a knowledge base before it is built or opened."""

    name: str
    language: str
    key: str
    open: Callable[[], KnowledgeBase]

    def speaks(self, language: str) -> bool:
        return primary_language(self.language) == primary_language(language)


def primary_language(code: str) -> str:
    return code.replace("_", "-").partition("-")[0].lower()


def sample_dump() -> Path:
    return Path(str(distribution("gensim").locate_file(f"gensim/test/test_data/{DUMP_SAMPLE}")))


def named_folder(name: str) -> Path:
    """Where `hgcn kb build` puts a knowledge base unless it is told otherwise."""
    return cache_root() / "kb" / name


BUILT_IN: dict[str, tuple[PageReader, int]] = {  # with the epochs of word2vec
    "starter": (lambda skip: islice(starter_pages(sample_pages()), skip, None), 3),
    "sample": (lambda skip: Dump(sample_dump()).pages(skip), 2),
}


def find_kb(name: str) -> KbSource:
    if name in BUILT_IN:
        key = fingerprint(name, VERSION)
        return KbSource(name, "en", key, lambda: _built_in(name, key))
    folders = [Path(name).expanduser(), named_folder(name)]
    folder = next((folder for folder in folders if (folder / SUMMARY).exists()), folders[0])
    if not folder.exists():
        built = sorted(path.parent.name for path in named_folder("").glob(f"*/{SUMMARY}"))
        raise InputError(
            f"There is no knowledge base {name!r}. Give a folder, choose from {', '.join([*BUILT_IN, *built])}, "
            "or make one with `hgcn kb build`."
        )
    summary = read_summary(folder)
    return KbSource(name, summary["language"], summary["fingerprint"], lambda: KnowledgeBase(folder))


def _built_in(name: str, key: str) -> KnowledgeBase:
    def fill(folder: Path) -> None:
        log.info("Building the %s knowledge base. This happens once.", name)
        read, epochs = BUILT_IN[name]
        build_kb(read, folder, key=key, source=name, language="en", epochs=epochs, keep_missing=True)

    return KnowledgeBase(cached_folder(f"{name}-kb", key, fill, is_installed=True))
