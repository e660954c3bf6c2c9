"""One pass over the prose: how often anchors occur unlinked, and the sentences that word2vec learns from."""

import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from stages.entities.arrays import distinct, index_in
from stages.entities.kb.catalogue import Catalogue
from stages.entities.phrases import WORD, find_phrases
from stages.progress import progress

ENTITY_MARK = "@"
SENTENCES = "sentences.txt"

_WORDS_BETWEEN_SUBJECTS = 10
_WORDS_PER_LINE = 1000
# As if each anchor had been seen unlinked once more, so that a single link does not make it certain.
_UNSEEN_PAGES = 1


def write_prose(catalogue: Catalogue, shards: Sequence[Path], links: Path, folder: Path) -> None:
    """An anchor's link probability is the share of the pages that hold it in which it is a link."""
    anchor_keys, uses, use_targets = (np.load(links / f"{name}.npy") for name in ("anchor_keys", "uses", "use_targets"))
    anchor_count = len(anchor_keys)
    linked = np.bincount(uses % anchor_count, minlength=anchor_count)
    unlinked = np.zeros(anchor_count, dtype=np.int64)
    with (folder / SENTENCES).open("w", encoding="utf-8") as sentences:
        for shard in progress(shards, "reading the prose", unit="shard"):
            articles = catalogue.articles(shard, "text", "targets")
            texts = [WORD.findall(page.text.lower()) for _, page in articles]
            lengths = [len(words) for words in texts]
            found = find_phrases(texts, anchor_keys)
            extras, positions = np.nonzero(found >= 0)
            page_of_word = np.repeat(np.array([entity for entity, _ in articles], dtype=np.int64), lengths)
            occurrences = page_of_word[positions] * anchor_count + found[extras, positions]
            use = index_in(uses, occurrences)
            np.add.at(unlinked, distinct(occurrences[use < 0]) % anchor_count, 1)

            # Editors link only a first mention, so every repeat of a page's anchors stands for the entity too.
            spans = zip(extras[use >= 0].tolist(), use_targets[use[use >= 0]].tolist(), strict=True)
            mentions = dict(zip(positions[use >= 0].tolist(), spans, strict=True))  # the longest comes last
            offset = 0
            for (entity, page), words in zip(articles, texts, strict=True):
                targets = [catalogue.numbers[target] for target in page.targets if target in catalogue.numbers]
                sentences.writelines(_lines(entity, _with_entities(words, offset, mentions), targets))
                offset += len(words)
    np.save(folder / "link_probability.npy", (linked / (linked + unlinked + _UNSEEN_PAGES)).astype(np.float32))


def _with_entities(words: list[str], offset: int, mentions: dict[int, tuple[int, int]]) -> list[str]:
    tokens, position = [], 0
    while position < len(words):
        extra, entity = mentions.get(offset + position, (0, None))
        tokens.append(words[position] if entity is None else f"{ENTITY_MARK}{entity}")
        position += 1 + extra
    return tokens


def _lines(subject: int, tokens: list[str], targets: list[int]) -> Iterator[str]:
    """The prose, then the links that stand outside it, with the page's subject set in throughout.

    Most entities are mentioned too rarely to be learned from mentions. Their own page gives them a context.
    """
    others = sorted({f"{ENTITY_MARK}{target}" for target in targets}.difference(tokens))
    random.Random(subject).shuffle(others)
    tokens = tokens + others
    for line in range(0, len(tokens), _WORDS_PER_LINE):
        starts = range(line, min(line + _WORDS_PER_LINE, len(tokens)), _WORDS_BETWEEN_SUBJECTS)
        runs = (" ".join(tokens[start : start + _WORDS_BETWEEN_SUBJECTS]) for start in starts)
        yield " ".join(f"{ENTITY_MARK}{subject} {run}" for run in runs) + "\n"
